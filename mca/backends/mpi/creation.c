/* Wraps the calls that make and free communicators. */
#include "mca/backends/mpi/messages.h"

#include <string.h>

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

/* The parameters must have `made`. The span begins with the communicator `origin`. */
#define CREATOR_WITH(name, parameters, arguments, origin, like, parent, salt)                      \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        parsec_prof_span_t span = begin_creation(KIND(name, COMMUNICATION), origin);               \
        int result = next(LIST arguments);                                                         \
        return result == MPI_SUCCESS ? end_creation(span, *made, like, parent, salt)               \
                                     : mpi_end(span, NULL, result);                                \
    }
#define CREATOR(name, parameters, arguments)                                                       \
    CREATOR_WITH(name, (MPI_Comm comm, LIST parameters, MPI_Comm * made),                          \
                 (comm, LIST arguments, made), comm, *made, comm, 0)

/* Calls with a tag need not come in the order of the parent's other calls. */
#define SALT(kind, tag) ((uint64_t)(kind) << 32 | (uint32_t)(tag))
#define TEXT_SALT(tag) pp_hash(tag, strlen(tag))

// clang-format off
CREATOR_WITH(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made), comm, *made, comm, 0)
CREATOR_WITH(Comm_idup, (MPI_Comm comm, MPI_Comm *made, MPI_Request *request),
             (comm, made, request), comm, comm, comm, 0)
CREATOR_WITH(Comm_idup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request),
             (comm, info, made, request), comm, comm, comm, 0)
CREATOR_WITH(Comm_create_from_group,
             (MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm *made),
             (group, tag, info, handler, made), MPI_COMM_NULL, *made, MPI_COMM_NULL, TEXT_SALT(tag))
CREATOR_WITH(Intercomm_create_from_groups,
             (MPI_Group group, int leader, MPI_Group others, int other, const char *tag,
              MPI_Info info, MPI_Errhandler handler, MPI_Comm *made),
             (group, leader, others, other, tag, info, handler, made), MPI_COMM_NULL, *made,
             MPI_COMM_NULL, TEXT_SALT(tag))
CREATOR_WITH(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made),
             (comm, group, tag, made), comm, *made, comm, SALT(1, tag))
CREATOR_WITH(Intercomm_create,
             (MPI_Comm comm, int leader, MPI_Comm bridge, int other, int tag, MPI_Comm *made),
             (comm, leader, bridge, other, tag, made), comm, *made, MPI_COMM_NULL, SALT(2, 0))
CREATOR_WITH(Comm_spawn,
             (const char *command, char *words[], int count, MPI_Info info, int root, MPI_Comm comm,
              MPI_Comm *made, int errors[]),
             (command, words, count, info, root, comm, made, errors), comm, *made, comm, 0)
CREATOR_WITH(Comm_spawn_multiple,
             (int nb_commands, char *commands[], char **words[], const int counts[],
              const MPI_Info infos[], int root, MPI_Comm comm, MPI_Comm *made, int errors[]),
             (nb_commands, commands, words, counts, infos, root, comm, made, errors), comm, *made,
             comm, 0)
CREATOR_WITH(Comm_accept, (const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *made),
             (port, info, root, comm, made), comm, *made, MPI_COMM_NULL, SALT(3, 0))
CREATOR_WITH(Comm_connect, (const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *made),
             (port, info, root, comm, made), comm, *made, MPI_COMM_NULL, SALT(3, 0))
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

WRAPPER(Comm_free, (MPI_Comm * comm), (comm))
{
    return free_with(next, comm);
}

WRAPPER(Comm_disconnect, (MPI_Comm * comm), (comm))
{
    return free_with(next, comm);
}
