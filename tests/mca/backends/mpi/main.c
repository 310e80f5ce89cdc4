/* Runs the scenario that its argument names. */
#include "tests/mca/backends/mpi/scenarios.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int rank, size;

static message_t contents[WORDS + 1];

void find_rank(MPI_Comm world)
{
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    for (int count = 0; count <= WORDS; count++) {
        contents[count][0] = rank;
        contents[count][1] = count;
    }
}

const int *content(int count)
{
    return contents[count];
}

void send_ints(int count, int peer, int tag, MPI_Comm comm)
{
    MPI_Send(content(count), count, MPI_INT, peer, tag, comm);
}

void print_arrival(const int *buffer)
{
    dprintf(STDOUT_FILENO, "%d %d %zu\n", buffer[0], rank, buffer[1] * sizeof(int));
}

void receive_ints(int source, int tag, MPI_Comm comm)
{
    message_t buffer;
    MPI_Recv(buffer, WORDS, MPI_INT, source, tag, comm, MPI_STATUS_IGNORE);
    print_arrival(buffer);
}

void post(int *buffer, int source, int tag, MPI_Request *request)
{
    MPI_Irecv(buffer, WORDS, MPI_INT, source, tag, MPI_COMM_WORLD, request);
}

/* Its wildcards would take any message of the profiler's. */
static void ring(void)
{
    for (int lap = 0; lap < 10; lap++) {
        if (rank > 0)
            receive_ints(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD);
        send_ints(2 + lap, (rank + 1) % size, lap, MPI_COMM_WORLD);
        if (rank == 0)
            receive_ints(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD);
        usleep(2000);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void abort_job(void)
{
    ring();
    if (rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 6);
    receive_ints(1, 99, MPI_COMM_WORLD);
}

static int say_goodbye(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    send_ints(2, 1, 0, MPI_COMM_WORLD);
    return MPI_SUCCESS;
}

static void message_in_finalize(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_goodbye, &key, NULL);
    if (rank == 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    else
        receive_ints(0, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(ring),
                     SCENARIO(abort_job),
                     SCENARIO(message_in_finalize),
                     SCENARIO(out_of_order),
                     SCENARIO(completions),
                     SCENARIO(persistent),
                     SCENARIO(probes),
                     SCENARIO(oddities),
                     SCENARIO(communicators),
                     SCENARIO(collectives),
                     SCENARIO(threads),
                     SCENARIO(reversed),
                     SCENARIO(freed_receive),
                     SCENARIO(freed_wildcard),
                     SCENARIO(pauses),
                     SCENARIO(windows),
                     SCENARIO(files),
                     SCENARIO(call_in_callback),
                     SCENARIO(spawn),
                     SCENARIO(exchanges),
                     SCENARIO(partitions),
                     SCENARIO(persistent_collectives)};
    if (argc > 1 && strcmp(argv[1], "sessions") == 0) {
        sessions();
        return 0;
    }
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    find_rank(MPI_COMM_WORLD);
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    return MPI_Finalize();
}
