/* Calls libgomp as GCC did before 4.9: the program runs the master's share of a region itself. */
#include <stdbool.h>
#include <stdio.h>

void GOMP_parallel_start(void (*body)(void *), void *data, unsigned nb_threads);
void GOMP_parallel_loop_dynamic_start(void (*body)(void *), void *data, unsigned nb_threads,
                                      long start, long end, long step, long chunk);
bool GOMP_loop_dynamic_next(long *low, long *high);
void GOMP_loop_end_nowait(void);
void GOMP_parallel_end(void);

static void member(void *count)
{
    __atomic_fetch_add((long *)count, 1, __ATOMIC_RELAXED);
}

static void iterate(void *count)
{
    for (long low, high; GOMP_loop_dynamic_next(&low, &high);)
        __atomic_fetch_add((long *)count, high - low, __ATOMIC_RELAXED);
    GOMP_loop_end_nowait();
}

int main(void)
{
    long count = 0;
    GOMP_parallel_start(member, &count, 3);
    member(&count);
    GOMP_parallel_end();
    GOMP_parallel_loop_dynamic_start(iterate, &count, 2, 0, 100, 1, 7);
    iterate(&count);
    GOMP_parallel_end();
    printf("%ld\n", count);
    return 0;
}
