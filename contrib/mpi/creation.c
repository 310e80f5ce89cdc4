/* Wraps the calls that make and free communicators. */
#include "contrib/mpi/communicators.h"

static parsec_prof_span_t begin_creation(pp_lazy_type_t *kind, MPI_Comm parent)
{
    mpi_lock();
    const mpi_comm_t *comm = mpi_comm(parent);
    mpi_envelope_t envelope = {MPI_NO_PEER, -1, comm ? comm->id : 0, 0};
    mpi_unlock();
    return mpi_begin(kind, &envelope);
}

/* The end's payload has the new communicator. */
static int end_creation(parsec_prof_span_t span, MPI_Comm made, MPI_Comm like, MPI_Comm parent,
                        uint64_t salt)
{
    if (made == MPI_COMM_NULL)
        return mpi_end(span, NULL, MPI_SUCCESS);
    mpi_lock();
    mpi_comm_add(made, like, parent, salt);
    const mpi_comm_t *comm = mpi_comm(made);
    mpi_envelope_t envelope = {MPI_NO_PEER, -1, comm ? comm->id : 0, 0};
    mpi_unlock();
    return mpi_end(span, &envelope, MPI_SUCCESS);
}

/* The parameters must have `comm` and `made`. */
#define CREATOR_WITH(name, parameters, arguments, like, parent, salt)                              \
    WRAPPER(name, LIST parameters)                                                                 \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return REAL(name)(LIST arguments);                                                     \
        parsec_prof_span_t span = begin_creation(KIND(name, COMMUNICATION), comm);                 \
        int result = REAL(name)(LIST arguments);                                                   \
        return result == MPI_SUCCESS ? end_creation(span, *made, like, parent, salt)               \
                                     : mpi_end(span, NULL, result);                                \
    }
#define CREATOR(name, parameters, arguments)                                                       \
    CREATOR_WITH(name, (MPI_Comm comm, LIST parameters, MPI_Comm * made),                          \
                 (comm, LIST arguments, made), *made, comm, 0)

/* Calls with a tag need not come in the order of the parent's other calls. */
#define SALT(kind, tag) ((uint64_t)(kind) << 32 | (uint32_t)(tag))

// clang-format off
CREATOR_WITH(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made), *made, comm, 0)
CREATOR_WITH(Comm_idup, (MPI_Comm comm, MPI_Comm *made, MPI_Request *request),
             (comm, made, request), comm, comm, 0)
CREATOR_WITH(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made),
             (comm, group, tag, made), *made, comm, SALT(1, tag))
CREATOR_WITH(Intercomm_create,
             (MPI_Comm comm, int leader, MPI_Comm bridge, int other, int tag, MPI_Comm *made),
             (comm, leader, bridge, other, tag, made), *made, MPI_COMM_NULL, SALT(2, 0))
CREATOR(Comm_dup_with_info, (MPI_Info info), (info))
CREATOR(Comm_create, (MPI_Group group), (group))
CREATOR(Comm_split, (int color, int key), (color, key))
CREATOR(Comm_split_type, (int type, int key, MPI_Info info), (type, key, info))
CREATOR(Intercomm_merge, (int high), (high))
CREATOR(Cart_create, (int nb_dims, const int dims[], const int periods[], int reorder),
        (nb_dims, dims, periods, reorder))
CREATOR(Cart_sub, (const int kept[]), (kept))
CREATOR(Graph_create, (int nb_nodes, const int index[], const int edges[], int reorder),
        (nb_nodes, index, edges, reorder))
CREATOR(Dist_graph_create,
        (int count, const int nodes[], const int degrees[], const int targets[],
         const int weights[], MPI_Info info, int reorder),
        (count, nodes, degrees, targets, weights, info, reorder))
CREATOR(Dist_graph_create_adjacent,
        (int nb_in, const int sources[], const int in_weights[], int nb_out, const int targets[],
         const int out_weights[], MPI_Info info, int reorder),
        (nb_in, sources, in_weights, nb_out, targets, out_weights, info, reorder))
// clang-format on

/* The callbacks of attributes may still communicate, so the entry must outlast the call. By then,
 * another thread may have been given the same handle. */
static int free_with(int (*real)(MPI_Comm *), MPI_Comm *handle)
{
    if (!mpi_is_traced() || !handle)
        return real(handle);
    MPI_Comm before = *handle;
    mpi_lock();
    mpi_comm_t *comm = mpi_comm(before);
    if (comm)
        comm->references++;
    mpi_unlock();
    int result = real(handle);
    mpi_lock();
    if (comm && result == MPI_SUCCESS)
        mpi_comm_forget(before, comm);
    mpi_comm_release(comm);
    mpi_unlock();
    return result;
}

WRAPPER(Comm_free, MPI_Comm *comm)
{
    return free_with(REAL(Comm_free), comm);
}

WRAPPER(Comm_disconnect, MPI_Comm *comm)
{
    return free_with(REAL(Comm_disconnect), comm);
}
