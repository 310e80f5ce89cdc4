/* A switch between a task and the one around it. One joint record does where hooks.c would do
 * nothing but record the two events and keep the tasks' states. */
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/regions/regions.h"
#include "parsec_prof/stream/fast.h"

/* That of a task whose span is recorded, on which no filter acts, and which has no open region. */
static inline uint64_t plain_state(const parsec_prof_task_t *task, uint64_t depth)
{
    return (uint32_t)task->identity.type | depth << PP_TASK_DEPTH_SHIFT;
}

static inline bool can_share_record(const parsec_prof_task_t *task, const parsec_prof_task_t *outer)
{
    return pp_likely(task) && pp_likely(outer) &&
           pp_likely(task->identity.taskpool == outer->identity.taskpool);
}

PP_INLINE int switch_tasks(pp_joint_kind_t kind, parsec_prof_task_t *task,
                           parsec_prof_task_t *outer)
{
    /* Relaxed: modules that start just now need not see these tasks. */
    if (pp_unlikely(atomic_load_explicit(&pp_module_hooks, memory_order_relaxed)) ||
        pp_unlikely(!pp_profiler_wants(PARSEC_PROF_HOOK_EXEC_BEGIN)))
        return 0;
    parsec_prof_task_t *from = kind == PP_ENTER ? outer : task;
    parsec_prof_task_t *to = kind == PP_ENTER ? task : outer;
    parsec_prof_stream_t *stream = pp_bound_stream;
    uint64_t depth = pp_regions_depth(), now;
    /* An undefined type has a state of 0, and PP_TYPE_SPECIAL is the sign. */
    if (pp_unlikely(from->state != plain_state(from, depth)) ||
        pp_unlikely(!pp_task_is_recorded(from)) ||
        pp_unlikely((int32_t)pp_type_state(to->identity.type) <= 0) ||
        !pp_open_record(stream, kind, PP_OTHER_WORDS, true, &now))
        return 0;
    from->state = 0;
    to->state = plain_state(to, depth);
    return pp_close_joint(stream, kind, &task->identity, &outer->identity, now);
}

PP_OPAQUE int parsec_prof_pins_try_enter(parsec_prof_task_t *task, parsec_prof_task_t *outer)
{
    return switch_tasks(PP_ENTER, task, outer);
}

__attribute__((noinline)) static int leave_and_unpark(parsec_prof_task_t *task,
                                                      parsec_prof_task_t *outer)
{
    if (!switch_tasks(PP_LEAVE, task, outer))
        return 0;
    pp_regions_unpark(&outer->identity);
    return 1;
}

PP_INLINE int try_leave(parsec_prof_task_t *task, parsec_prof_task_t *outer)
{
    return pp_unlikely(pp_regions_may_be_parked()) ? leave_and_unpark(task, outer)
                                                   : switch_tasks(PP_LEAVE, task, outer);
}

PP_OPAQUE int parsec_prof_pins_try_leave(parsec_prof_task_t *task, parsec_prof_task_t *outer)
{
    return try_leave(task, outer);
}

PP_OPAQUE void parsec_prof_pins_enter(parsec_prof_task_t *task, parsec_prof_task_t *outer)
{
    if (can_share_record(task, outer) && pp_likely(!task->parameters) &&
        pp_likely(switch_tasks(PP_ENTER, task, outer)))
        return;
    parsec_prof_pins_task(PARSEC_PROF_HOOK_SUSPEND, outer);
    parsec_prof_pins_task(PARSEC_PROF_HOOK_EXEC_BEGIN, task);
}

PP_OPAQUE void parsec_prof_pins_leave(parsec_prof_task_t *task, parsec_prof_task_t *outer)
{
    if (can_share_record(task, outer) && pp_likely(!outer->parameters) &&
        pp_likely(try_leave(task, outer)))
        return;
    parsec_prof_pins_task(PARSEC_PROF_HOOK_EXEC_END, task);
    parsec_prof_pins_task(PARSEC_PROF_HOOK_RESUME, outer);
}
