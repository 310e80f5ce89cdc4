/* Finds the elapsed time. Where the trace shows the program's own code, it runs from the program's
 * start to its exit, less the start and the end of the runtime. Elsewhere it runs from the first
 * task's begin to the last one's end. */
#include "tools/analysis/passes.h"

static bool has_device(const dbp_run_t *run)
{
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run, i)); i++)
        for (size_t k = 0; k < node->nb_streams; k++)
            if (node->streams[k].role == PARSEC_PROF_STREAM_DEVICE)
                return true;
    return false;
}

static bool is_one_thread(const dbp_run_t *run)
{
    const dbp_node_t *node = dbp_run_node(run, 0);
    return dbp_run_nb_nodes(run) == 1 && node->nb_streams == 1 &&
           node->program_begin != DBP_UNKNOWN_TIME;
}

/* Between the tasks of a host that records its own, a thread is idle. So calls only stand for own
 * code where the threads have no such tasks. */
bool clock_expects_own_code(const dbp_run_t *run)
{
    bool has_tasks = false, has_calls = false, has_roleless = false, communicates = false;
    const dbp_type_t *type;
    for (size_t i = 0; (type = dbp_run_type(run, i)); i++) {
        if (kind_of(type) == PARSEC_PROF_KIND_THREAD)
            return true;
        has_tasks |= type->role == PARSEC_PROF_ROLE_TASK;
        has_roleless |= type->role == PARSEC_PROF_ROLE_NONE;
        communicates |= type->role == PARSEC_PROF_ROLE_COMMUNICATION;
        has_calls |= type->traits & PARSEC_PROF_TYPE_CALL;
    }
    if (has_tasks)
        return has_calls && has_device(run);
    return has_calls || (!has_roleless && (communicates || is_one_thread(run)));
}

/* When the last rank started and exited. A time that any rank lacks is unknown. */
static extent_t program_extent(const workers_t *workers)
{
    extent_t first = {INT64_MAX, INT64_MAX}, last = {DBP_UNKNOWN_TIME, DBP_UNKNOWN_TIME};
    for (size_t i = 0; i < workers->ranks.count; i++) {
        const dbp_node_t *node = workers->ranks.items[i].node;
        first = (extent_t){least(first.begin, node->program_begin),
                           least(first.end, node->program_end)};
        last = (extent_t){most(last.begin, node->program_begin), most(last.end, node->program_end)};
    }
    return (extent_t){first.begin == DBP_UNKNOWN_TIME ? first.begin : last.begin,
                      first.end == DBP_UNKNOWN_TIME ? first.end : last.end};
}

static extent_t within(extent_t part, extent_t whole)
{
    int64_t begin = clamp(part.begin, whole.begin, whole.end);
    return (extent_t){begin, clamp(part.end, begin, whole.end)};
}

static extent_t find_task_window(const spans_t *pass)
{
    extent_t window = {pass->first_task, INT64_MIN};
    for (size_t i = 0; i < pass->workers->ranks.count; i++)
        window.end = most(window.end, pass->workers->ranks.items[i].last_task_end);
    return pass->tally->tasks ? window : pass->all;
}

static bool has_code_outside_tasks(const workers_t *workers)
{
    for (size_t i = 0; i < workers->streams.count; i++)
        if (workers->streams.items[i].runs_program)
            return true;
    return false;
}

static extent_t find_program_window(spans_t *pass)
{
    tally_t *tally = pass->tally;
    extent_t window = {pass->first_task, pass->all.end}, program = program_extent(pass->workers);
    bool starts = pass->startup.count == pass->workers->ranks.count;
    bool ends = pass->shutdown.count == pass->workers->ranks.count;
    if (is_cut_in_time(pass->selection))
        program = (extent_t){DBP_UNKNOWN_TIME, DBP_UNKNOWN_TIME};
    tally->is_whole_run = program.begin != DBP_UNKNOWN_TIME;
    if (tally->is_whole_run || starts)
        window.begin = tally->is_whole_run ? program.begin : pass->startup.latest.end;
    if (program.end != DBP_UNKNOWN_TIME || ends)
        window.end = program.end != DBP_UNKNOWN_TIME ? program.end : pass->shutdown.latest.begin;
    else if (!has_code_outside_tasks(pass->workers))
        window.end = find_task_window(pass).end;
    window.end = most(window.end, window.begin);
    tally->skipped[0] =
        within(starts ? pass->startup.latest : (extent_t){INT64_MIN, INT64_MIN}, window);
    if (ends)
        tally->skipped[1] =
            within(pass->shutdown.latest, (extent_t){tally->skipped[0].end, window.end});
    return window;
}

/* A run can define the types of calls or threads, and yet have no span of them. */
static bool shows_own_code(const spans_t *pass)
{
    const tally_t *tally = pass->tally;
    for (size_t i = 0; i < tally->types.count; i++)
        if (tally->types.items[i].spans && is_thread_code(tally->types.items[i].type))
            return true;
    return has_code_outside_tasks(pass->workers);
}

void clock_set(spans_t *pass)
{
    tally_t *tally = pass->tally;
    tally->has_own_code &= pass->all.begin <= pass->all.end && shows_own_code(pass);
    tally->has_only_calls = tally->has_own_code && !tally->tasks;
    extent_t window = tally->has_own_code ? find_program_window(pass) : find_task_window(pass);
    if (window.begin > window.end)
        return;
    int64_t start = tally->skipped[0].end - tally->skipped[0].begin;
    int64_t end = tally->skipped[1].end - tally->skipped[1].begin;
    tally->begin = window.begin;
    tally->elapsed = window.end - window.begin - start - end;
    tally->startup = most(window.begin - pass->all.begin, 0) + start;
    tally->shutdown = most(pass->all.end - window.end, 0) + end;
}
