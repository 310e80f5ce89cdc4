/* One thread's counters. */
#include "mca/pins/papi/meter.h"

#include "base/files/handle.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t bit(size_t column)
{
    return (uint64_t)1 << column;
}

static int socket_of(int core)
{
    char path[96], text[32];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/physical_package_id", core);
    pp_read_line(path, text, sizeof text);
    long socket = strtol(text, NULL, 10);
    return socket > 0 ? (int)socket : 0;
}

static void tell_missing(const pp_meter_t *meter, uint64_t mask, const char *problem)
{
    for (size_t column = 0; column < meter->counters->count; column++) {
        pp_counter_t *counter = &meter->counters->list[column];
        if (!(mask & bit(column)) || atomic_exchange(&counter->warned, true))
            continue;
        meter->counters->api->warn("papi: %s is missing for some tasks: %s", counter->name,
                                   problem);
        pp_counters_missed(meter->counters, counter->name, "some tasks", problem);
    }
}

static void give_up(pp_meter_t *meter, uint64_t mask, const char *problem)
{
    meter->working &= ~mask;
    tell_missing(meter, mask, problem);
}

void pp_meter_tell_partial(const pp_meter_t *meter, uint64_t mask)
{
    tell_missing(meter, mask, "it stood still for a while, as on another kind of core");
}

static const char *add_from(pp_meter_t *meter, size_t column, const pp_source_t *source)
{
    pp_feed_t *feed = meter->feeds;
    while (feed->source && feed->source != source)
        feed++;
    if (!feed->source && !(feed->group = calloc(1, source->group_size)))
        return "no memory";
    feed->source = source;
    const char *problem = source->add(feed->group, meter->counters->list[column].name);
    if (!problem) {
        feed->columns[feed->count++] = (uint8_t)column;
        feed->mask |= bit(column);
        meter->working |= bit(column);
    }
    return problem;
}

/* The kernel's counters can move above the limit on descriptors, and accounting needs none. */
static const char *add_counter(pp_meter_t *meter, size_t column)
{
    const pp_source_t *source = meter->counters->list[column].source;
    const char *problem = add_from(meter, column, source);
    if (problem != pp_descriptors_are_short)
        return problem;
    if (source == &pp_source_papi && !add_from(meter, column, &pp_source_kernel))
        return NULL;
    return add_from(meter, column, &pp_source_usage) ? problem : NULL;
}

void pp_meter_open(pp_meter_t *meter, pp_counters_t *counters)
{
    meter->counters = counters;
    int core = sched_getcpu(), socket = socket_of(core);
    const char *problem;
    for (size_t column = 0; column < counters->count; column++) {
        const pp_request_t *request = pp_counters_request(counters, column, socket, core);
        if (!request)
            continue;
        counters->list[column].wanted = true;
        meter->rates[column].every = request->every;
        meter->rates[column].period = request->period;
        if (request->every == 1 && !request->period)
            meter->always |= bit(column);
        if ((problem = add_counter(meter, column)))
            give_up(meter, bit(column), problem);
    }
    for (pp_feed_t *feed = meter->feeds; feed < meter->feeds + PP_NB_SOURCES; feed++)
        if (feed->count && feed->source->start && (problem = feed->source->start(feed->group)))
            give_up(meter, feed->mask, problem);
}

void pp_meter_close(pp_meter_t *meter)
{
    for (pp_feed_t *feed = meter->feeds; feed < meter->feeds + PP_NB_SOURCES; feed++) {
        if (feed->source && feed->source->close)
            feed->source->close(feed->group);
        free(feed->group);
    }
}

uint64_t pp_meter_due(pp_meter_t *meter)
{
    uint64_t due = meter->working & meter->always, now = 0;
    for (uint64_t rest = meter->working & ~due; rest; rest &= rest - 1) {
        int column = __builtin_ctzll(rest);
        uint64_t *next = &meter->rates[column].next, period = meter->rates[column].period;
        if (period && !now)
            now = meter->counters->api->now();
        if (period ? now < *next : (*next)-- > 0)
            continue;
        *next = period ? now + period : meter->rates[column].every - 1;
        due |= bit(column);
    }
    return due;
}

uint64_t pp_meter_read(pp_meter_t *meter, int64_t *values)
{
    uint64_t partial_columns = 0;
    for (pp_feed_t *feed = meter->feeds; feed < meter->feeds + PP_NB_SOURCES; feed++) {
        int64_t counts[PP_MAX_COUNTERS];
        uint64_t partial = 0;
        if (!(feed->mask & meter->working))
            continue;
        if (!feed->source->read(feed->group, counts, &partial)) {
            give_up(meter, feed->mask,
                    "it can no longer be read, as when the program has shut PAPI down or closed "
                    "its descriptor, or another has taken the hardware");
            continue;
        }
        for (size_t i = 0; i < feed->count; i++) {
            values[feed->columns[i]] = counts[i];
            partial_columns |= partial & bit(i) ? bit(feed->columns[i]) : 0;
        }
    }
    return partial_columns;
}
