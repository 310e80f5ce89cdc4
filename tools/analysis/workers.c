/* Finds the workers, splits each stream's share of the elapsed time by state, and sums the workers
 * up by rank. */
#include "tools/analysis/passes.h"
#include "tools/dbpreader/information.h"

int workers_list(const dbp_run_t *run, workers_t *workers)
{
    const dbp_node_t *node;
    for (uint32_t index = 0; (node = dbp_run_node(run, index)); index++) {
        rank_figures_t rank = {.node = node,
                               .first_stream = (uint32_t)workers->streams.count,
                               .last_task_end = INT64_MIN};
        if (!pp_array_add(&workers->ranks, rank))
            return -ENOMEM;
        for (size_t i = 0; i < node->nb_streams; i++)
            if (!pp_array_add(&workers->streams,
                              (stream_figures_t){.definition = &node->streams[i], .rank = index}))
                return -ENOMEM;
    }
    return 0;
}

static int compare_with_rank(const void *rank, const void *figures)
{
    return PP_COMPARE(*(const int32_t *)rank, ((const rank_figures_t *)figures)->node->rank);
}

const rank_figures_t *workers_find_rank(const workers_t *workers, int32_t rank)
{
    return bsearch(&rank, workers->ranks.items, workers->ranks.count, sizeof(rank_figures_t),
                   compare_with_rank);
}

uint32_t workers_find_stream(const workers_t *workers, int32_t rank, int32_t position)
{
    const rank_figures_t *figures = workers_find_rank(workers, rank);
    return figures && (size_t)position < figures->node->nb_streams
               ? figures->first_stream + (uint32_t)position
               : NONE;
}

/* The time in which any of a set of streams communicates. */
typedef struct {
    uint32_t streams;
    int64_t since, time;
} overlap_t;

typedef struct {
    overlap_t all, background; /* the second leaves the workers out */
} messaging_t;

typedef struct {
    stopwatch_t watch;
    int64_t background; /* the rank's, when the state last changed */
} stream_clock_t;

static void overlap_update(overlap_t *overlap, int64_t time, int change)
{
    if (overlap->streams)
        overlap->time += time - overlap->since;
    overlap->since = time;
    overlap->streams += (uint32_t)change;
}

static inline void switch_state(stream_figures_t *stream, stream_clock_t *clock,
                                messaging_t *messaging, int64_t time, state_t state)
{
    int change = (state == STATE_COMMUNICATION) - (clock->watch.state == STATE_COMMUNICATION);
    overlap_update(&messaging->all, time, change);
    overlap_update(&messaging->background, time, stream->is_worker ? 0 : change);
    if (stopwatch_switch(&clock->watch, time, state))
        stream->message_idle += messaging->background.time - clock->background;
    clock->background = messaging->background.time;
}

static void read_timeline(const tally_t *tally, timeline_t *timeline, workers_t *workers,
                          stream_clock_t *clocks, messaging_t *messaging)
{
    int64_t begin = tally->begin, end = begin + tally->elapsed;
    for (size_t i = 0; i < workers->streams.count; i++)
        clocks[i].watch.since = begin;
    timeline_reader_t reader = timeline_read(timeline);
    for (const change_t *change = &reader.change; timeline_next(&reader);) {
        stream_figures_t *stream = &workers->streams.items[change->stream];
        if (change->kind < NB_STATES)
            switch_state(stream, &clocks[change->stream], &messaging[stream->rank],
                         clamp(change->time, begin, end), change->kind);
    }
    for (size_t i = 0; i < workers->streams.count; i++) {
        stream_figures_t *stream = &workers->streams.items[i];
        switch_state(stream, &clocks[i], &messaging[stream->rank], end, STATE_IDLE);
        memcpy(stream->time, clocks[i].watch.time, sizeof stream->time);
        workers->ranks.items[stream->rank].messaging = messaging[stream->rank].all.time;
    }
}

static void sum_workers(workers_t *workers)
{
    int64_t busiest = -1;
    workers->busiest = NONE;
    for (uint32_t i = 0; i < workers->streams.count; i++) {
        const stream_figures_t *stream = &workers->streams.items[i];
        rank_figures_t *rank = &workers->ranks.items[stream->rank];
        if (!stream->is_worker)
            continue;
        rank->workers++;
        workers->count++;
        for (int state = 0; state < NB_STATES; state++) {
            rank->time[state] += stream->time[state];
            workers->time[state] += stream->time[state];
        }
        if (busy_time(stream->time) > busiest) {
            busiest = busy_time(stream->time);
            workers->busiest = i;
        }
    }
    double mean = ratio((double)busy_time(workers->time), workers->count);
    if (mean <= 0)
        return;
    workers->imbalance = (double)busiest / mean - 1;
    for (size_t i = 0; i < workers->ranks.count; i++) {
        const rank_figures_t *rank = &workers->ranks.items[i];
        double excess = ratio((double)busy_time(rank->time), rank->workers) / mean - 1;
        if (excess > workers->rank_imbalance)
            workers->rank_imbalance = excess;
    }
}

/* Tells a worker that was given no task, or none that is selected, from a thread that only submits
 * or annotates. */
static bool is_unused_worker(const dbp_stream_t *stream)
{
    uint64_t roles =
        1 << PARSEC_PROF_ROLE_TASK | 1 << PARSEC_PROF_ROLE_RUNTIME | 1 << PARSEC_PROF_ROLE_WAIT;
    return stream->roles_left_out & roles || PP_INFORMATION(stream, "worker") || !stream->nb_events;
}

/* On a rank whose tasks all ran on devices, the threads only feed those. */
static void choose_workers(const tally_t *tally, workers_t *workers, const rank_figures_t *rank)
{
    uint64_t on_devices = 0, on_threads = 0;
    for (size_t i = 0; i < rank->node->nb_streams; i++) {
        const stream_figures_t *stream = &workers->streams.items[rank->first_stream + i];
        *(stream->definition->role == PARSEC_PROF_STREAM_DEVICE ? &on_devices : &on_threads) +=
            stream->tasks;
    }
    for (size_t i = 0; i < rank->node->nb_streams; i++) {
        stream_figures_t *stream = &workers->streams.items[rank->first_stream + i];
        if (stream->definition->role != PARSEC_PROF_STREAM_WORKER)
            continue;
        bool works = stream->is_worker || !tally->tasks || is_unused_worker(stream->definition);
        stream->is_worker = (on_threads || !on_devices) &&
                            !(stream->definition->flags & DBP_STREAM_HELPER) &&
                            (stream->runs_program || (works && !tally->has_only_calls));
    }
}

int workers_measure(tally_t *tally, timeline_t *timeline, workers_t *workers)
{
    int error = 0;
    for (size_t i = 0; i < workers->ranks.count; i++)
        choose_workers(tally, workers, &workers->ranks.items[i]);
    stream_clock_t *clocks = allocate(&error, workers->streams.count, sizeof *clocks);
    messaging_t *messaging = allocate(&error, workers->ranks.count, sizeof *messaging);
    if (clocks && messaging)
        read_timeline(tally, timeline, workers, clocks, messaging);
    free(clocks);
    free(messaging);
    for (size_t i = 0; i < workers->streams.count; i++) {
        const stream_figures_t *stream = &workers->streams.items[i];
        tally->work += stream->runs_program && stream->is_worker ? stream->time[STATE_REGION] : 0;
    }
    sum_workers(workers);
    return error;
}
