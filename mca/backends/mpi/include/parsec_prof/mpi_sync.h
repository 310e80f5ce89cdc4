/* Puts the traces of an MPI job on one time axis. It is in libparsec_prof_mpi, for Open MPI. */
#ifndef PARSEC_PROF_MPI_SYNC_H
#define PARSEC_PROF_MPI_SYNC_H

#include <parsec_prof/base.h>

PARSEC_PROF_BEGIN_DECLS

/* Measures each rank's clock against that of rank 0 of an intra-communicator, and gives the result
 * to parsec_prof_sync_clock(). Pass MPI_Comm_c2f(communicator), which keeps <mpi.h> out of this
 * header.
 *
 * The call is collective: every rank of the communicator makes it, whether it records or not. Call
 * it after the trace has started, for the offset, and again before it ends, for the drift. MPI's
 * rules on threads apply, as for any collective call on that communicator.
 *
 * Returns 0; -ENOTCONN unless Open MPI is initialised and not finalised; -EINVAL for a null or
 * inter-communicator; or -EIO if MPI fails. It leaves no text for parsec_prof_last_error(). */
#ifndef PARSEC_PROF_DISABLE
PARSEC_PROF_API int parsec_prof_mpi_sync(int communicator);
#else
static inline int parsec_prof_mpi_sync(int communicator)
{
    (void)communicator;
    return 0;
}
#endif

PARSEC_PROF_END_DECLS

#endif
