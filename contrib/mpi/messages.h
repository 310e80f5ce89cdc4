/* Numbers messages, and records their two halves. Every function needs mpi_lock(). */
#ifndef PP_MPI_MESSAGES_H
#define PP_MPI_MESSAGES_H

#include "contrib/mpi/communicators.h"

/* A receive, or a persistent send. */
struct mpi_request {
    mpi_comm_t *comm; /* a reference, or NULL if there is nothing to link */
    int peer, tag;    /* as they were given */
    uint64_t bytes;
    MPI_Request handle;
    bool is_send, is_persistent, is_active;
    bool is_awaited; /* a call is completing it, so nobody else may look at its handle */
    bool may_be_cancelled;
    bool has_number;
    uint32_t number;
    uint64_t posting; /* its position among all receives */
    mpi_request_t *earlier, *later;
};

mpi_request_t mpi_request_make(MPI_Comm comm, int peer, int tag, uint64_t bytes);
mpi_envelope_t mpi_request_envelope(const mpi_request_t *request);
/* Gives up what mpi_request_make() and mpi_receive_post() took. */
void mpi_request_drop(mpi_request_t *request);

/* Records the half in the open span. */
void mpi_send_record(const mpi_request_t *send, parsec_prof_span_t span);

/* From now on, the request must not move. */
void mpi_receive_post(mpi_request_t *receive);
/* It has matched this message. */
void mpi_receive_number(mpi_request_t *receive, int source, int tag);
/* It is over, with a status or without a message. Returns what was received. */
mpi_envelope_t mpi_receive_record(mpi_request_t *receive, const MPI_Status *status,
                                  parsec_prof_span_t span);

/* Whether a call that gave this result has taken a message. */
static inline bool mpi_has_received(int result)
{
    return result == MPI_SUCCESS || result == MPI_ERR_TRUNCATE;
}

/* The requests that outlive a call, by their MPI_Request or MPI_Message. Keeping one moves it, so
 * that it must not be posted yet; without memory it is dropped, and the result is NULL. */
mpi_request_t *mpi_request_keep(const void *handle, mpi_request_t request);
/* NULL for one that is awaited: it may be gone, with its handle in new use by another thread. */
mpi_request_t *mpi_request_find(const void *handle);
/* Notes that it may end without a message, awaited or not. */
void mpi_request_doubt(const void *handle);
/* Takes it out of the table, unless its handle has been given to another. */
void mpi_request_unlist(const void *handle, const mpi_request_t *request);
/* Drops and frees one that was kept. */
void mpi_request_free(const void *handle, mpi_request_t *request);

#endif
