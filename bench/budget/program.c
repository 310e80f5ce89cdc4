/* A program that is annotated too finely: three hot spots sweep a grid, and each calls a tiny
 * function for every cell. Usage: bench_budget STEPS. Prints name=value pairs: a checksum, and the
 * seconds in each hot spot. BENCH_INDEPENDENT chooses the other set of tiny functions, and
 * BENCH_NO_REGIONS takes the annotations out. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef BENCH_NO_REGIONS
#define PARSEC_PROF_FUNCTION()
#else
#include <parsec_prof.h>
#endif

#define FUNCTION __attribute__((noinline)) static

enum { CELLS = 8192 };

#ifdef BENCH_INDEPENDENT
#include "independent.h"
#else
#include "chained.h"
#endif

FUNCTION void assemble(void)
{
    PARSEC_PROF_FUNCTION();
    for (int i = 1; i < CELLS; i++)
        weight(i);
}

FUNCTION void solve(void)
{
    PARSEC_PROF_FUNCTION();
    for (int sweep = 0; sweep < 3; sweep++)
        for (int i = 1; i < CELLS; i++)
            residual(i);
}

FUNCTION void smooth(void)
{
    PARSEC_PROF_FUNCTION();
    for (int sweep = 0; sweep < 2; sweep++)
        for (int i = 1; i < CELLS; i++)
            blend(i);
}

__attribute__((no_instrument_function)) static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    static void (*const spots[])(void) = {assemble, solve, smooth};
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (steps < 1) {
        fputs("usage: bench_budget STEPS\n", stderr);
        return 2;
    }
    double seconds[3] = {0}, sum = 0;
    for (long step = 0; step < 3 * steps; step++) {
        double start = now();
        spots[step % 3]();
        seconds[step % 3] += now() - start;
    }
    for (int i = 0; i < CELLS; i++)
        sum += grid[i];
    printf("checksum=%f assemble=%f solve=%f smooth=%f\n", sum, seconds[0], seconds[1], seconds[2]);
    return 0;
}
