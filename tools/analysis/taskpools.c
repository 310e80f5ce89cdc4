/* Sums the tasks up by taskpool. */
#include "tools/analysis/workspace.h"

/* NULL if the list is full. */
static taskpool_t *find_taskpool(analysis_t *analysis, const instance_t *task)
{
    tally_t *tally = &analysis->workspace->tally;
    if (tally->last_taskpool < analysis->taskpools.count &&
        analysis->taskpools.items[tally->last_taskpool].id == task->taskpool)
        return &analysis->taskpools.items[tally->last_taskpool];
    size_t *index = pp_map_find(&tally->taskpools, &task->taskpool);
    if (!index) {
        taskpool_t first = {task->taskpool, (uint32_t)task->type, .begin = task->begin,
                            .end = task->begin};
        if ((analysis->taskpools_cut = analysis->taskpools.count == MAX_TASKPOOLS) ||
            !allocated(analysis, pp_array_add(&analysis->taskpools, first) &&
                                     (index = pp_map_put(&tally->taskpools, &first.id, NULL))))
            return NULL;
        *index = analysis->taskpools.count - 1;
    }
    return &analysis->taskpools.items[tally->last_taskpool = *index];
}

void taskpools_add(analysis_t *analysis, const instance_t *task, int64_t end)
{
    taskpool_t *taskpool = task->taskpool == -1 ? NULL : find_taskpool(analysis, task);
    if (!taskpool)
        return;
    taskpool->tasks++;
    taskpool->time += task->duration;
    taskpool->begin = least(taskpool->begin, task->begin);
    taskpool->end = most(taskpool->end, end);
    if (task->duration > taskpool->longest) {
        taskpool->longest = task->duration;
        taskpool->type = (uint32_t)task->type;
    }
}

static int compare_taskpools(const void *first, const void *second)
{
    const taskpool_t *a = first, *b = second;
    return a->time != b->time ? PP_COMPARE(b->time, a->time) : PP_COMPARE(a->id, b->id);
}

void taskpools_finish(analysis_t *analysis)
{
    pp_array_sort(&analysis->taskpools, compare_taskpools);
}
