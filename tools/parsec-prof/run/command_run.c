/* parsec-prof run: sets the environment, runs the program, finishes its traces and sums them up. */
#include "base/text/parse.h"
#include "tools/cli/console.h"
#include "tools/parsec-prof/commands.h"
#include "tools/parsec-prof/run/child.h"
#include "tools/parsec-prof/run/run.h"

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
static void report_signal(const char *program, const run_job_t *job, run_ending_t ending)
{
    if (!WIFSIGNALED(ending.status) || (job->has_others && ending.was_asked_to_end))
        return;
    char rank[32] = "";
    if (job->has_others)
        snprintf(rank, sizeof rank, " (rank %d)", job->place.rank);
    pp_complain("%s%s was killed by signal %d (%s) after %.3f s", program, rank,
                WTERMSIG(ending.status), strsignal(WTERMSIG(ending.status)), ending.seconds);
}

typedef struct {
    run_options_t options;
    run_setup_t setup;
    run_job_t job;
    run_outcome_t outcome;
    run_ending_t ending;
    bool has_left; /* the job, before the program ended */
} launch_t;

static void print_summary(void *context)
{
    launch_t *launch = context;
    /* A rank that is left out cannot speak for traced ones that have yet to start. */
    bool is_too_early = launch->job.lacks_ranks && !is_traced(&launch->job);
    if (launch->ending.has_started && !is_too_early)
        run_explain(&launch->options, &launch->setup, &launch->outcome, launch->ending.status);
    if (!launch->options.no_report)
        run_outcome_summarise(&launch->outcome);
}

static void summarise(launch_t *launch, run_ending_t ending)
{
    /* An MPI launcher that is interrupted may stop passing on what its ranks print. */
    bool is_launched = launch->job.has_others || launch->job.place.run_id[0];
    bool is_kept = is_launched && ending.was_asked_to_end && !launch->options.no_report;
    launch->ending = ending;
    run_summary_show(&launch->outcome, print_summary, launch, is_kept);
    run_job_end(&launch->job);
}

/* After MPI_Abort, the MPI launcher would kill us before we could print the summary. */
static void before_abort(void *context)
{
    launch_t *launch = context;
    if (launch->has_left)
        return;
    launch->has_left = true;
    run_outcome_read(&launch->outcome, launch->job.fd);
    size_t nb_own = launch->outcome.entries.count;
    if (run_job_leave(&launch->job, RUN_FAILED, &launch->outcome))
        summarise(launch, (run_ending_t){.has_started = true});
    /* Each rank finishes only its own traces. */
    launch->outcome.entries.count = nb_own;
}

static void conclude(launch_t *launch, run_ending_t ending)
{
    run_job_t *job = &launch->job;
    if (!launch->has_left)
        run_outcome_read(&launch->outcome, job->fd);
    run_outcome_recover(&launch->outcome);
    report_signal(launch->options.program[0], job, ending);
    run_exit_t how = ending.was_asked_to_end ? RUN_ASKED_TO_END
                     : ending.status         ? RUN_FAILED
                                             : RUN_SUCCEEDED;
    if (!launch->has_left && run_job_leave(job, how, &launch->outcome)) {
        /* An MPI launcher sends SIGTERM to all ranks when one fails: then the summary matters. */
        run_allow_interruption(ending.status, job->has_others);
        summarise(launch, ending);
    }
    run_outcome_free(&launch->outcome);
}

static void offer_to_listen(const run_job_t *job)
{
    char pid[16] = "";
    if (job->folder[0])
        snprintf(pid, sizeof pid, "%d", (int)getpid());
    setenv(PP_RUN_LISTENER, pid, 1);
}

int command_run(int argc, char **argv)
{
    /* Whole lines, so that those of other ranks do not cut through ours. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    launch_t launch = {0};
    run_options_t *options = &launch.options;
    run_job_t *job = &launch.job;
    char folder[PATH_MAX];
    int status = run_read_options(argc, argv, options);
    if (status != PP_GO_ON || !run_choose_output(options, folder) || !run_job_join(job, folder)) {
        pp_array_free(&options->given);
        return status != PP_GO_ON ? status : PP_EXIT_FAILED;
    }
    offer_to_listen(job);
    run_ending_t ending = {.status = W_EXITCODE(PP_EXIT_FAILED, 0)};
    if (run_set_environment(options, job->registry, is_traced(job), &launch.setup))
        ending = run_child(options->program, before_abort, &launch);
    conclude(&launch, ending);
    run_exit_as(ending.status);
}
