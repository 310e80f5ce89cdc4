/* The callbacks through which LLVM's runtime, libomp, reports a program's constructs. */
#ifndef PP_BACKENDS_OMPT_TOOL_H
#define PP_BACKENDS_OMPT_TOOL_H

#include <stdbool.h>

#include <omp-tools.h>

/* Whether tasks are named for their bodies; see tasks.c. It is cleared if that proves wrong. */
extern bool tool_reads_bodies __attribute__((visibility("hidden")));

/* tasks.c */
void on_task_create(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *task,
                    int flags, int has_dependences, const void *address);

/* switches.c */
void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next);

/* regions.c */
void on_parallel_begin(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *parallel,
                       unsigned requested, int flags, const void *address);
void on_parallel_end(ompt_data_t *parallel, ompt_data_t *parent, int flags, const void *address);
void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                      unsigned team_size, unsigned index, int flags);
void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
             ompt_data_t *task, uint64_t count, const void *address);
void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *parallel, ompt_data_t *task, const void *address);

/* locks.c. `runtime` is any address in the runtime's code. */
void locks_start(const void *runtime);
void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                      ompt_wait_id_t lock, const void *address);
void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address);
void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address);
void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock, const void *address);

#endif
