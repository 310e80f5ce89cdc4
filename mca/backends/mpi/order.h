/* Finds which of a sender's messages each receive took. Every function needs mpi_lock(). */
#ifndef PP_BACKENDS_MPI_ORDER_H
#define PP_BACKENDS_MPI_ORDER_H

#include "mca/backends/mpi/messages.h"

/* Queues a receive that has just been posted. */
void mpi_order_post(mpi_request_t *receive);

/* Gives a queued receive the number of the message that it has matched. */
void mpi_order_number(mpi_request_t *receive, int source, int tag);

/* Takes a receive out of its queue, if it is in one. */
void mpi_order_remove(mpi_request_t *receive);

#endif
