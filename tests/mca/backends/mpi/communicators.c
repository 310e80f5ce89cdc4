/* Scenarios for four ranks: communicators, collective calls and threads. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#include "tests/mca/backends/mpi/scenarios.h"

#include <pthread.h>

enum { NB_COMMS = 9, NB_THREADS = 3 };

static int neighbour(MPI_Comm comm)
{
    int is_inter, own, count;
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &count);
    return is_inter ? own : (own + 1) % count;
}

/* One tag everywhere, and receives in the opposite order: only the communicator tells them apart.
 */
void communicators(void)
{
    MPI_Comm comms[NB_COMMS], spare;
    MPI_Request requests[NB_COMMS];
    MPI_Group group;
    if (rank % 2) /* so that the ranks' histories differ */
        MPI_Comm_dup(MPI_COMM_SELF, &spare);
    MPI_Comm_dup(MPI_COMM_WORLD, &spare);
    MPI_Comm_free(&spare);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_idup(MPI_COMM_WORLD, &comms[1], requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Comm_split(comms[0], rank % 2, -rank, &comms[2]);
    MPI_Intercomm_create(comms[2], 0, MPI_COMM_WORLD, 3 - rank % 2, 7, &comms[3]);
    MPI_Comm_dup(comms[3], &comms[4]);
    MPI_Intercomm_merge(comms[3], rank % 2, &comms[5]);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 2}, (int[]){1, 1}, 0, &comms[6]);
    MPI_Cart_sub(comms[6], (int[]){1, 0}, &comms[7]);
    MPI_Comm_group(comms[7], &group);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 3, &comms[8]);
    for (int i = 0; i < NB_COMMS; i++)
        MPI_Isend(content(2 + i), 2 + i, MPI_INT, neighbour(comms[i]), 0, comms[i], &requests[i]);
    for (int i = NB_COMMS - 1; i > 0; i--)
        receive_ints(MPI_ANY_SOURCE, 0, comms[i]);
    MPI_Waitall(NB_COMMS, requests, MPI_STATUSES_IGNORE);

    message_t last;
    MPI_Irecv(last, WORDS, MPI_INT, MPI_ANY_SOURCE, 0, comms[0], requests);
    MPI_Comm_free(&comms[0]);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    print_arrival(last);
}

void collectives(void)
{
    MPI_Comm world = MPI_COMM_WORLD, line;
    MPI_Datatype none = MPI_DATATYPE_NULL;
    MPI_Request request;
    message_t out = {0}, in = {0};
    int counts[] = {1, 2, 3, 4}, at[] = {0, 8, 16, 24}, twos[] = {2, 2, 2, 2};
    MPI_Bcast(in, 3, MPI_INT, 2, world);
    MPI_Iallreduce(MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, world, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Gatherv(MPI_IN_PLACE, 0, none, in, counts, at, MPI_INT, 1, world);
    else
        MPI_Gatherv(out, rank + 1, MPI_INT, NULL, NULL, NULL, none, 1, world);
    MPI_Scatter(out, 2, MPI_INT, rank ? in : MPI_IN_PLACE, 2, rank ? MPI_INT : none, 0, world);
    MPI_Alltoallv(out, twos, at, MPI_INT, in, twos, at, MPI_INT, world);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, world);
    MPI_Cart_create(world, 1, &size, (int[]){1}, 0, &line);
    MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, line);
}

static void *converse(void *argument)
{
    int tag = *(int *)argument;
    for (int i = 0; i < 30; i++) {
        MPI_Request requests[2];
        message_t buffer;
        post(buffer, MPI_ANY_SOURCE, tag, &requests[0]);
        MPI_Isend(content(2 + tag), 2 + tag, MPI_INT, rank ^ 1, tag, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        print_arrival(buffer);
    }
    return NULL;
}

void threads(void)
{
    pthread_t all[NB_THREADS];
    int tags[NB_THREADS] = {0, 1, 2};
    for (int i = 0; i < NB_THREADS; i++)
        pthread_create(&all[i], NULL, converse, &tags[i]);
    for (int i = 0; i < NB_THREADS; i++)
        pthread_join(all[i], NULL);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
