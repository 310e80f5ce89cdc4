/* The loadable modules that are running: starting them, calling them and ending them. */
#ifndef PP_HOOKS_MODULES_H
#define PP_HOOKS_MODULES_H

#include "parsec_prof/hooks/workers.h"

/* In a host that is linked statically with -flto, an inlined hook would let the compiler keep the
 * address of a thread-local variable while a fiber moves to another thread. */
#define PP_OPAQUE __attribute__((noinline))

/* The hooks that the running modules want; 0 if and only if none runs. */
extern _Atomic uint64_t pp_module_hooks __attribute__((visibility("hidden")));

static inline bool pp_modules_want(unsigned hook)
{
    /* Relaxed: pp_modules_call() looks again. */
    return atomic_load_explicit(&pp_module_hooks, memory_order_relaxed) &
           PARSEC_PROF_HOOK_BIT(hook);
}

/* One thread at a time may call these two. A module that fails to start makes the call fail. */
int pp_modules_start(const pp_pins_selection_t *selection);
void pp_modules_stop(void);

/* In a forked child: the modules get no further call. */
void pp_modules_forget(void);

/* Completes the event, and gives it to the modules that want it. */
void pp_modules_call(parsec_prof_hook_event_t *event);

/* For the worker's own thread. */
void pp_modules_begin_worker(pp_worker_t *worker);

/* The caller holds the workers' lock. */
void pp_modules_end_worker(pp_worker_t *worker);

#endif
