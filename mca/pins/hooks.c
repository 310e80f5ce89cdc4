/* The hooks. Each records through task_profiler and calls the loadable modules, which come before
 * a span's begin and after its end, so that their time is not the span's. */
#include "mca/pins/modules.h"

/* In a host that is linked statically with -flto, an inlined hook would let the compiler keep the
 * address of a thread-local variable while a fiber moves to another thread. */
#define OPAQUE __attribute__((noinline))

static bool ends_span(unsigned hook)
{
    return hook == PARSEC_PROF_HOOK_EXEC_END || hook == PARSEC_PROF_HOOK_SUSPEND;
}

__attribute__((noinline)) static void task_with_modules(unsigned hook, parsec_prof_task_t *task)
{
    parsec_prof_event_t event = {.hook = hook, .task = task};
    if (ends_span(hook)) {
        event.recorded = pp_profile_task(hook, task);
        pp_modules_call(&event);
    } else {
        pp_modules_call(&event);
        pp_profile_task(hook, task);
    }
}

OPAQUE void parsec_prof_pins_task(unsigned hook, parsec_prof_task_t *task)
{
    if (pp_unlikely(!task || hook > PARSEC_PROF_HOOK_READY))
        return;
    if (pp_unlikely(pp_modules_want(hook)))
        task_with_modules(hook, task);
    else
        pp_profile_task(hook, task);
}

OPAQUE void parsec_prof_pins_observe(unsigned hook, const parsec_prof_task_t *task,
                                     parsec_prof_stream_t *stream)
{
    if (task && hook <= PARSEC_PROF_HOOK_READY && pp_modules_want(hook))
        pp_modules_call(&(parsec_prof_event_t){
            .hook = hook, .task = task, .stream = stream, .recorded = ends_span(hook)});
}

int parsec_prof_pins_has_observers(void)
{
    return pp_module_hooks != 0;
}

OPAQUE void parsec_prof_pins_link(unsigned hook, parsec_prof_span_t from, int from_rank,
                                  parsec_prof_span_t to, int to_rank, uint64_t bytes)
{
    if (hook != PARSEC_PROF_HOOK_DEPENDENCY && hook != PARSEC_PROF_HOOK_SPAWN)
        return;
    if (pp_modules_want(hook))
        pp_modules_call(&(parsec_prof_event_t){.hook = hook,
                                               .from = from,
                                               .from_rank = from_rank,
                                               .to = to,
                                               .to_rank = to_rank,
                                               .bytes = bytes});
    if (pp_profiler_wants(hook))
        parsec_prof_link(NULL,
                         hook == PARSEC_PROF_HOOK_SPAWN ? PARSEC_PROF_LINK_SPAWN
                                                        : PARSEC_PROF_LINK_DEPENDENCY,
                         from, from_rank, to, to_rank, bytes);
}

OPAQUE void parsec_prof_pins_phase(unsigned hook, const parsec_prof_task_t *task)
{
    unsigned phase = (hook - PARSEC_PROF_HOOK_PHASES) / 2;
    if (phase >= PP_NB_PHASES)
        return;
    bool ends = hook == PARSEC_PROF_HOOK_PHASE_END(phase);
    pp_worker_t *worker = pp_profiler_wants(hook) ? pp_worker() : NULL;
    if (worker && ends)
        pp_profile_phase_end(&worker->phases, phase);
    if (pp_modules_want(hook))
        pp_modules_call(&(parsec_prof_event_t){.hook = hook, .task = task});
    if (worker && !ends)
        pp_profile_phase_begin(&worker->phases, phase, task);
}

static void taskpool_hook(unsigned hook, uint32_t taskpool, const char *name)
{
    if (pp_profiler_wants(hook))
        pp_profile_taskpool(hook, taskpool, name);
    if (pp_modules_want(hook))
        pp_modules_call(&(parsec_prof_event_t){.hook = hook, .taskpool = taskpool, .name = name});
}

OPAQUE void parsec_prof_taskpool_begin(uint32_t taskpool, const char *name)
{
    taskpool_hook(PARSEC_PROF_HOOK_TASKPOOL_BEGIN, taskpool, name);
}

OPAQUE void parsec_prof_taskpool_end(uint32_t taskpool)
{
    taskpool_hook(PARSEC_PROF_HOOK_TASKPOOL_END, taskpool, NULL);
}
