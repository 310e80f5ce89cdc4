/* The page's charts of counters: sampled values per rank, and the rates of the spans' counters
 * summed over the run. Series are numbered by chart and then by rank, and the rates come last. */
#ifndef PARSEC_PROF_EXPORT_CHARTS_H
#define PARSEC_PROF_EXPORT_CHARTS_H

#include "tools/parsec-prof/export/html/plan.h"
#include "tools/parsec-prof/export/html/records.h"

enum { MOST_CHARTS = 16 };

typedef struct {
    const plan_t *plan;
    uint32_t types[MOST_CHARTS], nb_types; /* those that are sampled */
    uint32_t nb_ranks;                     /* 1 where many ranks share a series */
    uint32_t nb_rates, nb_left_out;
    struct sample_bin *samples; /* NULL if every sample is kept */
    int64_t bin;
    uint32_t nb_bins;
    struct rate_bin *rates;
    int64_t rate_bin;
} charts_t;

/* False without memory. */
bool charts_open(charts_t *charts, const plan_t *plan);

void charts_add_sample(charts_t *charts, const event_t *event, records_t *records);
void charts_add_rates(charts_t *charts, const event_t *event);
void charts_write(const charts_t *charts, records_t *records);
void charts_free(charts_t *charts);

#endif
