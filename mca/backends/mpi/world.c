/* Keeps the program's open sessions. One of our own would keep MPI from ending with the last. */
#include "mca/backends/mpi/world.h"

#include "base/containers/array.h"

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
