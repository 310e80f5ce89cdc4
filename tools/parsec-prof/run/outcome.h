/* What the processes of a run left: their roster entries, and the traces that those name. */
#ifndef PP_RUN_OUTCOME_H
#define PP_RUN_OUTCOME_H

#include "parsec_prof/config/roster.h"
#include "parsec_prof/containers/names.h"

typedef PP_ARRAY(const char *) run_paths_t;

/* A zeroed one is empty. */
typedef struct {
    pp_names_t texts;
    PP_ARRAY(pp_roster_entry_t) entries;
    run_paths_t traces, child_traces; /* only those that this run wrote */
} run_outcome_t;

/* Adds a roster. */
void run_outcome_read(run_outcome_t *outcome, int fd);

/* The text of the first entry of a kind, or NULL. */
const char *run_outcome_find(const run_outcome_t *outcome, pp_roster_kind_t kind);

/* Makes whole files of the traces that their processes did not close. */
void run_outcome_recover(const run_outcome_t *outcome);

bool run_outcome_has_events(const run_outcome_t *outcome);

/* Prints a summary of each program's run, and where the traces are, on standard error. */
void run_outcome_summarise(const run_outcome_t *outcome);

void run_outcome_free(run_outcome_t *outcome);

#endif
