/* task_profiler: the spans of runtime phases, and the marks of taskpools. */
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/hooks/task_profiler.h"
#include "parsec_prof/host/message.h"

#include <string.h>

/* A host that forgets its ends must not use up the memory. */
enum { MAX_DEPTH = 65536 };

/* PaRSEC's names, which its users' scripts look for. */
#define PHASE(phase, text)                                                                         \
    [PARSEC_PROF_PHASE_##                                                                          \
        phase] = {.name = "PARSEC RUNTIME::" text, .role = PARSEC_PROF_ROLE_RUNTIME}

static pp_lazy_type_t phase_types[PP_NB_PHASES] = {
    PHASE(SELECT, "SELECT_TASK"),          PHASE(PREPARE_INPUT, "PREPARE_INPUT"),
    PHASE(COMPLETE_EXEC, "COMPLETE_EXEC"), PHASE(RELEASE_DEPS, "RELEASE_DEPS"),
    PHASE(SCHEDULE, "SCHEDULE_TASKS"),     PHASE(ACTIVATE_CB, "ACTIVATE_CB"),
    PHASE(DATA_FLUSH, "DATA_FLUSH")};

static pp_lazy_type_t taskpool_begin = {.name = "TASKPOOL_BEGIN", .fields = "name{string}"};
static pp_lazy_type_t taskpool_end = {.name = "TASKPOOL_END"};

__attribute__((cold)) static bool grow(pp_phase_stack_t *stack)
{
    PP_KEEP_ERRNO;
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    size_t depth = stack->open.count;
    if (depth < MAX_DEPTH && pp_array_reserve(&stack->open, depth + 1))
        return true;
    if (!atomic_flag_test_and_set(&warned))
        parsec_prof_warn("task_profiler: %zu phases are open on one thread, and there is no room "
                         "to record deeper ones; is a parsec_prof_phase_end() missing?",
                         depth);
    PP_MISSED_ONCE("Phases that were nested too deeply were not recorded.");
    return false;
}

void pp_profile_phase_begin(pp_phase_stack_t *stack, unsigned phase, const parsec_prof_task_t *task)
{
    if (stack->nb_skipped || (stack->open.count == stack->open.capacity && !grow(stack))) {
        stack->nb_skipped++;
        return;
    }
    pp_open_phase_t *open = &stack->open.items[stack->open.count++];
    open->phase = phase;
    open->span = parsec_prof_begin(NULL, pp_lazy_type_key(&phase_types[phase]),
                                   task ? task->identity.taskpool : PARSEC_PROF_NO_TASKPOOL,
                                   task ? task->identity.id : 0, NULL);
}

void pp_profile_phase_end(pp_phase_stack_t *stack, unsigned phase)
{
    if (stack->nb_skipped) {
        stack->nb_skipped--;
        return;
    }
    pp_open_phase_t *open = stack->open.items;
    size_t depth = stack->open.count, at = depth;
    while (at > 0 && open[at - 1].phase != phase)
        at--;
    if (at == 0)
        return; /* it began before task_profiler did */
    parsec_prof_end(NULL, open[at - 1].span, NULL);
    if (at < depth)
        memmove(&open[at - 1], &open[at], (depth - at) * sizeof *open);
    stack->open.count--;
}

void pp_profile_taskpool(unsigned hook, uint32_t taskpool, const char *name)
{
    if (hook == PARSEC_PROF_HOOK_TASKPOOL_END) {
        parsec_prof_mark(NULL, pp_lazy_type_key(&taskpool_end), taskpool, 0, NULL);
        return;
    }
    parsec_prof_string_t text = name ? parsec_prof_string(name) : 0;
    parsec_prof_mark(NULL, pp_lazy_type_key(&taskpool_begin), taskpool, 0,
                     text >= 0 ? &text : NULL);
}
