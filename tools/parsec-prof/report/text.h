/* The sections of the text report. Each starts with an empty line, or prints nothing. */
#ifndef PARSEC_PROF_REPORT_TEXT_H
#define PARSEC_PROF_REPORT_TEXT_H

#include "tools/dbpreader/labels.h"
#include "tools/tables/report.h"
#include "tools/tables/text.h"

enum { MISSED_ROWS = 8, FINDINGS_SHOWN = 3, LONGEST_NAME = 2 * SCREEN_WIDTH };

/* How many of `count` rows find no room. */
static inline size_t beyond(size_t count, size_t rows)
{
    return count > rows ? count - rows : 0;
}

/* `rows` is the most that a table may have. */
void print_tasks(const analysis_t *analysis, size_t rows, FILE *out);
void print_taskpools(const analysis_t *analysis, size_t rows, FILE *out);
void print_other_types(const analysis_t *analysis, size_t rows, FILE *out);
void print_groups(const analysis_t *analysis, size_t rows, FILE *out);
void print_rates(const analysis_t *analysis, size_t rows, FILE *out);
void print_counters(const analysis_t *analysis, size_t rows, FILE *out);
void print_slowest(const analysis_t *analysis, size_t rows, FILE *out);
void print_open_spans(const analysis_t *analysis, size_t rows, FILE *out);
void print_regions(const analysis_t *analysis, size_t rows, FILE *out);

void print_findings(const analysis_t *analysis, size_t rows, FILE *out);
void print_blocked(const analysis_t *analysis, size_t rows, FILE *out);
void print_waits(const analysis_t *analysis, size_t rows, FILE *out);
void print_breakdown(const analysis_t *analysis, size_t rows, FILE *out);

void print_workers(const analysis_t *analysis, size_t rows, FILE *out);
void print_traffic(const analysis_t *analysis, size_t rows, FILE *out);
void print_paths(const analysis_t *analysis, size_t rows, FILE *out);
void print_predictions(const analysis_t *analysis, size_t rows, FILE *out);

/* A paragraph for each thing that was missed. It does not start with an empty line. */
void print_missed(const analysis_t *analysis, size_t rows, FILE *out);

void print_caveats(const analysis_t *analysis, FILE *out); /* nor does this */

/* The text of a diff. Its subject is a comparison. */
void comparison_print(const void *subject, bool all, FILE *out);

#endif
