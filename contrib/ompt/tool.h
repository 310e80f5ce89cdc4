/* The callbacks, and the settings that they share. */
#ifndef PP_OMPT_TOOL_H
#define PP_OMPT_TOOL_H

#include <stdbool.h>
#include <stddef.h>

#include <omp-tools.h>

typedef enum {
    TYPE_SERIAL,
    TYPE_FORK,
    TYPE_JOIN,
    TYPE_BARRIER,
    TYPE_TASKWAIT,
    TYPE_TASKGROUP,
    TYPE_DEPEND,
    TYPE_LOCK,
    TYPE_CRITICAL,
    TYPE_ORDERED,
    TYPE_FULFILL,
    NB_TYPES
} fixed_type_t;

/* Set before the first callback. */
typedef struct {
    int types[NB_TYPES];
    size_t window; /* of a history */
    bool is_started, has_modules;
    bool has_dependences; /* their links are wanted */
    bool reads_bodies;    /* see tasks.c; cleared for good if it proves wrong */
} tool_t;

extern tool_t tool __attribute__((visibility("hidden")));

/* Registers on_dependences(), the first time that it is called. */
void tool_ask_for_dependences(void);

/* tasks.c */
void on_task_create(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *task,
                    int flags, int has_dependences, const void *address);

/* dependences.c */
void on_dependences(ompt_data_t *task, const ompt_dependence_t *list, int count);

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
