/* Ids agree across ranks with no message, which a rank that runs without us would never answer.
 * Ranks make the communicators of one parent in the same order, so an id is a hash of the parent's
 * id, the members, and how many with those members the parent has had. */
#include "base/containers/array.h"
#include "mca/backends/mpi/messages.h"

#include <stdlib.h>

/* ---- The program's open sessions. One of our own would keep MPI from ending with the last ---- */

static PP_ARRAY(MPI_Session) sessions;

bool mpi_world_open(MPI_Session session)
{
    return pp_array_add(&sessions, session); // NOLINT(bugprone-sizeof-expression)
}

bool mpi_world_close(MPI_Session session)
{
    for (size_t i = 0; i < sessions.count; i++)
        if (sessions.items[i] == session)
            sessions.items[i] = sessions.items[--sessions.count];
    return sessions.count > 0;
}

bool mpi_world_group(MPI_Group *group)
{
    if (!sessions.count)
        return false;
    MPI_Session session = sessions.items[0];
    return (session ? REAL(Group_from_session_pset)(session, "mpi://WORLD", group)
                    : REAL(Comm_group)(MPI_COMM_WORLD, group)) == MPI_SUCCESS;
}

/* ---- Communicators ---- */

typedef struct {
    uint64_t counter, key;
} count_key_t;

static pp_map_t by_handle = {.key_size = sizeof(MPI_Comm), .value_size = sizeof(mpi_comm_t *)};

/* Most calls use the communicator of the call before. */
static struct {
    MPI_Comm handle;
    mpi_comm_t *comm;
} last_found;

uint32_t mpi_count(mpi_comm_t *comm, mpi_counter_t counter, uint64_t key)
{
    uint32_t *count = pp_map_put(&comm->counts, &(count_key_t){counter, key}, NULL);
    if (!count)
        mpi_lacks_memory();
    return count ? (*count)++ : UINT32_MAX - counter;
}

int mpi_world_rank(const mpi_comm_t *comm, int peer)
{
    if (peer == MPI_ANY_SOURCE)
        return MPI_ANY_PEER;
    if (!comm || peer < 0 || peer >= comm->nb_peers)
        return MPI_NO_PEER;
    return !comm->peers ? peer : comm->peers[peer] < 0 ? MPI_NO_PEER : comm->peers[peer];
}

int *mpi_world_ranks(MPI_Group group, int *count)
{
    int size = 0;
    if (group && group != MPI_GROUP_NULL)
        REAL(Group_size)(group, &size);
    if ((*count = size) == 0)
        return NULL;
    int *ranks = malloc(size * sizeof *ranks), *own = malloc(size * sizeof *own);
    MPI_Group world;
    if (ranks && own && mpi_world_group(&world)) {
        for (int i = 0; i < size; i++)
            own[i] = i;
        REAL(Group_translate_ranks)(group, size, own, world, ranks);
        REAL(Group_free)(&world);
    } else {
        free(ranks);
        ranks = NULL;
    }
    free(own);
    return ranks;
}

/* The hashes of the two groups are added, so that both sides get one result. */
static bool add_group(mpi_comm_t *comm, MPI_Comm handle, bool is_remote)
{
    MPI_Group group;
    if ((is_remote ? REAL(Comm_remote_group) : REAL(Comm_group))(handle, &group) != MPI_SUCCESS)
        return false;
    free(comm->peers);
    comm->peers = mpi_world_ranks(group, &comm->nb_peers);
    REAL(Group_free)(&group);
    if (!comm->peers)
        return false;
    uint64_t hash = pp_hash(comm->peers, comm->nb_peers * sizeof *comm->peers);
    if (is_remote && hash < comm->members)
        comm->position += comm->nb_peers;
    comm->members += hash;
    return true;
}

static bool has_all_ranks_in_order(MPI_Comm handle)
{
    int likeness = MPI_UNEQUAL;
    MPI_Group world, group;
    if (!mpi_world_group(&world))
        return false;
    if (REAL(Comm_group)(handle, &group) == MPI_SUCCESS) {
        REAL(Group_compare)(group, world, &likeness);
        REAL(Group_free)(&group);
    }
    REAL(Group_free)(&world);
    return likeness == MPI_IDENT;
}

/* Open MPI searches a group for each rank that it translates, which large jobs must not pay for
 * every copy of MPI_COMM_WORLD. */
static bool describe(mpi_comm_t *comm, MPI_Comm handle)
{
    int is_inter = 0;
    REAL(Comm_test_inter)(handle, &is_inter);
    REAL(Comm_rank)(handle, &comm->rank);
    REAL(Comm_size)(handle, &comm->size);
    comm->is_inter = is_inter;
    comm->position = comm->rank;
    comm->nb_peers = comm->size;
    return (!is_inter && has_all_ranks_in_order(handle)) ||
           (add_group(comm, handle, false) && (!is_inter || add_group(comm, handle, true)));
}

void mpi_comm_release(mpi_comm_t *comm)
{
    if (!comm || --comm->references > 0)
        return;
    pp_map_free(&comm->counts);
    pp_map_free(&comm->queues);
    free(comm->peers);
    free(comm->sources);
    free(comm);
}

void mpi_comm_forget(MPI_Comm handle, const mpi_comm_t *comm)
{
    mpi_comm_t **slot = pp_map_find(&by_handle, &handle);
    if (slot && (!comm || comm == *slot)) {
        last_found.handle = NULL;
        last_found.comm = NULL;
        mpi_comm_release(*slot);
        pp_map_remove(&by_handle, slot);
    }
}

/* One that we did not see being made is known by its members alone. */
static mpi_comm_t *enter(MPI_Comm handle, MPI_Comm like)
{
    mpi_comm_forget(handle, NULL);
    mpi_comm_t *comm = malloc(sizeof *comm), **slot = NULL;
    if (comm) {
        *comm = (mpi_comm_t){.references = 1,
                             .counts = PP_MAP(count_key_t, uint32_t),
                             .queues = PP_MAP(mpi_queue_key_t, mpi_queue_t)};
        if (describe(comm, like))
            slot = pp_map_put(&by_handle, &handle, NULL);
    }
    if (!slot) {
        mpi_comm_release(comm);
        mpi_lacks_memory();
        return NULL;
    }
    comm->id = handle == MPI_COMM_WORLD ? 0 : comm->members + 1;
    return *slot = comm;
}

mpi_comm_t *mpi_comm(MPI_Comm handle)
{
    if (pp_likely(handle == last_found.handle))
        return last_found.comm;
    mpi_comm_t **slot = pp_map_find(&by_handle, &handle);
    if (!slot)
        return handle && handle != MPI_COMM_NULL ? enter(handle, handle) : NULL;
    last_found.handle = handle;
    return last_found.comm = *slot;
}

mpi_comm_t *mpi_origin(MPI_Comm parent)
{
    static mpi_comm_t no_parent = {
        .counts = {.key_size = sizeof(count_key_t), .value_size = sizeof(uint32_t)}};
    return parent == MPI_COMM_NULL ? &no_parent : mpi_comm(parent);
}

void mpi_comm_add(MPI_Comm handle, MPI_Comm like, MPI_Comm parent, uint64_t salt)
{
    mpi_comm_t *origin = mpi_origin(parent);
    mpi_comm_t *comm = enter(handle, like);
    if (!comm || !origin)
        return;
    uint64_t parts[4] = {origin->id, comm->members, salt};
    parts[3] = mpi_count(origin, MPI_DERIVED, pp_hash(parts, sizeof parts));
    comm->id = pp_hash(parts, sizeof parts);
}
