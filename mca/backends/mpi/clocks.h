/* Measures the ranks' clocks against that of the first. */
#ifndef PP_BACKENDS_MPI_CLOCKS_H
#define PP_BACKENDS_MPI_CLOCKS_H

#include "mca/backends/mpi/library.h"

/* Collective. Returns whether MPI did its part. */
bool mpi_synchronise(MPI_Comm comm);

/* Records that this rank found no other to compare with, so that readers tell its clock apart. */
void mpi_synchronise_alone(void);

#endif
