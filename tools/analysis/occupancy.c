/* Splits each stream's share of the elapsed time by state, and sums the workers up by rank. */
#include "tools/analysis/workspace.h"
#include "tools/cli/information.h"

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
} lane_clock_t;

static void overlap_update(overlap_t *overlap, int64_t time, int change)
{
    if (overlap->streams)
        overlap->time += time - overlap->since;
    overlap->since = time;
    overlap->streams += (uint32_t)change;
}

static inline void switch_state(lane_t *lane, lane_clock_t *clock, messaging_t *messaging,
                                int64_t time, state_t state)
{
    int change = (state == STATE_COMMUNICATION) - (clock->watch.state == STATE_COMMUNICATION);
    overlap_update(&messaging->all, time, change);
    overlap_update(&messaging->background, time, lane->is_worker ? 0 : change);
    if (stopwatch_switch(&clock->watch, time, state))
        lane->message_idle += messaging->background.time - clock->background;
    clock->background = messaging->background.time;
}

static void read_timeline(analysis_t *analysis, lane_clock_t *clocks, messaging_t *messaging)
{
    int64_t begin = analysis->begin, end = begin + analysis->elapsed;
    for (size_t i = 0; i < analysis->lanes.count; i++)
        clocks[i].watch.since = begin;
    timeline_reader_t reader = timeline_read(&analysis->workspace->timeline);
    for (const change_t *change = &reader.change; timeline_next(&reader);) {
        lane_t *lane = &analysis->lanes.items[change->lane];
        if (change->kind < NB_STATES)
            switch_state(lane, &clocks[change->lane], &messaging[lane->rank],
                         clamp(change->time, begin, end), change->kind);
    }
    for (size_t i = 0; i < analysis->lanes.count; i++) {
        lane_t *lane = &analysis->lanes.items[i];
        switch_state(lane, &clocks[i], &messaging[lane->rank], end, STATE_IDLE);
        memcpy(lane->time, clocks[i].watch.time, sizeof lane->time);
        lane->brief_idle = clocks[i].watch.brief_idle;
        analysis->ranks.items[lane->rank].messaging = messaging[lane->rank].all.time;
    }
}

static void sum_workers(analysis_t *analysis)
{
    int64_t busiest = -1;
    analysis->busiest_lane = NONE;
    for (uint32_t i = 0; i < analysis->lanes.count; i++) {
        const lane_t *lane = &analysis->lanes.items[i];
        rank_figures_t *rank = &analysis->ranks.items[lane->rank];
        if (!lane->is_worker)
            continue;
        rank->workers++;
        analysis->workers++;
        for (int state = 0; state < NB_STATES; state++) {
            rank->time[state] += lane->time[state];
            analysis->time[state] += lane->time[state];
        }
        if (busy_time(lane->time) > busiest) {
            busiest = busy_time(lane->time);
            analysis->busiest_lane = i;
        }
    }
    double mean = ratio((double)busy_time(analysis->time), analysis->workers);
    if (mean <= 0)
        return;
    analysis->worker_imbalance = (double)busiest / mean - 1;
    for (size_t i = 0; i < analysis->ranks.count; i++) {
        const rank_figures_t *rank = &analysis->ranks.items[i];
        double excess = ratio((double)busy_time(rank->time), rank->workers) / mean - 1;
        if (excess > analysis->rank_imbalance)
            analysis->rank_imbalance = excess;
    }
}

/* Tells a worker that was never given a task from a thread that only submits or annotates. */
static bool stood_by(const dbp_stream_t *stream)
{
    return PP_INFORMATION(stream, "worker") || !stream->nb_events;
}

/* On a rank whose tasks all ran on devices, the threads only feed those. */
static void choose_workers(analysis_t *analysis, const rank_figures_t *rank)
{
    uint64_t on_devices = 0, on_threads = 0;
    for (size_t i = 0; i < rank->node->nb_streams; i++) {
        const lane_t *lane = &analysis->lanes.items[rank->first_lane + i];
        *(lane->stream->role == PARSEC_PROF_STREAM_DEVICE ? &on_devices : &on_threads) +=
            lane->tasks;
    }
    for (size_t i = 0; i < rank->node->nb_streams; i++) {
        lane_t *lane = &analysis->lanes.items[rank->first_lane + i];
        if (lane->stream->role == PARSEC_PROF_STREAM_WORKER)
            lane->is_worker = (on_threads || !on_devices) &&
                              (lane->is_worker || !analysis->tasks || stood_by(lane->stream));
    }
}

/* Where only calls are recorded, a thread that makes them runs the program's code between them. */
static void credit_own_code(lane_t *lane)
{
    lane->is_worker &= lane->time[STATE_COMMUNICATION] || lane->time[STATE_REGION];
    if (!lane->is_worker)
        return;
    lane->time[STATE_REGION] += lane->time[STATE_IDLE];
    lane->time[STATE_IDLE] = lane->brief_idle = lane->message_idle = 0;
}

void occupancy_measure(analysis_t *analysis)
{
    for (size_t i = 0; i < analysis->ranks.count; i++)
        choose_workers(analysis, &analysis->ranks.items[i]);
    lane_clock_t *clocks = allocate(analysis, analysis->lanes.count, sizeof *clocks);
    messaging_t *messaging = allocate(analysis, analysis->ranks.count, sizeof *messaging);
    if (clocks && messaging)
        read_timeline(analysis, clocks, messaging);
    free(clocks);
    free(messaging);
    for (size_t i = 0; analysis->has_only_calls && i < analysis->lanes.count; i++)
        credit_own_code(&analysis->lanes.items[i]);
    sum_workers(analysis);
}
