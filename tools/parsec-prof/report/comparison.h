/* Two runs side by side, with their types paired by name. */
#ifndef PARSEC_PROF_COMPARISON_H
#define PARSEC_PROF_COMPARISON_H

#include "tools/parsec-prof/report/document.h"

typedef struct type_pair {
    const type_figures_t *sides[2]; /* NULL where a run lacks it */
} type_pair_t;

typedef struct comparison {
    const analysis_t *runs[2];
    PP_ARRAY(type_pair_t) pairs; /* tasks first, then the largest change first */
} comparison_t;

/* Fills `pairs`, which the caller frees. False without memory. */
bool comparison_pair_types(comparison_t *comparison);

/* The subject of these is a comparison. */
void comparison_print(const void *subject, bool all, FILE *out);
void comparison_describe(document_t *document, const void *subject);

#endif
