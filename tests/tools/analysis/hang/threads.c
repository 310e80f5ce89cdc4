/* OpenMP programs that never end, chosen by the first argument. The tests find a call by the
 * comment on its line. */
#include <omp.h>
#include <string.h>
#include <unistd.h>

static omp_lock_t locks[2];

static void lock_in_both_orders(int thread)
{
    if (thread < 2)
        omp_set_lock(&locks[thread]);
#pragma omp barrier
    if (thread < 2)
        omp_set_lock(&locks[1 - thread]); /* second */
    usleep(1);
}

static void hold_at_a_barrier(int thread)
{
    if (thread == 0)
        omp_set_lock(&locks[0]);
#pragma omp barrier
    if (thread == 1)
        omp_set_lock(&locks[0]); /* held */
#pragma omp barrier              /* meeting */
    usleep(1);
}

/* The others run a task at the barrier, and so resume their wait. */
static void never_arrive(int thread)
{
    if (thread == 2) {
#pragma omp task
        usleep(1000);
        pause();
    }
#pragma omp barrier /* late */
    usleep(1);
}

int main(int argc, char **argv)
{
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(3)
    {
        int thread = omp_get_thread_num();
        if (argc > 1 && strcmp(argv[1], "order") == 0)
            lock_in_both_orders(thread);
        else if (argc > 1 && strcmp(argv[1], "held") == 0)
            hold_at_a_barrier(thread);
        else
            never_arrive(thread);
    }
    return 0;
}
