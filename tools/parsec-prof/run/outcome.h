/* What the processes of a run left: their roster entries, and the traces that those name. */
#ifndef PP_RUN_OUTCOME_H
#define PP_RUN_OUTCOME_H

#include "base/containers/names.h"
#include "parsec_prof/config/roster.h"
#include "parsec_prof/folder/lock.h"

typedef PP_ARRAY(const char *) run_paths_t;

/* A zeroed one is empty. */
typedef struct {
    pp_names_t texts;
    PP_ARRAY(pp_roster_entry_t) entries;
    /* Set by run_outcome_locate(): */
    run_paths_t traces, child_traces; /* only those that this run wrote */
    const char *summary_path;         /* beside the first of `traces` */
    PP_ARRAY(pp_name_lock_t) locks;
} run_outcome_t;

/* Adds a roster. */
void run_outcome_read(run_outcome_t *outcome, int fd);

/* Finds where the traces are now: a later run of the same name moves them aside. If `pins`, none
 * can until run_outcome_unpin(), and its start waits meanwhile. */
void run_outcome_locate(run_outcome_t *outcome, bool pins);
void run_outcome_unpin(run_outcome_t *outcome);

/* The text of the first entry of a kind, or NULL. */
const char *run_outcome_find(const run_outcome_t *outcome, pp_roster_kind_t kind);

/* Makes whole files of the traces that their processes did not close. */
void run_outcome_recover(run_outcome_t *outcome);

bool run_outcome_has_events(const run_outcome_t *outcome);

/* Prints a summary of each program's run, and where the traces are, on standard error. */
void run_outcome_summarise(run_outcome_t *outcome);

void run_outcome_free(run_outcome_t *outcome);

#endif
