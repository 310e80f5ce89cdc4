/* Weighs one stretch of a stream's records: which types does it take to meet the budget? */
#ifndef PP_BUDGET_WINDOW_H
#define PP_BUDGET_WINDOW_H

#include <stddef.h>
#include <stdint.h>

typedef struct pp_window pp_window_t;

/* `budget` is a fraction of the time, and `cost` what an event takes, in ticks. NULL without
 * memory; free() releases it. */
pp_window_t *pp_window_new(double budget, double cost);

/* Takes a chunk's records, and returns the keys of the types to throttle, ended by 0. They last
 * until the next call. */
const int *pp_window_weigh(pp_window_t *window, const uint64_t *at, const uint64_t *end);

#endif
