/* What PINS keeps for each thread that calls hooks. */
#ifndef PP_HOOKS_WORKERS_H
#define PP_HOOKS_WORKERS_H

#include "base/threads/thread.h"
#include "parsec_prof/hooks/selection.h"
#include "parsec_prof/hooks/task_profiler.h"

#include <stdatomic.h>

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

#endif
