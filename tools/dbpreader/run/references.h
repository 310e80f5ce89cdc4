/* Converts the sync records of all ranks, whichever clocks they name, to points on one clock. */
#ifndef DBP_RUN_REFERENCES_H
#define DBP_RUN_REFERENCES_H

#include "tools/dbpreader/run/clock.h"

/* Fills the `points` of each rank that has sync records or is named in one. `clocks` has an entry
 * for each of the run's files. Returns 0 or -ENOMEM. */
int dbp_references_join(dbp_run_t *run, rank_clock_t *const *clocks);

#endif
