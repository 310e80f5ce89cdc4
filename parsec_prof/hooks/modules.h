/* The loadable modules: finding them, selecting them, and calling them on each worker. */
#ifndef PP_HOOKS_MODULES_H
#define PP_HOOKS_MODULES_H

#include "base/threads/thread.h"
#include "parsec_prof/hooks/task_profiler.h"

#include <parsec_prof/module.h>
#include <stdatomic.h>
#include <stdbool.h>

/* ---- loader.c: finds the modules that are built in, and pins_NAME.so on the search path ---- */

/* Copies the module's description, with zeros for what an older module lacks. On failure the last
 * error says why, and for an unknown name which ones there are. */
int pp_module_load(const char *name, parsec_prof_module_t *module);

/* ---- selection.c: which modules the parameters select ---- */

enum { PP_MAX_MODULES = 32 };

typedef struct {
    parsec_prof_module_t modules[PP_MAX_MODULES]; /* without task_profiler; the innermost last */
    size_t count;
    bool task_profiler; /* named, needed, or the default */
    bool needs_spans;
    bool needs_trace;
} pp_pins_selection_t;

/* Loads the selected modules. Each that cannot be loaded gets a warning and makes the call fail. */
int pp_pins_select(unsigned flags, pp_pins_selection_t *selection);

/* ---- workers.c: what is kept for each thread that calls hooks ---- */

/* Aligned, so that no two workers write to one cache line. */
typedef struct pp_worker {
    _Alignas(64) atomic_bool busy; /* it is calling modules; see modules.c */
    bool attached;                 /* the modules have had their `worker_begin` */
    int number;
    pp_phase_stack_t phases;
    void *locals[PP_MAX_MODULES];
    parsec_prof_stream_t *stream,
        *stream_before;     /* the one opened for it, and what that replaced */
    struct pp_worker *next; /* by number */
} pp_worker_t;

extern PP_THREAD_LOCAL pp_worker_t *pp_this_worker;

/* Makes a worker of the calling thread; NULL without memory. */
pp_worker_t *pp_worker_adopt(void);

static inline pp_worker_t *pp_worker(void)
{
    return pp_likely(pp_this_worker) ? pp_this_worker : pp_worker_adopt();
}

/* Returns the first worker. None begins or ends until pp_workers_unlock(). */
pp_worker_t *pp_workers_lock(void);
void pp_workers_unlock(void);

/* In a forked child, with the lock held: forgets the threads that it does not have. */
void pp_workers_keep_only_caller(void);

/* ---- modules.c: starts, calls and ends the selected modules ---- */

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

/* ---- classes.c: what modules can learn about a task from the key of its type ---- */

/* These two are the members `find_class` and `describe_parameters` of parsec_prof_module_api_t. */
const parsec_prof_class_info_t *pp_class_find(int key);
void pp_class_describe_parameters(const parsec_prof_task_t *task, char *buffer, size_t size);

#endif
