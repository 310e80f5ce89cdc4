/* Shares a run among the MPI processes, and brings their tables together in process 0. All
 * processes call each of these. */
#ifndef PROF2H5_MPI_GATHER_H
#define PROF2H5_MPI_GATHER_H

#include "tools/prof2h5/conversion.h"

int process_number(void);

/* Whether all processes have the same value. */
bool processes_agree(uint64_t value);

/* Limits the run to this process's share: consecutive ranks, with about equal bytes for each. */
void take_share(dbp_run_t *run);

/* Once every process has read its share. Afterwards process 0 has all rows, and its run goes on
 * with the links. */
void gather(conversion_t *conversion);

#endif
