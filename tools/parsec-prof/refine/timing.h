/* What the repetitions of one iteration say about the overhead. */
#ifndef PP_REFINE_TIMING_H
#define PP_REFINE_TIMING_H

#include <stddef.h>

typedef struct {
    double baseline, traced; /* medians, in nanoseconds */
    double overhead;         /* as a share of the baseline */
    double noise;            /* twice the overhead's standard error; -1 for a single repetition */
} timing_t;

/* Sorts both lists, which have `count` times each. */
timing_t timing_compare(double *baseline, double *traced, size_t count);

#endif
