/* Communicators, requests and messages: what it takes to link a send to its receive. */
#ifndef PP_BACKENDS_MPI_MESSAGES_H
#define PP_BACKENDS_MPI_MESSAGES_H

#include "base/containers/map.h"
#include "mca/backends/mpi/wrapper.h"

/* ---- communicators.c: the job's processes ---- */

/* The processes of the job, which MPI_Init gives as MPI_COMM_WORLD, and a session as mpi://WORLD.
 * Every function needs mpi_lock(). A session of NULL stands for MPI_Init. */

/* Returns false without memory. */
bool mpi_world_open(MPI_Session session);
/* Returns whether MPI is still open in another way. */
bool mpi_world_close(MPI_Session session);

/* Gives a group for the caller to free, or returns false. */
bool mpi_world_group(MPI_Group *group);

/* ---- communicators.c: what is known of each communicator; all need mpi_lock() ---- */

typedef struct mpi_request mpi_request_t;

typedef struct {
    int32_t source, tag;
    int32_t wildcards; /* which of the two the receives were posted without, as two bits */
} mpi_queue_key_t;

typedef struct {
    mpi_request_t *first, *last;
} mpi_queue_t;

typedef struct {
    uint64_t id;      /* the same on all its ranks; 0 for MPI_COMM_WORLD */
    uint64_t members; /* a hash of the ranks of its one or two groups */
    int rank, size;   /* in the local group */
    int nb_peers;
    int *peers; /* their ranks in MPI_COMM_WORLD; NULL if those are the same */
    bool is_inter;
    unsigned references;
    pp_map_t counts;     /* for mpi_count() */
    pp_map_t queues;     /* of the receives that have no number yet; see order.c */
    size_t nb_queued[4]; /* by their wildcards */
} mpi_comm_t;

/* NULL for MPI_COMM_NULL, or without memory. It lasts while the handle does, or a reference. */
mpi_comm_t *mpi_comm(MPI_Comm handle);
void mpi_comm_release(mpi_comm_t *comm);

/* Names a new communicator, whose ranks are those of `like`. All of them must give the same `salt`,
 * and the same `parent` or MPI_COMM_NULL. */
void mpi_comm_add(MPI_Comm handle, MPI_Comm like, MPI_Comm parent, uint64_t salt);
/* Only if the handle still stands for `comm`, unless that is NULL. */
void mpi_comm_forget(MPI_Comm handle, const mpi_comm_t *comm);

/* For an envelope. `comm` may be NULL. */
int mpi_world_rank(const mpi_comm_t *comm, int peer);

typedef enum {
    MPI_SENT,
    MPI_RECEIVED,
    MPI_DERIVED,
    MPI_PARTITIONED_SENDS,
    MPI_PARTITIONED_RECEIVES
} mpi_counter_t;

static inline uint64_t mpi_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* How often it was called with these arguments before. */
uint32_t mpi_count(mpi_comm_t *comm, mpi_counter_t counter, uint64_t key);

/* ---- messages.c ---- */

/* Numbers messages, and records their two halves. The two functions that record must be called
 * without mpi_lock(), and all others with it. */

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

/* ---- order.c: finds which of a sender's messages each receive took; all need mpi_lock() ---- */

/* Queues a receive that has just been posted. */
void mpi_order_post(mpi_request_t *receive);

/* Gives a queued receive the number of the message that it has matched. */
void mpi_order_number(mpi_request_t *receive, int source, int tag);

/* Takes a receive out of its queue, if it is in one. */
void mpi_order_remove(mpi_request_t *receive);

/* ---- sends.c: what the receiving calls share with the sending ones ---- */

/* Begins the span of a call, and records the half of the message that it sends. */
parsec_prof_span_t mpi_begin_send(pp_lazy_type_t *kind, uint64_t bytes, int peer, int tag,
                                  MPI_Comm comm);

/* After the call that made a persistent request. Returns `result`. */
int mpi_keep_persistent(int result, const MPI_Request *handle, bool is_send, uint64_t bytes,
                        int peer, int tag, MPI_Comm comm);

#endif
