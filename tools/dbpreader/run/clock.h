/* Puts one rank's times on the run's axis. */
#ifndef DBP_RUN_CLOCK_H
#define DBP_RUN_CLOCK_H

#include "tools/dbpreader/scale.h"
#include "tools/dbpreader/source.h"

#include <parsec_prof/reader.h>
#include <stdbool.h>

typedef struct {
    int64_t offset;     /* added to the reference time, which is the local one without points */
    dbp_scale_t points; /* from the local time to the one reference of the whole run */
    /* What the file says: its sync records, and its last reading of the wall clock. */
    PP_ARRAY(source_sync_t) syncs;
    source_sync_t last_wall;
} rank_clock_t;

void dbp_clock_free(rank_clock_t *clock);

/* A later time never gives an earlier one. */
static inline int64_t dbp_clock_time(const rank_clock_t *clock, int64_t local)
{
    local = dbp_bounded(local);
    return (clock->points.count ? dbp_scale_correct(&clock->points, local) : local) + clock->offset;
}

/* Moves the times of the rank at `index` later. */
void dbp_clock_shift(dbp_run_t *run, size_t index, int64_t shift);

/* Sets the offset of every rank that was opened. */
int dbp_clocks_set(dbp_run_t *run);

/* ---- axis.c ----
 *
 * Finds out whether the times of all selected ranks can be compared, by joining the ranks that a
 * clock or a message connects into sets. */

typedef struct {
    uint32_t from, to; /* indices of ranks */
    int64_t delay;     /* the least, by the two ranks' own clocks */
} route_t;

/* The number of sets that the clocks and these routes of messages leave, or -ENOMEM. */
int64_t dbp_axis_count_sets(const dbp_run_t *run, const route_t *routes, size_t nb_routes);

/* Sets the axis that the clocks give before any alignment. Returns 0 or -ENOMEM. */
int dbp_axis_of_clocks(dbp_run_t *run);

#endif
