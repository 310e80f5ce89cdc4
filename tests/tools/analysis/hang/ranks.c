/* MPI programs that never end, chosen by the first argument. The tests find a call by the comment
 * on its line. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, left, right, value;

static void receive_first(void)
{
    MPI_Recv(&value, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE); /* receive */
}

static void send_first(void)
{
    MPI_Ssend(&value, 1, MPI_INT, right, 0, WORLD); /* send */
}

static void wait_for_all(void)
{
    int values[2];
    MPI_Request requests[2];
    MPI_Irecv(&values[0], 1, MPI_INT, left, 0, WORLD, &requests[0]);
    MPI_Irecv(&values[1], 1, MPI_INT, right, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* waitall */
}

static void poll_for_ever(void)
{
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, left, 0, WORLD, &request);
    for (int is_done = 0; !is_done; usleep(200))
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE); /* test */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void poll_and_give_up(void)
{
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, left, 0, WORLD, &request);
    for (int i = 0, is_done; i < 20000; i++)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    pause();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Ranks 0 and 1 have polled for each other, and rank 2 waits for rank 0. */
static void stop_polling(void)
{
    left = rank == 0;
    if (rank < 2)
        poll_and_give_up();
    else
        receive_first();
}

static void receive_from_anyone(void)
{
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE); /* wildcard */
}

/* The odd ranks have a communicator, whose last member leaves its barrier out. */
static void skip_a_barrier(void)
{
    MPI_Comm half;
    MPI_Comm_split(WORLD, rank % 2, rank, &half);
    if (rank != size - 1)
        MPI_Barrier(half); /* barrier */
}

static void mismatch(void)
{
    if (rank == 0)
        MPI_Bcast(&value, 1, MPI_INT, 1, WORLD); /* broadcast */
    else
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD); /* reduction */
}

static void be_slow(void)
{
    if (rank == 1)
        pause();
    receive_from_anyone();
}

static void crash(void)
{
    if (rank == 1)
        raise(SIGKILL);
    receive_first();
}

static void receive_in_a_team(void)
{
#pragma omp parallel num_threads(3)
    usleep(100);
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        receive_first();
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"receive", receive_first}, {"send", send_first},         {"waitall", wait_for_all},
        {"poll", poll_for_ever},    {"stop", stop_polling},       {"wildcard", receive_from_anyone},
        {"skip", skip_a_barrier},   {"mismatch", mismatch},       {"slow", be_slow},
        {"crash", crash},           {"hybrid", receive_in_a_team}};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    MPI_Barrier(WORLD); /* start */
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    MPI_Finalize(); /* finalize */
    return EXIT_SUCCESS;
}
