/* The sections of the text report. Each starts with an empty line, or prints nothing. */
#ifndef PARSEC_PROF_REPORT_TEXT_H
#define PARSEC_PROF_REPORT_TEXT_H

#include "tools/dbpreader/labels.h"
#include "tools/tables/text.h"

enum { MISSED_ROWS = 8 };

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

void print_workers(const analysis_t *analysis, size_t rows, FILE *out);
void print_traffic(const analysis_t *analysis, size_t rows, FILE *out);
void print_paths(const analysis_t *analysis, size_t rows, FILE *out);
void print_predictions(const analysis_t *analysis, size_t rows, FILE *out);

/* A paragraph for each thing that was missed. It does not start with an empty line. */
void print_missed(const analysis_t *analysis, size_t rows, FILE *out);

/* In GFLOP/s, for instances of a type that took `time` in all. */
static inline double flop_rate(const type_figures_t *figures, uint64_t count, int64_t time)
{
    return ratio(figures->flops * (double)count, (double)time);
}

static inline int64_t own_time(const type_figures_t *figures)
{
    return figures->role == PARSEC_PROF_ROLE_TASK ? figures->running : figures->durations.total;
}

static inline int64_t queued_time(const analysis_t *analysis)
{
    return analysis->delays[DELAY_BEHIND_TASKS] + analysis->delays[DELAY_DISPATCH] +
           analysis->delays[DELAY_STALL] + analysis->delays[DELAY_UNEXPLAINED];
}

static inline const type_figures_t *type_at(const analysis_t *analysis, size_t position)
{
    return &analysis->types.items[analysis->type_order.items[position]];
}

#endif
