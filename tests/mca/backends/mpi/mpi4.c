/* Scenarios for two ranks, with the calls that MPI 4 added. Open MPI 5 has them, though its header
 * still says 3.1. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#include "tests/mca/backends/mpi/scenarios.h"

#if OMPI_MAJOR_VERSION >= 5

/* Ordinary messages of the same tag follow, so one that went uncounted would shift their links. */
void exchanges(void)
{
    message_t in;
    MPI_Request request;
    if (rank == 0) {
        MPI_Isendrecv(content(3), 3, MPI_INT, 1, 0, in, WORDS, MPI_INT, 1, 0, MPI_COMM_WORLD,
                      &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Sendrecv(content(4), 4, MPI_INT, 0, 0, in, WORDS, MPI_INT, 0, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    print_arrival(in);

    int both[2] = {rank, 2};
    MPI_Isendrecv_replace(both, 2, MPI_INT, !rank, 0, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    print_arrival(both);

    MPI_Isendrecv(content(5), 5, MPI_INT, rank ? MPI_PROC_NULL : 1, 0, in, WORDS, MPI_INT,
                  rank ? 0 : MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        print_arrival(in);

    MPI_Comm copy;
    MPI_Comm_idup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 4; i++) {
        send_ints(10 + i, !rank, 0, i % 2 ? copy : MPI_COMM_WORLD);
        receive_ints(!rank, 0, i % 2 ? copy : MPI_COMM_WORLD);
    }
}

/* Two partitioned requests and plain messages share a tag, and never match one another. There is
 * no collective call, beside which Open MPI 5.0 can hang while it sets such requests up. */
void partitions(void)
{
    static message_t in[2];
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
        int count = 2 + i;
        if (rank == 0)
            MPI_Psend_init(content(4 * count), 4, count, MPI_INT, 1, 0, MPI_COMM_WORLD,
                           MPI_INFO_NULL, &requests[i]);
        else
            MPI_Precv_init(in[i], 4, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
    }
    for (int lap = 0; lap < 4; lap++) {
        int i = !(lap % 2);
        MPI_Start(&requests[i]);
        if (rank == 0 && i == 0) {
            MPI_Pready_range(0, 3, requests[i]);
        } else if (rank == 0) {
            MPI_Pready(3, requests[i]);
            MPI_Pready_list(3, (int[]){2, 0, 1}, requests[i]);
        }
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        if (rank == 1)
            print_arrival(in[i]);
        send_ints(20 + lap, !rank, 0, MPI_COMM_WORLD);
        receive_ints(!rank, 0, MPI_COMM_WORLD);
    }
    for (int i = 0; i < 2; i++)
        MPI_Request_free(&requests[i]);
}

void persistent_collectives(void)
{
    int words[3] = {0};
    MPI_Request request;
    MPI_Bcast_init(words, 3, MPI_INT, 1, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int lap = 0; lap < 2; lap++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

/* The program never calls MPI_Init. */
void sessions(void)
{
    MPI_Session session;
    MPI_Group world;
    MPI_Comm comms[2];
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    for (int i = 0; i < 2; i++)
        MPI_Comm_create_from_group(world, i ? "second" : "first", MPI_INFO_NULL,
                                   MPI_ERRORS_ARE_FATAL, &comms[i]);
    find_rank(comms[0]);
    for (int i = 0; i < 2; i++)
        send_ints(2 + i, !rank, 0, comms[i]);
    for (int i = 1; i >= 0; i--) {
        receive_ints(!rank, 0, comms[i]);
        MPI_Comm_free(&comms[i]);
    }
    MPI_Group_free(&world);
    MPI_Session_finalize(&session);
}

#else

// clang-format off
void exchanges(void) {}
void partitions(void) {}
void persistent_collectives(void) {}
void sessions(void) {}
// clang-format on

#endif
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
