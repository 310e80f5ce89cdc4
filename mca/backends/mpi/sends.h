/* What the receiving calls share with the sending ones. */
#ifndef PP_BACKENDS_MPI_SENDS_H
#define PP_BACKENDS_MPI_SENDS_H

#include "mca/backends/mpi/messages.h"

/* Begins the span of a call, and records the half of the message that it sends. */
parsec_prof_span_t mpi_begin_send(pp_lazy_type_t *kind, uint64_t bytes, int peer, int tag,
                                  MPI_Comm comm);

/* After the call that made a persistent request. Returns `result`. */
int mpi_keep_persistent(int result, const MPI_Request *handle, bool is_send, uint64_t bytes,
                        int peer, int tag, MPI_Comm comm);

#endif
