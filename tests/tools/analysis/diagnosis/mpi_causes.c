/* MPI programs with one known cause each, for 4 ranks. The hybrid ones need OpenMP. */
#include "cases.h"

#include <mpi.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

enum { SLOW_RANK = 2, LONG = 120, SHORT = 15 };

/* A loop of known length is unrolled, and its last call becomes a jump, which has no site. */
static const volatile int steps = 4;

static int rank, size;
static double given, taken;

static void work_unevenly(int slow_rank)
{
    work(rank == slow_rank ? LONG : SHORT);
}

CASE balanced(void)
{
    for (int step = 0; step < steps; step++) {
        work(2 * LONG);
        MPI_Allreduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    }
}

CASE independent(void)
{
    work(900);
    MPI_Reduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD);
}

CASE fixed(void)
{
    for (int step = 0; step < steps; step++) {
        work_unevenly(SLOW_RANK);
        MPI_Allreduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, WORLD); /* fixed */
    }
}

CASE moving(void)
{
    for (int step = 0; step < steps; step++) {
        work_unevenly(step % size);
        MPI_Allreduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, WORLD); /* moving */
    }
}

CASE late_sender(void)
{
    for (int step = 0; step < steps; step++) {
        work(rank % 2 ? SHORT : LONG);
        if (rank % 2)
            MPI_Recv(&taken, 1, MPI_DOUBLE, rank - 1, 0, WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(&given, 1, MPI_DOUBLE, rank + 1, 0, WORLD); /* late_sender */
    }
}

/* A token goes round, and only its holder works. */
CASE pipeline(void)
{
    for (int step = 0; step < steps; step++) {
        if (rank || step)
            MPI_Recv(&taken, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
        work(30);
        if (rank < size - 1 || step < steps - 1)
            MPI_Send(&given, 1, MPI_DOUBLE, (rank + 1) % size, 0, WORLD); /* pipeline */
    }
}

CASE checkpoint(void)
{
    double all[64];
    for (int step = 0; step < steps; step++) {
        work(40);
        MPI_Gather(&given, 1, MPI_DOUBLE, all, 1, MPI_DOUBLE, 0, WORLD);
        if (!rank)
            work(100);
        MPI_Barrier(WORLD); /* checkpoint */
    }
}

CASE input(void)
{
    if (!rank)
        work(400);
    MPI_Bcast(&given, 1, MPI_DOUBLE, 0, WORLD); /* input */
    for (int step = 0; step < steps; step++) {
        work(25);
        MPI_Allreduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    }
}

CASE output(void)
{
    for (int step = 0; step < steps; step++) {
        work(25);
        MPI_Allreduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, WORLD); /* output */
    }
    if (!rank)
        work(400);
}

CASE polling(void)
{
    for (int step = 0; step < steps; step++) {
        MPI_Request request;
        work_unevenly(SLOW_RANK);
        MPI_Iallreduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request); /* polling */
        for (int is_done = 0; !is_done;)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
}

CASE one_sided(void)
{
    MPI_Win window;
    double *memory;
    MPI_Win_allocate(sizeof given, sizeof given, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    for (int step = 0; step < steps; step++) {
        work_unevenly(SLOW_RANK);
        MPI_Put(&given, 1, MPI_DOUBLE, (rank + 1) % size, 0, 1, MPI_DOUBLE, window); /* one_sided */
        MPI_Win_fence(0, window);
    }
    MPI_Win_free(&window);
}

CASE shared_file(void)
{
    MPI_File file;
    MPI_File_open(WORLD, "shared_file", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    for (int step = 0; step < 2 * steps; step++) {
        MPI_Offset at = step * size + rank;
        work_unevenly(SLOW_RANK);
        MPI_File_write_at_all(file, at, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE); /* shared_file */
        MPI_File_sync(file);
    }
    MPI_File_close(&file);
}

CASE bandwidth(void)
{
    enum { BYTES = 1 << 22 };
    char *sent = calloc(BYTES, (size_t)size), *received = calloc(BYTES, (size_t)size);
    for (int step = 0; step < 20; step++) {
        work(1);
        MPI_Alltoall(sent, BYTES, MPI_CHAR, received, BYTES, MPI_CHAR, WORLD); /* bandwidth */
    }
    free(sent);
    free(received);
}

/* Rank 0 only deals out jobs, and the others are always busy. */
CASE dealer(void)
{
    MPI_Status status;
    int has_job = 1, jobs = 3 * (size - 1);
    for (int i = 0; !rank && i < jobs + size - 1; i++) {
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
        has_job = i < jobs;
        MPI_Send(&has_job, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD);
    }
    while (rank && has_job) {
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        MPI_Recv(&has_job, 1, MPI_INT, 0, 0, WORLD, &status);
        work(has_job ? 300 : 0);
    }
}

#ifdef _OPENMP
CASE hybrid_fixed(void)
{
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for /* hybrid_fixed */
        for (int i = 0; i < 2; i++)
            work_unevenly(SLOW_RANK);
        MPI_Allreduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    }
}

CASE hybrid_moving(void)
{
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for /* hybrid_moving */
        for (int i = 0; i < 2; i++)
            work_unevenly(step % size);
        MPI_Allreduce(&given, &taken, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    }
}

CASE hybrid_halo(void)
{
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for /* hybrid_halo */
        for (int i = 0; i < 2; i++)
            work_unevenly(step % size);
        for (int k = 1; k < size; k++)
            MPI_Sendrecv(&given, 1, MPI_DOUBLE, (rank + k) % size, 0, &taken, 1, MPI_DOUBLE,
                         (rank + size - k) % size, 0, WORLD, MPI_STATUS_IGNORE);
    }
}
#endif

static const case_t cases[] = {{"balanced", balanced},
                               {"independent", independent},
                               {"fixed", fixed},
                               {"moving", moving},
                               {"late_sender", late_sender},
                               {"pipeline", pipeline},
                               {"checkpoint", checkpoint},
                               {"input", input},
                               {"output", output},
                               {"polling", polling},
                               {"one_sided", one_sided},
                               {"shared_file", shared_file},
                               {"bandwidth", bandwidth},
                               {"dealer", dealer},
#ifdef _OPENMP
                               {"hybrid_fixed", hybrid_fixed},
                               {"hybrid_moving", hybrid_moving},
                               {"hybrid_halo", hybrid_halo},
#endif
                               {0}};

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    int status = run_case(cases, argv[1]);
    MPI_Finalize();
    return status;
}
