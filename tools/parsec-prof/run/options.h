/* The command line of `parsec-prof run`. */
#ifndef PP_RUN_OPTIONS_H
#define PP_RUN_OPTIONS_H

#include "base/containers/array.h"
#include "parsec_prof/config/backends.h"

typedef struct {
    bool backends[PP_NB_BACKENDS];
    bool are_backends_named;
    bool children, no_report;
    bool has_late_pairs; /* some parameters came after a "--" among the program's arguments */
    /* Parameters. Their values are those of parsec_prof_param_get(), where they have been set. */
    PP_ARRAY(const char *) given;
    char **program;
} run_options_t;

/* Returns PP_GO_ON if the program is to run, and else the exit code. */
int run_read_options(int argc, char **argv, run_options_t *options);

/* A parameter's value from any source, to be freed: empty if unset, NULL without memory. */
char *run_parameter(const char *name);

#endif
