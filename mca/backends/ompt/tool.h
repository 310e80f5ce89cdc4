/* The callbacks through which LLVM's runtime, libomp, reports a program's constructs. */
#ifndef PP_BACKENDS_OMPT_TOOL_H
#define PP_BACKENDS_OMPT_TOOL_H

#include "base/threads/thread.h"
#include "mca/backends/openmp/depend_list.h"
#include "mca/backends/openmp/runtimes.h"

#include <omp-tools.h>
#include <stdbool.h>

/* ---- The callbacks ---- */

/* Whether tasks are named for their bodies; see tasks.c. It is cleared if that proves wrong. */
extern bool tool_reads_bodies __attribute__((visibility("hidden")));

/* tasks.c */
void on_task_create(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *task,
                    int flags, int has_dependences, const void *address);

/* switches.c */
void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next);

/* regions.c */
void regions_start(ompt_function_lookup_t lookup);
void on_parallel_begin(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *parallel,
                       unsigned requested, int flags, const void *address);
void on_parallel_end(ompt_data_t *parallel, ompt_data_t *parent, int flags, const void *address);
void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                      unsigned team_size, unsigned index, int flags);
void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
             ompt_data_t *task, uint64_t count, const void *address);
void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
               const void *address);
void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *parallel, ompt_data_t *task, const void *address);

/* locks.c. `runtime` is any address in the runtime's code. */
void locks_start(const void *runtime);
void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                      ompt_wait_id_t lock, const void *address);
void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address);
void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address);
void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock, const void *address);

/* helpers.c: whether the calling thread, which begins an initial task, leads the hidden helpers. */
bool helpers_are_led_by_caller(void);

/* ---- entries.c ---- */

/* The `depend` lists that a program passes to libomp, seen on their way. OMPT has a callback for
 * them, which we never register: the code that fills its list corrupts the heap in many releases of
 * libomp, and costs more than working the links out. */

typedef struct {
    llvm_depend_list_t list;
    const void *wait_caller; /* the return address of a wait for the list; NULL for a task */
    bool is_known; /* it is that of the task or wait that the runtime is about to report */
} passed_list_t;

extern PP_THREAD_LOCAL passed_list_t passed_list;

/* Our wrapper of the runtime's function with this name, or NULL. */
void *entries_wrapper(const char *name);

/* redirect.c: makes the objects that are loaded from now on call the wrappers, if this library is
 * behind the runtime in the order of symbols. */
void entries_redirect_later_objects(void);

#endif
