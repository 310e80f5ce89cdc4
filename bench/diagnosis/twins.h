/* What the programs of this benchmark share. Each case has a flaw, and runs as its repaired twin if
 * a second argument follows its name. */
#ifndef TWINS_H
#define TWINS_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*run)(bool is_repaired);
} twin_t;

/* Work that needs no core, so that four workers fit any machine. */
static inline void nap(double milliseconds)
{
    if (milliseconds > 0)
        usleep((useconds_t)(1000 * milliseconds));
}

/* Work that needs one, for about a nanosecond a step. */
static inline void compute(long steps)
{
    unsigned long value = 1;
    while (steps--) {
        value = value * 6364136223846793005u + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

/* One of four workers has 80 ms and the others 10, or all have the mean of those. */
static inline double share(bool is_slow, bool is_repaired)
{
    return is_repaired ? 27.5 : is_slow ? 80 : 10;
}

/* Returns the exit status. */
static inline int run_twin(const twin_t *twins, size_t count, int argc, char **argv)
{
    for (const twin_t *twin = twins; argc > 1 && twin < twins + count; twin++)
        if (!strcmp(argv[1], twin->name)) {
            twin->run(argc > 2);
            return 0;
        }
    fprintf(stderr, "usage: %s CASE [repaired]\n", argv[0]);
    return 2;
}

#endif
