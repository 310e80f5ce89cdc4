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
    int position; /* among all members: the groups of an inter-communicator follow one another */
    uint64_t nb_rounds, nb_series;        /* see meetings.c */
    int *sources, nb_sources, nb_targets; /* its neighbours, once mpi_find_neighbours() has run */
    int nb_marked_sources;
    bool has_marked_membership;
    unsigned references;
    pp_map_t counts;     /* for mpi_count() */
    pp_map_t queues;     /* of the receives that have no number yet; see order.c */
    size_t nb_queued[4]; /* by their wildcards */
} mpi_comm_t;

/* NULL for MPI_COMM_NULL, or without memory. It lasts while the handle does, or a reference. */
mpi_comm_t *mpi_comm(MPI_Comm handle);
void mpi_comm_release(mpi_comm_t *comm);

/* The same, but MPI_COMM_NULL stands for the parent of those that are made from none. */
mpi_comm_t *mpi_origin(MPI_Comm parent);

static inline int mpi_nb_members(const mpi_comm_t *comm)
{
    return comm->size + (comm->is_inter ? comm->nb_peers : 0);
}

/* A group's ranks in MPI_COMM_WORLD, for the caller to free. NULL if it has none, or without
 * memory. */
int *mpi_world_ranks(MPI_Group group, int *count);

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
    MPI_PARTITIONED_RECEIVES,
    MPI_GROUP_MEETINGS,
    MPI_EPOCH_NOTICES
} mpi_counter_t;

static inline uint64_t mpi_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* How often it was called with these arguments before. */
uint32_t mpi_count(mpi_comm_t *comm, mpi_counter_t counter, uint64_t key);

/* ---- meetings.c: the calls that all ranks of a group make ---- */

/* The payload of such a call. Equal communicators and rounds make one meeting. */
typedef struct {
    mpi_envelope_t envelope;
    parsec_prof_string_t site;
    int32_t members;
    uint64_t round;
} mpi_meeting_t;

#define MPI_MEETING_FIELDS MPI_CALL_FIELDS ";members{int32_t};round{uint64_t}"
#define MEETING_KIND(name, traits, pattern)                                                        \
    KIND_WITH(name, COMMUNICATION, MPI_MEETING_FIELDS, (traits) | PARSEC_PROF_KIND_##pattern)

/* MPI lets only one thread at a time make a communicator's collective calls, so these need no lock,
 * and must not be called with it. */

/* `root` is as the program gave it, or MPI_UNDEFINED. */
mpi_meeting_t mpi_meeting(const mpi_comm_t *comm, uint64_t round, int root, uint64_t bytes);
/* One of a group's members alone, which need not keep to the order of the parent's. */
mpi_meeting_t mpi_group_meeting(MPI_Comm parent, MPI_Group group, uint64_t salt);
/* Returns the first round of a window, a file or a persistent request that is being made. */
uint64_t mpi_new_series(mpi_comm_t *comm);

void mpi_find_neighbours(mpi_comm_t *comm, MPI_Comm handle);
void mpi_mark_membership(mpi_comm_t *comm);

/* It takes the site from mpi_site. `comm` may be NULL. */
parsec_prof_span_t mpi_begin_meeting(pp_lazy_type_t *kind, mpi_comm_t *comm,
                                     mpi_meeting_t *meeting);

/* mpi_comm() for a caller that does not hold the lock. */
static inline mpi_comm_t *mpi_comm_look_up(MPI_Comm handle)
{
    mpi_lock();
    mpi_comm_t *comm = mpi_comm(handle);
    mpi_unlock();
    return comm;
}

/* ---- messages.c ---- */

/* Numbers messages, and records their two halves. The two functions that record must be called
 * without mpi_lock(), and all others with it. */

/* One side's view of a message. Without a peer of 0 or more, there is nothing to link. */
typedef struct {
    mpi_envelope_t envelope;
    uint64_t channel;
    uint32_t number;
    bool is_recorded; /* by an earlier call, in which the rank waited for it */
} mpi_message_t;

/* A receive, a send, or a collective call, which is a send without a tag. */
struct mpi_request {
    mpi_comm_t *comm; /* a reference, or NULL if there is nothing to link */
    int peer, tag;    /* as they were given */
    uint64_t bytes, channel;
    MPI_Request handle;
    bool is_send, is_persistent, is_partitioned;
    bool is_active;  /* a receive has been posted, and is not finished */
    bool is_started; /* any other has been started, by the span `start` */
    bool was_seen;   /* MPI_Request_get_status has recorded its link already */
    bool is_awaited; /* a call is completing it, so nobody else may look at its handle */
    bool may_be_cancelled;
    bool has_number, is_queued;
    uint32_t number; /* of its message; for a partitioned one, how often it has been started */
    int64_t nb_partitions, nb_ready;
    uint64_t posting;             /* its position among all receives */
    pp_lazy_type_t *meeting_kind; /* of the span that each start of a persistent collective gets */
    mpi_queue_key_t queue;
    mpi_request_t *earlier, *later;
    union {
        mpi_message_t received; /* kept by the call that completes it, until that has recorded */
        struct {
            parsec_prof_span_t start;
            mpi_meeting_t meeting; /* only the envelope, unless it has a `meeting_kind` */
        };
    };
};

void mpi_request_make(mpi_request_t *request, MPI_Comm comm, int peer, int tag, uint64_t bytes);
mpi_envelope_t mpi_request_envelope(const mpi_request_t *request);
/* Gives up what mpi_request_make() and mpi_receive_post() took. */
void mpi_request_drop(mpi_request_t *request);

/* Each gives the next message of a send its number. `comm` may be NULL. */
mpi_message_t mpi_send_next(mpi_comm_t *comm, int peer, int tag, uint64_t bytes);
mpi_message_t mpi_send_start(mpi_request_t *send);

/* From now on, the request must not move. */
void mpi_receive_post(mpi_request_t *receive);
/* It has its message, but stays active. Returns that, which its finish then leaves unrecorded. */
mpi_message_t mpi_receive_see(mpi_request_t *receive, const MPI_Status *status);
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
                                  MPI_Comm comm, mpi_envelope_t *envelope);

/* Keeps the request of a send or a collective operation, so that the span of its completion is
 * linked to this one. `handle` is NULL if the call blocks. The second also ends the span. */
void mpi_keep_started(parsec_prof_span_t span, const mpi_envelope_t *envelope,
                      const MPI_Request *handle);
int mpi_end_start(parsec_prof_span_t span, const mpi_envelope_t *envelope,
                  const MPI_Request *handle, int result);

/* After the call that made a persistent request. Returns the one that is kept, or NULL. */
mpi_request_t *mpi_keep_persistent(int result, const MPI_Request *handle, bool is_send,
                                   uint64_t bytes, int peer, int tag, MPI_Comm comm);

#endif
