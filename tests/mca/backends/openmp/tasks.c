/* OpenMP's kinds of task. A comment that ends a construct's line is the tests' name for it. */
#include "cases.h"

static int fib(int n)
{
    int a, b;
    if (n < 2)
        return n;
#pragma omp task shared(a) /* left */
    a = fib(n - 1);
#pragma omp task shared(b) /* right */
    b = fib(n - 2);
#pragma omp taskwait
    return a + b;
}

static void fibonacci(int n)
{
    nb_touches = fib(n);
}

/* Clang makes a jump of the last call into the runtime, so its return address is no guide. */
static void tree(int depth)
{
    if (depth == 0)
        return;
#pragma omp task /* first */
    tree(depth - 1);
#pragma omp task /* last */
    tree(depth - 1);
}

static void chain(int n)
{
    for (int i = 0; i < n; i++) {
#pragma omp task depend(inout : nb_touches) /* link */
        touch();
    }
}

static void suspended(int milliseconds)
{
#pragma omp task /* parent */
    {
#pragma omp task /* sleeper */
        nap(milliseconds);
#pragma omp taskwait
    }
}

static void untied(int n)
{
    static int cells[100000];
    for (int i = 0; i < n; i++) {
#pragma omp task untied /* untied */
        {
#pragma omp task depend(out : cells[i]) /* early */
            touch();
#pragma omp taskyield
#pragma omp task depend(in : cells[i]) /* late */
            touch();
#pragma omp taskwait
            touch();
        }
    }
}

/* For a team of two: once the other thread is in the third task, it has left the first. */
static void detached(int unused)
{
    (void)unused;
    omp_event_handle_t event;
#pragma omp task detach(event) depend(out : nb_touches) /* detached */
    touch();
#pragma omp task depend(in : nb_touches) /* released */
    touch();
    await_touches(1);
#pragma omp task
    touch();
    await_touches(2);
    omp_fulfill_event(event);
#pragma omp taskwait
}

static void taskloop(int n)
{
#pragma omp taskloop num_tasks(n) /* grouped */
    for (int i = 0; i < 10 * n; i++)
        touch();
#pragma omp taskloop num_tasks(3) nogroup /* loose */
    for (int i = 0; i < 30; i++)
        touch();
}

/* Each has n iterations: downwards, over unsigned numbers, with a reduction, and not deferred. */
static void taskloops(int n)
{
    int sum = 0;
#pragma omp taskloop num_tasks(5) /* downwards */
    for (int i = 2 * n; i > -n; i -= 3)
        touch();
#pragma omp taskloop grainsize(4) /* wide */
    for (unsigned long long i = -1ULL - n; i < -1ULL; i++)
        touch();
#pragma omp taskloop num_tasks(5) reduction(+ : sum) /* reduced */
    for (int i = 0; i < n; i++)
        sum++;
#pragma omp taskloop num_tasks(5) if (0) /* at_once */
    for (int i = 0; i < n; i++)
        touch();
    nb_touches += sum;
}

static void taskgroup(int milliseconds)
{
#pragma omp taskgroup
    {
#pragma omp task /* child */
        {
#pragma omp task /* grandchild */
            nap(milliseconds);
        }
    }
}

static void mutexes(int n)
{
#pragma omp task depend(out : nb_touches) /* writer */
    touch();
    for (int i = 0; i < n; i++) {
#pragma omp task depend(mutexinoutset : nb_touches) /* mutex */
        touch();
    }
    for (int i = 0; i < 2; i++) {
#pragma omp task depend(in : nb_touches) /* reader */
        touch();
    }
}

static void undeferred(int milliseconds)
{
#pragma omp task depend(out : nb_touches) /* slow */
    nap(milliseconds);
#pragma omp task if (0) depend(inout : nb_touches) /* inline */
    touch();
#pragma omp task depend(in : nb_touches) /* after */
    touch();
#pragma omp taskwait depend(inout : nb_touches)
#pragma omp task if (0) /* unrelated */
    touch();
}

static void exclusive(int n)
{
    for (int i = 0; i < n; i++) {
#pragma omp task depend(out : nb_touches) /* before */
        touch();
#pragma omp task if (0) depend(mutexinoutset : nb_touches) /* exclusive */
        touch();
    }
}

static void exclusives(int n)
{
    static char a[32];
    for (int i = 0; i < n; i++) {
#pragma omp task depend(iterator(k = 0 : 32), mutexinoutset : a[k]) if (i % 2) /* many */
        touch();
#pragma omp taskwait
    }
}

static void cancelled(int n)
{
#pragma omp taskgroup
    {
#pragma omp task depend(out : nb_touches) /* canceller */
        {
            nap(50);
#pragma omp cancel taskgroup
        }
        for (int i = 0; i < n; i++) {
#pragma omp task depend(in : nb_touches) /* discarded */
            touch();
        }
    }
}

/* Every task has an address of its own, and reads one that is never written. */
static void stream(int n)
{
    char *cells = malloc(n), constant = 0;
    for (int i = 0; i < n; i++) {
#pragma omp task depend(out : cells[i]) depend(in : constant)
        touch();
        if (i % 1000 == 999) {
#pragma omp taskwait
        }
    }
#pragma omp taskwait
    free(cells);
}

static void scattered(int n)
{
    static char cells[1000];
    for (int i = 0; i < 2 * n; i++) {
#pragma omp task depend(inout : cells[i % n])
        touch();
    }
}

/* Each address has two tasks, the first of which has long finished when the second comes. */
static void distant(int n)
{
    char *cells = malloc(n);
    for (int i = 0; i < 2 * n; i++) {
#pragma omp task depend(inout : cells[i % n])
        touch();
        if (i % 1000 == 999) {
#pragma omp taskwait
        }
    }
#pragma omp taskwait
    free(cells);
}

/* The parents run one after another, and their children are not siblings. */
static void cousins(int n)
{
    for (int i = 0; i < n; i++) {
#pragma omp task if (0)
        chain(3);
    }
}

static void looped(int n)
{
#pragma omp parallel for schedule(dynamic) num_threads(1)
    for (int i = 0; i < n; i++) {
#pragma omp task if (0) /* looped */
        touch();
    }
}

/* Each task reads what all the earlier ones write, which is nothing for the first. */
static void iterated(int n)
{
    static char cells[100];
#pragma omp task depend(iterator(j = n : n), in : cells[j])
    touch();
    for (int i = 0; i < n; i++) {
#pragma omp task depend(iterator(j = 0 : i), in : cells[j]) depend(out : cells[i]) /* iterated */
        touch();
    }
}

/* Each task follows the one before it and the seventh before, and every third is not deferred. */
static void mixed(int n)
{
    static char a[8];
    for (int i = 0; i < n; i++) {
#pragma omp task depend(out : a[i % 8]) depend(in : a[(i + 1) % 8]) if (i % 3) /* mixed */
        touch();
    }
}

int main(int argc, char **argv)
{
    const case_t cases[] = {{CASE(fibonacci)},  {CASE(tree)},
                            {CASE(chain)},      {CASE(suspended)},
                            {CASE(untied)},     {CASE(detached)},
                            {CASE(taskloop)},   {CASE(taskgroup)},
                            {CASE(mutexes)},    {CASE(undeferred)},
                            {CASE(cancelled)},  {CASE(stream)},
                            {CASE(scattered)},  {CASE(exclusive)},
                            {CASE(cousins)},    {CASE(looped)},
                            {CASE(iterated)},   {CASE(mixed)},
                            {CASE(exclusives)}, {CASE(taskloops)},
                            {CASE(distant)},    {0}};
    return run_case(cases, argc, argv, 1);
}
