/* OpenMP programs with one known cause each, for 4 threads. GCC gives some constructs the line of a
 * statement in or before them, so those have several labels. */
#include "cases.h"

#include <omp.h>
#include <pthread.h>

CASE balanced(void)
{
    for (int step = 0; step < 2; step++) {
#pragma omp parallel for
        for (int i = 0; i < 4; i++)
            work(250);
    }
}

CASE uneven(void)
{
    for (int step = 0; step < 2; step++) {
#pragma omp parallel for schedule(static) /* uneven */
        for (int i = 0; i < 16; i++)
            work(i < 4 ? 40 : 5);
    }
}

CASE triangular(void)
{
    for (int step = 0; step < 2; step++) {
#pragma omp parallel for schedule(static) /* triangular */
        for (int i = 0; i < 16; i++)
            work(4 * i + 1);
    }
}

CASE moving(void)
{
#pragma omp parallel
    for (int step = 0; step < 4; step++) {
        work(step == omp_get_thread_num() ? 100 : 15);
#pragma omp barrier /* moving */
    }
}

CASE fixed(void)
{
#pragma omp parallel
    for (int step = 0; step < 4; step++) {
        work(omp_get_thread_num() == 2 ? 100 : 15);
#pragma omp barrier /* fixed */
    }
}

CASE serial(void)
{
    for (int step = 0; step < 3; step++) {
#pragma omp parallel for /* serial */
        for (int i = 0; i < 4; i++)
            work(30);
        work(100);
    }
}

CASE preamble(void)
{
    work(400);
#pragma omp parallel for /* preamble */
    for (int i = 0; i < 4; i++)
        work(50);
}

CASE single(void)
{
#pragma omp parallel
    for (int step = 0; step < 4; step++) {
#pragma omp for
        for (int i = 0; i < 4; i++)
            work(20);
#pragma omp single /* single */
        work(80);  /* single */
    }
}

CASE producer(void)
{
#pragma omp parallel               /* producer */
#pragma omp single                 /* producer */
    for (int i = 0; i < 16; i++) { /* producer */
        work(24);                  /* producer */
#pragma omp task
        work(12);
    }
}

CASE critical(void)
{
#pragma omp parallel for schedule(static)
    for (int i = 0; i < 20; i++) {
        work(2);
#pragma omp critical /* critical */
        work(20);
    }
}

CASE ordered(void)
{
#pragma omp parallel for ordered schedule(static, 1)
    for (int i = 0; i < 20; i++) {
        work(2);    /* ordered */
#pragma omp ordered /* ordered */
        work(20);   /* ordered */
    }
}

CASE lock(void)
{
    static omp_lock_t shared;
    omp_init_lock(&shared);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 20; i++) {
#pragma omp task
        {
            work(2);
            omp_set_lock(&shared); /* lock */
            work(20);
            omp_unset_lock(&shared);
        }
    }
    omp_destroy_lock(&shared);
}

/* A brief region has many threads, and all the work is done by two. */
CASE small_team(void)
{
#pragma omp parallel num_threads(8)
    work(1);
    for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2)
        work(200);
    }
}

static void *run_alone(void *unused)
{
#pragma omp parallel num_threads(1)
    work(100);
    return unused;
}

CASE generations(void)
{
    for (int generation = 0; generation < 10; generation++) {
        pthread_t threads[2];
        for (int i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, run_alone, NULL);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
}

/* This one needs the CPU, for the same time on any machine. */
CASE compute(void)
{
#pragma omp parallel /* compute */
    for (struct timespec used = {0}; used.tv_sec == 0 && used.tv_nsec < 100000000;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

CASE target_nowait(void)
{
    static int numbers[1000];
#pragma omp target nowait map(tofrom : numbers)
    numbers[999] = 999;
#pragma omp taskwait
    work(numbers[999] / 4);
}

/* When optimised, each of these two ends in a jump to the runtime. */
CASE fast(void)
{
#pragma omp parallel /* fast */
    work(10);
}

CASE slow(void)
{
#pragma omp parallel /* slow */
    work(100);
}

CASE tail_calls(void)
{
    static void (*volatile const steps[])(void) = {fast, slow};
    for (volatile int i = 0; i < 2; i++)
        steps[i]();
}

CASE unrolled(void)
{
#pragma GCC unroll 8
    for (int step = 0; step < 8; step++) {
#pragma omp parallel /* unrolled */
        work(1);
    }
}

static long fibonacci(int n)
{
    long first, second;
    if (n < 2)
        return n;
#pragma omp task shared(first)
    first = fibonacci(n - 1);
#pragma omp task shared(second)
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

CASE tiny_tasks(void)
{
#pragma omp parallel
#pragma omp single
    printf("%ld\n", fibonacci(26));
}

static const case_t cases[] = {{"balanced", balanced},     {"uneven", uneven},
                               {"triangular", triangular}, {"moving", moving},
                               {"fixed", fixed},           {"serial", serial},
                               {"preamble", preamble},     {"single", single},
                               {"producer", producer},     {"critical", critical},
                               {"ordered", ordered},       {"lock", lock},
                               {"small_team", small_team}, {"generations", generations},
                               {"compute", compute},       {"target_nowait", target_nowait},
                               {"tail_calls", tail_calls}, {"unrolled", unrolled},
                               {"tiny_tasks", tiny_tasks}, {0}};

int main(int argc, char **argv)
{
    return run_case(cases, argc > 1 ? argv[1] : NULL);
}
