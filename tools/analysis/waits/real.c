/* The path that the run really took: back from the last task through each last-arriving input.
 *
 * Between an input's departure and the begin of the next node, the time until the node was ready is
 * the message's or the runtime's. The rest goes by what the node's worker did meanwhile, which one
 * more pass over the timeline finds. */
#include "tools/analysis/graph/graph.h"

/* A node waited for its worker from `since` until it began. */
typedef struct {
    int64_t since;
    uint32_t node;
    uint32_t next; /* its rank's next wait, plus 1 */
} wait_t;

typedef struct {
    graph_t *graph;
    waits_t *waits;
    PP_ARRAY(wait_t) all;
    uint32_t *first;      /* by rank: its earliest wait that is still to come, plus 1 */
    stopwatch_t *watches; /* by stream */
    bool *begun;          /* by rank: its next wait has been counted at its start */
} walk_t;

static void add_wait(walk_t *walk, uint32_t node, int64_t since)
{
    graph_t *graph = walk->graph;
    uint32_t *first = &walk->first[graph_rank(graph, node)];
    if (since < graph_begin(graph, node) &&
        large_add(graph, &walk->all, (wait_t){since, node, *first}))
        *first = (uint32_t)walk->all.count;
}

/* The part of a gap that the source's worker spent in the runtime, passing its results on. */
static int64_t lead_of(const graph_t *graph, uint32_t source, uint32_t target, const edge_t *edge)
{
    bool counts = graph->lead && source < graph->nb_pieces && !edge->early &&
                  node_stream(graph, &graph->nodes.items[source]) !=
                      node_stream(graph, &graph->nodes.items[target]);
    return counts ? graph->lead[source] : 0;
}

static void split_gap(walk_t *walk, uint32_t target, int64_t from, int64_t to, int64_t lead)
{
    graph_t *graph = walk->graph;
    int64_t *delays = walk->waits->delays;
    const node_t *node = &graph->nodes.items[target];
    delay_t before_ready = node->flags & NODE_REMOTE ? DELAY_MESSAGE : DELAY_RUNTIME;
    if (node->flags & NODE_UNRECORDED || to != node->begin) {
        delays[before_ready] += to - from;
        return;
    }
    bool ready_is_seen = node->flags & (NODE_READY_GIVEN | NODE_REMOTE);
    int64_t ready = clamp(graph->ready[target], from, to);
    lead = least(lead, (ready_is_seen ? ready : to) - from);
    ready = node->flags & NODE_READY_GUESSED ? from + lead : most(ready, from + lead);
    delays[DELAY_RUNTIME] += lead;
    delays[before_ready] += ready - from - lead;
    add_wait(walk, target, ready);
}

static uint32_t last_node(const graph_t *graph)
{
    uint32_t last = 0;
    for (uint32_t node = 1; node < graph->nb_pieces + graph->cut_from.count; node++)
        if (node_end(graph, &graph->nodes.items[node]) >=
            node_end(graph, &graph->nodes.items[last]))
            last = node;
    return last;
}

/* The first node waits from the start. */
static void add_first_wait(walk_t *walk, uint32_t first, int64_t time)
{
    const graph_t *graph = walk->graph;
    const node_t *node = &graph->nodes.items[first];
    if (node->flags & NODE_UNRECORDED || time != node->begin)
        walk->waits->delays[DELAY_QUEUED] += time - graph->tally->begin;
    else
        add_wait(walk, first, graph->tally->begin);
}

/* `time` only moves back, so the parts add up even where the ranks' clocks disagree. */
static void walk_back(walk_t *walk, path_trace_t *path)
{
    graph_t *graph = walk->graph;
    uint32_t number = last_node(graph), next = NONE;
    int64_t time = graph->tally->begin + graph->tally->elapsed;
    walk->waits->delays[DELAY_QUEUED] += time - node_end(graph, &graph->nodes.items[number]);
    time = node_end(graph, &graph->nodes.items[number]);
    for (edge_t edge = {0};;) {
        node_t *node = &graph->nodes.items[number];
        int64_t begin = clamp(node->begin, graph->tally->begin, time);
        path_visit(graph, path, number, time - begin, next, edge.kind);
        node->flags |= NODE_WALKED;
        time = begin;
        uint32_t at = graph->input[number];
        uint32_t source = at == NONE ? NONE : graph->source[number];
        if (source == NONE || graph->nodes.items[source].flags & NODE_WALKED)
            break;
        edge = graph_edge(graph, source, &at);
        int64_t left = clamp(node_end(graph, &graph->nodes.items[source]) - edge.early,
                             graph->tally->begin, time);
        split_gap(walk, number, left, time, lead_of(graph, source, number, &edge));
        time = left;
        next = number;
        number = source;
    }
    add_first_wait(walk, number, time);
}

/* Adds or takes away what a worker has done up to `time`, as it counts for a node that waits. */
static void count_worker(walk_t *walk, const node_t *node, stopwatch_t watch, int64_t time,
                         int sign)
{
    int64_t *delays = walk->waits->delays;
    bool awaits_message = node->flags & NODE_READY_GUESSED && node->flags & NODE_REMOTE;
    stopwatch_switch(&watch, time, STATE_IDLE);
    delays[DELAY_QUEUED] += sign * busy_time(watch.time);
    delays[DELAY_RUNTIME] += sign * watch.time[STATE_RUNTIME];
    delays[DELAY_MESSAGE] += sign * watch.time[STATE_COMMUNICATION];
    delays[awaits_message ? DELAY_MESSAGE : DELAY_QUEUED] += sign * watch.time[STATE_IDLE];
}

static void count_waits_until(walk_t *walk, uint32_t rank, int64_t time)
{
    for (bool *begun = &walk->begun[rank]; walk->all.items && walk->first[rank]; *begun = !*begun) {
        const wait_t *wait = &walk->all.items[walk->first[rank] - 1];
        const node_t *node = &walk->graph->nodes.items[wait->node];
        int64_t next = *begun ? node->begin : wait->since;
        if (next > time)
            return;
        count_worker(walk, node, walk->watches[node_stream(walk->graph, node)], next,
                     *begun ? 1 : -1);
        walk->first[rank] = *begun ? wait->next : walk->first[rank];
    }
}

static void watch_workers(walk_t *walk)
{
    const graph_t *graph = walk->graph;
    for (size_t stream = 0; stream < graph->workers->streams.count; stream++)
        walk->watches[stream].since = graph->tally->begin;
    timeline_reader_t reader = timeline_read(graph->timeline);
    for (const change_t *change = &reader.change; timeline_next(&reader);) {
        uint32_t rank = graph->workers->streams.items[change->stream].rank;
        int64_t time = most(change->time, graph->tally->begin);
        if (change->kind >= NB_STATES)
            continue;
        count_waits_until(walk, rank, time);
        stopwatch_switch(&walk->watches[change->stream], time, change->kind);
    }
    for (uint32_t rank = 0; rank < graph->workers->ranks.count; rank++)
        count_waits_until(walk, rank, INT64_MAX);
}

void real_path_find(graph_t *graph, waits_t *waits, path_trace_t *path)
{
    size_t nb_ranks = graph->workers->ranks.count;
    walk_t walk = {graph,
                   waits,
                   {0},
                   allocate(&graph->error, nb_ranks, sizeof(uint32_t)),
                   allocate(&graph->error, graph->workers->streams.count, sizeof(stopwatch_t)),
                   allocate(&graph->error, nb_ranks, sizeof(bool))};
    if (walk.first && walk.watches && walk.begun) {
        walk_back(&walk, path);
        watch_workers(&walk);
    }
    large_free(&walk.all);
    free(walk.first);
    free(walk.watches);
    free(walk.begun);
}
