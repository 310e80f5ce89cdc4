/* Prints the CPU time of empty OpenMP constructs in a team of one, in nanoseconds. */
#include <omp.h>
#include <stdio.h>
#include <time.h>

enum { NB_LOOPS = 9, COUNT = 20000 };

static volatile int sink;
static omp_lock_t lock;

static void barriers(void)
{
#pragma omp parallel num_threads(1)
    for (int i = 0; i < COUNT; i++) {
#pragma omp barrier
    }
}

static void regions(void)
{
    for (int i = 0; i < COUNT; i++) {
#pragma omp parallel num_threads(1)
        sink = 1;
    }
}

static void locks(void)
{
#pragma omp parallel num_threads(1)
    for (int i = 0; i < COUNT; i++) {
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
    }
}

static void criticals(void)
{
#pragma omp parallel num_threads(1)
    for (int i = 0; i < COUNT; i++) {
#pragma omp critical
        sink = 1;
    }
}

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void print_least_time(const char *name, void (*loop)(void))
{
    double least = 0;
    for (int i = 0; i < NB_LOOPS; i++) {
        double start = cpu_ns();
        loop();
        double time = cpu_ns() - start;
        least = i == 0 || time < least ? time : least;
    }
    printf("%s=%.1f\n", name, least / COUNT);
}

int main(void)
{
    omp_init_lock(&lock);
    print_least_time("barrier", barriers);
    print_least_time("region", regions);
    print_least_time("lock", locks);
    print_least_time("critical", criticals);
    return 0;
}
