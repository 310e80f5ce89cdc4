/* profile_budget. It watches what the drain passes on, so that recording costs nothing more. */
#ifndef PP_BUDGET_BUDGET_H
#define PP_BUDGET_BUDGET_H

#include "parsec_prof/writer/writer.h"

#include <stddef.h>
#include <stdint.h>

/* ---- budget.c ---- */

/* These need PP_LOCK_DEFINITIONS. The first comes before the I/O thread starts, and the second
 * after it has stopped: it logs the final counts, and lets every type be recorded again. A
 * forked child passes NULL. */
void pp_budget_start(pp_writer_t *writer);
void pp_budget_stop(pp_writer_t *writer);
/* Logs the counts so far. */
void pp_budget_flush(pp_writer_t *writer);

/* ---- window.c: which types must be throttled for a stretch of a stream to meet the budget ---- */

typedef struct pp_window pp_window_t;

/* `budget` is a fraction of the time, and `cost` what an event takes, in ticks. NULL without
 * memory; free() releases it. */
pp_window_t *pp_window_new(double budget, double cost);

/* Takes a chunk's records, and returns the keys of the types to throttle, ended by 0. They last
 * until the next call. */
const int *pp_window_weigh(pp_window_t *window, const uint64_t *at, const uint64_t *end);

#endif
