/* Tells the user what was changed for the program, what was left out, and why. */
#ifndef PP_RUN_EXPLAIN_H
#define PP_RUN_EXPLAIN_H

#include "tools/parsec-prof/run/environment.h"
#include "tools/parsec-prof/run/outcome.h"

/* `status` is the program's, as wait() gave it, or 0 if it has yet to end. */
void run_explain(const run_options_t *options, const run_setup_t *setup,
                 const run_outcome_t *outcome, int status);

#endif
