/* How a benchmark's program stops when a step fails. */
#ifndef BENCH_REQUIRE_H
#define BENCH_REQUIRE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "cannot %s\n", what);
        exit(1);
    }
}

#endif
