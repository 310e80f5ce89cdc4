/* Prints the CPU time of MPI's common calls in nanoseconds, for one rank that sends to itself. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
enum { NB_LOOPS = 15, NB_LAPS = 10000, SIZE = 1024 };

static char out[SIZE], in[SIZE];
static MPI_Request requests[2];
static int is_done;

static void blocking(void)
{
    MPI_Send(out, 4, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    MPI_Recv(in, 4, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void nonblocking(void)
{
    MPI_Irecv(in, SIZE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, SIZE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void allreduce(void)
{
    MPI_Allreduce(out, in, 4, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
}

static void test(void)
{
    MPI_Test(requests, &is_done, MPI_STATUS_IGNORE);
}

static void iprobe(void)
{
    MPI_Iprobe(0, 1, MPI_COMM_WORLD, &is_done, MPI_STATUS_IGNORE);
}

static double cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void measure(const char *name, void (*lap)(void), int nb_calls)
{
    double best = 0;
    for (int loop = 0; loop < NB_LOOPS; loop++) {
        double start = cpu_time();
        for (int i = 0; i < NB_LAPS; i++)
            lap();
        double spent = cpu_time() - start;
        best = loop == 0 || spent < best ? spent : best;
    }
    printf("%s=%.1f\n", name, best / NB_LAPS / nb_calls);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    measure("blocking", blocking, 2);
    measure("nonblocking", nonblocking, 3);
    measure("allreduce", allreduce, 1);
    MPI_Irecv(in, SIZE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, requests);
    measure("test", test, 1);
    measure("iprobe", iprobe, 1);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
