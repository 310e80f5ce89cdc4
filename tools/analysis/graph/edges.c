/* Builds the graph: turns links into edges between nodes. The edges wait in a store until the
 * tables that found their nodes have been freed, and are then put in the order of their sources. */
#include "tools/analysis/graph/graph.h"

typedef struct {
    uint64_t id; /* or the row of a span, and then the next three are 0 */
    int32_t rank, taskpool, type, is_row;
} identity_t;

typedef struct {
    graph_t *graph;
    losses_t *losses;
    pp_map_t passages;
    PP_ARRAY(receipt_t) receipts;
    /* NULL if no task waits. Else each task's spawner, and then its nearest ancestor that waits. */
    uint32_t *waiter;
} builder_t;

void edges_add(graph_t *graph, uint32_t from, edge_t edge)
{
    uint8_t *code = pp_put_change(pp_store_room(&graph->new_edges), &graph->last_source, from);
    uint8_t *end = edge_put(code, from, &edge);
    pp_store_commit(&graph->new_edges, end);
    graph->first_edge.items[from + 1] += (uint32_t)(end - code);
    graph->nb_bytes += (uint64_t)(end - code);
    graph->nb_guesses += edge.kind == EDGE_GUESS;
}

uint32_t edges_add_passage(graph_t *graph, uint32_t kind)
{
    node_t node =
        node_make(graph, INT64_MIN, (wide_node_t){INT64_MIN, NONE, kind}, NODE_UNRECORDED);
    if (graph->error || !large_reserve(graph, &graph->first_edge, graph->nodes.count + 2) ||
        !large_add(graph, &graph->nodes, node))
        return NONE;
    return (uint32_t)graph->nodes.count - 1;
}

static bool is_untraced(const graph_t *graph, int32_t type)
{
    return type >= 0 && graph->tally->types.items[type].type->flags & DBP_TYPE_UNTRACED;
}

static void count_task_without_span(const graph_t *graph, losses_t *losses, const dbp_task_t *task)
{
    const rank_figures_t *rank = workers_find_rank(graph->workers, task->rank);
    if (is_untraced(graph, task->type))
        losses->untraced_tasks++;
    else if (rank && rank->node->is_recovered && losses->is_only_cut_off)
        losses->unfinished_tasks++;
    else
        losses->unrecorded_tasks++;
}

/* For a task that has no span, or a span that is in no task. */
static uint32_t passage(builder_t *builder, const dbp_task_t *end)
{
    graph_t *graph = builder->graph;
    identity_t identity = {end->id, end->rank, end->taskpool, end->type, false};
    if (end->row >= 0)
        identity = (identity_t){.id = (uint64_t)end->row, .is_row = true};
    const uint32_t *known = pp_map_find(&builder->passages, &identity);
    if (known)
        return *known;
    uint32_t kind = identity.is_row                 ? PASSAGE_SPAN
                    : is_untraced(graph, end->type) ? PASSAGE_UNTRACED
                                                    : NONE;
    uint32_t node = edges_add_passage(graph, kind);
    uint32_t *number = node == NONE ? NULL : pp_map_put(&builder->passages, &identity, NULL);
    if (!number) {
        allocated(&graph->error, false);
        return NONE;
    }
    if (!identity.is_row)
        count_task_without_span(graph, builder->losses, end);
    return *number = node;
}

static inline uint32_t task_of(builder_t *builder, const dbp_task_t *end)
{
    return end->row < 0 ? passage(builder, end) : pieces_task(builder->graph, end->row);
}

static int compare_receipts(const void *first, const void *second)
{
    const receipt_t *a = first, *b = second;
    int64_t keys[][2] = {{a->rank, b->rank},
                         {a->source, b->source},
                         {a->taskpool, b->taskpool},
                         {a->id, b->id},
                         {a->time, b->time}};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i][0] != keys[i][1])
            return PP_COMPARE(keys[i][0], keys[i][1]);
    return 0;
}

/* The last time before the target began at which data of the source arrived. An end without a
 * span sets no bound, unless the time of its link is known. */
static int64_t find_arrival(const builder_t *builder, const stored_link_t *link)
{
    receipt_t key = {link->to.rank, link->from.rank, link->from.taskpool, (int64_t)link->from.id,
                     link->to.time < 0 ? INT64_MAX : link->to.time};
    size_t low = 0, high = builder->receipts.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_receipts(&builder->receipts.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    key.time = link->from.row < 0 ? INT64_MIN : link->from.time;
    if (!low || compare_receipts(&builder->receipts.items[low - 1], &key) < 0)
        return NO_ARRIVAL;
    return builder->receipts.items[low - 1].time;
}

/* A message that was under way when the receiving piece began is an input of that piece. */
static uint32_t message_target(const graph_t *graph, uint32_t task, const stored_link_t *link)
{
    uint32_t running = pieces_leaving(graph, task, link->to.time);
    const node_t *node = &graph->nodes.items[running];
    if (link->to.time < node_end(graph, node) && link->from.time <= node->begin)
        return running;
    return pieces_entering(graph, task, link->to.time);
}

static void note_chain(graph_t *graph, const stored_link_t *link, uint32_t source, uint32_t target)
{
    uint32_t from =
        source < graph->nb_pieces ? node_type(graph, &graph->nodes.items[source]) : NONE;
    uint32_t to = target < graph->nb_pieces ? node_type(graph, &graph->nodes.items[target]) : NONE;
    if (link->kind == PARSEC_PROF_LINK_SPAWN && from != to)
        return;
    if (from != NONE)
        graph->is_chained[from] = true;
    if (to != NONE)
        graph->is_chained[to] = true;
}

static void add_link(builder_t *builder, const stored_link_t *link)
{
    graph_t *graph = builder->graph;
    uint32_t source = task_of(builder, &link->from), target = task_of(builder, &link->to);
    bool has_task = source != NONE || target != NONE;
    /* On a device, kernels often depend on one another only through transfers. */
    if (link->kind == PARSEC_PROF_LINK_DEPENDENCY) {
        source = source == NONE ? passage(builder, &link->from) : source;
        target = target == NONE ? passage(builder, &link->to) : target;
    }
    if (source == NONE || target == NONE || source == target)
        return;
    edge_kind_t kind = link->kind == PARSEC_PROF_LINK_SPAWN ? EDGE_SPAWN : EDGE_LOCAL;
    edge_t edge = {0, link->is_remote ? EDGE_REMOTE : kind, 0, NO_ARRIVAL};
    uint32_t from = pieces_leaving(graph, source, link->from.time);
    if (link->kind != PARSEC_PROF_LINK_DEPENDENCY) {
        const node_t *node = &graph->nodes.items[from];
        edge.early =
            node_end(graph, node) - clamp(link->from.time, node->begin, node_end(graph, node));
    } else if (link->is_remote) {
        edge.arrival = find_arrival(builder, link);
    }
    edge.to = link->kind == PARSEC_PROF_LINK_MESSAGE
                  ? message_target(graph, target, link)
                  : pieces_entering(graph, target, link->to.time);
    edges_add(graph, from, edge);
    if (link->kind == PARSEC_PROF_LINK_MESSAGE)
        blocking_add_message(graph, link, from, edge.to);
    note_chain(graph, link, source, target);
    graph->nb_link_edges += has_task;
    if (link->kind == PARSEC_PROF_LINK_SPAWN && builder->waiter && !link->is_remote &&
        source < target && target < graph->nb_pieces)
        builder->waiter[target] = source;
}

static void add_continuations(graph_t *graph)
{
    const continuation_t *pieces = graph->continuations.items;
    for (size_t i = 0; i < graph->continuations.count; i++) {
        uint32_t node = pieces[i].node, other = pieces[i].other;
        uint32_t previous =
            i && pieces[i - 1].task == pieces[i].task ? pieces[i - 1].node : pieces[i].task;
        uint32_t before = graph->contexts.items[node].previous;
        edges_add_plain(graph, previous, node, EDGE_SEQUENCE);
        if (pieces[i].next_after_wait == node && other != NONE &&
            (before == NONE || graph->contexts.items[before].meeting == NONE) &&
            graph_rank(graph, other) == graph_rank(graph, node) &&
            graph_end(graph, other) > graph_end(graph, previous))
            edges_add_plain(graph, other, node, EDGE_GUESS);
    }
}

/* A task that a thread runs in the midst of its own code is a part of that code. */
static void add_own_code(graph_t *graph)
{
    uint32_t own = own_code_type(graph->tally);
    for (uint32_t piece = 0; piece < graph->contexts.count; piece++) {
        uint32_t next = graph->contexts.items[piece].following;
        if (next != NONE && (node_type(graph, &graph->nodes.items[piece]) == own) !=
                                (node_type(graph, &graph->nodes.items[next]) == own))
            edges_add_plain(graph, piece, next, EDGE_LOCAL);
    }
}

/* A task that waits is taken to wait for its descendants that have ended by then. */
static void add_joins(builder_t *builder)
{
    enum { MAX_ANCESTORS = 64 };
    graph_t *graph = builder->graph;
    uint32_t *waiter = builder->waiter;
    for (uint32_t task = 0; task < graph->nb_pieces; task++) {
        if (waiter[task] == NONE)
            continue;
        if (pieces_after_wait(graph, waiter[task], INT64_MIN) == NONE)
            waiter[task] = waiter[waiter[task]];
        uint32_t last = pieces_leaving(graph, task, INT64_MAX), join = NONE;
        for (uint32_t above = waiter[task], tries = MAX_ANCESTORS;
             join == NONE && above != NONE && tries--; above = waiter[above])
            join = pieces_after_wait(graph, above, node_end(graph, &graph->nodes.items[last]));
        if (join != NONE)
            edges_add_plain(graph, last, join, EDGE_LOCAL);
    }
}

static void add_all(builder_t *builder)
{
    graph_t *graph = builder->graph;
    blocking_find_completions(graph);
    meetings_add(graph);
    add_continuations(graph);
    if (graph->tally->has_own_code)
        add_own_code(graph);
    blocking_add_locks(graph);
    link_reader_t reader = {.in = {.store = &graph->links->store}};
    while (!graph->error && graph_next_link(graph, &reader))
        add_link(builder, &reader.link);
    if (builder->waiter && !graph->error)
        add_joins(builder);
}

/* Ready times wait in a store of their own, so that the index of rows can go. */
static void resolve_ready_times(graph_t *graph)
{
    graph->ready_nodes = new_store(graph->folder);
    pp_store_reader_t reader = {.store = &graph->links->ready};
    int64_t last_node = 0, last_time = 0;
    for (dbp_ready_t ready = {0}; links_next_ready(&reader, &ready);) {
        uint32_t task = pieces_task(graph, ready.task.row);
        if (task == NONE)
            continue;
        uint8_t *at = pp_store_room(&graph->ready_nodes);
        at = pp_put_change(at, &last_node,
                           pieces_entering(graph, task, run_clock(graph->tally, ready.task.time)));
        at = pp_put_change(at, &last_time, run_clock(graph->tally, ready.time));
        pp_store_commit(&graph->ready_nodes, at);
        graph->has_ready = true;
    }
}

static void order_by_source(graph_t *graph)
{
    if (graph->nodes.count >= MAX_NODES || graph->nb_bytes >= NONE) {
        graph->error = -EOVERFLOW;
        return;
    }
    if (!large_allocate(graph, graph->code, graph->nb_bytes))
        return;
    /* Entry n + 1 is where node n's next edge goes, and so ends as the first of node n + 1. */
    uint32_t *first = graph->first_edge.items, sum = 0;
    for (size_t node = 0; node < graph->nodes.count; node++) {
        uint32_t count = first[node + 1];
        first[node + 1] = sum;
        sum += count;
    }
    pp_store_reader_t reader = {.store = &graph->new_edges};
    for (int64_t last = 0; pp_store_more(&reader, PP_STORE_RECORD);) {
        uint32_t from = (uint32_t)pp_next_change(&reader.cursor.at, &last);
        edge_t edge = edge_get(&reader.cursor.at, from);
        first[from + 1] =
            (uint32_t)(edge_put(graph->code + first[from + 1], from, &edge) - graph->code);
    }
}

static void build_edges(graph_t *graph, losses_t *losses)
{
    builder_t builder = {
        .graph = graph, .losses = losses, .passages = PP_MAP(identity_t, uint32_t)};
    graph->new_edges = new_store(graph->folder);
    pp_store_reader_t reader = {.store = &graph->links->receipts};
    for (receipt_t receipt; links_next_receipt(&reader, &receipt);)
        allocated(&graph->error, pp_array_add(&builder.receipts, receipt));
    pp_array_sort(&builder.receipts, compare_receipts);
    if (graph->has_waits)
        large_allocate(graph, builder.waiter, graph->nb_pieces);
    if (builder.waiter)
        memset(builder.waiter, 0xFF, graph->nb_pieces * sizeof *builder.waiter);
    if (large_reserve(graph, &graph->first_edge, graph->nodes.count + 1))
        add_all(&builder);
    graph->has_ready = graph->has_paths =
        graph->nb_link_edges > 0 || (graph->tally->has_own_code && graph->workers->count == 1);
    graph->has_untraced = losses->untraced_tasks > 0;
    resolve_ready_times(graph);
    pp_paged_free(builder.waiter);
    pp_map_free(&builder.passages);
    pp_array_free(&builder.receipts);
    pieces_forget_rows(graph);
    if (!graph->error)
        order_by_source(graph);
    if (!graph->error)
        graph->error = graph->new_edges.error ? graph->new_edges.error : graph->ready_nodes.error;
    pp_store_free(&graph->new_edges);
}

int graph_build(graph_t *graph, losses_t *losses)
{
    pieces_load(graph);
    if (!graph->error && !graph->timeline->store.error)
        pieces_cut(graph);
    if (!graph->error && !graph->timeline->store.error)
        build_edges(graph, losses);
    return graph->error;
}

void graph_free(graph_t *graph)
{
    pieces_forget_rows(graph);
    pp_store_free(&graph->ready_nodes);
    large_free(&graph->nodes);
    large_free(&graph->contexts);
    large_free(&graph->first_edge);
    large_free(&graph->wide);
    pp_array_free(&graph->cut_from);
    free(graph->first_piece);
    free(graph->is_chained);
    pp_paged_free(graph->lead);
    pp_paged_free(graph->code);
    pp_paged_free(graph->input);
    pp_paged_free(graph->source);
    pp_paged_free(graph->ready);
}
