/* Keeps the unfinished outputs in a list, which a signal handler and an exit handler empty. */
#include "tools/cli/output.h"

#include "base/files/file.h"
#include "tools/cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* These ask a tool to stop, and may go to any of its threads. */
static const int stop_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                   SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2};
/* These go to the thread that caused them. */
static const int fault_signals[] = {SIGPIPE, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};

static pp_output_t *_Atomic unfinished;
static pid_t owner;
static pthread_t owning_thread;

static void remove_unfinished(void)
{
    if (getpid() == owner)
        for (const pp_output_t *output = unfinished; output; output = output->next)
            unlink(output->temporary);
}

/* The handler stays installed until the files are gone, since a signal can come twice: `timeout`
 * sends one to its child and one to the process group. */
static void die_of(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

/* Only the thread that makes the files can be sure that no other is about to be made. */
static void on_stop_signal(int number)
{
    if (getpid() != owner || pthread_equal(pthread_self(), owning_thread))
        die_of(number);
    else
        pthread_kill(owning_thread, number);
}

static void handle_if_default(int number, void (*handler)(int))
{
    struct sigaction old, action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

static void install_handlers(void)
{
    if (owner)
        return;
    owner = getpid();
    owning_thread = pthread_self();
    atexit(remove_unfinished);
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++)
        handle_if_default(stop_signals[i], on_stop_signal);
    for (size_t i = 0; i < sizeof fault_signals / sizeof *fault_signals; i++)
        handle_if_default(fault_signals[i], die_of);
    /* A file size limit then fails the write, which gets a message. */
    signal(SIGXFSZ, SIG_IGN);
}

void pp_output_hold_signals(sigset_t *held)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigemptyset(held);
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++) {
        struct sigaction action;
        if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            !sigismember(&blocked, stop_signals[i]))
            sigaddset(held, stop_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, held, NULL);
}

static void forget(pp_output_t *output)
{
    if (unfinished == output)
        unfinished = output->next;
    for (pp_output_t *other = unfinished; other; other = other->next)
        if (other->next == output)
            other->next = output->next;
    free(output->path);
    free(output->temporary);
    *output = (pp_output_t){0};
}

static int fail(pp_output_t *output, int error)
{
    pp_complain("cannot write %s: %s", output->path ? output->path : "the output", strerror(error));
    pp_output_discard(output);
    return -error;
}

/* What replaces a file is private until it gets that file's permissions. */
static int create_temporary(pp_output_t *output, bool replaces)
{
    const char *slash = strrchr(output->path, '/');
    int folder = slash ? (int)(slash + 1 - output->path) : 0;
    for (unsigned attempt = 0;; attempt++) {
        char *name;
        if (asprintf(&name, "%.*s.%.100s.%ld-%u.part", folder, output->path, output->path + folder,
                     (long)getpid(), attempt) < 0)
            return fail(output, ENOMEM);
        int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
        int error = errno;
        if (fd >= 0) {
            output->temporary = name;
            output->next = unfinished;
            unfinished = output;
            close(fd);
            return 0;
        }
        free(name);
        if (error != EEXIST)
            return fail(output, error);
    }
}

int pp_output_check(const char *path, const dbp_inputs_t *inputs)
{
    if (strcmp(path, "-") == 0)
        return 0;
    if (inputs && dbp_inputs_contain(inputs, path)) {
        pp_complain("the output %s is also an input; choose another name", path);
        return -EINVAL;
    }
    /* As after `-o run-*.prof`, where the output's name was forgotten. */
    int is_trace = dbp_is_trace(path);
    if (is_trace < 0)
        pp_complain("cannot tell whether the output %s is a trace: %s; remove it, or choose "
                    "another name",
                    path, strerror(-is_trace));
    else if (is_trace)
        pp_complain("the output %s is a trace, and would be lost; choose another name", path);
    return is_trace > 0 ? -EEXIST : is_trace;
}

int pp_output_open(pp_output_t *output, const char *path, const dbp_inputs_t *inputs)
{
    *output = (pp_output_t){0};
    int result = pp_output_check(path, inputs);
    if (result < 0)
        return result;
    bool standard = strcmp(path, "-") == 0;
    struct stat status;
    bool exists = !standard && stat(path, &status) == 0;
    output->direct = standard || (exists && !S_ISREG(status.st_mode));
    output->path =
        exists && !output->direct ? realpath(path, NULL) : strdup(standard ? "/dev/stdout" : path);
    if (!output->path)
        return fail(output, errno);
    if (!*path || (exists && S_ISDIR(status.st_mode)))
        return fail(output, *path ? EISDIR : ENOENT);
    install_handlers();
    if (!output->direct) {
        sigset_t held;
        pp_output_hold_signals(&held);
        result = create_temporary(output, exists);
        pthread_sigmask(SIG_UNBLOCK, &held, NULL);
        return result;
    }
    output->stream = standard ? stdout : NULL;
    output->temporary = strdup(output->path);
    return output->temporary ? 0 : fail(output, ENOMEM);
}

FILE *pp_output_stream(pp_output_t *output)
{
    if (!output->stream && !(output->stream = fopen(output->temporary, "we")))
        fail(output, errno);
    return output->stream;
}

/* Returns an errno value if anything written to the stream was lost. */
static int close_stream(pp_output_t *output)
{
    FILE *stream = output->stream;
    if (!stream)
        return 0;
    output->stream = NULL;
    bool lost = fflush(stream) != 0 || ferror(stream);
    int error = !lost ? 0 : errno ? errno : EIO;
    if (stream != stdout && fclose(stream) != 0 && !error)
        error = errno;
    return error;
}

int pp_output_commit(pp_output_t *output)
{
    int error = output->temporary ? close_stream(output) : EBADF;
    if (error)
        return fail(output, error);
    if (!output->direct) {
        /* A run may have made a trace of this name in the meantime. */
        int refusal = pp_output_check(output->path, NULL);
        if (refusal < 0) {
            pp_output_discard(output);
            return refusal;
        }
        pp_copy_permissions(output->path, output->temporary);
        if (rename(output->temporary, output->path) != 0)
            return fail(output, errno);
    }
    forget(output);
    return 0;
}

void pp_output_discard(pp_output_t *output)
{
    close_stream(output);
    if (output->temporary && !output->direct)
        unlink(output->temporary);
    forget(output);
}
