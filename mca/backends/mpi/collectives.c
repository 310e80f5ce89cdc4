/* Wraps the collective calls, each in its blocking, non-blocking and persistent form. `bytes` is
 * the size of what this rank puts in; for a broadcast or a scatter, of what it gets. Arguments that
 * MPI says to ignore on this rank are never read. */
#include "mca/backends/mpi/messages.h"

static int64_t sum(const int *counts, int size)
{
    int64_t total = 0;
    for (int i = 0; counts && i < size; i++)
        total += counts[i];
    return total;
}

static uint64_t sum_typed(const int *counts, const MPI_Datatype *types, int size)
{
    uint64_t total = 0;
    for (int i = 0; counts && types && i < size; i++)
        total += mpi_bytes(counts[i], types[i]);
    return total;
}

/* NULL if the call is not to be recorded. */
static mpi_comm_t *prepare(pp_lazy_type_t *kind, MPI_Comm handle, bool has_neighbours)
{
    mpi_name_site(kind);
    mpi_comm_t *comm = mpi_comm_look_up(handle);
    if (comm && has_neighbours)
        mpi_find_neighbours(comm, handle);
    return comm;
}

#define PREPARE(kind, pattern)                                                                     \
    (mpi_is_traced()                                                                               \
         ? prepare(kind, comm, PARSEC_PROF_KIND_##pattern == PARSEC_PROF_KIND_NEIGHBOURS)          \
         : NULL)

/* The root's group of an inter-communicator passes MPI_ROOT or MPI_PROC_NULL, and has no share. */
#define SHARE(root, size) ((root) != MPI_ROOT && (root) != MPI_PROC_NULL ? (size) : 0)

#define ONE_TIME_FORM(name, traits, pattern, parameters, arguments, root, size, handle)            \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        pp_lazy_type_t *kind = MEETING_KIND(name, traits, pattern);                                \
        mpi_comm_t *known = PREPARE(kind, pattern);                                                \
        if (!known)                                                                                \
            return next(LIST arguments);                                                           \
        mpi_meeting_t meeting = mpi_meeting(known, known->nb_rounds++, root, SHARE(root, size));   \
        parsec_prof_span_t span = mpi_begin_meeting(kind, known, &meeting);                        \
        return mpi_end_start(span, &meeting.envelope, handle, next(LIST arguments));               \
    }

/* The ranks meet at each start of the request, and not here. */
static int end_persistent(parsec_prof_span_t span, pp_lazy_type_t *start_kind,
                          const mpi_meeting_t *meeting, int root, MPI_Comm comm,
                          const MPI_Request *handle, int result)
{
    mpi_request_t *request = mpi_keep_persistent(result, handle, true, meeting->envelope.bytes,
                                                 root < 0 ? MPI_UNDEFINED : root, -1, comm);
    if (request) {
        request->meeting = *meeting;
        request->meeting_kind = start_kind;
    }
    return mpi_end(span, NULL, result);
}

#define PERSISTENT_FORM(name, pattern, parameters, arguments, root, size)                          \
    WRAPPER(name##_init, parameters, arguments)                                                    \
    {                                                                                              \
        pp_lazy_type_t *kind = KIND(name##_init, BLOCKING);                                        \
        mpi_comm_t *known = PREPARE(kind, pattern);                                                \
        if (!known)                                                                                \
            return next(LIST arguments);                                                           \
        mpi_meeting_t meeting =                                                                    \
            mpi_meeting(known, mpi_new_series(known), root, SHARE(root, size));                    \
        parsec_prof_span_t span =                                                                  \
            mpi_begin_with(kind, &(mpi_call_t){meeting.envelope, .site = mpi_site});               \
        return end_persistent(span, MEETING_KIND(name##_start, NONBLOCKING, pattern), &meeting,    \
                              root, comm, request, next(LIST arguments));                          \
    }

#define ALL_FORMS(blocking, immediate, pattern, parameters, arguments, root, size)                 \
    ONE_TIME_FORM(blocking, BLOCKING, pattern, parameters, arguments, root, size, NULL)            \
    ONE_TIME_FORM(immediate, NONBLOCKING, pattern, (LIST parameters, MPI_Request * request),       \
                  (LIST arguments, request), root, size, request)                                  \
    PERSISTENT_FORM(blocking, pattern, (LIST parameters, MPI_Info info, MPI_Request * request),    \
                    (LIST arguments, info, request), root, size)

#define ROOTLESS(blocking, immediate, pattern, parameters, arguments, size)                        \
    ALL_FORMS(blocking, immediate, pattern, (LIST parameters, MPI_Comm comm),                      \
              (LIST arguments, comm), MPI_UNDEFINED, size)
#define ROOTED(blocking, immediate, pattern, parameters, arguments, size)                          \
    ALL_FORMS(blocking, immediate, pattern, (LIST parameters, int root, MPI_Comm comm),            \
              (LIST arguments, root, comm), root, size)

// clang-format off
/* The shapes of the buffers: one count, a count for each peer, and also a type for each. */
#define OUT const void *out, int out_count, MPI_Datatype out_type
#define OUT_ARGS out, out_count, out_type
#define IN void *in, int in_count, MPI_Datatype in_type
#define IN_ARGS in, in_count, in_type
#define OUT_V const void *out, const int out_counts[], const int out_at[], MPI_Datatype out_type
#define OUT_V_ARGS out, out_counts, out_at, out_type
#define IN_V void *in, const int in_counts[], const int in_at[], MPI_Datatype in_type
#define IN_V_ARGS in, in_counts, in_at, in_type
#define BOTH_W(place) const void *out, const int out_counts[], const place out_at[], \
    const MPI_Datatype out_types[], void *in, const int in_counts[], const place in_at[], \
    const MPI_Datatype in_types[]
#define BOTH_W_ARGS out, out_counts, out_at, out_types, in, in_counts, in_at, in_types
#define REDUCTION const void *out, void *in, int count, MPI_Datatype type, MPI_Op op
#define REDUCTION_ARGS out, in, count, type, op

#define OUT_BYTES mpi_bytes(out_count, out_type)
#define IN_BYTES mpi_bytes(in_count, in_type)
#define OWN_BLOCK (out == MPI_IN_PLACE ? IN_BYTES : OUT_BYTES)
#define OWN_BLOCK_V (out == MPI_IN_PLACE ? mpi_bytes(in_counts[known->rank], in_type) : OUT_BYTES)
#define NB_TARGETS known->nb_targets

ALL_FORMS(Barrier, Ibarrier, ALL_TO_ALL, (MPI_Comm comm), (comm), MPI_UNDEFINED, 0)
ROOTED(Bcast, Ibcast, FROM_ROOT, (IN), (IN_ARGS), IN_BYTES)
ROOTED(Reduce, Ireduce, TO_ROOT, (REDUCTION), (REDUCTION_ARGS), mpi_bytes(count, type))
ROOTED(Gather, Igather, TO_ROOT, (OUT, IN), (OUT_ARGS, IN_ARGS), OWN_BLOCK)
ROOTED(Gatherv, Igatherv, TO_ROOT, (OUT, IN_V), (OUT_ARGS, IN_V_ARGS), OWN_BLOCK_V)
ROOTED(Scatter, Iscatter, FROM_ROOT, (OUT, IN), (OUT_ARGS, IN_ARGS),
       in == MPI_IN_PLACE ? OUT_BYTES : IN_BYTES)
ROOTED(Scatterv, Iscatterv, FROM_ROOT, (OUT_V, IN), (OUT_V_ARGS, IN_ARGS),
       in == MPI_IN_PLACE ? mpi_bytes(out_counts[known->rank], out_type) : IN_BYTES)
ROOTLESS(Allreduce, Iallreduce, ALL_TO_ALL, (REDUCTION), (REDUCTION_ARGS), mpi_bytes(count, type))
ROOTLESS(Scan, Iscan, PREFIX, (REDUCTION), (REDUCTION_ARGS), mpi_bytes(count, type))
ROOTLESS(Exscan, Iexscan, PREFIX, (REDUCTION), (REDUCTION_ARGS), mpi_bytes(count, type))
ROOTLESS(Reduce_scatter_block, Ireduce_scatter_block, ALL_TO_ALL, (REDUCTION), (REDUCTION_ARGS),
         mpi_bytes(count, type) * known->size)
ROOTLESS(Reduce_scatter, Ireduce_scatter, ALL_TO_ALL,
         (const void *out, void *in, const int counts[], MPI_Datatype type, MPI_Op op),
         (out, in, counts, type, op), mpi_bytes(sum(counts, known->size), type))
ROOTLESS(Allgather, Iallgather, ALL_TO_ALL, (OUT, IN), (OUT_ARGS, IN_ARGS), OWN_BLOCK)
ROOTLESS(Allgatherv, Iallgatherv, ALL_TO_ALL, (OUT, IN_V), (OUT_ARGS, IN_V_ARGS), OWN_BLOCK_V)
ROOTLESS(Alltoall, Ialltoall, ALL_TO_ALL, (OUT, IN), (OUT_ARGS, IN_ARGS),
         OWN_BLOCK * known->nb_peers)
ROOTLESS(Alltoallv, Ialltoallv, ALL_TO_ALL, (OUT_V, IN_V), (OUT_V_ARGS, IN_V_ARGS),
         out == MPI_IN_PLACE ? mpi_bytes(sum(in_counts, known->nb_peers), in_type)
                             : mpi_bytes(sum(out_counts, known->nb_peers), out_type))
ROOTLESS(Alltoallw, Ialltoallw, ALL_TO_ALL, (BOTH_W(int)), (BOTH_W_ARGS),
         out == MPI_IN_PLACE ? sum_typed(in_counts, in_types, known->nb_peers)
                             : sum_typed(out_counts, out_types, known->nb_peers))
ROOTLESS(Neighbor_allgather, Ineighbor_allgather, NEIGHBOURS, (OUT, IN), (OUT_ARGS, IN_ARGS),
         OUT_BYTES)
ROOTLESS(Neighbor_allgatherv, Ineighbor_allgatherv, NEIGHBOURS, (OUT, IN_V), (OUT_ARGS, IN_V_ARGS),
         OUT_BYTES)
ROOTLESS(Neighbor_alltoall, Ineighbor_alltoall, NEIGHBOURS, (OUT, IN), (OUT_ARGS, IN_ARGS),
         OUT_BYTES * NB_TARGETS)
ROOTLESS(Neighbor_alltoallv, Ineighbor_alltoallv, NEIGHBOURS, (OUT_V, IN_V), (OUT_V_ARGS, IN_V_ARGS),
         mpi_bytes(sum(out_counts, NB_TARGETS), out_type))
ROOTLESS(Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBOURS, (BOTH_W(MPI_Aint)), (BOTH_W_ARGS),
         sum_typed(out_counts, out_types, NB_TARGETS))
// clang-format on
