/* Keeps samples as they are while they are few, and otherwise their range in each bin of time. */
#include "tools/parsec-prof/export/html/content.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_POINTS = 200000, MOST_RANKS = 12, MOST_BINS = 16384, RATE_BINS = 2048 };

struct sample_bin {
    double low, high, last;
    int64_t time; /* of the last */
    bool is_used;
};

struct rate_bin {
    double partial; /* from spans that begin or end in the bin */
    double step;    /* the change in the sum of those that pass through it */
};

void charts_open(charts_t *charts, const plan_t *plan)
{
    const export_t *export = plan->export;
    *charts = (charts_t){.plan = plan, .nb_rates = MIN(export->nb_counters, MOST_CHARTS)};
    charts->nb_left_out = export->nb_counters - charts->nb_rates;
    for (uint32_t i = 0; i < export->types.count; i++) {
        if (export->types.items[i].in_samples && charts->nb_types < MOST_CHARTS)
            charts->types[charts->nb_types++] = i;
        else
            charts->nb_left_out += export->types.items[i].in_samples;
    }
    charts->nb_ranks = export->ranks.count <= MOST_RANKS ? export->ranks.count : 1;
    size_t nb_series = charts->nb_types * charts->nb_ranks, most = plan_limit(plan, MOST_POINTS);
    if (nb_series && (export->nb_samples > most || charts->nb_ranks < export->ranks.count)) {
        charts->nb_bins = MIN(most / nb_series + 1, MOST_BINS);
        charts->bin = howmany(plan->duration, charts->nb_bins);
        charts->samples = allocate(nb_series * charts->nb_bins, sizeof *charts->samples);
    }
    charts->rate_bin = howmany(plan->duration, RATE_BINS);
    charts->rates = allocate((size_t)charts->nb_rates * RATE_BINS, sizeof *charts->rates);
}

static void write_point(records_t *records, size_t series, int64_t time, double low, double high,
                        double last)
{
    if (!records_pack(records, false))
        return;
    buffer_uint(&records->pending, RECORD_POINT);
    buffer_uint(&records->pending, series);
    records_int(records, time);
    buffer_double(&records->pending, low);
    buffer_double(&records->pending, high);
    buffer_double(&records->pending, last);
}

void charts_add_sample(charts_t *charts, const event_t *event, records_t *records)
{
    size_t chart = 0;
    while (chart < charts->nb_types && charts->types[chart] != event->type)
        chart++;
    double value = event->item.sample.value;
    if (chart == charts->nb_types || !isfinite(value))
        return;
    size_t series = chart * charts->nb_ranks +
                    charts->plan->export->streams.items[event->stream].rank % charts->nb_ranks;
    int64_t time = plan_time(charts->plan, event->begin);
    if (!charts->samples) {
        write_point(records, series, time, value, value, value);
        return;
    }
    struct sample_bin *bin =
        &charts->samples[series * charts->nb_bins + plan_bin(time, charts->bin, charts->nb_bins)];
    if (!bin->is_used)
        *bin = (struct sample_bin){value, value, value, time, true};
    bin->low = MIN(bin->low, value);
    bin->high = MAX(bin->high, value);
    if (time >= bin->time) {
        bin->last = value;
        bin->time = time;
    }
}

/* Adds a rate that holds from `time` to the end of the run. */
static void add_step(const charts_t *charts, struct rate_bin *bins, int64_t time, double rate)
{
    time = MIN(MAX(plan_time(charts->plan, time), 0), charts->plan->duration);
    uint32_t bin = plan_bin(time, charts->rate_bin, RATE_BINS);
    bins[bin].partial += rate * (bin + 1 - (double)time / (double)charts->rate_bin);
    bins[bin].step += rate;
}

void charts_add_rates(charts_t *charts, const event_t *event)
{
    for (uint32_t i = 0; i < charts->nb_rates; i++) {
        double rate;
        if (!event_rate(event, i, &rate))
            continue;
        add_step(charts, &charts->rates[i * RATE_BINS], event->begin, rate);
        add_step(charts, &charts->rates[i * RATE_BINS], event->end, -rate);
    }
}

static void write_rates(const charts_t *charts, uint32_t counter, records_t *records)
{
    const struct rate_bin *bins = &charts->rates[counter * RATE_BINS];
    double passing = 0, peak = 0;
    for (int64_t i = 0; i < RATE_BINS && i * charts->rate_bin < charts->plan->duration; i++) {
        /* What rounding leaves after a span has ended is no rate. */
        double rate = passing + bins[i].partial;
        peak = MAX(peak, rate);
        rate = rate > 1e-9 * peak ? rate : 0;
        write_point(records, charts->nb_types * charts->nb_ranks + counter, i * charts->rate_bin,
                    rate, rate, rate);
        passing += bins[i].step;
    }
}

void charts_write(const charts_t *charts, records_t *records)
{
    for (size_t i = 0; i < (size_t)charts->nb_types * charts->nb_ranks * charts->nb_bins; i++) {
        const struct sample_bin *bin = &charts->samples[i];
        if (bin->is_used)
            write_point(records, i / charts->nb_bins, (int64_t)(i % charts->nb_bins) * charts->bin,
                        bin->low, bin->high, bin->last);
    }
    for (uint32_t i = 0; i < charts->nb_rates; i++)
        write_rates(charts, i, records);
}

void charts_free(charts_t *charts)
{
    free(charts->samples);
    free(charts->rates);
}
