/* Predicts run times by scheduling the graph again. Each node stays on its rank, and goes in the
 * order of becoming ready to the worker that is free first. */
#include "tools/analysis/graph/graph.h"

#include <math.h>

/* A rank has a pool of streams for each role, and only that of its worker threads is resized. */
enum { NB_ROLES = PARSEC_PROF_STREAM_DEVICE + 1 };

typedef struct {
    uint32_t size;
    timed_heap_t free_at; /* of those that have been used */
} pool_t;

typedef struct {
    graph_t *graph;
    const waits_t *waits;
    prediction_t *prediction;
    pool_t *pools;
    int64_t *ready;
    uint32_t *missing; /* inputs */
    timed_heap_t queue;
} replay_t;

static pool_t *pool_of(const replay_t *replay, const stream_figures_t *stream)
{
    size_t role = stream->definition->role;
    return &replay->pools[(size_t)stream->rank * NB_ROLES + (role < NB_ROLES ? role : 0)];
}

static void size_pools(replay_t *replay)
{
    const graph_t *graph = replay->graph;
    for (size_t i = 0; i < graph->workers->ranks.count * NB_ROLES; i++)
        replay->pools[i].size = replay->pools[i].free_at.count = 0;
    for (size_t i = 0; i < graph->workers->streams.count; i++) {
        const stream_figures_t *stream = &graph->workers->streams.items[i];
        pool_t *pool = pool_of(replay, stream);
        pool->size += stream->is_worker || stream->tasks;
        if (replay->prediction->workers && stream->definition->role == PARSEC_PROF_STREAM_WORKER)
            pool->size = replay->prediction->workers;
    }
}

static int64_t scaled(const replay_t *replay, const node_t *node, int64_t time)
{
    if (!replay->prediction->sped_up || node->flags & NODE_UNRECORDED)
        return time;
    double speedup = replay->graph->tally->types.items[node_type(replay->graph, node)].speedup;
    return speedup > 0 ? llround(fmin((double)time / speedup, 1e18)) : time;
}

/* Returns when the node begins, or -1 without memory. */
static int64_t take_worker(replay_t *replay, const node_t *node, int64_t ready)
{
    const graph_t *graph = replay->graph;
    if (node->flags & NODE_UNRECORDED)
        return ready;
    pool_t *pool =
        pool_of(replay, &graph->workers->streams.items[node_stream(replay->graph, node)]);
    timed_heap_t *used = &pool->free_at;
    int64_t begin = ready;
    if (used->count && (used->count >= pool->size || used->items[0].time <= ready))
        begin = most(ready, timed_pop(used).time);
    begin = most(begin + replay->waits->task_overhead, 0);
    return timed_push(used, begin + scaled(replay, node, node_length(replay->graph, node)), 0)
               ? begin
               : -1;
}

static bool run_node(replay_t *replay, timed_t next)
{
    const graph_t *graph = replay->graph;
    const node_t *node = &graph->nodes.items[next.number];
    int64_t begin = take_worker(replay, node, next.time), length = node_length(graph, node);
    if (begin < 0)
        return false;
    int64_t end = begin + scaled(replay, node, length);
    replay->prediction->elapsed = most(replay->prediction->elapsed, end);
    for (uint32_t at = graph->first_edge.items[next.number];
         at < graph->first_edge.items[next.number + 1];) {
        edge_t edge = graph_edge(graph, next.number, &at);
        if (edge.kind == EDGE_RELEASE)
            continue;
        int64_t arrival = edge.early ? begin + scaled(replay, node, length - edge.early) : end;
        if (edge.kind == EDGE_REMOTE)
            arrival += replay->waits->message_delay;
        replay->ready[edge.to] = most(replay->ready[edge.to], arrival);
        if (!--replay->missing[edge.to] &&
            !timed_push(&replay->queue, replay->ready[edge.to], edge.to))
            return false;
    }
    return true;
}

static bool replay_once(replay_t *replay)
{
    const graph_t *graph = replay->graph;
    size_t count = graph->nodes.count;
    size_pools(replay);
    memset(replay->ready, 0, count * sizeof *replay->ready);
    for (uint32_t node = 0, at = 0; node < count; node++)
        while (at < graph->first_edge.items[node + 1]) {
            edge_t edge = graph_edge(graph, node, &at);
            replay->missing[edge.to] += edge.kind != EDGE_RELEASE;
        }
    for (uint32_t node = 0; node < count; node++)
        if (!replay->missing[node] && !timed_push(&replay->queue, 0, node))
            return false;
    while (replay->queue.count)
        if (!run_node(replay, timed_pop(&replay->queue)))
            return false;
    return true;
}

static bool list_predictions(const analysis_options_t *options, predictions_t *predictions)
{
    bool sped_up = options->nb_speedups > 0;
    if (!pp_array_push(predictions) ||
        (!options->nb_workers && !pp_array_add(predictions, (prediction_t){.sped_up = sped_up})))
        return false;
    for (size_t i = 0; i < options->nb_workers; i++)
        if (!pp_array_add(predictions, (prediction_t){options->workers[i], sped_up, 0}))
            return false;
    return true;
}

int replay_predict(graph_t *graph, const waits_t *waits, const analysis_options_t *options,
                   predictions_t *predictions)
{
    if (!options->nb_workers && !options->nb_speedups)
        return 0;
    size_t nb_pools = graph->workers->ranks.count * NB_ROLES;
    replay_t replay = {
        .graph = graph,
        .waits = waits,
        .pools = allocate(&graph->error, nb_pools, sizeof(pool_t)),
        .ready = allocate(&graph->error, graph->nodes.count, sizeof(int64_t)),
        .missing = allocate(&graph->error, graph->nodes.count, sizeof(uint32_t)),
    };
    bool going =
        replay.pools && replay.ready && replay.missing && list_predictions(options, predictions);
    for (size_t i = 0; going && i < predictions->count; i++) {
        replay.prediction = &predictions->items[i];
        going = replay_once(&replay);
    }
    allocated(&graph->error, going);
    for (size_t i = 0; replay.pools && i < nb_pools; i++)
        pp_array_free(&replay.pools[i].free_at);
    free(replay.pools);
    free(replay.ready);
    free(replay.missing);
    pp_array_free(&replay.queue);
    return graph->error;
}
