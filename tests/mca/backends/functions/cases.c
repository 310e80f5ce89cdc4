/* The ways in and out of C functions. The first argument names a case of test_functions.py. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline)) static
#define UNSEEN __attribute__((no_instrument_function)) static

static volatile int sink;
static char **arguments;
static sigjmp_buf target;

APART void leaf(void)
{
    sink = 1;
}

__attribute__((always_inline)) static inline void inlined(void)
{
    leaf();
}

APART void many_arguments(int a, int b, int c, int d, int e, int f, int g, int h)
{
    volatile char sized[a + sink];
    sized[0] = (char)(b + c + d + e + f + g + h);
    inlined();
    sink = sized[0];
}

APART void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        leaf();
}

UNSEEN void nest(void)
{
    errno = EDOM;
    for (int i = 0; i < 3; i++) {
        inlined();
        many_arguments(100, sink, sink, sink, sink, sink, sink, sink);
    }
    recurse(3);
    if (errno != EDOM)
        abort();
}

UNSEEN void deep(void)
{
    recurse(5000);
}

APART void jump(int depth)
{
    if (depth > 1)
        jump(depth - 1);
    if (depth == 1)
        siglongjmp(target, 1);
}

APART void large_frame(void)
{
    volatile char room[400] = {0};
    sink = room[sink];
}

APART void catcher(void)
{
    for (volatile int i = 0; i < 3; i++)
        if (!sigsetjmp(target, 0))
            jump(2);
    leaf();
    if (!sigsetjmp(target, 0))
        jump(1);
    large_frame();
    if (!sigsetjmp(target, 0))
        jump(2);
}

/* The outer of its two calls catches, and then returns. */
APART void self_catcher(int depth)
{
    if (depth == 0)
        siglongjmp(target, 1);
    else if (depth == 1 && !sigsetjmp(target, 0))
        self_catcher(0);
}

UNSEEN void jumps(void)
{
    catcher();
    self_catcher(1);
    leaf();
}

APART void *worker(void *quits)
{
    for (int i = 0; i < 1000; i++)
        recurse(2);
    if (quits)
        pthread_exit(NULL);
    return NULL;
}

UNSEEN void threads(void)
{
    pthread_t all[32];
    for (size_t i = 0; i < 32; i++)
        pthread_create(&all[i], NULL, worker, i % 2 ? all : NULL);
    for (size_t i = 0; i < 32; i++)
        pthread_join(all[i], NULL);
}

APART void quit(void)
{
    exit(7);
}

APART void handler(int number)
{
    recurse(2);
    if (number == SIGUSR2)
        siglongjmp(target, 1);
}

UNSEEN void signals(void)
{
    signal(SIGALRM, handler);
    signal(SIGUSR2, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 50000; i++)
        leaf();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    if (!sigsetjmp(target, 1))
        raise(SIGUSR2);
    large_frame();
}

static ucontext_t home, away;

APART void fiber(void)
{
    leaf();
    swapcontext(&away, &home);
    leaf();
}

APART void resume(void)
{
    swapcontext(&home, &away);
}

UNSEEN void fibers(void)
{
    static char room[1 << 18];
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
    away.uc_link = &home;
    makecontext(&away, fiber, 0);
    resume();
    resume();
    large_frame();
}

UNSEEN void forks(void)
{
    int status;
    if (fork() == 0) {
        recurse(2);
        exit(0);
    }
    if (wait(&status) < 0 || status)
        abort();
    leaf();
}

UNSEEN void plugins(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        ((void (*)(void))dlsym(library, "plugin"))();
        dlclose(library);
    }
}

UNSEEN void busy(void)
{
    for (int i = 0; i < 3000000; i++)
        leaf();
}

APART void ping(int turns);

APART void pong(int turns)
{
    for (int i = 0; i < turns; i++)
        ping(0);
}

/* Its outermost call is recorded, and lasts while the others come to be throttled. */
APART void ping(int turns)
{
    if (!turns)
        return;
    pong(turns);
    for (int i = 0; i < turns; i++)
        ping(0);
    large_frame();
}

UNSEEN void rally(void)
{
    ping(2000000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"nest", nest},       {"deep", deep},       {"jumps", jumps},   {"quit", quit},
                 {"threads", threads}, {"signals", signals}, {"fibers", fibers}, {"forks", forks},
                 {"plugins", plugins}, {"busy", busy},       {"rally", rally}};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
