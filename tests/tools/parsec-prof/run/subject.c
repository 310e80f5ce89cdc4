/* A program for `parsec-prof run` to run. It does each of its arguments in turn:
 *   tasks N     starts PINS and runs N tasks
 *   cycles N    starts PINS, runs one task and ends PINS, N times
 *   more N      runs N tasks without starting PINS
 *   worker N    the same in a forked child, which then calls _exit(0)
 *   daemon      goes on as a daemon
 *   background  goes on in a forked child, while the parent exits
 *   stuck       begins a task that never ends
 *   system CMD  runs a shell command
 *   fork        runs one task in a forked child
 *   await FILE  prints "waiting", and waits until there is such a file
 *   chdir DIR
 *   signals     prints "ready", then the number of each SIGUSR1, SIGINT or SIGTERM up to SIGUSR2
 *   raise N, exit N, quick_exit N, sleep MS, clearenv */
#include <parsec_prof/pins.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_more_tasks(const char *name, int count, int ends)
{
    int task_class = parsec_prof_task_class(name, NULL);
    for (int i = 0; i < count; i++) {
        parsec_prof_task_t task = parsec_prof_task_make(task_class, 0, i, NULL);
        parsec_prof_task_begin(&task);
        if (ends)
            parsec_prof_task_end(&task);
    }
}

static void run_tasks(const char *name, int count, int ends)
{
    parsec_prof_pins_init(0);
    run_more_tasks(name, count, ends);
}

static void run_cycles(int count)
{
    for (int i = 0; i < count; i++) {
        run_tasks("solve", 1, 1);
        parsec_prof_pins_fini();
    }
}

static void run_worker(int count)
{
    if (fork() == 0) {
        run_more_tasks("work", count, 1);
        _exit(0);
    }
    wait(NULL);
}

static void print_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    for (const int *number = (int[]){SIGUSR1, SIGUSR2, SIGINT, SIGTERM, 0}; *number; number++)
        sigaddset(&set, *number);
    sigprocmask(SIG_BLOCK, &set, NULL);
    dprintf(STDOUT_FILENO, "ready\n");
    for (int number; sigwait(&set, &number) == 0 && number != SIGUSR2;)
        dprintf(STDOUT_FILENO, "%d\n", number);
}

static void run_in_child(void)
{
    if (fork() == 0) {
        run_tasks("forked", 1, 1);
        exit(0);
    }
    wait(NULL);
}

static void await_file(const char *path)
{
    dprintf(STDOUT_FILENO, "waiting\n");
    while (access(path, F_OK) != 0)
        usleep(5000);
}

int main(int argc, char **argv)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i], *next = i + 1 < argc ? argv[i + 1] : "";
        int number = (int)strtol(next, NULL, 10);
        if (!strcmp(step, "tasks"))
            run_tasks("work", number, 1);
        else if (!strcmp(step, "cycles"))
            run_cycles(number);
        else if (!strcmp(step, "more"))
            run_more_tasks("work", number, 1);
        else if (!strcmp(step, "worker"))
            run_worker(number);
        else if (!strcmp(step, "stuck"))
            run_tasks("doomed", 1, 0);
        else if (!strcmp(step, "fork"))
            run_in_child();
        else if (!strcmp(step, "await"))
            await_file(next);
        else if (!strcmp(step, "signals"))
            print_signals();
        else if (!strcmp(step, "raise"))
            raise(number);
        else if (!strcmp(step, "sleep"))
            usleep(1000 * number);
        else if (!strcmp(step, "background") && fork() != 0)
            return 0;
        else if (!strcmp(step, "quick_exit"))
            quick_exit(number);
        else if (!strcmp(step, "exit"))
            return number;
        else if ((!strcmp(step, "system") && system(next)) ||
                 (!strcmp(step, "daemon") && daemon(0, 1)) ||
                 (!strcmp(step, "clearenv") && clearenv()) ||
                 (!strcmp(step, "chdir") && chdir(next)))
            return 99;
    }
    return 0;
}
