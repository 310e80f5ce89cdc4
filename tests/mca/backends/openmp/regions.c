/* Regions, loops, locks, and ways for a process to end. A comment that ends a construct's line is
 * the tests' name for it. */
#define _GNU_SOURCE
#include "cases.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* Two threads work for 1 and 3 units, between two serial stretches of 1. */
static void uneven(int unit)
{
    omp_set_num_threads(2);
#pragma omp taskwait /* the first construct starts the trace */
    nap(unit);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 2; i++) {
        touch();
        await_touches(2); /* so that no thread takes both */
        nap(unit * (1 + 2 * i));
    }
    nap(unit);
}

static void nested(int n)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(n)
#pragma omp parallel num_threads(2) /* too deep, so a team of one */
#pragma omp task                    /* leaf */
    touch();
}

static void barriers(int n)
{
#pragma omp parallel num_threads(3)
    for (int i = 0; i < n; i++) {
#pragma omp for schedule(dynamic)
        for (int j = 0; j < 7; j++)
            touch();
#pragma omp barrier
    }
}

/* Each thread meets sections, an ordered loop and a loop over unsigned numbers. */
static void shares(int n)
{
#pragma omp parallel
    {
#pragma omp sections nowait
        {
#pragma omp section
            touch();
#pragma omp section
            touch();
        }
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < n; i++) {
#pragma omp ordered
            touch();
        }
#pragma omp for schedule(guided)
        for (unsigned long long i = -1ULL - 2 * n; i < -1ULL; i++)
            touch();
    }
}

static void doacross(int n)
{
#pragma omp parallel for ordered(1)
    for (int i = 0; i < n; i++) {
#pragma omp ordered depend(sink : i - 1)
        touch();
#pragma omp ordered depend(source)
    }
}

/* Thread 1 fails a test of the lock, works for a unit, and waits for it. Then one thread waits for
 * the other at a critical section. Each is held for a unit after the other is about to ask. */
static void locks(int unit)
{
    int is_first = 1;
    omp_lock_t lock;
    omp_init_lock(&lock);
    for (int i = 0; i < 100; i++) {
        omp_set_lock(&lock);
        omp_unset_lock(&lock);
    }
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            omp_set_lock(&lock);
#pragma omp barrier
        if (omp_get_thread_num() == 0) {
            await_touches(1);
            nap(unit);
        } else if (!omp_test_lock(&lock)) {
            nap(unit);
            touch();
            omp_set_lock(&lock);
        }
        omp_unset_lock(&lock);
#pragma omp barrier
        touch();
#pragma omp critical
        {
            await_touches(3);
            if (is_first)
                nap(unit);
            is_first = 0;
        }
    }
}

static void *pair(void *unused)
{
#pragma omp parallel num_threads(2)
#pragma omp task /* paired */
    touch();
    return unused;
}

static void leagues(int n)
{
    for (int i = 0; i < n; i++) {
#pragma omp teams num_teams(2)
#pragma omp parallel num_threads(2)
        nap(0);
        pair(NULL);
    }
}

static void roots(int n)
{
    pair(NULL);
    for (int i = 0; i < n; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, pair, NULL);
        pthread_join(thread, NULL);
    }
}

static void forks(int n)
{
    pair(NULL);
    if (fork() == 0) {
        pair(NULL);
        exit(0);
    }
    wait(&n);
    if (n == 0)
        pair(NULL);
}

/* Exits with `status`, or is killed if that is 0, while another thread is at work. */
static void ends(int status)
{
#pragma omp parallel num_threads(3)
    {
#pragma omp barrier
        touch();
        if (omp_get_thread_num() == 1)
            pause();
        if (omp_get_thread_num() == 0) {
            await_touches(3);
#pragma omp task if (0) /* fatal */
            status ? exit(status) : (void)raise(SIGKILL);
        }
    }
}

static void deep(int stack_size)
{
#pragma omp parallel
    {
        volatile char *bytes = __builtin_alloca(stack_size);
        for (int i = stack_size - 1; i >= 0; i -= 4096)
            bytes[i] = 1;
        touch();
    }
}

static volatile sig_atomic_t nb_prepared, nb_forks, is_child;

static void count_preparation(void)
{
    nb_prepared++;
}

static void note_child(void)
{
    is_child = 1;
}

static void fork_and_wait(int signal_number)
{
    int status = signal_number;
    pid_t child = fork();
    if (child == 0)
        _exit(!is_child);
    if (waitpid(child, &status, 0) != child || status != 0 || ++nb_forks != nb_prepared)
        _exit(1);
    ualarm(1000, 0);
}

/* A timer's handler forks, while the only thread starts the runtime, runs regions or allocates. */
static void checkpoints(int n)
{
    pthread_atfork(count_preparation, NULL, note_child);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_and_wait, .sa_flags = SA_RESTART},
              NULL);
    ualarm(1000, 0);
    while (nb_forks < n) {
#pragma omp parallel num_threads(1)
        nb_touches = 1;
        for (int i = 0; i < 20; i++) {
            void *volatile memory = malloc(5000);
            free(memory);
        }
    }
    signal(SIGALRM, SIG_IGN);
}

static void exit_well(int signal_number)
{
    exit(signal_number != SIGTERM);
}

/* Exits from a handler on a stack of this size, below which is a gap. */
static void small_stack(int size)
{
    enum { GAP = 1 << 20 };
    char *memory =
        mmap(NULL, GAP + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, GAP, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = memory + GAP, .ss_size = size}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = exit_well, .sa_flags = SA_ONSTACK}, NULL);
    pair(NULL);
    raise(SIGTERM);
    abort();
}

/* Traps floating-point exceptions, and counts the flags that are raised as a failure. */
static void traps(int unused)
{
    (void)unused;
    int wanted = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    if (feenableexcept(wanted) < 0)
        wanted = 0;
    pair(NULL);
    if (fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) || fegetexcept() != wanted)
        exit(1);
}

static void hard_pause(int unused)
{
    (void)unused;
    void *(*volatile not_inlined)(void *) = pair; /* the thread's number in libomp is lost */
    not_inlined(NULL);
    omp_pause_resource_all(omp_pause_hard);
    not_inlined(NULL);
}

#ifdef __clang__ /* GCC's omp.h has no such function */
static void paused(int n)
{
    pair(NULL);
    omp_control_tool(omp_control_tool_pause, 0, NULL);
    for (int i = 0; i < n; i++)
        pair(NULL);
    omp_control_tool(omp_control_tool_start, 0, NULL);
    pair(NULL);
}
#else
#define paused NULL
#endif

int main(int argc, char **argv)
{
    const case_t cases[] = {{CASE(uneven)},
                            {CASE(nested)},
                            {CASE(barriers)},
                            {CASE(doacross)},
                            {CASE(locks)},
                            {CASE(roots)},
                            {CASE(forks)},
                            {CASE(ends)},
                            {CASE(paused)},
                            {CASE(deep)},
                            {CASE(traps)},
                            {CASE(small_stack)},
                            {CASE(leagues)},
                            {CASE(shares)},
                            {CASE(checkpoints)},
                            {CASE(hard_pause)},
                            {0}};
    return run_case(cases, argc, argv, 0);
}
