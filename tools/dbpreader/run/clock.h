/* Puts one rank's times on the run's axis. */
#ifndef DBP_RUN_CLOCK_H
#define DBP_RUN_CLOCK_H

#include "parsec_prof/containers/array.h"

#include <parsec_prof/reader.h>

/* Times and offsets are each held within 73 years of 0, so that no sum of four can overflow. */
#define DBP_MAX_TIME (INT64_MAX / 4)

typedef struct {
    int64_t local, reference;
} sync_point_t;

typedef struct {
    int64_t offset; /* added to the reference time, which is the local one without points */
    PP_ARRAY(sync_point_t) points;
} rank_clock_t;

static inline int64_t dbp_bounded(int64_t time)
{
    return time > DBP_MAX_TIME ? DBP_MAX_TIME : time < -DBP_MAX_TIME ? -DBP_MAX_TIME : time;
}

/* Linear between the points, and a constant offset outside them. */
int64_t dbp_clock_reference(const rank_clock_t *clock, int64_t local);

/* A later time never gives an earlier one. */
static inline int64_t dbp_clock_time(const rank_clock_t *clock, int64_t local)
{
    local = dbp_bounded(local);
    return (clock->points.count ? dbp_clock_reference(clock, local) : local) + clock->offset;
}

/* Moves the times of the rank at `index` later. */
void dbp_clock_shift(dbp_run_t *run, size_t index, int64_t shift);

/* Sets the offset of every rank that was opened. */
int dbp_clocks_set(dbp_run_t *run);

#endif
