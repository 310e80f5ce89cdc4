/* Finds the task classes whose counters mostly measure the reading of the counters. */
#ifndef PP_PAPI_SHORT_TASKS_H
#define PP_PAPI_SHORT_TASKS_H

#include "base/containers/array.h"

#include <parsec_prof/module.h>

typedef struct {
    const parsec_prof_class_info_t *class;
    uint64_t spans, duration, read_cost;
} pp_class_time_t;

/* The measured spans of each class, by the class's index. */
typedef PP_ARRAY(pp_class_time_t) pp_class_times_t;

/* `read_cost` is that of one read on the span's thread; both times are in nanoseconds. */
void pp_class_times_add(pp_class_times_t *times, const parsec_prof_class_info_t *class,
                        uint64_t duration, uint64_t read_cost);

/* Adds `from` to `times`, and frees it. */
void pp_class_times_absorb(pp_class_times_t *times, pp_class_times_t *from);

/* Gives one warning if there are such classes, and frees `times`. */
void pp_class_times_judge(pp_class_times_t *times, const parsec_prof_module_api_t *api);

#endif
