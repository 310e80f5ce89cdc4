/* OpenMP programs. Those that nap are for 4 threads, and those that compute for 2 or 1. */
#define _GNU_SOURCE
#include "twins.h"

#include <omp.h>
#include <sched.h>

static void slow_thread(bool is_repaired)
{
    for (int step = 0; step < 8; step++) {
#pragma omp parallel for schedule(static)
        for (int i = 0; i < 4; i++)
            nap(share(i == 2, is_repaired));
    }
}

static void moving_thread(bool is_repaired)
{
#pragma omp parallel
    for (int step = 0; step < 8; step++) {
        nap(share(omp_get_thread_num() == step % 4, is_repaired));
#pragma omp barrier
    }
}

static void triangular_loop(bool is_repaired)
{
    omp_set_schedule(is_repaired ? omp_sched_dynamic : omp_sched_static, 0);
#pragma omp parallel for schedule(runtime)
    for (int i = 64; i > 0; i--)
        compute(i * 300000L);
}

static void serial_code(bool is_repaired)
{
    for (int step = 0; step < 4; step++) {
        if (is_repaired) {
#pragma omp parallel
            nap(30);
        } else {
            nap(120);
        }
#pragma omp parallel
        nap(40);
    }
}

static void single(bool is_repaired)
{
#pragma omp parallel
    for (int step = 0; step < 6; step++) {
#pragma omp for
        for (int i = 0; i < 4; i++)
            nap(is_repaired ? 40 : 20);
#pragma omp single
        nap(is_repaired ? 0 : 80);
    }
}

static void chain_of_tasks(bool is_repaired)
{
    static char data[32];
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 32; i++) {
        char *datum = &data[is_repaired ? i : 0];
#pragma omp task depend(inout : datum[0])
        nap(20 + *datum);
    }
}

static void critical(bool is_repaired)
{
#pragma omp parallel for schedule(static)
    for (int i = 0; i < 32; i++) {
        nap(is_repaired ? 25 : 5);
#pragma omp critical
        nap(is_repaired ? 0 : 20);
    }
}

static void short_regions(bool is_repaired)
{
    int regions = is_repaired ? 10 : 20000;
    for (int i = 0; i < regions; i++) {
#pragma omp parallel
        compute(100000000 / regions);
    }
}

static void short_tasks(bool is_repaired)
{
    int tasks = is_repaired ? 200 : 400000;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < tasks; i++) {
#pragma omp task
        compute(100000000 / tasks);
    }
}

static void shared_core(bool is_repaired)
{
    cpu_set_t first;
    CPU_ZERO(&first);
    CPU_SET(sched_getcpu(), &first);
#pragma omp parallel
    {
        if (!is_repaired)
            sched_setaffinity(0, sizeof first, &first);
        compute(300000000);
    }
}

int main(int argc, char **argv)
{
    static const twin_t twins[] = {{"slow_thread", slow_thread},
                                   {"moving_thread", moving_thread},
                                   {"triangular_loop", triangular_loop},
                                   {"serial_code", serial_code},
                                   {"single", single},
                                   {"chain_of_tasks", chain_of_tasks},
                                   {"critical", critical},
                                   {"short_regions", short_regions},
                                   {"short_tasks", short_tasks},
                                   {"shared_core", shared_core}};
    return run_twin(twins, sizeof twins / sizeof *twins, argc, argv);
}
