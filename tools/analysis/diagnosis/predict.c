/* Predicts run times by scheduling the graph again. Each node stays on its rank, and goes in the
 * order of becoming ready to the worker that is free first. A team's code is divided among as many
 * threads as there are. */
#include "tools/analysis/diagnosis/diagnosis.h"

#include <math.h>

/* A rank has a pool of streams for each role, and only that of its worker threads is resized. */
enum { NB_ROLES = PARSEC_PROF_STREAM_DEVICE + 1 };

typedef struct {
    uint32_t size;
    timed_heap_t free_at; /* of those that have been used */
} pool_t;

/* Each phase is scheduled from a time of its own, which lies this many bits beyond the last. */
enum { PHASE_SHIFT = 48 };

typedef struct {
    model_t *model;
    graph_t *graph;
    const waits_t *waits;
    prediction_t *prediction;
    pool_t *pools;
    int64_t *ready;
    uint32_t *missing; /* inputs */
    timed_heap_t queue;
    int64_t *phase_ends;
    bool *is_locked; /* by place: its code takes turns at a lock, however many threads run it */
} schedule_t;

static pool_t *pool_of(const schedule_t *schedule, const stream_figures_t *stream)
{
    size_t role = stream->definition->role;
    return &schedule->pools[(size_t)stream->rank * NB_ROLES + (role < NB_ROLES ? role : 0)];
}

static void size_pools(schedule_t *schedule)
{
    const graph_t *graph = schedule->graph;
    for (size_t i = 0; i < graph->workers->ranks.count * NB_ROLES; i++)
        schedule->pools[i].size = schedule->pools[i].free_at.count = 0;
    for (size_t i = 0; i < graph->workers->streams.count; i++) {
        const stream_figures_t *stream = &graph->workers->streams.items[i];
        pool_t *pool = pool_of(schedule, stream);
        pool->size += stream->is_worker || stream->tasks;
        if (schedule->prediction->workers && stream->definition->role == PARSEC_PROF_STREAM_WORKER)
            pool->size = schedule->prediction->workers;
    }
}

/* What the node's time is multiplied by if it is a team's shared code; else 0. Code that one thread
 * of a larger team ran alone is not shared. */
static double team_factor(const schedule_t *schedule, uint32_t node)
{
    const model_t *model = schedule->model;
    const graph_t *graph = schedule->graph;
    if (!schedule->prediction->workers || node >= graph->contexts.count)
        return 0;
    uint32_t number = graph->contexts.items[node].place;
    const place_t *place = &model->tally->places.items[number];
    const usage_t *usage = &model->usages[number];
    unsigned kind = kind_of(type_of_place(model->tally, number));
    bool is_shared = model->accounts[account_of(number, LOSS_OF_THREADS)].cause != CAUSE_SERIAL ||
                     model->analysis->workers.ranks.items[graph_rank(graph, node)].workers == 1;
    if (usage->spawns || schedule->is_locked[number] || !usage->nb_loads ||
        !(kind == PARSEC_PROF_KIND_LOOP || (kind == PARSEC_PROF_KIND_MEMBER && is_shared)))
        return 0;
    int64_t threads = schedule->prediction->workers, iterations = (int64_t)place->iterations;
    if (iterations)
        return (double)least(usage->most_present, iterations) / (double)least(threads, iterations);
    return (double)usage->most_present / (double)threads;
}

static int64_t scaled(const schedule_t *schedule, uint32_t number, int64_t time)
{
    const node_t *node = &schedule->graph->nodes.items[number];
    if (node->flags & NODE_UNRECORDED)
        return time;
    double speedup = schedule->graph->tally->types.items[node_type(schedule->graph, node)].speedup;
    double factor = team_factor(schedule, number);
    factor =
        (factor > 0 ? factor : 1) / (schedule->prediction->sped_up && speedup > 0 ? speedup : 1);
    return factor == 1 ? time : llround(fmin((double)time * factor, 1e18));
}

static bool follows_call(const graph_t *graph, uint32_t node)
{
    return graph->tally->has_own_code && graph_follows_call(graph, node);
}

/* What passes between a node's last input and its begin. A call before it takes as long as it did,
 * less its wait. */
static int64_t overhead_of(const schedule_t *schedule, uint32_t node)
{
    const model_t *model = schedule->model;
    uint32_t step = model->step_of[node];
    if (!step || !follows_call(schedule->graph, node))
        return schedule->waits->task_overhead;
    return model->steps.items[step - 1].time[PART_TRANSFER] +
           model->steps.items[step - 1].time[PART_LAG];
}

/* Returns when the node begins, or -1 without memory. */
static int64_t take_worker(schedule_t *schedule, uint32_t number, int64_t ready)
{
    const graph_t *graph = schedule->graph;
    const node_t *node = &graph->nodes.items[number];
    if (node->flags & NODE_UNRECORDED)
        return ready;
    if (team_factor(schedule, number) > 0)
        return ready + overhead_of(schedule, number);
    pool_t *pool = pool_of(schedule, &graph->workers->streams.items[node_stream(graph, node)]);
    timed_heap_t *used = &pool->free_at;
    int64_t begin = ready;
    if (used->count && (used->count >= pool->size || used->items[0].time <= ready))
        begin = most(ready, timed_pop(used).time);
    begin = most(begin + overhead_of(schedule, number), 0);
    return timed_push(used, begin + scaled(schedule, number, node_length(graph, node)), 0) ? begin
                                                                                           : -1;
}

static int64_t phase_of(const schedule_t *schedule, uint32_t node)
{
    const diagnosis_t *result = schedule->model->result;
    return phase_at(result, graph_begin(schedule->graph, node)) - result->phases.items;
}

static bool run_node(schedule_t *schedule, timed_t next)
{
    const graph_t *graph = schedule->graph;
    int64_t begin = take_worker(schedule, next.number, next.time);
    int64_t length = node_length(graph, &graph->nodes.items[next.number]);
    if (begin < 0)
        return false;
    int64_t end = begin + scaled(schedule, next.number, length),
            phase = phase_of(schedule, next.number);
    schedule->phase_ends[phase] = most(schedule->phase_ends[phase], end - (phase << PHASE_SHIFT));
    for (uint32_t at = graph->first_edge.items[next.number];
         at < graph->first_edge.items[next.number + 1];) {
        edge_t edge = graph_edge(graph, next.number, &at);
        if (edge.kind == EDGE_GUESS)
            continue;
        int64_t arrival =
            edge.early ? begin + scaled(schedule, next.number, length - edge.early) : end;
        if (edge.kind == EDGE_REMOTE && !follows_call(graph, edge.to))
            arrival += schedule->waits->message_delay;
        schedule->ready[edge.to] = most(schedule->ready[edge.to], arrival);
        if (!--schedule->missing[edge.to] &&
            !timed_push(&schedule->queue, schedule->ready[edge.to], edge.to))
            return false;
    }
    return true;
}

static bool schedule_once(schedule_t *schedule)
{
    const graph_t *graph = schedule->graph;
    size_t count = graph->nodes.count;
    size_pools(schedule);
    memset(schedule->missing, 0, count * sizeof *schedule->missing);
    for (uint32_t node = 0; node < count; node++)
        schedule->ready[node] = phase_of(schedule, node) << PHASE_SHIFT;
    for (uint32_t node = 0, at = 0; node < count; node++)
        while (at < graph->first_edge.items[node + 1]) {
            edge_t edge = graph_edge(graph, node, &at);
            schedule->missing[edge.to] += edge.kind != EDGE_GUESS;
        }
    for (uint32_t node = 0; node < count; node++)
        if (!schedule->missing[node] && !timed_push(&schedule->queue, schedule->ready[node], node))
            return false;
    while (schedule->queue.count)
        if (!run_node(schedule, timed_pop(&schedule->queue)))
            return false;
    const diagnosis_t *result = schedule->model->result;
    schedule->prediction->elapsed = result->outside;
    for (size_t i = 0; i < result->phases.count; i++) {
        schedule->prediction->elapsed +=
            result->phases.items[i].matters ? schedule->phase_ends[i] : 0;
        schedule->phase_ends[i] = 0;
    }
    return true;
}

/* Only a lock that costs the run something holds the code around it back. */
static void find_locked_places(schedule_t *schedule)
{
    const graph_t *graph = schedule->graph;
    const model_t *model = schedule->model;
    for (uint32_t piece = 0; piece < graph->contexts.count; piece++) {
        const context_t *contexts = graph->contexts.items;
        uint32_t lock = contexts[piece].ending, before = contexts[piece].previous;
        double lost = lock == NONE ? 0 : model->accounts[account_of(lock, LOSS_LOCK)].lost;
        if (20 * lost <= (double)model->result->capacity)
            continue;
        schedule->is_locked[contexts[piece].place] = true;
        /* A loop's span is suspended a moment before the wait begins. */
        if (before != NONE && contexts[before].ending == NONE)
            schedule->is_locked[contexts[before].place] = true;
    }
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

/* A run whose teams have one thread shows nothing of how it scales, so its verdict says how long it
 * would take on this many. */
enum { SEVERAL_THREADS = 4 };

static bool is_team_of_one(const model_t *model)
{
    const diagnosis_t *result = model->result;
    if (model->analysis->workers.count != 1 || result->bound != CAUSE_WORK)
        return false;
    for (size_t i = 0; i < model->tally->types.count; i++)
        if (model->tally->types.items[i].spans &&
            kind_of(model->tally->types.items[i].type) == PARSEC_PROF_KIND_MEMBER)
            return true;
    return false;
}

void predict(model_t *model, const waits_t *waits, predictions_t *predictions)
{
    const analysis_options_t *options = &model->analysis->options;
    graph_t *graph = model->graph;
    bool is_asked = options->nb_workers || options->nb_speedups;
    if ((!is_asked && !is_team_of_one(model)) || !is_trusted(model, model->result->replayed))
        return;
    size_t nb_pools = graph->workers->ranks.count * NB_ROLES;
    schedule_t schedule = {
        model,
        graph,
        waits,
        .pools = allocate(&model->error, nb_pools, sizeof(pool_t)),
        .phase_ends = allocate(&model->error, model->result->phases.count, sizeof(int64_t)),
        .is_locked = allocate(&model->error, model->tally->places.count, sizeof(bool))};
    bool going = large_allocate(model, schedule.ready, graph->nodes.count) &&
                 large_allocate(model, schedule.missing, graph->nodes.count) && !model->error &&
                 (!is_asked || list_predictions(options, predictions));
    if (going)
        find_locked_places(&schedule);
    for (size_t i = 0; going && i < predictions->count; i++) {
        schedule.prediction = &predictions->items[i];
        going = schedule_once(&schedule);
        if (going && !i && !is_trusted(model, schedule.prediction->elapsed)) {
            add_caveat(model, CAVEAT_PREDICTIONS, schedule.prediction->elapsed, false);
            predictions->count = 0;
        }
    }
    if (going && is_team_of_one(model)) {
        model->result->on_more.workers = SEVERAL_THREADS;
        schedule.prediction = &model->result->on_more;
        going = schedule_once(&schedule);
    }
    allocated(&model->error, going);
    for (size_t i = 0; schedule.pools && i < nb_pools; i++)
        pp_array_free(&schedule.pools[i].free_at);
    free(schedule.pools);
    free(schedule.phase_ends);
    free(schedule.is_locked);
    pp_paged_free(schedule.ready);
    pp_paged_free(schedule.missing);
    pp_array_free(&schedule.queue);
}
