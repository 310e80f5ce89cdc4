/* The processes of the job, which MPI_Init gives as MPI_COMM_WORLD, and a session as mpi://WORLD.
 * Every function needs mpi_lock(). A session of NULL stands for MPI_Init. */
#ifndef PP_BACKENDS_MPI_WORLD_H
#define PP_BACKENDS_MPI_WORLD_H

#include "mca/backends/mpi/library.h"

/* Returns false without memory. */
bool mpi_world_open(MPI_Session session);
/* Returns whether MPI is still open in another way. */
bool mpi_world_close(MPI_Session session);

/* Gives a group for the caller to free, or returns false. */
bool mpi_world_group(MPI_Group *group);

#endif
