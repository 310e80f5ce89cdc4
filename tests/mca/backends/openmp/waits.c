/* Barriers, locks and other waits. A comment that ends a line is the tests' name for that line. */
#include "cases.h"

#include <pthread.h>

#define APART __attribute__((noinline)) static

/* ---- Meetings ---- */

/* Every member meets the others at each kind of barrier. */
APART void meetings(int n)
{
#pragma omp parallel /* region */
    {
        int copied = 0;
        touch();
#pragma omp barrier               /* explicit */
#pragma omp for schedule(dynamic) /* dynamic */
        for (int i = 0; i < n; i++)
            touch();
#pragma omp for schedule(static) /* static */
        for (int i = 0; i < n; i++)
            touch();
#pragma omp single /* single */
        touch();
#pragma omp sections /* sections */
        {
#pragma omp section
            touch();
#pragma omp section
            nap(0);
        }
        for (int i = 0; i < n; i++) {
#pragma omp single copyprivate(copied) /* copy */
            copied = i;
            if (copied != i)
                abort();
        }
#pragma omp master /* master */
        touch();
    }
}

/* The last member to arrive is another one in each round. */
APART void rounds(int n)
{
#pragma omp parallel
    for (int i = 0; i < n; i++) {
        if (omp_get_thread_num() == i % omp_get_num_threads())
            nap(1);
#pragma omp barrier
    }
}

APART void cancellable(int n)
{
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < n; i++) {
#pragma omp cancel for if (i == 1)
        }
#pragma omp barrier /* cancellable */
#pragma omp cancel parallel if (n < 0)
        touch();
    }
}

/* Teams of 2, 3, 3 and six teams of 1, and then one that has a false `if`. */
static void *nest(void *unused)
{
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
#pragma omp parallel num_threads(3)
        {
#pragma omp barrier
#pragma omp parallel num_threads(2)
            {
#pragma omp single
                touch();
}
}
}
#pragma omp parallel if (unused)
{
#pragma omp barrier
}
return NULL;
}

APART void hosts(int n)
{
    pthread_t threads[8];
    for (int i = 0; i < n; i++)
        pthread_create(&threads[i], NULL, nest, NULL);
    for (int i = 0; i < n; i++)
        pthread_join(threads[i], NULL);
}

/* ---- Calls that end their functions, and constructs that the compiler copies ---- */

APART void first(void)
{
#pragma omp parallel /* first */
    touch();
}

APART void second(void)
{
#pragma omp parallel /* second */
    nap(0);
}

APART void ends_in_barrier(void)
{
    touch();
#pragma omp barrier /* orphaned */
}

APART void ends_in_call(void)
{
    nap(0);
    ends_in_barrier();
}

APART void ends_in_taskwait(void)
{
#pragma omp task
    touch();
#pragma omp taskwait /* taskwait */
}

static inline __attribute__((always_inline)) void inlined(void)
{
#pragma omp barrier /* inlined */
    nap(0);
}

APART void tails(int n)
{
    static void (*volatile steps[])(void) = {first, second};
    for (int i = 0; i < n; i++)
        steps[i % 2]();
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
#pragma omp parallel /* unrolled_region */
        nap(i / 4);
    }
#pragma omp parallel /* last_region */
    {
        ends_in_barrier();
        ends_in_call();
        ends_in_taskwait();
        inlined();
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            touch();
#pragma omp barrier /* unrolled */
        }
        nap(0);
#pragma omp barrier /* last */
    }
}

APART void awaited(int n)
{
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskgroup /* taskgroup */
        {
#pragma omp task shared(n) depend(out : n)
            touch();
#pragma omp taskwait depend(in : n) /* depend */
            touch();
        }
#pragma omp taskloop num_tasks(2) /* taskloop */
        for (int i = 0; i < n; i++)
            touch();
    }
}

/* ---- Locks ---- */

static omp_lock_t plain;
static omp_nest_lock_t nestable;

/* The thread that has a lock keeps it until well after the other is about to ask. */
static void hold(int unit)
{
    static int nb_holds;
    if (omp_get_thread_num() == 0)
        return;
    touch();
    await_touches(2 * ++nb_holds);
    nap(unit);
}

static void await_holder(void)
{
    static int nb_asks;
#pragma omp barrier
    if (omp_get_thread_num() == 1)
        return;
    await_touches(2 * nb_asks++ + 1);
    touch();
}

/* Thread 0 waits for thread 1 at each kind of lock. */
APART void holders(int unit)
{
    omp_init_lock(&plain);
    omp_init_nest_lock(&nestable);
#pragma omp parallel num_threads(2)
    {
        await_holder();
        omp_set_lock(&plain); /* lock */
        hold(unit);
        omp_unset_lock(&plain);
        await_holder();
        if (omp_get_thread_num() == 0 || !omp_test_lock(&plain))
            omp_set_lock(&plain); /* tested */
        hold(unit);
        omp_unset_lock(&plain);
        await_holder();
        omp_set_nest_lock(&nestable); /* nestable */
        omp_set_nest_lock(&nestable);
        hold(unit);
        omp_unset_nest_lock(&nestable);
        omp_unset_nest_lock(&nestable);
        await_holder();
#pragma omp critical /* critical */
        hold(unit);
        await_holder();
#pragma omp critical(named) /* named */
        hold(unit);
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 3; i++) {
#pragma omp ordered /* ordered */
            nap(i);
        }
    }
}

/* Each thread holds many locks of its own at once. */
APART void unshared(int n)
{
#pragma omp parallel
    {
        omp_lock_t *locks = calloc(n, sizeof *locks);
        for (int i = 0; i < n; i++) {
            omp_init_lock(&locks[i]);
            omp_set_lock(&locks[i]);
        }
#pragma omp barrier
        for (int i = 0; i < n; i++)
            omp_unset_lock(&locks[i]);
        free(locks);
    }
}

/* Two threads wait for each other, until the alarm kills them. */
APART void deadlock(int seconds)
{
    omp_lock_t locks[2];
    omp_init_lock(&locks[0]);
    omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(2)
    {
        omp_set_lock(&locks[omp_get_thread_num()]);
#pragma omp barrier
        alarm(seconds);
        omp_set_lock(&locks[1 - omp_get_thread_num()]); /* deadlock */
    }
}

/* ---- The rest ---- */

APART void producer(int n)
{
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < n; i++) {
#pragma omp task if (0) /* produced */
        touch();
    }
}

APART void many_arguments(int a)
{
    int b = 2 * a, c = 3 * a, d = 4 * a, e = 5 * a, f = 6 * a, g = 7 * a, h = 8 * a;
    double half = 0.5 * a;
#pragma omp parallel num_threads(1) firstprivate(c, half)
    nb_touches = a + b + c + d + e + f + g + h + (int)half;
}

int main(int argc, char **argv)
{
    const case_t cases[] = {{CASE(meetings)}, {CASE(rounds)},         {CASE(cancellable)},
                            {CASE(hosts)},    {CASE(tails)},          {CASE(awaited)},
                            {CASE(holders)},  {CASE(unshared)},       {CASE(deadlock)},
                            {CASE(producer)}, {CASE(many_arguments)}, {0}};
    return run_case(cases, argc, argv, 0);
}
