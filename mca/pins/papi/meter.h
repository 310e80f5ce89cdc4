/* The counters of one thread: which it has, when each is due, and reading them. Masks have one bit
 * per column. */
#ifndef PP_PAPI_METER_H
#define PP_PAPI_METER_H

#include "mca/pins/papi/counters.h"

typedef struct {
    const pp_source_t *source;
    void *group;
    uint8_t columns[PP_MAX_COUNTERS]; /* of its values */
    size_t count;
    uint64_t mask;
} pp_feed_t;

typedef struct {
    pp_counters_t *counters;
    pp_feed_t feeds[PP_NB_SOURCES];
    uint64_t working;
    uint64_t always; /* those that every span gets */
    struct {
        uint64_t every, period;
        uint64_t next; /* spans to skip, or the time to wait for */
    } rates[PP_MAX_COUNTERS];
} pp_meter_t;

/* Starts, in a zeroed meter, the counters for the core that the caller is on. One thread at a time
 * may open or close a meter. */
void pp_meter_open(pp_meter_t *meter, pp_counters_t *counters);
void pp_meter_close(pp_meter_t *meter);

/* The counters that the span which begins now is to have. */
uint64_t pp_meter_due(pp_meter_t *meter);

/* Updates the values of the working counters. Those that fail get a warning, and stop working.
 * Returns those that have stood still for some of the time since the last read. */
uint64_t pp_meter_read(pp_meter_t *meter, int64_t *values);

/* Warns, and says in the trace, that a span lacks these counters for that reason. */
void pp_meter_tell_partial(const pp_meter_t *meter, uint64_t mask);

#endif
