/* The program stays in our process group, so that terminals, pipelines and job control treat it as
 * ever. A signal for the whole group then reaches it directly, and must not be passed on as well.
 * To tell those from signals for us alone, an idle witness in the group is asked if it got one. */
#include "tools/parsec-prof/run/child.h"

#include "base/threads/clock.h"
#include "tools/cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_EXECUTABLE = 126, NOT_FOUND = 127, WITNESS_PATIENCE_NS = 10000000 };

typedef struct {
    pid_t program, witness;
    int socket; /* to the witness, or -1 */
    sigset_t mask;
    struct sigaction on_child; /* with `mask`, what we inherited */
} children_t;

static sigset_t only(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

static void give_up_input_and_output(void)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDOUT_FILENO; fd++)
        if (fcntl(fd, F_GETFD) == 0) /* else the number was free, and is now one of our own */
            dup2(nothing, fd);
}

static _Noreturn void run_witness(int fd)
{
    prctl(PR_SET_NAME, "signal-witness");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (unsigned char number; read(fd, &number, 1) == 1;) {
        sigset_t set = only(number);
        bool got_it = sigtimedwait(&set, NULL, &(struct timespec){0, WITNESS_PATIENCE_NS}) > 0;
        if (write(fd, &got_it, 1) != 1)
            break;
    }
    _exit(0);
}

static void start_witness(children_t *children)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    if ((children->witness = fork()) == 0) {
        close(ends[0]);
        run_witness(ends[1]);
    }
    close(ends[1]);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1, 0}, sizeof(struct timeval));
    children->socket = ends[0];
}

static void end_witness(const children_t *children)
{
    if (children->witness > 0 && kill(children->witness, SIGKILL) == 0)
        waitpid(children->witness, NULL, 0);
    if (children->socket >= 0)
        close(children->socket);
}

static bool has_reached_program(children_t *children, const siginfo_t *signal)
{
    unsigned char number = (unsigned char)signal->si_signo, got_it;
    if (send(children->socket, &number, 1, MSG_NOSIGNAL) != 1 ||
        recv(children->socket, &got_it, 1, 0) != 1) {
        shutdown(children->socket, SHUT_RDWR);
        got_it = signal->si_code == SI_KERNEL; /* the terminal signals whole groups */
    }
    return got_it && getpgid(children->program) == getpgrp();
}

static _Noreturn void exec_program(const children_t *children, pid_t parent, char **argv,
                                   int report)
{
    /* SIGKILL is the one signal that we cannot pass on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Until the witness is there, a signal for the group would reach the program twice. */
    char word;
    bool may_start = getppid() == parent && read(report, &word, 1) == 1;
    sigaction(SIGCHLD, &children->on_child, NULL);
    sigprocmask(SIG_SETMASK, &children->mask, NULL);
    if (may_start)
        execvp(argv[0], argv);
    int error = errno;
    _exit(write(report, &error, sizeof error) > 0 ? NOT_EXECUTABLE : PP_EXIT_FAILED);
}

/* Starts the witness too. Returns 0 or an errno value. */
static int start_program(children_t *children, char **argv)
{
    int report[2], error = 0;
    pid_t self = getpid();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, report) != 0)
        return errno;
    if ((children->program = fork()) == 0)
        exec_program(children, self, argv, report[1]);
    if (children->program < 0)
        error = errno;
    close(report[1]);
    if (!error) {
        give_up_input_and_output();
        start_witness(children);
        send(report[0], "", 1, MSG_NOSIGNAL);
        if (read(report[0], &error, sizeof error) > 0)
            waitpid(children->program, NULL, 0);
    }
    close(report[0]);
    return error;
}

static void take_default_action(int number)
{
    sigset_t set = only(number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

/* Returns whether it has ended. A shell must see us stop when job control stops the program, but
 * whoever sends the program SIGSTOP will only continue the program. */
static bool follow_program(const children_t *children, int *status)
{
    while (waitpid(children->program, status, WNOHANG | WUNTRACED) > 0) {
        if (!WIFSTOPPED(*status))
            return true;
        if (WSTOPSIG(*status) != SIGSTOP)
            take_default_action(WSTOPSIG(*status));
    }
    return false;
}

static void pass_on(children_t *children, const siginfo_t *signal)
{
    if (has_reached_program(children, signal))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(children->program, signal->si_signo, signal->si_value);
    else
        kill(children->program, signal->si_signo);
}

run_ending_t run_child(char **argv, void (*on_request)(void *), void *context)
{
    children_t children = {.socket = -1};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &children.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &children.on_child);
    uint64_t start = pp_monotonic();
    int error = start_program(&children, argv);
    if (error) {
        end_witness(&children);
        pp_complain("cannot run %s: %s", argv[0], strerror(error));
        return (run_ending_t){.status =
                                  W_EXITCODE(error == ENOENT ? NOT_FOUND : NOT_EXECUTABLE, 0)};
    }

    run_ending_t ending = {.has_started = true};
    for (siginfo_t signal; !follow_program(&children, &ending.status);) {
        int number = sigwaitinfo(&all, &signal);
        if (number > 0 && number != SIGCHLD)
            pass_on(&children, &signal);
        else if (number == SIGCHLD && signal.si_code == SI_QUEUE && on_request)
            on_request(context);
        ending.was_asked_to_end |= number == SIGTERM || number == SIGINT || number == SIGHUP;
    }
    ending.seconds = (double)(pp_monotonic() - start) / 1e9;
    end_witness(&children);
    return ending;
}

static volatile sig_atomic_t program_status;

static void on_interruption(int signal)
{
    (void)signal;
    run_exit_as(program_status);
}

void run_allow_interruption(int status, bool ignores_termination)
{
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    program_status = status;
    for (size_t i = 0; i < (ignores_termination ? 2 : sizeof signals / sizeof *signals); i++) {
        sigset_t set = only(signals[i]);
        /* Ignoring it drops one that is pending, which was meant for the program. */
        if (signal(signals[i], SIG_IGN) != SIG_IGN)
            sigaction(signals[i], &(struct sigaction){.sa_handler = on_interruption}, NULL);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
    }
}

void run_exit_as(int status)
{
    if (WIFSIGNALED(status)) {
        /* Our core would replace the program's. */
        prctl(PR_SET_DUMPABLE, 0);
        take_default_action(WTERMSIG(status));
    }
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
