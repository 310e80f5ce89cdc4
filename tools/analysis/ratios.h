/* The usual ratios of hardware counters. */
#ifndef PP_TOOLS_ANALYSIS_RATIOS_H
#define PP_TOOLS_ANALYSIS_RATIOS_H

#include "tools/analysis/results.h"

typedef struct counter_ratio {
    const char *key, *label; /* for scripts, and for people */
    bool is_share;
    double value;
} counter_ratio_t;

/* Gives the next ratio that a type's counters allow. Start with `*position` at 0. */
bool ratios_next(const analysis_t *analysis, const type_figures_t *figures, size_t *position,
                 counter_ratio_t *result);

#endif
