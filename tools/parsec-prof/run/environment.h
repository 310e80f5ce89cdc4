/* Turns the options into the variables that the program inherits. */
#ifndef PP_RUN_ENVIRONMENT_H
#define PP_RUN_ENVIRONMENT_H

#include "tools/parsec-prof/run/options.h"

#include <limits.h>

/* What could be set up, for explaining an empty result. */
typedef struct {
    bool is_installed[PP_NB_BACKENDS];
} run_setup_t;

/* Gives the traces a name if they have none, and finds their folder, which must be writable. */
bool run_choose_output(run_options_t *options, char folder[PATH_MAX]);

/* `is_traced` is false in a rank that is left out. Both fail after printing the cause. */
bool run_set_environment(const run_options_t *options, const char *roster, bool is_traced,
                         run_setup_t *setup);

#endif
