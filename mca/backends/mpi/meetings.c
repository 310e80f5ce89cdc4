/* Numbers the calls at which ranks meet, and says who belongs to a communicator.
 *
 * All ranks make a communicator's collective calls in one order, so counting gives each the same
 * round everywhere. The count goes on while nothing is recorded. A window, a file or a persistent
 * request has an order of its own, and so gets a series of rounds that the high bits tell apart. */
#include "mca/backends/mpi/messages.h"

enum { SERIES_SHIFT = 40, NB_SERIES = (1 << 22) - 1 };

#define GROUP_ROUNDS (UINT64_C(1) << 62)

uint64_t mpi_new_series(mpi_comm_t *comm)
{
    return (1 + comm->nb_series++ % NB_SERIES) << SERIES_SHIFT;
}

mpi_meeting_t mpi_meeting(const mpi_comm_t *comm, uint64_t round, int root, uint64_t bytes)
{
    int peer = root == MPI_ROOT ? parsec_prof_rank()
               : root < 0       ? MPI_NO_PEER
                                : mpi_world_rank(comm, root);
    return (mpi_meeting_t){{peer, -1, comm->id, bytes}, 0, mpi_nb_members(comm), round};
}

mpi_meeting_t mpi_group_meeting(MPI_Comm parent, MPI_Group group, uint64_t salt)
{
    int size = 0;
    mpi_lock();
    mpi_comm_t *origin = mpi_origin(parent);
    int *ranks = mpi_world_ranks(group, &size);
    uint64_t parts[3] = {salt, ranks ? pp_hash(ranks, size * sizeof *ranks) : 0};
    if (origin)
        parts[2] = mpi_count(origin, MPI_GROUP_MEETINGS, pp_hash(parts, sizeof parts));
    mpi_meeting_t meeting = {.envelope = {MPI_NO_PEER, -1, origin ? origin->id : 0, 0},
                             .members = size,
                             .round = GROUP_ROUNDS | pp_hash(parts, sizeof parts) >> 2};
    mpi_unlock();
    free(ranks);
    return meeting;
}

/* ---- Marks that describe a communicator. One that a pause keeps out is tried again ---- */

static bool mark(pp_lazy_type_t *kind, const void *payload)
{
    return parsec_prof_mark(NULL, pp_lazy_type_key(kind), PARSEC_PROF_NO_TASKPOOL, 0, payload) == 0;
}

void mpi_mark_membership(mpi_comm_t *comm)
{
    if (comm->id == 0 || pp_load_relaxed(&comm->has_marked_membership))
        return;
    struct {
        uint64_t communicator;
        int32_t position, members;
    } payload = {comm->id, comm->position, mpi_nb_members(comm)};
    pp_lazy_type_t *kind =
        KIND_WITH(member, NONE, "communicator{uint64_t};position{int32_t};members{int32_t}",
                  PARSEC_PROF_KIND_MEMBERSHIP);
    pp_store_relaxed(&comm->has_marked_membership, mark(kind, &payload));
}

static void mark_sources(mpi_comm_t *comm)
{
    pp_lazy_type_t *kind = KIND_WITH(neighbor, NONE, "communicator{uint64_t};peer{int32_t}",
                                     PARSEC_PROF_KIND_NEIGHBOUR);
    for (; comm->nb_marked_sources < comm->nb_sources; comm->nb_marked_sources++) {
        struct {
            uint64_t communicator;
            int32_t peer, padding;
        } payload = {comm->id, mpi_world_rank(comm, comm->sources[comm->nb_marked_sources]), 0};
        if (payload.peer >= 0 && !mark(kind, &payload))
            return;
    }
}

static void ask_for_sources(mpi_comm_t *comm, MPI_Comm handle, int topology, int *lists)
{
    int nb_in = comm->nb_sources, nb_out = comm->nb_targets;
    for (int i = 0; topology == MPI_CART && i < nb_in; i += 2)
        REAL(Cart_shift)(handle, i / 2, 1, &lists[i], &lists[i + 1]);
    if (topology == MPI_GRAPH)
        REAL(Graph_neighbors)(handle, comm->rank, nb_in, lists);
    int *targets = lists + nb_in, *weights = targets + nb_out;
    if (topology == MPI_DIST_GRAPH)
        REAL(Dist_graph_neighbors)(handle, nb_in, lists, weights, nb_out, targets, weights + nb_in);
}

void mpi_find_neighbours(mpi_comm_t *comm, MPI_Comm handle)
{
    if (comm->sources)
        return;
    int topology = MPI_UNDEFINED, nb_in = 0, nb_out = 0, is_weighted;
    REAL(Topo_test)(handle, &topology);
    if (topology == MPI_CART && REAL(Cartdim_get)(handle, &nb_in) == MPI_SUCCESS)
        nb_in *= 2;
    else if (topology == MPI_GRAPH)
        REAL(Graph_neighbors_count)(handle, comm->rank, &nb_in);
    else if (topology == MPI_DIST_GRAPH)
        REAL(Dist_graph_neighbors_count)(handle, &nb_in, &nb_out, &is_weighted);
    comm->nb_targets = topology == MPI_DIST_GRAPH ? nb_out : nb_in;
    comm->sources = calloc(2 * ((size_t)nb_in + comm->nb_targets) + 1, sizeof *comm->sources);
    comm->nb_sources = comm->sources ? nb_in : 0;
    if (comm->sources)
        ask_for_sources(comm, handle, topology, comm->sources);
    else
        mpi_lacks_memory();
}

parsec_prof_span_t mpi_begin_meeting(pp_lazy_type_t *kind, mpi_comm_t *comm, mpi_meeting_t *meeting)
{
    if (comm)
        mpi_mark_membership(comm);
    if (comm && (kind->flags & PARSEC_PROF_KIND_MASK) == PARSEC_PROF_KIND_NEIGHBOURS)
        mark_sources(comm);
    meeting->site = mpi_site;
    return mpi_begin_with(kind, meeting);
}
