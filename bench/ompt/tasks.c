/* Runs OpenMP tasks, and prints the nanoseconds of one thread's time that each took in all.
 *
 * Usage: bench_ompt COUNT NANOSECONDS plain|depend. A task spins on the clock, so that its length
 * does not vary with the processor's speed; what is added around it still shows in full. */
#include "parsec_prof/util/clock.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 200, NB_CHAINS = 16 };

static void work(uint64_t length)
{
    for (uint64_t start = length ? pp_monotonic() : 0; length && pp_monotonic() - start < length;)
        continue;
    __asm__ volatile("");
}

/* With dependences, a task reads one cell and updates its chain's: one edge each. */
static void run(long count, uint64_t length, bool depends)
{
    static char cells[NB_CHAINS + 1];
    (void)cells;
#pragma omp parallel
#pragma omp single
    for (long i = 0; i < count; i++) {
        if (depends) {
#pragma omp task depend(inout : cells[i % NB_CHAINS]) depend(in : cells[NB_CHAINS])
            work(length);
        } else {
#pragma omp task
            work(length);
        }
        if (i % BATCH == BATCH - 1) {
#pragma omp taskwait
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: bench_ompt COUNT NANOSECONDS plain|depend\n", stderr);
        return 2;
    }
    long count = atol(argv[1]);
    bool depends = strcmp(argv[3], "depend") == 0;
    run(BATCH, 0, depends); /* starts the threads */
    uint64_t start = pp_monotonic();
    run(count, strtoull(argv[2], NULL, 10), depends);
    printf("%.2f\n", (double)(pp_monotonic() - start) * omp_get_max_threads() / (double)count);
    return 0;
}
