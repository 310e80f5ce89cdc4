/* A run's own figures: the numbers that the program stored as information on its first rank, such
 * as DPLASMA's GFLOPS and PARAM_NB. */
#ifndef PARSEC_PROF_REPORT_FIGURES_H
#define PARSEC_PROF_REPORT_FIGURES_H

#include "tools/parsec-prof/report/document.h"

/* A paragraph with the main ones, or with `all`. It prints nothing if there are none. */
void print_figures(const analysis_t *analysis, bool all, FILE *out);
void describe_figures(document_t *document, const analysis_t *analysis);

/* A table of the rate of two runs and the figures in which they differ, or of `all`. */
void print_compared_figures(const analysis_t *const runs[2], bool all, FILE *out);
void describe_compared_figures(document_t *document, const analysis_t *const runs[2]);

#endif
