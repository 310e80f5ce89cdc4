/* MPI programs for 4 ranks, and `large_messages` for 2. */
#include "twins.h"

#include <mpi.h>
#include <stdlib.h>

static int rank, size;
static double number;

static void sum(void)
{
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void slow_rank(bool is_repaired)
{
    for (int step = 0; step < 8; step++) {
        nap(share(rank == 2, is_repaired));
        sum();
    }
}

static void moving_rank(bool is_repaired)
{
    for (int step = 0; step < 8; step++) {
        nap(share(rank == step % size, is_repaired));
        sum();
    }
}

static void halo(bool is_repaired)
{
    for (int step = 0; step < 8; step++) {
        nap(share(rank == 1, is_repaired));
        for (int shift = -1; shift <= 1; shift += 2)
            MPI_Sendrecv_replace(&number, 1, MPI_DOUBLE, (rank + size + shift) % size, 0,
                                 (rank + size - shift) % size, 0, MPI_COMM_WORLD,
                                 MPI_STATUS_IGNORE);
    }
}

static void one_writer(bool is_repaired)
{
    for (int step = 0; step < 5; step++) {
        nap(40);
        sum();
        nap(is_repaired ? 100.0 / size : rank ? 0 : 100);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* The twin passes the token on before it works. */
static void token_ring(bool is_repaired)
{
    for (int turn = rank, last = 5 * size - 1; turn <= last; turn += size) {
        if (turn)
            MPI_Recv(NULL, 0, MPI_CHAR, (turn - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        nap(is_repaired ? 0 : 30);
        if (turn < last)
            MPI_Send(NULL, 0, MPI_CHAR, (turn + 1) % size, 0, MPI_COMM_WORLD);
        nap(is_repaired ? 30 : 0);
    }
}

static void large_messages(bool is_repaired)
{
    int bytes = is_repaired ? 1 : 1 << 24;
    char *sent = calloc((size_t)size, (size_t)bytes),
         *received = calloc((size_t)size, (size_t)bytes);
    for (int step = 0; step < 50; step++) {
        nap(5);
        MPI_Alltoall(sent, bytes, MPI_CHAR, received, bytes, MPI_CHAR, MPI_COMM_WORLD);
    }
    free(sent);
    free(received);
}

int main(int argc, char **argv)
{
    static const twin_t twins[] = {{"slow_rank", slow_rank},
                                   {"moving_rank", moving_rank},
                                   {"halo", halo},
                                   {"one_writer", one_writer},
                                   {"token_ring", token_ring},
                                   {"large_messages", large_messages}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int status = run_twin(twins, sizeof twins / sizeof *twins, argc, argv);
    MPI_Finalize();
    return status;
}
