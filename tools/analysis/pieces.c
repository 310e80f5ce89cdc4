/* Makes nodes of the timeline's pieces, and finds the one that a link touches. */
#include "tools/analysis/graph.h"

typedef struct {
    uint32_t piece; /* the last that began on the stream, or NONE */
    bool leading;   /* only the runtime has run since, with no long gap */
    stopwatch_t watch;
} lane_state_t;

typedef struct {
    graph_t *graph;
    lane_state_t *lanes;
    uint32_t last_ended;
} loader_t;

static void index_row(graph_t *graph, int64_t row, uint32_t task)
{
    graph->rows.bits[row / 64] |= (uint64_t)1 << row % 64;
    allocated(graph->analysis, pp_array_add(&graph->rows.tasks, task));
}

static void leave_state(loader_t *loader, const change_t *change)
{
    graph_t *graph = loader->graph;
    lane_state_t *lane = &loader->lanes[change->lane];
    int64_t length = change->time - lane->watch.since;
    if (lane->watch.state == STATE_TASK) {
        node_set_end(graph, &graph->nodes.items[lane->piece], change->time);
        loader->last_ended = lane->piece;
        lane->leading = true;
    } else if (lane->watch.state == STATE_RUNTIME && lane->leading) {
        if (graph->lead || (graph->lead = allocate(graph->analysis, graph->nb_pieces, 4)))
            graph->lead[lane->piece] = (uint32_t)least(graph->lead[lane->piece] + length, NONE);
    }
    if (stopwatch_switch(&lane->watch, change->time, change->kind))
        lane->leading = false;
    if (change->kind == STATE_TASK)
        lane->piece = change->piece;
}

static void add_piece(loader_t *loader, const change_t *change)
{
    graph_t *graph = loader->graph;
    node_t *nodes = graph->nodes.items;
    wide_node_t rest = {change->time + change->length, change->lane, change->type};
    nodes[change->piece] = node_make(graph, change->time, rest, 0);
    if (change->flags & PIECE_BEGINS_SPAN)
        index_row(graph, change->row, change->task);
    if (change->task == change->piece)
        return;
    nodes[change->piece].flags |= NODE_CONTINUES;
    nodes[change->task].flags |= NODE_HAS_MORE;
    continuation_t piece = {change->task, change->piece, loader->last_ended, NONE};
    if (change->flags & PIECE_AFTER_WAIT) {
        piece.next_after_wait = piece.node;
        graph->has_waits = true;
    }
    allocated(graph->analysis, pp_array_add(&graph->continuations, piece));
}

static void read_timeline(loader_t *loader)
{
    timeline_reader_t reader = timeline_read(&loader->graph->analysis->workspace->timeline);
    for (const change_t *change = &reader.change; timeline_next(&reader);) {
        if (change->kind < NB_STATES)
            leave_state(loader, change);
        if (is_piece(change->kind))
            add_piece(loader, change);
        else if (change->kind == CHANGE_NESTED)
            index_row(loader->graph, change->row, change->task);
    }
}

static int compare_continuations(const void *first, const void *second, void *context)
{
    const continuation_t *a = first, *b = second;
    const node_t *nodes = context;
    if (a->task != b->task)
        return PP_COMPARE(a->task, b->task);
    int order = PP_COMPARE(nodes[a->node].begin, nodes[b->node].begin);
    return order ? order : PP_COMPARE(a->node, b->node);
}

void pieces_sort(graph_t *graph)
{
    continuation_t *pieces = graph->continuations.items;
    size_t count = graph->continuations.count;
    if (!count)
        return;
    qsort_r(pieces, count, sizeof *pieces, compare_continuations, graph->nodes.items);
    for (size_t i = count - 1; i--;)
        if (pieces[i].next_after_wait != pieces[i].node && pieces[i].task == pieces[i + 1].task)
            pieces[i].next_after_wait = pieces[i + 1].next_after_wait;
    for (uint32_t bucket = 0, i = 0; bucket <= graph->nb_pieces / TASKS_PER_BUCKET + 1; bucket++) {
        while (i < count && pieces[i].task / TASKS_PER_BUCKET < bucket)
            i++;
        graph->first_continuation[bucket] = i;
    }
}

void pieces_load(graph_t *graph)
{
    analysis_t *analysis = graph->analysis;
    workspace_t *workspace = analysis->workspace;
    if (analysis->tasks >= MAX_NODES || workspace->timeline.nb_pieces >= MAX_NODES ||
        workspace->nb_rows >= NONE) {
        workspace->error = -EOVERFLOW;
        return;
    }
    size_t nb_words = (size_t)workspace->nb_rows / 64 + 1;
    graph->nb_pieces = workspace->timeline.nb_pieces;
    graph->rows.bits = allocate(analysis, nb_words, sizeof *graph->rows.bits);
    graph->rows.before = allocate(analysis, nb_words, sizeof *graph->rows.before);
    graph->first_continuation =
        allocate(analysis, graph->nb_pieces / TASKS_PER_BUCKET + 1, sizeof(uint32_t));
    loader_t loader = {graph, allocate(analysis, analysis->lanes.count, sizeof(lane_state_t)),
                       NONE};
    if (allocated(analysis, pp_array_reserve(&graph->nodes, graph->nb_pieces)) &&
        !workspace->error) {
        graph->nodes.count = graph->nb_pieces;
        read_timeline(&loader);
        for (size_t i = 1; i < nb_words; i++)
            graph->rows.before[i] =
                graph->rows.before[i - 1] + (uint32_t)__builtin_popcountll(graph->rows.bits[i - 1]);
        pieces_sort(graph);
    }
    free(loader.lanes);
}

uint32_t pieces_task(const graph_t *graph, int64_t row)
{
    if (row < 0 || row >= graph->analysis->workspace->nb_rows)
        return NONE;
    uint64_t word = graph->rows.bits[row / 64], bit = (uint64_t)1 << row % 64;
    if (!(word & bit))
        return NONE;
    uint32_t position = graph->rows.before[row / 64];
    return graph->rows.tasks.items[position + (uint32_t)__builtin_popcountll(word & (bit - 1))];
}

/* How many continuations are of an earlier task, or of this one and begin before `time`. */
static size_t count_before(const graph_t *graph, uint32_t task, int64_t time)
{
    const uint32_t *bucket = &graph->first_continuation[task / TASKS_PER_BUCKET];
    size_t low = bucket[0], high = bucket[1];
    while (low < high) {
        size_t middle = (low + high) / 2;
        const continuation_t *piece = &graph->continuations.items[middle];
        if (piece->task < task ||
            (piece->task == task && graph->nodes.items[piece->node].begin < time))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint32_t node_at(const graph_t *graph, size_t index, uint32_t task)
{
    const continuation_t *pieces = graph->continuations.items;
    return index < graph->continuations.count && pieces[index].task == task ? pieces[index].node
                                                                            : NONE;
}

/* The last piece that has begun at `time`, or else the first. */
uint32_t pieces_leaving(const graph_t *graph, uint32_t task, int64_t time)
{
    if (!(graph->nodes.items[task].flags & NODE_HAS_MORE))
        return task;
    size_t count = count_before(graph, task, least(time, INT64_MAX - 1) + 1);
    uint32_t node = node_at(graph, count - 1, task);
    return node == NONE ? task : node;
}

/* The first piece that begins at `time` or later, or else the last. */
uint32_t pieces_entering(const graph_t *graph, uint32_t task, int64_t time)
{
    const node_t *first = &graph->nodes.items[task];
    if (!(first->flags & NODE_HAS_MORE) || first->begin >= time)
        return task;
    size_t count = count_before(graph, task, time);
    uint32_t node = node_at(graph, count, task);
    return node == NONE ? node_at(graph, count - 1, task) : node;
}

uint32_t pieces_after_wait(const graph_t *graph, uint32_t task, int64_t time)
{
    size_t index = count_before(graph, task, time);
    return node_at(graph, index, task) == NONE ? NONE
                                               : graph->continuations.items[index].next_after_wait;
}

void pieces_forget_rows(graph_t *graph)
{
    free(graph->rows.bits);
    free(graph->rows.before);
    pp_array_free(&graph->rows.tasks);
    graph->rows = (row_index_t){0};
    pp_array_free(&graph->continuations);
    free(graph->first_continuation);
    graph->first_continuation = NULL;
}
