/* parsec-prof run: sets the environment, runs the program, finishes its traces and sums them up. */
#include "parsec_prof/util/text.h"
#include "tools/common/console.h"
#include "tools/parsec-prof/commands.h"
#include "tools/parsec-prof/run/child.h"
#include "tools/parsec-prof/run/explain.h"
#include "tools/parsec-prof/run/job.h"

#include <signal.h>
#include <sys/wait.h>

/* Outside a job, the program may itself be the MPI launcher. */
static bool is_traced(const run_job_t *job)
{
    char *ranks = job->has_others ? run_parameter("profile_ranks") : NULL;
    bool result = !ranks || !*ranks || pp_list_has(ranks, job->place.rank) != 0;
    free(ranks);
    return result;
}

/* When a job is taken down, every rank dies; that is no news about any one of them. */
static void tell_of_death(const char *program, const run_job_t *job, run_ending_t ending)
{
    if (!WIFSIGNALED(ending.status) || (job->has_others && ending.was_told_off))
        return;
    char rank[32] = "";
    if (job->has_others)
        snprintf(rank, sizeof rank, " (rank %d)", job->place.rank);
    pp_complain("%s%s was killed by signal %d (%s)", program, rank, WTERMSIG(ending.status),
                strsignal(WTERMSIG(ending.status)));
}

static void conclude(const run_options_t *options, const run_setup_t *setup, run_job_t *job,
                     run_ending_t ending)
{
    run_outcome_t outcome = {0};
    run_outcome_read(&outcome, job->fd);
    run_outcome_recover(&outcome);
    tell_of_death(options->program[0], job, ending);
    if (run_job_leave(job, ending.status != 0 && !ending.was_told_off, &outcome)) {
        /* An MPI launcher sends SIGTERM to all ranks when one fails: then the summary matters. */
        run_allow_interruption(ending.status, job->has_others);
        if (ending.has_started)
            run_explain(options, setup, &outcome, run_outcome_has_events(&outcome));
        if (!options->no_report)
            run_outcome_summarise(&outcome);
        fflush(stderr);
        run_job_end(job);
    }
    run_outcome_free(&outcome);
}

int command_run(int argc, char **argv)
{
    /* Whole lines, so that those of other ranks do not cut through ours. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    run_options_t options;
    run_setup_t setup = {0};
    run_job_t job;
    char folder[PATH_MAX];
    int status = run_read_options(argc, argv, &options);
    if (status >= 0 || !run_choose_output(&options, folder) || !run_job_join(&job, folder)) {
        pp_array_free(&options.given);
        return status >= 0 ? status : PP_EXIT_FAILED;
    }
    run_ending_t ending = {.status = W_EXITCODE(PP_EXIT_FAILED, 0)};
    if (run_set_environment(&options, job.roster, is_traced(&job), &setup))
        ending = run_child(options.program);
    conclude(&options, &setup, &job, ending);
    run_exit_as(ending.status);
}
