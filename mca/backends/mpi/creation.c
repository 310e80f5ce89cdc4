/* Wraps the calls that make and free communicators. Each is a meeting. */
#include "mca/backends/mpi/messages.h"

#include <string.h>

static parsec_prof_span_t begin_on(pp_lazy_type_t *kind, mpi_meeting_t *meeting, MPI_Comm handle)
{
    mpi_name_site(kind);
    mpi_comm_t *comm = mpi_comm_look_up(handle);
    if (!comm) {
        mpi_is_inside = true;
        return (parsec_prof_span_t){0};
    }
    *meeting = mpi_meeting(comm, comm->nb_rounds++, MPI_UNDEFINED, 0);
    return mpi_begin_meeting(kind, comm, meeting);
}

static parsec_prof_span_t begin_among(pp_lazy_type_t *kind, mpi_meeting_t *meeting, MPI_Comm parent,
                                      MPI_Group group, uint64_t salt)
{
    mpi_name_site(kind);
    *meeting = mpi_group_meeting(parent, group, salt);
    return mpi_begin_meeting(kind, NULL, meeting);
}

/* The end's payload has the new communicator. `handle` is NULL if the call blocks. */
static int end_creation(parsec_prof_span_t span, mpi_meeting_t *meeting, const MPI_Request *handle,
                        MPI_Comm made, MPI_Comm like, MPI_Comm parent, uint64_t salt)
{
    if (made == MPI_COMM_NULL)
        return mpi_end(span, NULL, MPI_SUCCESS);
    mpi_lock();
    mpi_comm_add(made, like, parent, salt);
    mpi_comm_t *comm = mpi_comm(made);
    mpi_unlock();
    if (comm)
        mpi_mark_membership(comm);
    mpi_keep_started(span, &meeting->envelope, handle);
    meeting->envelope.communicator = comm ? comm->id : 0;
    return mpi_end_with(span, meeting, MPI_SUCCESS);
}

/* The parameters must have `made`. `begin` can use `kind` and `meeting`. */
#define ANY_CREATOR(name, traits, parameters, arguments, begin, handle, like, parent, salt)        \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        pp_lazy_type_t *kind = MEETING_KIND(name, traits, ALL_TO_ALL);                             \
        mpi_meeting_t meeting = {0};                                                               \
        parsec_prof_span_t span = begin;                                                           \
        int result = next(LIST arguments);                                                         \
        return result == MPI_SUCCESS                                                               \
                   ? end_creation(span, &meeting, handle, *made, like, parent, salt)               \
                   : mpi_end(span, NULL, result);                                                  \
    }

/* The ranks of `comm` call it. */
#define CREATOR_WITH(name, parameters, arguments, parent, salt)                                    \
    ANY_CREATOR(name, BLOCKING, parameters, arguments, begin_on(kind, &meeting, comm), NULL,       \
                *made, parent, salt)
#define CREATOR(name, parameters, arguments)                                                       \
    CREATOR_WITH(name, (MPI_Comm comm, LIST parameters, MPI_Comm * made),                          \
                 (comm, LIST arguments, made), comm, 0)
#define IMMEDIATE_COPIER(name, parameters, arguments)                                              \
    ANY_CREATOR(name, NONBLOCKING, parameters, arguments, begin_on(kind, &meeting, comm), request, \
                comm, comm, 0)
/* The ranks of `group` call it. */
#define GROUP_CREATOR(name, parameters, arguments, parent, salt)                                   \
    ANY_CREATOR(name, BLOCKING, parameters, arguments,                                             \
                begin_among(kind, &meeting, parent, group, salt), NULL, *made, parent, salt)

/* Calls with a tag need not come in the order of the parent's other calls. */
#define SALT(kind, tag) ((uint64_t)(kind) << 32 | (uint32_t)(tag))
#define TEXT_SALT(tag) ((tag) ? pp_hash(tag, strlen(tag)) : 0)

// clang-format off
CREATOR_WITH(Comm_dup, (MPI_Comm comm, MPI_Comm *made), (comm, made), comm, 0)
IMMEDIATE_COPIER(Comm_idup, (MPI_Comm comm, MPI_Comm *made, MPI_Request *request),
                 (comm, made, request))
IMMEDIATE_COPIER(Comm_idup_with_info,
                 (MPI_Comm comm, MPI_Info info, MPI_Comm *made, MPI_Request *request),
                 (comm, info, made, request))
GROUP_CREATOR(Comm_create_from_group,
              (MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler, MPI_Comm *made),
              (group, tag, info, handler, made), MPI_COMM_NULL, TEXT_SALT(tag))
GROUP_CREATOR(Intercomm_create_from_groups,
              (MPI_Group group, int leader, MPI_Group others, int other, const char *tag,
               MPI_Info info, MPI_Errhandler handler, MPI_Comm *made),
              (group, leader, others, other, tag, info, handler, made), MPI_COMM_NULL, TEXT_SALT(tag))
GROUP_CREATOR(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made),
              (comm, group, tag, made), comm, SALT(1, tag))
CREATOR_WITH(Intercomm_create,
             (MPI_Comm comm, int leader, MPI_Comm bridge, int other, int tag, MPI_Comm *made),
             (comm, leader, bridge, other, tag, made), MPI_COMM_NULL, SALT(2, 0))
CREATOR_WITH(Comm_spawn,
             (const char *command, char *words[], int count, MPI_Info info, int root, MPI_Comm comm,
              MPI_Comm *made, int errors[]),
             (command, words, count, info, root, comm, made, errors), comm, 0)
CREATOR_WITH(Comm_spawn_multiple,
             (int nb_commands, char *commands[], char **words[], const int counts[],
              const MPI_Info infos[], int root, MPI_Comm comm, MPI_Comm *made, int errors[]),
             (nb_commands, commands, words, counts, infos, root, comm, made, errors), comm, 0)
CREATOR_WITH(Comm_accept, (const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *made),
             (port, info, root, comm, made), MPI_COMM_NULL, SALT(3, 0))
CREATOR_WITH(Comm_connect, (const char *port, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *made),
             (port, info, root, comm, made), MPI_COMM_NULL, SALT(3, 0))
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
static int free_with(pp_lazy_type_t *kind, int (*real)(MPI_Comm *), MPI_Comm *handle)
{
    if (!mpi_is_traced() || !handle)
        return real(handle);
    MPI_Comm before = *handle;
    mpi_lock();
    mpi_comm_t *comm = mpi_comm(before);
    if (comm)
        comm->references++;
    mpi_unlock();
    mpi_meeting_t meeting;
    parsec_prof_span_t span = begin_on(kind, &meeting, before);
    mpi_is_inside = false; /* for the callbacks */
    int result = mpi_end(span, NULL, real(handle));
    mpi_lock();
    if (comm && result == MPI_SUCCESS)
        mpi_comm_forget(before, comm);
    mpi_comm_release(comm);
    mpi_unlock();
    return result;
}

WRAPPER(Comm_free, (MPI_Comm * comm), (comm))
{
    return free_with(MEETING_KIND(Comm_free, BLOCKING, ALL_TO_ALL), next, comm);
}

WRAPPER(Comm_disconnect, (MPI_Comm * comm), (comm))
{
    return free_with(MEETING_KIND(Comm_disconnect, BLOCKING, ALL_TO_ALL), next, comm);
}
