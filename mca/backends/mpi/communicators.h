/* What we know of each communicator. Every function needs mpi_lock(). */
#ifndef PP_BACKENDS_MPI_COMMUNICATORS_H
#define PP_BACKENDS_MPI_COMMUNICATORS_H

#include "base/containers/map.h"
#include "mca/backends/mpi/call.h"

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

#endif
