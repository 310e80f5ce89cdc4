/* Two fibers on neighbouring stacks, each of which works, yields, and works again. The argument
 * names a case of test_functions.py. With -DOWN_SWITCH they switch as task runtimes do, without the
 * C library. With -DLOCAL_STACKS their stacks are a part of the main thread's. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define APART __attribute__((noinline)) static
#define UNSEEN __attribute__((no_instrument_function)) static

enum { STACK_SIZE = 1 << 17, HOME = 2 };

static char (*stacks)[STACK_SIZE];
static bool goes_directly;

#ifdef OWN_SWITCH
static void *contexts[3];

void switch_stacks(void **saved, void *target);
__asm__(".text; switch_stacks: push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
        "mov %rsp, (%rdi); mov %rsi, %rsp;"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");

UNSEEN void go(int from, int to)
{
    switch_stacks(&contexts[from], contexts[to]);
}

UNSEEN void make(int fiber, void (*function)(void))
{
    void **end = (void **)(stacks[fiber] + STACK_SIZE);
    end[-1] = NULL;
    end[-2] = (void *)function;
    contexts[fiber] = end - 8;
}
#else
static ucontext_t contexts[3];

UNSEEN void go(int from, int to)
{
    swapcontext(&contexts[from], &contexts[to]);
}

UNSEEN void make(int fiber, void (*function)(void))
{
    getcontext(&contexts[fiber]);
    contexts[fiber].uc_stack = (stack_t){.ss_sp = stacks[fiber], .ss_size = STACK_SIZE};
    contexts[fiber].uc_link = &contexts[HOME];
    makecontext(&contexts[fiber], function, 0);
}
#endif

UNSEEN long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

APART void work(long nanoseconds)
{
    long start = now(), passed;
    while ((passed = now() - start) < nanoseconds)
        continue;
    printf("%ld\n", passed);
}

APART void yield(int fiber)
{
    go(fiber, goes_directly ? !fiber : HOME);
}

APART void light(void)
{
    work(100000);
    yield(0);
    work(100000);
}

APART void heavy(void)
{
    work(1000000);
    yield(1);
    work(1000000);
}

UNSEEN void run_light(void)
{
    light();
    go(0, goes_directly ? 1 : HOME);
}

UNSEEN void run_heavy(void)
{
    heavy();
    go(1, HOME);
}

APART void resume(int fiber)
{
    go(HOME, fiber);
}

UNSEEN void *resume_both(void *unused)
{
    resume(0);
    resume(1);
    return unused;
}

UNSEEN void make_both(void)
{
    make(0, run_light);
    make(1, run_heavy);
}

APART void once(void)
{
}

/* Both fibers end in the context that the first switch saved. */
APART void start(void)
{
#ifndef OWN_SWITCH
    static volatile int nb_returns;
    make(0, once);
    make(1, once);
    swapcontext(&contexts[HOME], &contexts[0]);
    work(0);
    if (nb_returns++ == 0)
        setcontext(&contexts[1]);
#endif
}

__attribute__((no_instrument_function)) int main(int argc, char **argv)
{
#ifndef LOCAL_STACKS
    static
#endif
        _Alignas(16) char room[2][STACK_SIZE];
    stacks = room;
    const char *name = argc > 1 ? argv[1] : "";
    make_both();
    if (strcmp(name, "twice") == 0) {
        start();
    } else if ((goes_directly = strcmp(name, "directly") == 0)) {
        resume(0);
    } else {
        if (strcmp(name, "abandoned") == 0) {
            resume_both(NULL);
            make_both();
        }
        resume_both(NULL);
        pthread_t thread;
        if (strcmp(name, "threads") != 0)
            resume_both(NULL);
        else if (pthread_create(&thread, NULL, resume_both, NULL) || pthread_join(thread, NULL))
            return 1;
    }
    return 0;
}
