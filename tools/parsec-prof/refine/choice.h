/* Works out the overhead, and chooses the regions to drop. docs/refine.md gives the rules. */
#ifndef PP_REFINE_CHOICE_H
#define PP_REFINE_CHOICE_H

#include "tools/parsec-prof/refine/calls.h"

#include <stddef.h>

typedef struct {
    double baseline, traced; /* medians, in nanoseconds */
    double overhead;         /* as a share of the baseline */
    double noise;            /* twice the overhead's standard error; -1 for a single repetition */
} timing_t;

/* Sorts both lists, which have `count` times each. */
timing_t timing_compare(double *baseline, double *traced, size_t count);

/* Adds their names to `dropped`, the most frequent first. `spared` gets the most frequent region
 * that only its call path saves, or NULL. False without memory. */
bool choose_drops(calls_t *calls, const timing_t *timing, double budget, pp_names_t *dropped,
                  const callee_t **spared);

#endif
