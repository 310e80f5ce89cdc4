/* Scenarios in which a rank is known to wait, or to run own code between its polls. It is a program
 * of its own, so that it can run without MPI_THREAD_MULTIPLE too. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#define WORLD MPI_COMM_WORLD

enum { LATE_US = 100000, MS = 1000 };

static int rank, size, word, is_done;
static MPI_Request request;

static long thread_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void compute(long us)
{
    for (long end = thread_time_us() + us; thread_time_us() < end;)
        continue;
}

static void receive(int source)
{
    MPI_Recv(&word, 1, MPI_INT, source, 0, WORLD, MPI_STATUS_IGNORE);
}

static void send(int target)
{
    MPI_Send(&rank, 1, MPI_INT, target, 0, WORLD);
}

/* Returns whether this is the rank that waits. */
static int is_waiting_for_late_sender(void)
{
    MPI_Barrier(WORLD);
    if (rank == 0) {
        usleep(LATE_US);
        send(1);
    }
    return rank == 1;
}

static void post_receive(void)
{
    MPI_Irecv(&word, 1, MPI_INT, 0, 0, WORLD, &request);
}

static void test_until_done(int nap_us)
{
    for (is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;)
        if (nap_us)
            usleep(nap_us);
}

static void spins(void)
{
    if (is_waiting_for_late_sender()) {
        post_receive();
        test_until_done(0);
    }
}

static void naps(void)
{
    if (is_waiting_for_late_sender()) {
        post_receive();
        test_until_done(200);
    }
}

static void alternates(void)
{
    MPI_Request none = MPI_REQUEST_NULL;
    int is_null, count, index;
    if (!is_waiting_for_late_sender())
        return;
    post_receive();
    for (count = 0; count == 0; MPI_Testsome(1, &request, &count, &index, MPI_STATUSES_IGNORE)) {
        MPI_Iprobe(0, 1, WORLD, &is_done, MPI_STATUS_IGNORE);
        MPI_Test(&none, &is_null, MPI_STATUS_IGNORE);
    }
}

static void asks_for_status(void)
{
    if (!is_waiting_for_late_sender())
        return;
    post_receive();
    while (!is_done)
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void probes(void)
{
    if (!is_waiting_for_late_sender())
        return;
    while (!is_done)
        MPI_Iprobe(0, 0, WORLD, &is_done, MPI_STATUS_IGNORE);
    receive(0);
}

/* Nobody sends this. */
static void poll_in_vain(void)
{
    for (int i = 0; i < 2000; i++)
        MPI_Iprobe(0, 7, WORLD, &is_done, MPI_STATUS_IGNORE);
}

/* It prints how many microseconds of own code it runs between two barriers. */
static void overlaps(void)
{
    MPI_Barrier(WORLD);
    for (int i = 0; i < 100; i++) {
        compute(300);
        MPI_Iprobe(0, 7, WORLD, &is_done, MPI_STATUS_IGNORE);
    }
    poll_in_vain();
    compute(30 * MS);
    poll_in_vain();
    usleep(30 * MS);
    poll_in_vain();
    compute(30 * MS);
    MPI_Barrier(WORLD);
    printf("%d\n", 120 * MS);
}

static void *poll_and_linger(void *barrier)
{
    poll_in_vain();
    if (barrier) {
        pthread_barrier_wait(barrier);
        pause();
    }
    return NULL;
}

/* One thread ends after its polls, and the other is still there when the process exits. */
static void polling_threads(void)
{
    static pthread_barrier_t barrier;
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, poll_and_linger, NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, poll_and_linger, &barrier);
    pthread_barrier_wait(&barrier);
}

static void killed_polling(void)
{
    post_receive();
    for (int i = 0; i < 2000; i++)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    raise(SIGKILL);
}

static void killed_after_polling(void)
{
    post_receive();
    for (int i = 0; i < 20000; i++)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    usleep(900000);
    raise(SIGKILL);
}

static void meetings(void)
{
    MPI_Comm odd, pair, between, ring;
    MPI_Group world, ends;
    int in[2];
    MPI_Pcontrol(rank != 0);
    MPI_Barrier(WORLD);
    MPI_Comm_split(WORLD, rank % 2, -rank, &odd);
    MPI_Pcontrol(1);
    MPI_Barrier(MPI_COMM_SELF);
    MPI_Scan(&rank, &word, 1, MPI_INT, MPI_SUM, odd);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){0, 3}, &ends);
    if (rank % 3 == 0)
        MPI_Comm_create_group(WORLD, ends, 0, &pair);
    MPI_Intercomm_create(odd, 0, WORLD, 3 - rank % 2, 0, &between);
    MPI_Bcast(&word, 1, MPI_INT, rank % 2 ? 0 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, between);
    MPI_Iallreduce(&rank, &word, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Reduce(&rank, in, 1, MPI_INT, MPI_SUM, 1, WORLD);
    test_until_done(0);
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &ring);
    for (int i = 0; i < 2; i++)
        MPI_Neighbor_allgather(&rank, 1, MPI_INT, in, 1, MPI_INT, ring);
    MPI_Comm_free(&ring);
}

static MPI_Win make_window(void)
{
    int *words;
    MPI_Win window;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &words, &window);
    return window;
}

/* Rank 0 is late with its post, and then rank 1 with its complete. */
static void epochs(void)
{
    MPI_Win window = make_window();
    MPI_Group world, other;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){!rank}, &other);
    for (int polls = 0; polls < 2 && rank == 0; polls++) {
        usleep(LATE_US);
        MPI_Win_post(other, 0, window);
        while (polls && !is_done)
            MPI_Win_test(window, &is_done);
        if (!polls)
            MPI_Win_wait(window);
    }
    for (int i = 0; i < 2 && rank == 1; i++) {
        MPI_Win_start(other, 0, window);
        usleep(LATE_US / 2);
        MPI_Win_complete(window);
    }
    MPI_Win_free(&window);
}

static void held_lock(void)
{
    MPI_Win window = make_window();
    if (rank == 1)
        receive(0);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    if (rank == 0) {
        send(1);
        usleep(LATE_US);
    }
    MPI_Win_unlock(0, window);
    MPI_Win_free(&window);
}

/* Rank 0 waits for rank 1, for both others, and for rank 2 to take a message. */
static void waits_for_peers(void)
{
    MPI_Request requests[2];
    int in[2];
    if (rank > 0) {
        for (int i = rank; i < 3; i++)
            send(0);
        if (rank == 2)
            receive(0);
        return;
    }
    MPI_Irecv(in, 1, MPI_INT, 1, 0, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, 1 + i, 0, WORLD, &requests[i]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Issend(&rank, 1, MPI_INT, 2, 0, WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void killed_after_finalize(void)
{
    MPI_Finalize();
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
#define SCENARIO(name) {#name, name},
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        // clang-format off
        SCENARIO(spins) SCENARIO(naps) SCENARIO(alternates) SCENARIO(asks_for_status)
        SCENARIO(probes) SCENARIO(overlaps) SCENARIO(polling_threads) SCENARIO(killed_polling)
        SCENARIO(meetings) SCENARIO(epochs) SCENARIO(held_lock) SCENARIO(waits_for_peers)
        SCENARIO(killed_after_polling) SCENARIO(killed_after_finalize)
        // clang-format on
    };
    int level;
    MPI_Init_thread(&argc, &argv, argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    return MPI_Finalize();
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
