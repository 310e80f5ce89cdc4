/* Tells the user what was changed for the program, what was left out, and why. */
#ifndef PP_RUN_EXPLAIN_H
#define PP_RUN_EXPLAIN_H

#include "tools/parsec-prof/run/environment.h"
#include "tools/parsec-prof/run/outcome.h"

void run_explain(const run_options_t *options, const run_setup_t *setup,
                 const run_outcome_t *outcome, bool has_events);

#endif
