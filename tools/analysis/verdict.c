/* Says what the elapsed time has beyond a perfect spread of the work, and which cause is the worst.
 *
 * No schedule beats the work divided by the workers, nor the critical path: the step from the first
 * to the second is lost to dependencies. What the real path spent in and behind tasks beyond that
 * is lost to their placement. The rest is shared as the real path's other delays are. Without a
 * graph, the busiest worker stands in for the real path. */
#include "tools/analysis/workspace.h"
#include "tools/cli/information.h"

/* A cause that costs less than this part of the elapsed time is not worth a verdict. */
#define NEGLIGIBLE 0.15

typedef struct {
    int64_t in_tasks;
    int64_t between[NB_LOSSES];
} trail_t;

/* They began on one core, and together did about as much as one core can. Neither says much alone,
 * and nor do both where tasks are so short that the runtime could explain the gaps. */
static bool shares_core(const analysis_t *analysis)
{
    const lane_t *busiest = &analysis->lanes.items[analysis->busiest_lane];
    const rank_figures_t *rank = &analysis->ranks.items[busiest->rank];
    for (size_t i = 0; i < rank->node->nb_streams; i++) {
        const lane_t *lane = &analysis->lanes.items[rank->first_lane + i];
        if (lane->is_worker &&
            (lane->stream->role != PARSEC_PROF_STREAM_WORKER || lane->stream->core < 0 ||
             lane->stream->core != busiest->stream->core))
            return false;
    }
    double cores = rank->workers - ratio((double)rank->time[STATE_IDLE], (double)analysis->elapsed);
    return rank->workers > 1 && cores > 0.7 && cores < 1.02 &&
           ratio((double)analysis->work, (double)analysis->tasks) > BRIEF_NS;
}

static trail_t real_path_trail(const analysis_t *analysis)
{
    const int64_t *delays = analysis->delays;
    int64_t turns = analysis->shares_core ? delays[DELAY_DISPATCH] : 0;
    return (trail_t){
        analysis->paths[ANALYSIS_REAL_PATH].total.time + delays[DELAY_BEHIND_TASKS],
        {[BOUND_RUNTIME] = delays[DELAY_RUNTIME] + delays[DELAY_DISPATCH] - turns,
         [BOUND_COMMUNICATION] = delays[DELAY_MESSAGE],
         [BOUND_STALLS] = delays[DELAY_STALL] + turns,
         [BOUND_UNEXPLAINED] = delays[DELAY_UNEXPLAINED]},
    };
}

static trail_t worker_trail(const lane_t *lane)
{
    return (trail_t){
        busy_time(lane->time),
        {[BOUND_RUNTIME] = lane->time[STATE_RUNTIME] + lane->brief_idle,
         [BOUND_COMMUNICATION] = lane->time[STATE_COMMUNICATION] + lane->message_idle,
         [BOUND_UNEXPLAINED] = lane->time[STATE_IDLE] - lane->brief_idle - lane->message_idle},
    };
}

static void share_out(analysis_t *analysis, const trail_t *trail, int64_t work)
{
    int64_t elapsed = analysis->elapsed, *lost = analysis->lost;
    int64_t spread = clamp(work / analysis->workers, 0, elapsed);
    int64_t chained = clamp(analysis->paths[ANALYSIS_CRITICAL_PATH].total.time, spread, elapsed);
    int64_t placed = clamp(trail->in_tasks, chained, elapsed);
    analysis->ideal = spread;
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

static bound_t worst_cause(const analysis_t *analysis)
{
    double elapsed = (double)analysis->elapsed;
    bound_t worst = 0;
    for (bound_t cause = 1; cause < NB_LOSSES; cause++)
        if (analysis->lost[cause] > analysis->lost[worst])
            worst = cause;
    if (ratio((double)analysis->lost[worst], elapsed) >= NEGLIGIBLE)
        return worst;
    /* One worker is always busy with a chain, but more would not help. */
    double chain = ratio((double)analysis->paths[ANALYSIS_CRITICAL_PATH].total.time, elapsed);
    return analysis->workers == 1 && chain > 1 - NEGLIGIBLE ? BOUND_CRITICAL_PATH : BOUND_WORK;
}

static bool is_filtered(const dbp_node_t *node)
{
    for (size_t i = 0; pp_filter_key(i); i++)
        if (PP_INFORMATION(node, pp_filter_key(i)))
            return true;
    return false;
}

static bool hides_tasks(const analysis_t *analysis)
{
    bool is_throttled = false, is_absent = analysis->losses.unrecorded_tasks > 0;
    for (size_t i = 0; i < analysis->types.count; i++) {
        const type_figures_t *figures = &analysis->types.items[i];
        is_throttled |= figures->role == PARSEC_PROF_ROLE_TASK && figures->throttled;
        is_absent |= figures->role == PARSEC_PROF_ROLE_TASK && !figures->spans;
    }
    return is_throttled || (is_absent && is_filtered(analysis->ranks.items[0].node));
}

/* A worker in a task that was left out looks free, as if it had stalled or had no task yet. */
static void doubt_free_workers(int64_t *lost)
{
    lost[BOUND_UNEXPLAINED] += lost[BOUND_RUNTIME] + lost[BOUND_STALLS];
    lost[BOUND_RUNTIME] = lost[BOUND_STALLS] = 0;
}

void verdict_reach(analysis_t *analysis)
{
    if (!(analysis->tasks || analysis->has_only_calls) || !analysis->workers) {
        analysis->bound = BOUND_NO_TASKS;
        analysis->lost[BOUND_UNEXPLAINED] = analysis->elapsed;
        return;
    }
    analysis->shares_core = shares_core(analysis);
    trail_t trail = analysis->has_graph
                        ? real_path_trail(analysis)
                        : worker_trail(&analysis->lanes.items[analysis->busiest_lane]);
    share_out(analysis, &trail, analysis->has_graph ? analysis->work : busy_time(analysis->time));
    analysis->losses.hides_tasks = hides_tasks(analysis);
    if (analysis->losses.hides_tasks)
        doubt_free_workers(analysis->lost);
    analysis->bound = worst_cause(analysis);
}
