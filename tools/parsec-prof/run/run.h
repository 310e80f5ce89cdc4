/* What the files of `parsec-prof run` share. */
#ifndef PP_RUN_RUN_H
#define PP_RUN_RUN_H

#include "base/containers/names.h"
#include "parsec_prof/config/launcher.h"
#include "parsec_prof/config/registry.h"
#include "parsec_prof/folder/folder.h"
#include "tools/parsec-prof/run/options.h"

#include <limits.h>

/* ---- environment.c: turns the options into the variables that the program inherits ---- */

/* What could be set up, for explaining an empty result. */
typedef struct {
    bool is_installed[PP_NB_BACKENDS];
} run_setup_t;

/* Gives the traces a name if they have none, and finds their folder, which must be writable. */
bool run_choose_output(run_options_t *options, char folder[PATH_MAX]);

/* `is_traced` is false in a rank that is left out. Both fail after printing the cause. */
bool run_set_environment(const run_options_t *options, const char *registry, bool is_traced,
                         run_setup_t *setup);

/* ---- outcome.c: the entries of the registries, and the traces that they name ---- */

typedef PP_ARRAY(const char *) run_paths_t;

/* A zeroed one is empty. */
typedef struct {
    pp_names_t texts;
    PP_ARRAY(pp_registry_entry_t) entries;
    /* Set by run_outcome_locate(): */
    run_paths_t traces, child_traces; /* only those that this run wrote */
    const char *summary_path;         /* beside the first of `traces` */
    PP_ARRAY(pp_name_lock_t) locks;
} run_outcome_t;

/* Adds a registry. */
void run_outcome_read(run_outcome_t *outcome, int fd);

/* Finds where the traces are now: a later run of the same name moves them aside. If `keeps_locks`,
 * such a run waits at its start until run_outcome_unlock(). */
void run_outcome_locate(run_outcome_t *outcome, bool keeps_locks);
void run_outcome_unlock(run_outcome_t *outcome);

/* The text of the first entry of a kind, or NULL. */
const char *run_outcome_find(const run_outcome_t *outcome, pp_registry_kind_t kind);

/* Makes whole files of the traces that their processes did not close. */
void run_outcome_recover(run_outcome_t *outcome);

bool run_outcome_has_events(const run_outcome_t *outcome);

/* Prints a summary of each program's run, and where the traces are, on standard error. */
void run_outcome_summarise(run_outcome_t *outcome);

void run_outcome_free(run_outcome_t *outcome);

/* ---- job.c: this run's registry, and which rank of an MPI job prints the summary ---- */

typedef struct {
    pp_place_t place;
    bool has_others;       /* there may be further ranks */
    char folder[PATH_MAX]; /* where they meet; empty if they do not */
    char registry[PATH_MAX];
    int fd;           /* the registry, which another rank may remove */
    bool lacks_ranks; /* some had not started, or ran without us, when this one left as the last */
} run_job_t;

/* How a rank's program has ended. */
typedef enum { RUN_SUCCEEDED, RUN_FAILED, RUN_ASKED_TO_END } run_exit_t;

/* `output_folder` ends in "/.". Fails after printing the cause. */
bool run_job_join(run_job_t *job, const char *output_folder);

/* After this rank's traces are finished. Returns whether this is the one process to print the job's
 * summary, and then adds the other ranks' registries to `outcome`, and run_job_end() must follow.
 */
bool run_job_leave(run_job_t *job, run_exit_t how, run_outcome_t *outcome);
void run_job_end(run_job_t *job);

/* ---- explain.c: tells the user what was left out, and why ---- */

/* `status` is the program's, as wait() gave it, or 0 if it has yet to end. */
void run_explain(const run_options_t *options, const run_setup_t *setup,
                 const run_outcome_t *outcome, int status);

/* ---- summary.c: prints the summary, though other runs may be renaming its traces ---- */

/* Calls `print`, which reads the outcome's traces and writes to standard error, until it has done
 * so undisturbed. Only that last text is shown. If `is_kept`, it also goes into a file beside them.
 */
void run_summary_show(run_outcome_t *outcome, void (*print)(void *), void *context, bool is_kept);

#endif
