/* Runs OpenMP tasks in turns. After each turn it stops, with all its threads and a tool's, until it
 * is continued, so that whoever times the turns is timing all that the process does.
 *
 * Usage: bench_ompt TURNS COUNT NANOSECONDS plain|depend. A task spins on the clock, so that its
 * length does not vary with the processor's speed; what is added around it still shows in full. */
#include "base/threads/clock.h"

#include <signal.h>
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
    if (argc != 5) {
        fputs("usage: bench_ompt TURNS COUNT NANOSECONDS plain|depend\n", stderr);
        return 2;
    }
    for (long turns = atol(argv[1]); turns > 0; turns--) {
        run(atol(argv[2]), strtoull(argv[3], NULL, 10), strcmp(argv[4], "depend") == 0);
        raise(SIGSTOP);
    }
    return 0;
}
