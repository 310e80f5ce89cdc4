/* Makes nodes of the timeline's pieces, and finds the one that a link touches. */
#include "tools/analysis/graph/graph.h"

static bool is_short(int64_t begin, int64_t end)
{
    return (uint64_t)(end - begin) < MAX_NODES;
}

node_t node_make(graph_t *graph, int64_t begin, wide_node_t rest, unsigned flags)
{
    node_t node = {.begin = begin, .flags = flags};
    if (is_short(begin, rest.end) && !(rest.stream >> STREAM_BITS) && !(rest.type >> TYPE_BITS)) {
        node.length_or_index = (uint64_t)(rest.end - begin);
        node.narrow_stream = rest.stream;
        node.narrow_type = rest.type;
    } else if (large_add(graph, &graph->wide, rest)) {
        node.is_wide = true;
        node.length_or_index = graph->wide.count - 1;
    }
    return node;
}

void node_set_end(graph_t *graph, node_t *node, int64_t end)
{
    if (node->is_wide)
        graph->wide.items[node->length_or_index].end = end;
    else
        *node = node_make(graph, node->begin,
                          (wide_node_t){end, node->narrow_stream, node->narrow_type}, node->flags);
}

/* ---- Pieces ---- */

typedef struct {
    uint32_t piece;  /* the last that began on the stream, or NONE */
    bool is_running; /* that piece */
    bool leading;    /* only the runtime has run since, with no long gap */
    stopwatch_t watch;
} stream_state_t;

typedef struct {
    graph_t *graph;
    stream_state_t *streams;
    uint32_t last_ended;
} loader_t;

static void index_row(graph_t *graph, int64_t row, uint32_t task)
{
    graph->rows.bits[row / 64] |= (uint64_t)1 << row % 64;
    (void)large_add(graph, &graph->rows.tasks, task);
}

static void leave_state(loader_t *loader, const change_t *change)
{
    graph_t *graph = loader->graph;
    stream_state_t *stream = &loader->streams[change->stream];
    int64_t length = change->time - stream->watch.since;
    if (stream->is_running) {
        node_set_end(graph, &graph->nodes.items[stream->piece], change->time);
        loader->last_ended = stream->piece;
        stream->leading = true;
    } else if (stream->watch.state == STATE_RUNTIME && stream->leading) {
        if (graph->lead || large_allocate(graph, graph->lead, graph->nb_pieces))
            graph->lead[stream->piece] = (uint32_t)least(graph->lead[stream->piece] + length, NONE);
    }
    if (stopwatch_switch(&stream->watch, change->time, change->kind))
        stream->leading = false;
    stream->is_running = change->is_piece;
}

static bool is_call_or_wait(const dbp_type_t *type)
{
    return type->traits & PARSEC_PROF_TYPE_CALL || type->role == PARSEC_PROF_ROLE_WAIT ||
           type->role == PARSEC_PROF_ROLE_COMMUNICATION;
}

static void note_context(loader_t *loader, const change_t *change)
{
    graph_t *graph = loader->graph;
    context_t *contexts = graph->contexts.items;
    uint32_t *last = &loader->streams[change->stream].piece;
    if (change->is_piece) {
        contexts[change->piece].previous = *last;
        *(*last == NONE ? &graph->first_piece[change->stream] : &contexts[*last].following) =
            change->piece;
        *last = change->piece;
    } else if (*last != NONE && contexts[*last].ending == NONE && change->place != NONE &&
               is_call_or_wait(type_of_place(graph->tally, change->place))) {
        contexts[*last].ending = change->place;
    }
}

static void add_piece(loader_t *loader, const change_t *change)
{
    graph_t *graph = loader->graph;
    node_t *nodes = graph->nodes.items;
    wide_node_t rest = {change->time + change->length, change->stream, change->type};
    nodes[change->piece] = node_make(graph, change->time, rest, 0);
    graph->contexts.items[change->piece] = (context_t){NONE, NONE, NONE, NONE, change->place};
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
    (void)large_add(graph, &graph->continuations, piece);
}

static void read_timeline(loader_t *loader)
{
    timeline_reader_t reader = timeline_read(loader->graph->timeline);
    for (const change_t *change = &reader.change; timeline_next(&reader);) {
        if (change->kind < NB_STATES)
            leave_state(loader, change);
        if (change->is_piece)
            add_piece(loader, change);
        else if (change->kind == CHANGE_NESTED)
            index_row(loader->graph, change->row, change->task);
        if (change->kind < NB_STATES)
            note_context(loader, change);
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

/* A counting sort by bucket first, since qsort() would take a copy of them all. A bucket's pieces
 * keep their order, which is that of time. */
static void sort_into_buckets(graph_t *graph)
{
    size_t count = graph->continuations.count, nb_buckets = graph->nb_pieces / TASKS_PER_BUCKET + 1;
    const continuation_t *pieces = graph->continuations.items;
    uint32_t *first = graph->first_continuation;
    continuation_t *sorted;
    if (!large_allocate(graph, sorted, graph->continuations.capacity))
        return;
    memset(first, 0, (nb_buckets + 1) * sizeof *first);
    for (size_t i = 0; i < count; i++)
        first[pieces[i].task / TASKS_PER_BUCKET]++;
    for (size_t bucket = 1; bucket <= nb_buckets; bucket++)
        first[bucket] += first[bucket - 1];
    for (size_t i = count; i--;)
        sorted[--first[pieces[i].task / TASKS_PER_BUCKET]] = pieces[i];
    pp_paged_free(graph->continuations.items);
    graph->continuations.items = sorted;
}

static void sort_continuations(graph_t *graph)
{
    size_t count = graph->continuations.count;
    if (count)
        sort_into_buckets(graph);
    if (!count || graph->error)
        return;
    continuation_t *pieces = graph->continuations.items;
    for (size_t i = 1; i < count; i++)
        if (compare_continuations(&pieces[i - 1], &pieces[i], graph->nodes.items) > 0) {
            const uint32_t *first = &graph->first_continuation[pieces[i].task / TASKS_PER_BUCKET];
            qsort_r(pieces + first[0], first[1] - first[0], sizeof *pieces, compare_continuations,
                    graph->nodes.items);
            i = first[1];
        }
    for (size_t i = count - 1; i--;)
        if (pieces[i].next_after_wait != pieces[i].node && pieces[i].task == pieces[i + 1].task)
            pieces[i].next_after_wait = pieces[i + 1].next_after_wait;
}

void pieces_load(graph_t *graph)
{
    if (graph->tally->tasks >= MAX_NODES || graph->timeline->nb_pieces >= MAX_NODES ||
        graph->timeline->nb_rows >= NONE) {
        graph->error = -EOVERFLOW;
        return;
    }
    size_t nb_words = (size_t)graph->timeline->nb_rows / 64 + 1;
    graph->nb_pieces = graph->timeline->nb_pieces;
    graph->rows.bits = allocate(&graph->error, nb_words, sizeof *graph->rows.bits);
    graph->rows.before = allocate(&graph->error, nb_words, sizeof *graph->rows.before);
    size_t nb_streams = graph->workers->streams.count;
    loader_t loader = {graph, allocate(&graph->error, nb_streams, sizeof(stream_state_t)), NONE};
    graph->first_piece = allocate(&graph->error, nb_streams, sizeof *graph->first_piece);
    graph->is_chained = allocate(&graph->error, graph->tally->types.count, sizeof(bool));
    if (large_allocate(graph, graph->first_continuation, graph->nb_pieces / TASKS_PER_BUCKET + 2) &&
        large_reserve(graph, &graph->nodes, graph->nb_pieces) &&
        large_reserve(graph, &graph->contexts, graph->nb_pieces) && !graph->error) {
        graph->nodes.count = graph->contexts.count = graph->nb_pieces;
        for (size_t i = 0; i < nb_streams; i++)
            loader.streams[i].piece = graph->first_piece[i] = NONE;
        read_timeline(&loader);
        for (size_t i = 1; i < nb_words; i++)
            graph->rows.before[i] =
                graph->rows.before[i - 1] + (uint32_t)__builtin_popcountll(graph->rows.bits[i - 1]);
        sort_continuations(graph);
    }
    free(loader.streams);
}

uint32_t pieces_task(const graph_t *graph, int64_t row)
{
    if (row < 0 || row >= graph->timeline->nb_rows)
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

uint32_t pieces_last_part(const graph_t *graph, uint32_t piece)
{
    for (uint32_t next; (next = graph->contexts.items[piece].following) != NONE &&
                        graph->nodes.items[next].flags & NODE_CUT;)
        piece = next;
    return piece;
}

void pieces_forget_rows(graph_t *graph)
{
    free(graph->rows.bits);
    free(graph->rows.before);
    large_free(&graph->rows.tasks);
    graph->rows = (row_index_t){0};
    large_free(&graph->continuations);
    pp_paged_free(graph->first_continuation);
    pp_paged_free(graph->completions);
    graph->first_continuation = graph->completions = NULL;
}

/* ---- Cuts ----
 *
 * A piece is cut in two where it received a message that was sent after it began. Every edge can
 * then lead to the begin of a node, and two tasks that talk to each other make no cycle. */

typedef struct {
    int64_t time;
    uint32_t piece, task;
} cut_t;

typedef PP_ARRAY(cut_t) cuts_t;

static void find_cuts(graph_t *graph, cuts_t *cuts)
{
    link_reader_t reader = {.in = {.store = &graph->links->store}};
    while (graph_next_link(graph, &reader)) {
        stored_link_t link = reader.link;
        if (link.kind != PARSEC_PROF_LINK_MESSAGE || pieces_task(graph, link.from.row) == NONE)
            continue;
        cut_t cut = {link.to.time, NONE, pieces_task(graph, link.to.row)};
        if (cut.task == NONE)
            continue;
        cut.piece = pieces_leaving(graph, cut.task, cut.time);
        const node_t *node = &graph->nodes.items[cut.piece];
        bool is_inside = cut.time < node_end(graph, node) ||
                         cut.piece == pieces_leaving(graph, cut.task, INT64_MAX);
        if (node->begin < cut.time && cut.time <= node_end(graph, node) && is_inside &&
            link.from.time > node->begin)
            allocated(&graph->error, pp_array_add(cuts, cut));
    }
}

/* The latest first, so that each cut takes the tail off what is left. */
static int compare_cuts(const void *first, const void *second)
{
    const cut_t *a = first, *b = second;
    return a->piece != b->piece ? PP_COMPARE(a->piece, b->piece) : PP_COMPARE(b->time, a->time);
}

static bool cut_piece(graph_t *graph, const cut_t *cut)
{
    node_t *piece = &graph->nodes.items[cut->piece];
    wide_node_t rest = {node_end(graph, piece), node_stream(graph, piece), node_type(graph, piece)};
    node_t tail = node_make(graph, cut->time, rest, NODE_CONTINUES | NODE_CUT);
    node_set_end(graph, piece, cut->time);
    graph->nodes.items[cut->task].flags |= NODE_HAS_MORE;
    if (graph->lead)
        graph->lead[cut->piece] = 0;
    uint32_t number = (uint32_t)graph->nodes.count;
    context_t *before = &graph->contexts.items[cut->piece], context = *before;
    context.previous = cut->piece;
    before->following = number;
    before->ending = NONE;
    if (context.following != NONE)
        graph->contexts.items[context.following].previous = number;
    return large_add(graph, &graph->nodes, tail) && large_add(graph, &graph->contexts, context) &&
           pp_array_add(&graph->cut_from, cut->piece) &&
           large_add(graph, &graph->continuations, (continuation_t){cut->task, number, NONE, NONE});
}

void pieces_cut(graph_t *graph)
{
    cuts_t cuts = {0};
    if (graph->links->nb_messages)
        find_cuts(graph, &cuts);
    pp_array_sort(&cuts, compare_cuts);
    for (size_t i = 0; i < cuts.count; i++)
        if ((!i || compare_cuts(&cuts.items[i - 1], &cuts.items[i])) &&
            !allocated(&graph->error, cut_piece(graph, &cuts.items[i])))
            break;
    if (cuts.count)
        sort_continuations(graph);
    pp_array_free(&cuts);
}
