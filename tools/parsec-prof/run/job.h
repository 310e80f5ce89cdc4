/* The roster of this run, and under an MPI launcher the choice of the rank that sums the job up. */
#ifndef PP_RUN_JOB_H
#define PP_RUN_JOB_H

#include "parsec_prof/config/launcher.h"
#include "tools/parsec-prof/run/outcome.h"

typedef struct {
    pp_place_t place;
    bool has_others;       /* there may be further ranks */
    char folder[PATH_MAX]; /* where they meet; empty if they do not */
    char roster[PATH_MAX];
    int fd; /* the roster, which another rank may remove */
} run_job_t;

/* How a rank's program has ended. */
typedef enum { RUN_SUCCEEDED, RUN_FAILED, RUN_TOLD_OFF } run_exit_t;

/* `output_folder` ends in "/.". Fails after printing the cause. */
bool run_job_join(run_job_t *job, const char *output_folder);

/* After this rank's traces are finished. Returns whether this is the one process to speak for the
 * job, and then adds the other ranks' rosters to `outcome`, and run_job_end() must follow. */
bool run_job_leave(run_job_t *job, run_exit_t how, run_outcome_t *outcome);
void run_job_end(run_job_t *job);

#endif
