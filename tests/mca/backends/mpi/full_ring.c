/* Stands in for a ring that is full whenever a message's half is recorded: the recorder's call only
 * returns once another thread has made an MPI call. It prints how often that happened. */
#include <dlfcn.h>
#include <mpi.h>
#include <parsec_prof.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_S = 20 };

static int nb_waits;

static void *call_mpi(void *unused)
{
    MPI_Barrier(MPI_COMM_SELF);
    return unused;
}

static __typeof__(&parsec_prof_send) after_another_thread(const char *name)
{
    pthread_t thread;
    pthread_create(&thread, NULL, call_mpi, NULL);
    if (pthread_timedjoin_np(thread, NULL, &(struct timespec){time(NULL) + PATIENCE_S, 0}) != 0) {
        fprintf(stderr, "%s holds up the MPI calls of other threads\n", name);
        _exit(1);
    }
    nb_waits++;
    return dlsym(RTLD_NEXT, name);
}

int parsec_prof_send(parsec_prof_stream_t *stream, parsec_prof_span_t span, int to_rank,
                     uint64_t channel, uint64_t tag, uint64_t bytes)
{
    return after_another_thread(__func__)(stream, span, to_rank, channel, tag, bytes);
}

int parsec_prof_receive(parsec_prof_stream_t *stream, parsec_prof_span_t span, int from_rank,
                        uint64_t channel, uint64_t tag, uint64_t bytes)
{
    return after_another_thread(__func__)(stream, span, from_rank, channel, tag, bytes);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
int main(void)
{
    int level, out = 0, in;
    MPI_Request requests[2];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Sendrecv(&out, 1, MPI_INT, 0, 0, &in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    printf("%d\n", nb_waits);
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
