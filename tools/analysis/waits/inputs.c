/* Finds each node's last-arriving input and when it was ready, and from those the waits.
 *
 * A recorded ready time counts first. Else a node was ready when its last input arrived: at once
 * within a rank, and between ranks when the trace says so. With no such evidence, it is not taken
 * to have been ready before it began. */
#include "tools/analysis/graph/graph.h"

/* Of inputs that arrive together, the task's own last piece counts, and else a dependency. */
static void offer(graph_t *graph, uint32_t from, const edge_t *edge, uint32_t at)
{
    int64_t time =
        edge->arrival != NO_ARRIVAL ? edge->arrival : graph_end(graph, from) - edge->early;
    /* Before a cut, the task may have been waiting for the message all along. */
    if (edge->kind == EDGE_SEQUENCE && graph->nodes.items[edge->to].flags & NODE_CUT)
        time = graph_begin(graph, from);
    int64_t *latest = &graph->ready[edge->to];
    if (graph->input[edge->to] == NONE || time > *latest ||
        (time == *latest &&
         (edge->kind == EDGE_SEQUENCE || !is_dependency(graph_input(graph, edge->to).kind)))) {
        graph->input[edge->to] = at;
        graph->source[edge->to] = from;
        *latest = time;
    }
}

/* A guess at what ended a wait counts only where no link explains it. */
static void offer_all(graph_t *graph, bool guesses)
{
    for (uint32_t node = 0, at = 0; node < graph->nodes.count; node++)
        while (at < graph->first_edge.items[node + 1]) {
            uint32_t start = at;
            edge_t edge = graph_edge(graph, node, &at);
            if ((edge.kind == EDGE_GUESS) == guesses &&
                (!guesses || (graph->input[edge.to] != NONE &&
                              graph_input(graph, edge.to).kind == EDGE_SEQUENCE)))
                offer(graph, node, &edge, start);
        }
}

/* Untraced tasks pass data on as it arrives, so the input behind them is the one that counts. The
 * depth is bounded in case they form a cycle. */
static edge_t origin_of(const graph_t *graph, uint32_t node)
{
    enum { MAX_DEPTH = 64 };
    edge_t edge = graph_input(graph, node);
    for (int depth = 0; depth < MAX_DEPTH && edge.kind == EDGE_LOCAL && graph->has_untraced;
         depth++) {
        node = graph->source[node];
        if (!node_is_untraced(graph, &graph->nodes.items[node]) || graph->input[node] == NONE)
            break;
        edge = graph_input(graph, node);
    }
    return edge;
}

static bool is_partly_linked(const graph_t *graph, const node_t *node)
{
    return !(node->flags & NODE_UNRECORDED) &&
           graph->tally->types.items[node_type(graph, node)].type->flags & DBP_TYPE_PARTLY_LINKED;
}

static void judge_input(graph_t *graph, uint32_t number)
{
    node_t *node = &graph->nodes.items[number];
    bool is_known = false;
    if (graph->input[number] != NONE) {
        edge_t edge = origin_of(graph, number);
        /* The edges of a meeting do not say whether its members are threads or ranks. */
        if ((edge.kind == EDGE_MEETING || edge.kind == EDGE_OBSERVED) &&
            graph_follows_call(graph, number))
            edge.kind = EDGE_REMOTE;
        node->flags |= edge.kind == EDGE_REMOTE ? NODE_REMOTE : 0;
        node->flags |= edge.kind == EDGE_SEQUENCE ? NODE_FOLLOWS : 0;
        is_known =
            edge.kind == EDGE_REMOTE ? edge.arrival != NO_ARRIVAL : edge.kind != EDGE_SEQUENCE;
        is_known &= graph->ready[number] != INT64_MIN && !is_partly_linked(graph, node);
    }
    if (!is_known || node->flags & NODE_CUT) {
        graph->ready[number] = node->begin;
        node->flags |= node->flags & NODE_CUT ? NODE_READY_GIVEN : NODE_READY_GUESSED;
    }
}

static void take_recorded_times(graph_t *graph)
{
    pp_store_reader_t reader = {.store = &graph->ready_nodes};
    for (int64_t number = 0, time = 0; pp_store_more(&reader, PP_STORE_RECORD);) {
        node_t *node = &graph->nodes.items[pp_next_change(&reader.cursor.at, &number)];
        pp_next_change(&reader.cursor.at, &time);
        if (node->flags & NODE_READY_GIVEN && time < graph->ready[number])
            continue;
        node->flags = (node->flags & ~NODE_READY_GUESSED) | NODE_READY_GIVEN;
        graph->ready[number] = time;
    }
    graph->error = graph->ready_nodes.error;
}

static void sum_ready_times(graph_t *graph, waits_t *waits)
{
    for (uint32_t number = 0; number < graph->nodes.count; number++) {
        const node_t *node = &graph->nodes.items[number];
        int64_t ready = graph->ready[number] = least(graph->ready[number], node->begin);
        if (node->flags & NODE_UNRECORDED)
            continue;
        task_waits_t *figures = &waits->by_type[node_type(graph, node)];
        figures->ready += node->begin - ready;
        if (node->flags & NODE_CONTINUES)
            figures->blocked = most(figures->blocked - (node->begin - ready), 0);
    }
}

/* How long the input from another rank took, if the worker was free to show it; else -1. */
static int64_t message_delay(const graph_t *graph, uint32_t number, int64_t free_since)
{
    const node_t *source = &graph->nodes.items[graph->source[number]];
    int64_t sent = node_end(graph, source) - graph_input(graph, number).early;
    bool is_hidden = graph->nodes.items[number].flags & NODE_READY_GUESSED && free_since > sent;
    return is_hidden || source->flags & NODE_UNRECORDED ? -1 : most(graph->ready[number] - sent, 0);
}

/* The overhead is the time from when both a worker and its next piece were available. Stalls are
 * left out while they are rare: spread over all tasks, they would lengthen every chain. */
static void measure_model(graph_t *graph, waits_t *waits, int64_t *free_since)
{
    distribution_t delays = {0};
    int64_t overhead = 0, stalled = 0, nb_stalls = 0;
    for (size_t stream = 0; stream < graph->workers->streams.count; stream++)
        free_since[stream] = graph->tally->begin;
    for (uint32_t number = 0; number < graph->nb_pieces; number++) {
        const node_t *node = &graph->nodes.items[number];
        int64_t *since = &free_since[node_stream(graph, node)], gap = most(node->begin - *since, 0);
        if (!(node->flags & NODE_READY_GUESSED))
            gap = least(gap, node->begin - graph->ready[number]);
        else if (gap >= BRIEF_NS || node->flags & NODE_REMOTE)
            gap = 0;
        *(gap < STALL_NS ? &overhead : &stalled) += gap;
        nb_stalls += gap >= STALL_NS;
        int64_t delay = node->flags & NODE_REMOTE ? message_delay(graph, number, *since) : -1;
        if (delay >= 0)
            allocated(&graph->error, distribution_add(&delays, delay));
        *since = node_end(graph, node);
    }
    distribution_close(&delays);
    if (nb_stalls > graph->nb_pieces / 10)
        overhead += stalled;
    waits->task_overhead = overhead / most(graph->nb_pieces, 1);
    waits->message_delay = delays.median;
}

static void find_inputs(graph_t *graph, waits_t *waits)
{
    int64_t *free_since =
        allocate(&graph->error, graph->workers->streams.count, sizeof *free_since);
    if (free_since && large_allocate(graph, graph->ready, graph->nodes.count) &&
        large_allocate(graph, graph->input, graph->nodes.count) &&
        large_allocate(graph, graph->source, graph->nodes.count)) {
        memset(graph->input, 0xFF, graph->nodes.count * sizeof *graph->input);
        offer_all(graph, false);
        if (graph->nb_guesses)
            offer_all(graph, true);
        for (uint32_t node = 0; node < graph->nodes.count; node++)
            judge_input(graph, node);
        take_recorded_times(graph);
        sum_ready_times(graph, waits);
        measure_model(graph, waits, free_since);
    }
    free(free_since);
}

int waits_find(graph_t *graph, waits_t *waits, path_trace_t *real_path)
{
    find_inputs(graph, waits);
    if (!graph->error && graph->has_paths)
        real_path_find(graph, waits, real_path);
    if (!graph->error)
        idle_split(graph, waits);
    return graph->error;
}
