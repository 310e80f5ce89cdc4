/* Heat spreads on a ring of strips, one for each rank: MPI exchanges their edges, and OpenMP tasks
 * update their rows. It knows nothing of parsec_prof.
 *
 *     mpirun -n 4 parsec-prof run -- halo [STEPS] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 256, COLUMNS = 512, BLOCKS = 8, UPWARDS = 1, DOWNWARDS = 2 };

/* With a row of the neighbour's at each end. */
typedef double strip_t[ROWS + 2][COLUMNS];

static void exchange(strip_t strip, int above, int below)
{
    MPI_Request requests[4];
    MPI_Irecv(strip[0], COLUMNS, MPI_DOUBLE, above, DOWNWARDS, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(strip[ROWS + 1], COLUMNS, MPI_DOUBLE, below, UPWARDS, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(strip[1], COLUMNS, MPI_DOUBLE, above, UPWARDS, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(strip[ROWS], COLUMNS, MPI_DOUBLE, below, DOWNWARDS, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void update(strip_t from, strip_t to)
{
#pragma omp parallel
#pragma omp single
    for (int first = 1; first <= ROWS; first += ROWS / BLOCKS) {
#pragma omp task
        for (int i = first; i < first + ROWS / BLOCKS; i++)
            for (int j = 0; j < COLUMNS; j++)
                to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][(j + 1) % COLUMNS] +
                            from[i][(j + COLUMNS - 1) % COLUMNS]) /
                           4;
    }
}

int main(int argc, char **argv)
{
    static strip_t strips[2];
    int level, rank, size, steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    strips[0][1][0] = 1;
    int now = 0;
    for (int step = 0; step < steps; step++, now = !now) {
        exchange(strips[now], (rank + size - 1) % size, (rank + 1) % size);
        update(strips[now], strips[!now]);
    }
    double heat = 0;
    for (int i = 1; i <= ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            heat += strips[now][i][j];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d steps on %d ranks: total heat %.6f\n", steps, size, heat);
    return MPI_Finalize();
}
