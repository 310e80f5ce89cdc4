/* The path that the run really took: back from the last task through each last-arriving input.
 *
 * Between an input's departure and the begin of the next node, the time until the node was ready is
 * the message's or the runtime's. The rest goes by what the node's worker did meanwhile, which one
 * more pass over the timeline finds. */
#include "tools/analysis/graph.h"

/* A node waited for its worker from `since` until it began. */
typedef struct {
    int64_t since;
    uint32_t node;
} wait_t;

typedef PP_ARRAY(wait_t) waits_t; /* of one rank, the latest first */

static void add_wait(graph_t *graph, waits_t *waits, uint32_t node, int64_t since)
{
    if (since < graph->nodes.items[node].begin)
        allocated(graph->analysis,
                  pp_array_add(&waits[graph_rank(graph, node)], (wait_t){since, node}));
}

/* The part of a gap that the source's worker spent in the runtime, passing its results on. */
static int64_t lead_of(const graph_t *graph, uint32_t source, uint32_t target, const edge_t *edge)
{
    bool counts = graph->lead && source < graph->nb_pieces && !edge->early &&
                  node_lane(graph, &graph->nodes.items[source]) !=
                      node_lane(graph, &graph->nodes.items[target]);
    return counts ? graph->lead[source] : 0;
}

static void split_gap(graph_t *graph, waits_t *waits, uint32_t target, int64_t from, int64_t to,
                      int64_t lead)
{
    int64_t *delays = graph->analysis->delays;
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
    add_wait(graph, waits, target, ready);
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

/* The first node waits from the start: for its worker if it was mostly ready, else for no known
 * reason. */
static void add_first_wait(graph_t *graph, waits_t *waits, uint32_t first, int64_t time)
{
    analysis_t *analysis = graph->analysis;
    node_t *node = &graph->nodes.items[first];
    if (node->flags & NODE_UNRECORDED || time != node->begin) {
        analysis->delays[DELAY_UNEXPLAINED] += time - analysis->begin;
        return;
    }
    if (graph->ready[first] - analysis->begin > time - graph->ready[first])
        node->flags |= NODE_UNEXPLAINED;
    add_wait(graph, waits, first, analysis->begin);
}

/* `time` only moves back, so the parts add up even where the ranks' clocks disagree. */
static void walk_back(graph_t *graph, waits_t *waits)
{
    analysis_t *analysis = graph->analysis;
    uint32_t number = last_node(graph), next = NONE;
    int64_t time = analysis->begin + analysis->elapsed;
    analysis->delays[DELAY_UNEXPLAINED] += time - node_end(graph, &graph->nodes.items[number]);
    time = node_end(graph, &graph->nodes.items[number]);
    for (edge_t edge = {0};;) {
        node_t *node = &graph->nodes.items[number];
        int64_t begin = clamp(node->begin, analysis->begin, time);
        path_visit(graph, ANALYSIS_REAL_PATH, number, time - begin, next, edge.kind);
        node->flags |= NODE_WALKED;
        time = begin;
        uint32_t at = graph->input[number];
        uint32_t source = at == NONE ? NONE : edges_source(graph, at);
        if (source == NONE || graph->nodes.items[source].flags & NODE_WALKED)
            break;
        edge = graph_edge(graph, source, &at);
        int64_t left =
            clamp(node_end(graph, &graph->nodes.items[source]) - edge.early, analysis->begin, time);
        const node_t *before = &graph->nodes.items[source];
        if (before->flags & NODE_UNRECORDED && !node_is_untraced(graph, before) &&
            !(node->flags & NODE_UNRECORDED))
            node->flags |= NODE_UNEXPLAINED; /* the unrecorded task ran somewhere in this gap */
        split_gap(graph, waits, number, left, time, lead_of(graph, source, number, &edge));
        time = left;
        next = number;
        number = source;
    }
    add_first_wait(graph, waits, number, time);
}

static bool is_guess(const node_t *node)
{
    return node->flags & (NODE_READY_GUESSED | NODE_UNEXPLAINED);
}

/* Adds or takes away what a worker has done up to `time`, as it counts for a node that waits. */
static void count_worker(analysis_t *analysis, const node_t *node, stopwatch_t watch, int64_t time,
                         int sign)
{
    int64_t *delays = analysis->delays;
    delay_t idle = DELAY_DISPATCH, brief = DELAY_DISPATCH;
    if (is_guess(node))
        idle = node->flags & NODE_REMOTE ? (brief = DELAY_MESSAGE) : DELAY_UNEXPLAINED;
    int64_t brief_before = watch.brief_idle;
    stopwatch_switch(&watch, time, STATE_IDLE);
    int64_t brief_idle = sign > 0 ? watch.brief_idle : brief_before;
    delays[DELAY_BEHIND_TASKS] += sign * watch.time[STATE_TASK];
    delays[DELAY_UNEXPLAINED] += sign * watch.time[STATE_REGION];
    delays[DELAY_RUNTIME] += sign * watch.time[STATE_RUNTIME];
    delays[DELAY_MESSAGE] += sign * watch.time[STATE_COMMUNICATION];
    delays[idle] += sign * (watch.time[STATE_IDLE] - brief_idle);
    delays[brief] += sign * brief_idle;
}

typedef struct {
    graph_t *graph;
    stopwatch_t *watches;
    bool *begun; /* by rank: its next wait has been counted at its start */
} watcher_t;

/* Call it where the state of the waiting node's worker ends, at `time`. */
static void count_stall(watcher_t *watcher, const wait_t *wait, int64_t time)
{
    analysis_t *analysis = watcher->graph->analysis;
    const node_t *node = &watcher->graph->nodes.items[wait->node];
    const stopwatch_t *watch = &watcher->watches[node_lane(watcher->graph, node)];
    int64_t length = time - most(watch->since, wait->since);
    if (watch->state != STATE_IDLE || length < STALL_NS || is_guess(node))
        return;
    analysis->delays[DELAY_DISPATCH] -= length;
    analysis->delays[DELAY_STALL] += length;
    analysis->nb_stalls++;
}

static void note_change(watcher_t *watcher, const waits_t *waits, uint32_t lane, int64_t time)
{
    const graph_t *graph = watcher->graph;
    if (!waits->count || !watcher->begun[graph->analysis->lanes.items[lane].rank])
        return;
    const wait_t *wait = &waits->items[waits->count - 1];
    if (node_lane(graph, &graph->nodes.items[wait->node]) == lane)
        count_stall(watcher, wait, time);
}

static void count_waits_until(watcher_t *watcher, waits_t *waits, uint32_t rank, int64_t time)
{
    for (bool *begun = &watcher->begun[rank]; waits->count; *begun = !*begun) {
        const wait_t *wait = &waits->items[waits->count - 1];
        const node_t *node = &watcher->graph->nodes.items[wait->node];
        int64_t next = *begun ? node->begin : wait->since;
        if (next > time)
            return;
        count_worker(watcher->graph->analysis, node,
                     watcher->watches[node_lane(watcher->graph, node)], next, *begun ? 1 : -1);
        if (*begun)
            count_stall(watcher, wait, next);
        waits->count -= *begun;
    }
}

static void watch_workers(watcher_t *watcher, waits_t *waits)
{
    analysis_t *analysis = watcher->graph->analysis;
    for (size_t lane = 0; lane < analysis->lanes.count; lane++)
        watcher->watches[lane].since = analysis->begin;
    timeline_reader_t reader = timeline_read(&analysis->workspace->timeline);
    for (const change_t *change = &reader.change; timeline_next(&reader);) {
        uint32_t rank = analysis->lanes.items[change->lane].rank;
        int64_t time = most(change->time, analysis->begin);
        if (change->kind >= NB_STATES)
            continue;
        count_waits_until(watcher, &waits[rank], rank, time);
        note_change(watcher, &waits[rank], change->lane, time);
        stopwatch_switch(&watcher->watches[change->lane], time, change->kind);
    }
    for (uint32_t rank = 0; rank < analysis->ranks.count; rank++)
        count_waits_until(watcher, &waits[rank], rank, INT64_MAX);
    /* A brief gap that began before a wait did has been counted whole. */
    int64_t excess = least(analysis->delays[DELAY_UNEXPLAINED], 0);
    analysis->delays[DELAY_UNEXPLAINED] -= excess;
    analysis->delays[DELAY_DISPATCH] += excess;
}

void real_path_find(graph_t *graph)
{
    analysis_t *analysis = graph->analysis;
    waits_t *waits = allocate(analysis, analysis->ranks.count, sizeof *waits);
    watcher_t watcher = {graph, allocate(analysis, analysis->lanes.count, sizeof(stopwatch_t)),
                         allocate(analysis, analysis->ranks.count, sizeof(bool))};
    if (waits && watcher.watches && watcher.begun) {
        walk_back(graph, waits);
        watch_workers(&watcher, waits);
        analysis->paths[ANALYSIS_REAL_PATH].incomplete |= analysis->losses.any;
        for (size_t rank = 0; rank < analysis->ranks.count; rank++)
            pp_array_free(&waits[rank]);
    }
    free(waits);
    free(watcher.watches);
    free(watcher.begun);
}
