/* Scenarios for two ranks, in which rank 0 sends. The analyser cannot follow such requests. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#include "tests/mca/backends/mpi/scenarios.h"

static message_t in[ROOM];
static MPI_Request requests[ROOM];

static void send_many(int count, int tag)
{
    for (int i = 0; i < count; i++)
        send_ints(2 + i, 1, tag, MPI_COMM_WORLD);
}

void out_of_order(void)
{
    if (rank == 0) {
        send_many(7, 5);
        return;
    }
    for (int i = 0; i < 6; i++)
        post(in[i], i % 3 == 1 ? MPI_ANY_SOURCE : 0, i % 3 == 2 ? MPI_ANY_TAG : 5, &requests[i]);
    receive_ints(0, 5, MPI_COMM_WORLD);
    for (int i = 5; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        print_arrival(in[i]);
    }
}

/* Each message has a tag of its own, which only the status of its receive can tell. */
void reversed(void)
{
    for (int i = 0; i < ROOM; i++)
        if (rank == 0)
            send_ints(2 + i, 1, i, MPI_COMM_WORLD);
        else
            post(in[i], 0, MPI_ANY_TAG, &requests[i]);
    for (int i = ROOM - 1; rank == 1 && i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        print_arrival(in[i]);
    }
}

static void free_first_of_two(int source)
{
    if (rank == 1) {
        post(in[0], source, 0, requests);
        MPI_Request_free(requests);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        send_many(2, 0);
    else
        receive_ints(0, 0, MPI_COMM_WORLD);
}

void freed_receive(void)
{
    free_first_of_two(0);
}

void freed_wildcard(void)
{
    free_first_of_two(MPI_ANY_SOURCE);
}

/* Returns how many it completed, with their indices in rising order. */
static int complete_some(int way, int count, int *indices)
{
    MPI_Status statuses[ROOM];
    int done = 1;
    for (int i = 0; i < count; i++)
        indices[i] = i;
    if (way == 0)
        return MPI_Waitall(count, requests, MPI_STATUSES_IGNORE), count;
    if (way == 1)
        return MPI_Testall(count, requests, &done, statuses), done ? count : 0;
    if (way == 2)
        MPI_Waitany(count, requests, indices, MPI_STATUS_IGNORE);
    else if (way == 3)
        MPI_Testany(count, requests, indices, &done, statuses);
    else if (way == 4)
        MPI_Waitsome(count, requests, &done, indices, statuses);
    else if (way == 5)
        MPI_Testsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
    else
        MPI_Test(requests, &done, MPI_STATUS_IGNORE);
    return done;
}

void completions(void)
{
    for (int way = 0; way < 7; way++) {
        int count = way == 6 ? 1 : 40, indices[ROOM];
        for (int i = 0; rank == 1 && i < count; i++)
            post(in[i], i % 2 ? MPI_ANY_SOURCE : 0, way, &requests[i]);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0)
            send_many(count, way);
        for (int left = count; rank == 1 && left > 0;)
            for (int done = complete_some(way, count, indices), i = 0; i < done; i++, left--)
                print_arrival(in[indices[i]]);
    }
}

/* Buffered sends that nobody has received yet make Open MPI change their handles. */
void persistent(void)
{
    enum { LARGE = 65536, LAPS = 3 };
    static int large[LARGE] = {0, LARGE}, space[(LAPS + 1) * LARGE];
    MPI_Buffer_attach(space, sizeof space);
    if (rank == 0) {
        MPI_Bsend_init(large, LARGE, MPI_INT, 1, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Send_init(content(3), 3, MPI_INT, 1, 2, MPI_COMM_WORLD, &requests[1]);
        MPI_Send_init(content(4), 4, MPI_INT, 1, 2, MPI_COMM_WORLD, &requests[2]);
    } else {
        MPI_Recv_init(large, LARGE, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Recv_init(in[1], WORDS, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, &requests[1]);
        MPI_Recv_init(in[2], WORDS, MPI_INT, 0, 2, MPI_COMM_WORLD, &requests[2]);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int lap = 0; lap < LAPS; lap++) {
        MPI_Start(&requests[0]);
        MPI_Startall(2, &requests[1]);
        for (int i = 2; i >= 0; i--) {
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            if (rank == 1)
                print_arrival(i ? in[i] : large);
        }
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE); /* they are inactive */
    }
    if (rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
    MPI_Buffer_detach(&(void *){0}, &(int){0});
}

void probes(void)
{
    if (rank == 0) {
        send_many(4, 0);
        return;
    }
    MPI_Message first, second;
    MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &first, MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
        MPI_Improbe(0, 0, MPI_COMM_WORLD, &found, &second, MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    receive_ints(0, 0, MPI_COMM_WORLD);
    MPI_Imrecv(in[0], WORDS, MPI_INT, &second, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    print_arrival(in[0]);
    MPI_Mrecv(in[0], WORDS, MPI_INT, &first, MPI_STATUS_IGNORE);
    print_arrival(in[0]);
    receive_ints(0, 0, MPI_COMM_WORLD);
}

static void talk_to_nobody(void)
{
    MPI_Message message;
    send_ints(2, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    post(in[0], MPI_PROC_NULL, 0, &requests[0]);
    post(in[1], MPI_PROC_NULL, 0, &requests[1]);
    MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in[2], WORDS, MPI_INT, &message, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Send(in[0], 2, MPI_INT, size, 0, MPI_COMM_WORLD) == MPI_SUCCESS ||
        MPI_Recv(in[0], 2, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ==
            MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

void oddities(void)
{
    talk_to_nobody();
    post(in[0], !rank, 0, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Sendrecv(content(5), 5, MPI_INT, !rank, 0, in[1], WORDS, MPI_INT, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    print_arrival(in[1]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    int both[2] = {rank, 2};
    MPI_Sendrecv_replace(both, 2, MPI_INT, !rank, 0, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    print_arrival(both);

    MPI_Issend(content(6), 6, MPI_INT, rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Request_free(&requests[0]);
    receive_ints(rank, 0, MPI_COMM_WORLD);

    send_ints(9, !rank, 0, MPI_COMM_WORLD);
    MPI_Recv(in[0], 2, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* truncated */
    print_arrival(in[0]);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
