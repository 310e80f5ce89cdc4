/* Runs and times the program. For a traced run, a forked child calls `parsec-prof run`. */
#include "tools/parsec-prof/refine/experiment.h"

#include "base/files/file.h"
#include "base/threads/clock.h"
#include "tools/cli/console.h"
#include "tools/parsec-prof/commands.h"
#include "tools/parsec-prof/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <parsec_prof.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int start_t(int argc, char **argv);

void launch_show_log(const char *log)
{
    char text[2048];
    int fd = open(log, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    int64_t start = lseek(fd, 0, SEEK_END) - (int64_t)sizeof text + 1;
    int64_t size = pp_read_at(fd, text, sizeof text - 1, start > 0 ? start : 0);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            pp_complain("| %s", line);
}

void launch_show_warnings(const char *log)
{
    enum { MAX_SHOWN = 8 };
    static const char prefix[] = "parsec_prof: ";
    FILE *in = fopen(log, "re");
    if (!in)
        return;
    char line[2048];
    for (int shown = 0; shown < MAX_SHOWN && fgets(line, sizeof line, in);)
        if (strncmp(line, prefix, strlen(prefix)) == 0) {
            pp_complain("| %.*s", (int)strcspn(line, "\n"), line);
            shown++;
        }
    fclose(in);
}

static _Noreturn void be_child(start_t *start, int argc, char **argv, const char *log)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int out = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    if (in < 0 || out < 0 || dup2(in, STDIN_FILENO) < 0 || dup2(out, STDOUT_FILENO) < 0 ||
        dup2(out, STDERR_FILENO) < 0) {
        pp_complain("cannot write %s: %s", log, strerror(errno));
        _exit(PP_EXIT_FAILED);
    }
    optind = 0;
    _exit(start(argc, argv));
}

static double time_child(const char *what, start_t *start, int argc, char **argv, const char *log)
{
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    uint64_t begin = pp_monotonic();
    pid_t child = fork();
    if (child == 0)
        be_child(start, argc, argv, log);
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        pp_complain("cannot start %s: %s", what, strerror(errno));
        return -1;
    }
    if (status == 0)
        return (double)(pp_monotonic() - begin);
    launch_show_log(log);
    if (WIFSIGNALED(status))
        pp_complain("%s was killed by signal %d (%s)", what, WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    else
        pp_complain("%s exited with %d; refine needs runs that succeed", what, WEXITSTATUS(status));
    return -1;
}

/* A program that links the recorder would follow the user's own parameters. */
static int run_untraced(int argc, char **argv)
{
    (void)argc;
    setenv("PARSEC_MCA_profile_filename", "<none>", 1);
    run_exit_as(run_child(argv, NULL, NULL).status);
}

double launch_baseline(const refine_options_t *options, const char *log)
{
    char *shell[] = {"/bin/sh", "-c", options->baseline, NULL};
    return time_child("the baseline", run_untraced, 0, options->baseline ? shell : options->program,
                      log);
}

double launch_traced(const refine_options_t *options, const char *log, char *traces, char *filter)
{
    char *first[] = {"parsec-prof run", "--no-report"};
    char *last[] = {"--output", traces, "--mca", "profile_filter_file", filter, "--"};
    words_t words = {0};
    double time = -1;
    if (pp_array_append(&words, first, sizeof first / sizeof *first) &&
        pp_array_append(&words, options->for_run.items, options->for_run.count) &&
        pp_array_append(&words, last, sizeof last / sizeof *last) &&
        pp_array_append(&words, options->program, options->nb_words) && pp_array_push(&words))
        time =
            time_child("the traced program", command_run, (int)words.count - 1, words.items, log);
    else
        pp_out_of_memory();
    pp_array_free(&words);
    return time;
}
