/* The built-in module that records tasks, runtime phases and the graph. The hooks call it directly,
 * and not through its description, because it is on every task's path. */
#ifndef PP_HOOKS_TASK_PROFILER_H
#define PP_HOOKS_TASK_PROFILER_H

#include "base/containers/array.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/stream/emit.h"

#include <parsec_prof/module.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { PP_NB_PHASES = PARSEC_PROF_PHASE_DATA_FLUSH + 1 };

typedef struct {
    parsec_prof_span_t span;
    unsigned phase;
} pp_open_phase_t;

/* The phases that are open on one thread. A zeroed one is empty. */
typedef struct {
    PP_ARRAY(pp_open_phase_t) open;
    uint32_t nb_skipped; /* the innermost ones, for which there was no room */
} pp_phase_stack_t;

extern const parsec_prof_module_t pp_task_profiler;

/* The hooks that it records. Clearing them stops it. */
extern _Atomic uint64_t pp_profiler_hooks __attribute__((visibility("hidden")));

/* Reads its parameters. With `needs_spans`, tasks are recorded whatever they say. */
int pp_profiler_start(bool needs_spans);

static inline bool pp_profiler_wants(unsigned hook)
{
    /* Relaxed: the mask guards no other data. */
    return atomic_load_explicit(&pp_profiler_hooks, memory_order_relaxed) &
           PARSEC_PROF_HOOK_BIT(hook);
}

_Static_assert((int)PARSEC_PROF_HOOK_EXEC_BEGIN == PARSEC_PROF_BEGIN &&
                   (int)PARSEC_PROF_HOOK_EXEC_END == PARSEC_PROF_END &&
                   (int)PARSEC_PROF_HOOK_RESUME == PARSEC_PROF_RESUME &&
                   (int)PARSEC_PROF_HOOK_SUSPEND == PARSEC_PROF_SUSPEND,
               "the hooks of a span are numbered like the kinds that they record");

/* Returns the token of a begin that failed with `status`. */
uint32_t pp_profile_failed(const parsec_prof_task_t *task, int status) __attribute__((cold));

/* These are for a task that the filter keeps, and whose type has this state. The first records a
 * begin or a resumption, and returns the type of its span's token. */
static inline uint32_t pp_profile_begin(unsigned hook, const parsec_prof_task_t *task,
                                        uint32_t state)
{
    const parsec_prof_span_t *who = &task->identity;
    if (!pp_profiler_wants(hook & ~PARSEC_PROF_SAME_TIME))
        return 0;
    int status = pp_emit_kept(state, who->type, who->taskpool, who->id, task->parameters, hook);
    if (pp_likely(status == 0))
        return (uint32_t)who->type;
    return status > 0 ? 0 : pp_profile_failed(task, status);
}

/* Records that it was created or is ready. */
static inline void pp_profile_note(unsigned hook, const parsec_prof_task_t *task, uint32_t state)
{
    const parsec_prof_span_t *who = &task->identity;
    if (pp_profiler_wants(hook))
        pp_emit_kept(state, who->type, who->taskpool, who->id, NULL,
                     hook == PARSEC_PROF_HOOK_READY ? PARSEC_PROF_READY : PARSEC_PROF_CREATED);
}

/* Records an end or a suspension, and returns whether it did. */
static inline bool pp_profile_end(unsigned hook, const parsec_prof_task_t *task, int token)
{
    const parsec_prof_span_t *who = &task->identity;
    return token && pp_emit_anyway(NULL, token, who->taskpool, who->id, NULL, hook) == 0;
}

void pp_profile_phase_begin(pp_phase_stack_t *stack, unsigned phase,
                            const parsec_prof_task_t *task);
void pp_profile_phase_end(pp_phase_stack_t *stack, unsigned phase);
void pp_profile_taskpool(unsigned hook, uint32_t taskpool, const char *name);

#endif
