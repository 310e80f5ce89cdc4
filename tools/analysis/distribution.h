/* Percentiles of durations in bounded memory: exact for up to DISTRIBUTION_EXACT values, and within
 * 0.4% beyond that. A zeroed distribution is empty. */
#ifndef PP_TOOLS_ANALYSIS_DISTRIBUTION_H
#define PP_TOOLS_ANALYSIS_DISTRIBUTION_H

#include "base/containers/array.h"

#include <stdint.h>

enum { DISTRIBUTION_EXACT = 8192 };

typedef struct distribution {
    uint64_t count;
    int64_t total, min, max;
    int64_t median, p99; /* by nearest rank, once closed */
    PP_ARRAY(int64_t) values;
    uint64_t *buckets; /* takes over from `values` */
} distribution_t;

/* False without memory. */
bool distribution_add(distribution_t *distribution, int64_t value);

/* Sets the percentiles and frees the memory. Harmless when repeated. */
void distribution_close(distribution_t *distribution);

static inline double distribution_mean(const distribution_t *distribution)
{
    return distribution->count ? (double)distribution->total / (double)distribution->count : 0;
}

#endif
