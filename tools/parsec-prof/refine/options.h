/* The command line of `parsec-prof refine`. */
#ifndef PP_REFINE_OPTIONS_H
#define PP_REFINE_OPTIONS_H

#include "base/containers/array.h"

enum { REFINE_MAX_COUNT = 1000 };

typedef PP_ARRAY(char *) words_t;

typedef struct {
    double budget; /* as a share of the baseline */
    unsigned iterations, repetitions;
    char *baseline; /* a shell command, or NULL */
    const char *folder;
    words_t for_run; /* options that are passed on */
    char **program;
} refine_options_t;

/* Returns PP_GO_ON or the exit code. Free `for_run` in either case. */
int refine_read_options(int argc, char **argv, refine_options_t *options);

#endif
