/* Says what the elapsed time has beyond a perfect spread of the work, and which cause is the worst.
 *
 * No schedule beats the work divided by the workers, nor the critical path: the step from the first
 * to the second is lost to dependencies. What the real path spent in and behind tasks beyond that
 * is lost to their placement. The rest is shared as the real path's other delays are. Without a
 * graph, the busiest worker stands in for the real path. */
#include "tools/analysis/passes.h"

/* A cause that costs less than this part of the elapsed time is not worth a verdict. */
#define NEGLIGIBLE 0.15

typedef struct {
    int64_t in_tasks;
    int64_t between[NB_LOSSES];
} trail_t;

/* Whether the workers of the busiest one's rank appear to share one core: all started on it, and
 * their time adds up to about one core. Very short tasks give the same picture, so they rule it
 * out. */
static bool shares_core(const tally_t *tally, const workers_t *workers)
{
    const stream_figures_t *busiest = &workers->streams.items[workers->busiest];
    const rank_figures_t *rank = &workers->ranks.items[busiest->rank];
    for (size_t i = 0; i < rank->node->nb_streams; i++) {
        const stream_figures_t *stream = &workers->streams.items[rank->first_stream + i];
        if (stream->is_worker &&
            (stream->definition->role != PARSEC_PROF_STREAM_WORKER ||
             stream->definition->core < 0 || stream->definition->core != busiest->definition->core))
            return false;
    }
    double cores = rank->workers - ratio((double)rank->time[STATE_IDLE], (double)tally->elapsed);
    return rank->workers > 1 && cores > 0.7 && cores < 1.02 &&
           ratio((double)tally->work, (double)tally->tasks) > BRIEF_NS;
}

static trail_t real_path_trail(const path_t *path, const waits_t *waits, bool shares_core)
{
    const int64_t *delays = waits->delays;
    int64_t turns = shares_core ? delays[DELAY_DISPATCH] : 0;
    return (trail_t){
        path->total.time + delays[DELAY_BEHIND_TASKS],
        {[BOUND_RUNTIME] = delays[DELAY_RUNTIME] + delays[DELAY_DISPATCH] - turns,
         [BOUND_COMMUNICATION] = delays[DELAY_MESSAGE],
         [BOUND_STALLS] = delays[DELAY_STALL] + turns,
         [BOUND_UNEXPLAINED] = delays[DELAY_UNEXPLAINED]},
    };
}

static trail_t worker_trail(const stream_figures_t *stream)
{
    return (trail_t){
        busy_time(stream->time),
        {[BOUND_RUNTIME] = stream->time[STATE_RUNTIME] + stream->brief_idle,
         [BOUND_COMMUNICATION] = stream->time[STATE_COMMUNICATION] + stream->message_idle,
         [BOUND_UNEXPLAINED] =
             stream->time[STATE_IDLE] - stream->brief_idle - stream->message_idle},
    };
}

static void share_out(int64_t elapsed, int64_t work_each, int64_t chain, const trail_t *trail,
                      verdict_t *verdict)
{
    int64_t *lost = verdict->lost;
    int64_t spread = clamp(work_each, 0, elapsed);
    int64_t chained = clamp(chain, spread, elapsed);
    int64_t placed = clamp(trail->in_tasks, chained, elapsed);
    verdict->ideal = spread;
    lost[BOUND_CRITICAL_PATH] = chained - spread;
    lost[BOUND_IMBALANCE] = placed - chained;

    int64_t rest = elapsed - placed, between = elapsed - trail->in_tasks;
    for (bound_t cause = BOUND_UNEXPLAINED; cause > BOUND_RUNTIME; cause--) {
        double share = ratio((double)trail->between[cause], (double)between);
        lost[cause] = clamp((int64_t)(share * (double)(elapsed - placed) + 0.5), 0, rest);
        rest -= lost[cause];
    }
    lost[BOUND_RUNTIME] = rest;
}

static bound_t worst_cause(const verdict_t *verdict, double elapsed, int64_t chain,
                           uint32_t nb_workers)
{
    bound_t worst = 0;
    for (bound_t cause = 1; cause < NB_LOSSES; cause++)
        if (verdict->lost[cause] > verdict->lost[worst])
            worst = cause;
    if (ratio((double)verdict->lost[worst], elapsed) >= NEGLIGIBLE)
        return worst;
    /* One worker is always busy with a chain, but more would not help. */
    bool is_one_chain = ratio((double)chain, elapsed) > 1 - NEGLIGIBLE;
    return nb_workers == 1 && is_one_chain ? BOUND_CRITICAL_PATH : BOUND_WORK;
}

/* A worker in a task that was left out looks free, as if it had stalled or had no task yet. */
static void doubt_free_workers(int64_t *lost)
{
    lost[BOUND_UNEXPLAINED] += lost[BOUND_RUNTIME] + lost[BOUND_STALLS];
    lost[BOUND_RUNTIME] = lost[BOUND_STALLS] = 0;
}

verdict_t verdict_reach(const tally_t *tally, const workers_t *workers, const losses_t *losses,
                        const path_t *paths, const waits_t *waits)
{
    if (!(tally->tasks || tally->has_only_calls) || !workers->count)
        return (verdict_t){BOUND_NO_TASKS, .lost = {[BOUND_UNEXPLAINED] = tally->elapsed}};
    verdict_t verdict = {.shares_core = shares_core(tally, workers)};
    trail_t trail = paths ? real_path_trail(&paths[ANALYSIS_REAL_PATH], waits, verdict.shares_core)
                          : worker_trail(&workers->streams.items[workers->busiest]);
    int64_t work = paths ? tally->work : busy_time(workers->time);
    int64_t chain = paths ? paths[ANALYSIS_CRITICAL_PATH].total.time : 0;
    share_out(tally->elapsed, work / workers->count, chain, &trail, &verdict);
    if (losses->hides_tasks)
        doubt_free_workers(verdict.lost);
    verdict.bound = worst_cause(&verdict, (double)tally->elapsed, chain, workers->count);
    return verdict;
}
