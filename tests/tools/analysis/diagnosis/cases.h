/* What the programs with a known cause share. Their work is sleep, so that a case has the same
 * cause on any number of cores. The tests find a place by the comment at the end of its line. */
#ifndef CASES_H
#define CASES_H

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CASE __attribute__((noinline)) static void

typedef struct {
    const char *name;
    void (*run)(void);
} case_t;

static inline void work(int milliseconds)
{
    usleep(1000 * (unsigned)milliseconds);
}

/* The list ends with a case that has no name. Returns the exit status. */
static inline int run_case(const case_t *cases, const char *name)
{
    for (; name && cases->name; cases++)
        if (!strcmp(name, cases->name)) {
            cases->run();
            return 0;
        }
    fprintf(stderr, "there is no such case\n");
    return 2;
}

#endif
