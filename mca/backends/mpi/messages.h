/* Numbers messages, and records their two halves. The two functions that record must be called
 * without mpi_lock(), and all others with it. */
#ifndef PP_BACKENDS_MPI_MESSAGES_H
#define PP_BACKENDS_MPI_MESSAGES_H

#include "mca/backends/mpi/communicators.h"

/* One side's view of a message. Without a peer of 0 or more, there is nothing to link. */
typedef struct {
    mpi_envelope_t envelope;
    uint64_t channel;
    uint32_t number;
} mpi_message_t;

/* A receive, a persistent send, or a persistent collective call, which is a send without a tag. */
struct mpi_request {
    mpi_comm_t *comm; /* a reference, or NULL if there is nothing to link */
    int peer, tag;    /* as they were given */
    uint64_t bytes, channel;
    MPI_Request handle;
    bool is_send, is_persistent, is_partitioned, is_active;
    bool is_awaited; /* a call is completing it, so nobody else may look at its handle */
    bool may_be_cancelled;
    bool has_number, is_queued;
    uint32_t number; /* of its message; for a partitioned one, how often it has been started */
    int64_t nb_partitions, nb_ready;
    uint64_t posting; /* its position among all receives */
    mpi_queue_key_t queue;
    mpi_request_t *earlier, *later;
    mpi_message_t received; /* kept here by the call that completes it, until that has recorded */
};

mpi_request_t mpi_request_make(MPI_Comm comm, int peer, int tag, uint64_t bytes);
mpi_envelope_t mpi_request_envelope(const mpi_request_t *request);
/* Gives up what mpi_request_make() and mpi_receive_post() took. */
void mpi_request_drop(mpi_request_t *request);

/* Gives the next message of a send its number. */
mpi_message_t mpi_send_start(mpi_request_t *send);

/* From now on, the request must not move. */
void mpi_receive_post(mpi_request_t *receive);
/* It is over, with a status or without a message. Returns what was received. */
mpi_message_t mpi_receive_finish(mpi_request_t *receive, const MPI_Status *status);

/* Each records its half in the open span. */
void mpi_send_record(const mpi_message_t *message, parsec_prof_span_t span);
void mpi_receive_record(const mpi_message_t *message, parsec_prof_span_t span);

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
