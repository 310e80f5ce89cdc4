/* The hooks of tasks, phases and taskpools. Each records through task_profiler and calls the
 * loadable modules, which come before a span's begin and after its end, so that their time is not
 * the span's. */
#include "parsec_prof/filter/scope.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/regions/regions.h"

_Static_assert(PARSEC_PROF_MAX_REGION_DEPTH < PP_TASK_DEPTH_MASK &&
                   (uint64_t)PP_TASK_DEPTH_MASK << PP_TASK_DEPTH_SHIFT <
                       (uint64_t)PP_TYPE_UNLISTED << PP_TASK_DECISION_SHIFT,
               "the parts of a task's state do not overlap");

static bool ends_span(unsigned hook)
{
    return hook == PARSEC_PROF_HOOK_EXEC_END || hook == PARSEC_PROF_HOOK_SUSPEND;
}

static void notify_modules(parsec_prof_hook_event_t *event, uint32_t decision)
{
    if (decision & PP_TYPE_EXCLUDED && event->hook <= PARSEC_PROF_HOOK_SUSPEND)
        event->hook = PARSEC_PROF_HOOK_EXCLUDED_BEGIN + ends_span(event->hook);
    else if (decision & PP_TYPE_LEFT_OUT)
        return;
    if (pp_modules_want(event->hook)) {
        event->name = pp_type_name(event->task->identity.type);
        pp_modules_call(event);
    }
}

static inline void notify_of_task(unsigned hook, const parsec_prof_task_t *task, uint32_t decision,
                                  bool is_recorded)
{
    /* Relaxed: notify_modules() looks again. */
    if (pp_unlikely(atomic_load_explicit(&pp_module_hooks, memory_order_relaxed)))
        notify_modules(
            &(parsec_prof_hook_event_t){.hook = hook, .task = task, .recorded = is_recorded},
            decision);
}

/* These two handle every case: modules, filter scopes, and regions that are open in a task. */
__attribute__((noinline)) static void begin_general(unsigned hook, parsec_prof_task_t *task)
{
    uint32_t state = pp_type_state(task->identity.type), decision = pp_filter_decision(state);
    notify_of_task(hook, task, decision, false);
    uint32_t token = decision & PP_TYPE_LEFT_OUT ? 0 : pp_profile_begin(hook, task, state);
    task->state = token | (uint64_t)pp_regions_depth() << PP_TASK_DEPTH_SHIFT |
                  (uint64_t)decision << PP_TASK_DECISION_SHIFT;
    pp_scopes_step(decision, 1);
    if (hook == PARSEC_PROF_HOOK_RESUME)
        pp_regions_unpark(&task->identity);
}

__attribute__((noinline)) static void end_general(unsigned hook, parsec_prof_task_t *task)
{
    unsigned when = hook & PARSEC_PROF_SAME_TIME;
    hook ^= when;
    uint64_t state = task->state;
    uint32_t depth = state >> PP_TASK_DEPTH_SHIFT & PP_TASK_DEPTH_MASK;
    uint32_t decision = state >> PP_TASK_DECISION_SHIFT & PP_TYPE_DECISION;
    task->state = 0;
    if (hook == PARSEC_PROF_HOOK_SUSPEND && pp_regions_depth() > depth)
        pp_regions_park(&task->identity, depth);
    bool is_recorded = pp_profile_end(hook | when, task, (int)state);
    pp_scopes_step(decision, -1);
    notify_of_task(hook, task, decision, is_recorded);
}

__attribute__((noinline)) static void note_task(unsigned hook, const parsec_prof_task_t *task)
{
    uint32_t state = pp_type_state(task->identity.type), decision = pp_filter_decision(state);
    notify_of_task(hook, task, decision, false);
    if (!(decision & PP_TYPE_LEFT_OUT))
        pp_profile_note(hook, task, state);
}

/* Begins a task that the filter keeps, while no module runs. */
__attribute__((noinline)) static void begin_recorded(parsec_prof_task_t *task, uint32_t state)
{
    uint64_t depth = (uint64_t)pp_regions_depth() << PP_TASK_DEPTH_SHIFT;
    task->state = depth | pp_profile_begin(PARSEC_PROF_HOOK_EXEC_BEGIN, task, state);
}

/* Chooses the shortest path for a begin while no module runs. */
static inline void begin_without_modules(parsec_prof_task_t *task)
{
    uint32_t state = pp_type_state(task->identity.type);
    if (pp_unlikely(state & PP_TYPE_SCOPED))
        begin_general(PARSEC_PROF_HOOK_EXEC_BEGIN, task);
    else if (state & PP_TYPE_LEFT_OUT)
        task->state = (uint64_t)pp_regions_depth() << PP_TASK_DEPTH_SHIFT |
                      (uint64_t)(state & PP_TYPE_LEFT_OUT) << PP_TASK_DECISION_SHIFT;
    else
        begin_recorded(task, state);
}

/* Reuses the last event's time, unless a module or a filter runs first: their time must not count
 * as the span's. */
__attribute__((noinline)) static void begin_at_same_time(unsigned hook, parsec_prof_task_t *task,
                                                         bool has_no_modules)
{
    uint32_t state = pp_type_state(task->identity.type);
    if (!has_no_modules || state & PP_TYPE_SPECIAL) {
        begin_general(hook, task);
        return;
    }
    uint64_t depth = (uint64_t)pp_regions_depth() << PP_TASK_DEPTH_SHIFT;
    task->state = depth | pp_profile_begin(hook | PARSEC_PROF_SAME_TIME, task, state);
    if (hook == PARSEC_PROF_HOOK_RESUME)
        pp_regions_unpark(&task->identity);
}

PP_OPAQUE void parsec_prof_pins_task(unsigned hook, parsec_prof_task_t *task)
{
    if (pp_unlikely(!task))
        return;
    /* Relaxed: modules that start just now need not see this task. */
    bool has_no_modules = !atomic_load_explicit(&pp_module_hooks, memory_order_relaxed);
    uint64_t state = task->state;
    if (hook == PARSEC_PROF_HOOK_EXEC_BEGIN && has_no_modules) {
        begin_without_modules(task);
    } else if (hook == PARSEC_PROF_HOOK_EXEC_END && has_no_modules &&
               !(state >> PP_TASK_DECISION_SHIFT & PP_TYPE_OPENS)) {
        task->state = 0;
        pp_profile_end(hook, task, (int)state);
    } else if (ends_span(hook & ~PARSEC_PROF_SAME_TIME)) {
        end_general(hook, task);
    } else if (hook <= PARSEC_PROF_HOOK_SUSPEND) {
        begin_general(hook, task);
    } else if (hook <= PARSEC_PROF_HOOK_READY) {
        note_task(hook, task);
    } else if ((hook & ~(unsigned)PARSEC_PROF_HOOK_RESUME) == PARSEC_PROF_SAME_TIME) {
        begin_at_same_time(hook ^ PARSEC_PROF_SAME_TIME, task, has_no_modules);
    }
}

PP_OPAQUE void parsec_prof_pins_observe(unsigned hook, const parsec_prof_task_t *task,
                                        parsec_prof_stream_t *stream)
{
    parsec_prof_hook_event_t event = {.hook = hook & ~PARSEC_PROF_HOOK_UNRECORDED,
                                      .task = task,
                                      .stream = stream,
                                      .recorded = ends_span(hook)};
    if (!task || event.hook > PARSEC_PROF_HOOK_READY)
        return;
    /* A scope may have opened or closed since the begin; what was recorded was kept. */
    notify_modules(&event,
                   event.recorded ? 0 : pp_filter_decision(pp_type_state(task->identity.type)));
}

int parsec_prof_pins_has_observers(void)
{
    return pp_module_hooks != 0;
}

PP_OPAQUE void parsec_prof_pins_phase(unsigned hook, const parsec_prof_task_t *task)
{
    unsigned phase = (hook - PARSEC_PROF_HOOK_PHASES) / 2;
    if (phase >= PP_NB_PHASES)
        return;
    bool ends = hook == PARSEC_PROF_HOOK_PHASE_END(phase);
    pp_worker_t *worker = pp_profiler_wants(hook) ? pp_worker() : NULL;
    if (worker && ends)
        pp_profile_phase_end(&worker->phases, phase);
    if (pp_modules_want(hook))
        pp_modules_call(&(parsec_prof_hook_event_t){.hook = hook, .task = task});
    if (worker && !ends)
        pp_profile_phase_begin(&worker->phases, phase, task);
}

static void taskpool_hook(unsigned hook, uint32_t taskpool, const char *name)
{
    if (pp_profiler_wants(hook))
        pp_profile_taskpool(hook, taskpool, name);
    if (pp_modules_want(hook))
        pp_modules_call(
            &(parsec_prof_hook_event_t){.hook = hook, .taskpool = taskpool, .name = name});
}

PP_OPAQUE void parsec_prof_taskpool_begin(uint32_t taskpool, const char *name)
{
    taskpool_hook(PARSEC_PROF_HOOK_TASKPOOL_BEGIN, taskpool, name);
}

PP_OPAQUE void parsec_prof_taskpool_end(uint32_t taskpool)
{
    taskpool_hook(PARSEC_PROF_HOOK_TASKPOOL_END, taskpool, NULL);
}
