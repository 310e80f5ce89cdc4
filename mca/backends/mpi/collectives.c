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

static int nb_targets(MPI_Comm comm, int rank)
{
    int topology = MPI_UNDEFINED, count = 0, nb_sources, is_weighted;
    REAL(Topo_test)(comm, &topology);
    if (topology == MPI_CART && REAL(Cartdim_get)(comm, &count) == MPI_SUCCESS)
        count *= 2;
    else if (topology == MPI_GRAPH)
        REAL(Graph_neighbors_count)(comm, rank, &count);
    else if (topology == MPI_DIST_GRAPH)
        REAL(Dist_graph_neighbors_count)(comm, &nb_sources, &count, &is_weighted);
    return count;
}

static const mpi_comm_t *look_up(MPI_Comm handle)
{
    mpi_lock();
    const mpi_comm_t *comm = mpi_comm(handle);
    mpi_unlock();
    return comm;
}

/* A `persistent` request is kept, so that each MPI_Start of it has the envelope. */
static int end_collective(parsec_prof_span_t span, const MPI_Request *persistent, int root,
                          MPI_Comm comm, uint64_t bytes, int result)
{
    if (persistent)
        mpi_keep_persistent(result, persistent, true, bytes, root < 0 ? MPI_UNDEFINED : root, -1,
                            comm);
    return mpi_end(span, NULL, result);
}

/* The root's group of an inter-communicator passes MPI_ROOT or MPI_PROC_NULL, and has no share. */
#define COLLECTIVE_FORM(name, parameters, arguments, root, size, persistent)                       \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        const mpi_comm_t *known = mpi_is_traced() ? look_up(comm) : NULL;                          \
        if (!known)                                                                                \
            return next(LIST arguments);                                                           \
        bool has_share = (root) != MPI_ROOT && (root) != MPI_PROC_NULL;                            \
        mpi_envelope_t envelope = {(root) < 0 ? MPI_NO_PEER : mpi_world_rank(known, root), -1,     \
                                   known->id, has_share ? (size) : 0};                             \
        parsec_prof_span_t span = mpi_begin(KIND(name, COMMUNICATION), &envelope);                 \
        return end_collective(span, persistent, root, comm, envelope.bytes, next(LIST arguments)); \
    }

#define ALL_FORMS(blocking, immediate, parameters, arguments, root, size)                          \
    COLLECTIVE_FORM(blocking, parameters, arguments, root, size, NULL)                             \
    COLLECTIVE_FORM(immediate, (LIST parameters, MPI_Request * request),                           \
                    (LIST arguments, request), root, size, NULL)                                   \
    COLLECTIVE_FORM(blocking##_init, (LIST parameters, MPI_Info info, MPI_Request * request),      \
                    (LIST arguments, info, request), root, size, request)

#define ROOTLESS(blocking, immediate, parameters, arguments, size)                                 \
    ALL_FORMS(blocking, immediate, (LIST parameters, MPI_Comm comm), (LIST arguments, comm),       \
              MPI_UNDEFINED, size)
#define ROOTED(blocking, immediate, parameters, arguments, size)                                   \
    ALL_FORMS(blocking, immediate, (LIST parameters, int root, MPI_Comm comm),                     \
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
#define NB_TARGETS nb_targets(comm, known->rank)

ALL_FORMS(Barrier, Ibarrier, (MPI_Comm comm), (comm), MPI_UNDEFINED, 0)
ROOTED(Bcast, Ibcast, (IN), (IN_ARGS), IN_BYTES)
ROOTED(Reduce, Ireduce, (REDUCTION), (REDUCTION_ARGS), mpi_bytes(count, type))
ROOTED(Gather, Igather, (OUT, IN), (OUT_ARGS, IN_ARGS), OWN_BLOCK)
ROOTED(Gatherv, Igatherv, (OUT, IN_V), (OUT_ARGS, IN_V_ARGS), OWN_BLOCK_V)
ROOTED(Scatter, Iscatter, (OUT, IN), (OUT_ARGS, IN_ARGS), in == MPI_IN_PLACE ? OUT_BYTES : IN_BYTES)
ROOTED(Scatterv, Iscatterv, (OUT_V, IN), (OUT_V_ARGS, IN_ARGS),
       in == MPI_IN_PLACE ? mpi_bytes(out_counts[known->rank], out_type) : IN_BYTES)
ROOTLESS(Allreduce, Iallreduce, (REDUCTION), (REDUCTION_ARGS), mpi_bytes(count, type))
ROOTLESS(Scan, Iscan, (REDUCTION), (REDUCTION_ARGS), mpi_bytes(count, type))
ROOTLESS(Exscan, Iexscan, (REDUCTION), (REDUCTION_ARGS), mpi_bytes(count, type))
ROOTLESS(Reduce_scatter_block, Ireduce_scatter_block, (REDUCTION), (REDUCTION_ARGS),
         mpi_bytes(count, type) * known->size)
ROOTLESS(Reduce_scatter, Ireduce_scatter,
         (const void *out, void *in, const int counts[], MPI_Datatype type, MPI_Op op),
         (out, in, counts, type, op), mpi_bytes(sum(counts, known->size), type))
ROOTLESS(Allgather, Iallgather, (OUT, IN), (OUT_ARGS, IN_ARGS), OWN_BLOCK)
ROOTLESS(Allgatherv, Iallgatherv, (OUT, IN_V), (OUT_ARGS, IN_V_ARGS), OWN_BLOCK_V)
ROOTLESS(Alltoall, Ialltoall, (OUT, IN), (OUT_ARGS, IN_ARGS), OWN_BLOCK * known->nb_peers)
ROOTLESS(Alltoallv, Ialltoallv, (OUT_V, IN_V), (OUT_V_ARGS, IN_V_ARGS),
         out == MPI_IN_PLACE ? mpi_bytes(sum(in_counts, known->nb_peers), in_type)
                             : mpi_bytes(sum(out_counts, known->nb_peers), out_type))
ROOTLESS(Alltoallw, Ialltoallw, (BOTH_W(int)), (BOTH_W_ARGS),
         out == MPI_IN_PLACE ? sum_typed(in_counts, in_types, known->nb_peers)
                             : sum_typed(out_counts, out_types, known->nb_peers))
ROOTLESS(Neighbor_allgather, Ineighbor_allgather, (OUT, IN), (OUT_ARGS, IN_ARGS), OUT_BYTES)
ROOTLESS(Neighbor_allgatherv, Ineighbor_allgatherv, (OUT, IN_V), (OUT_ARGS, IN_V_ARGS), OUT_BYTES)
ROOTLESS(Neighbor_alltoall, Ineighbor_alltoall, (OUT, IN), (OUT_ARGS, IN_ARGS),
         OUT_BYTES * NB_TARGETS)
ROOTLESS(Neighbor_alltoallv, Ineighbor_alltoallv, (OUT_V, IN_V), (OUT_V_ARGS, IN_V_ARGS),
         mpi_bytes(sum(out_counts, NB_TARGETS), out_type))
ROOTLESS(Neighbor_alltoallw, Ineighbor_alltoallw, (BOTH_W(MPI_Aint)), (BOTH_W_ARGS),
         sum_typed(out_counts, out_types, NB_TARGETS))
// clang-format on
