/* Finds the ranks that run with this library, without a word to those that do not. */
#ifndef PP_BACKENDS_MPI_TEAM_H
#define PP_BACKENDS_MPI_TEAM_H

#include "mca/backends/mpi/library.h"

/* Call it before the program has sent anything. Returns a communicator of those ranks, or
 * MPI_COMM_NULL for a rank that is alone. */
MPI_Comm mpi_form_team(int rank, int size);

#endif
