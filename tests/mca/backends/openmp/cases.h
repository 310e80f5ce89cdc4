/* What the OpenMP test programs share. Each runs the case that its first argument names. */
#ifndef PP_TESTS_OMPT_CASES_H
#define PP_TESTS_OMPT_CASES_H

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*run)(int n);
} case_t;

#define CASE(name) #name, name

static int nb_touches;

static inline void touch(void)
{
    __atomic_fetch_add(&nb_touches, 1, __ATOMIC_RELAXED);
}

static inline void nap(int milliseconds)
{
    usleep(1000 * milliseconds);
}

static inline void await_touches(int count)
{
    while (__atomic_load_n(&nb_touches, __ATOMIC_RELAXED) < count)
        nap(1);
}

/* With `in_team`, one thread of a parallel region runs the case. Prints how often it touched. */
static inline int run_case(const case_t *cases, int argc, char **argv, int in_team)
{
    while (cases->name && (argc < 3 || strcmp(cases->name, argv[1]) != 0))
        cases++;
    if (!cases->name)
        return 2;
    if (in_team) {
#pragma omp parallel
#pragma omp single
        cases->run(atoi(argv[2]));
    } else {
        cases->run(atoi(argv[2]));
    }
    printf("%d\n", nb_touches);
    return 0;
}

#endif
