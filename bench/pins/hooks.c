/* Times empty tasks through the PINS hooks, in turn with bare reads of the recorder's clock.
 * Usage: bench_pins TASKS plain|parameters|enter|suspend. The last two run each task inside
 * another. Prints the nanoseconds per task and per clock read. */
#include <parsec_prof/pins.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 10 };

static inline uint64_t read_clock(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return parsec_prof_now();
#endif
}

static uint64_t time_clock(uint64_t count)
{
    uint64_t start = parsec_prof_now();
    for (uint64_t i = 0; i < count; i++)
        __asm__ volatile("" : : "r"(read_clock()));
    return parsec_prof_now() - start;
}

static uint64_t time_tasks(int task_class, int32_t *parameters, uint64_t first, uint64_t count)
{
    parsec_prof_task_t task = parsec_prof_task_make(task_class, 1, 0, parameters);
    uint64_t start = parsec_prof_now();
    for (uint64_t id = first; id < first + count; id++) {
        task.identity.id = id;
        if (parameters)
            parameters[0] = (int32_t)(id % 64), parameters[1] = (int32_t)(id / 64);
        parsec_prof_task_begin(&task);
        __asm__ volatile("" : : : "memory"); /* the task's body */
        parsec_prof_task_end(&task);
    }
    return parsec_prof_now() - start;
}

static uint64_t time_nested_tasks(int task_class, bool enters, uint64_t first, uint64_t count)
{
    parsec_prof_task_t task = parsec_prof_task_make(task_class, 1, 0, NULL), outer = task;
    uint64_t start = parsec_prof_now();
    parsec_prof_task_begin(&outer);
    for (uint64_t id = first + 1; id <= first + count; id++) {
        task.identity.id = id;
        if (enters) {
            parsec_prof_task_enter(&task, &outer);
            parsec_prof_task_leave(&task, &outer);
        } else {
            parsec_prof_task_suspend(&outer);
            parsec_prof_task_begin(&task);
            parsec_prof_task_end(&task);
            parsec_prof_task_resume(&outer);
        }
    }
    parsec_prof_task_end(&outer);
    return parsec_prof_now() - start;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    uint64_t count = strtoull(argv[1], NULL, 10) / ROUNDS, in_tasks = 0, in_clock = 0;
    int32_t values[3] = {0}, *parameters = strcmp(argv[2], "parameters") == 0 ? values : NULL;
    bool enters = strcmp(argv[2], "enter") == 0, nests = enters || strcmp(argv[2], "suspend") == 0;
    if (parsec_prof_pins_init(0) < 0)
        return 1;
    int key =
        parsec_prof_task_class("task", parameters ? "m{int32_t};n{int32_t};k{int32_t}" : NULL);
    parsec_prof_worker_begin(0, "worker");
    for (uint64_t round = 0; round < ROUNDS; round++) {
        in_clock += time_clock(count);
        in_tasks += nests ? time_nested_tasks(key, enters, round * count, count)
                          : time_tasks(key, parameters, round * count, count);
    }
    parsec_prof_stats_t stats = {.size = sizeof stats};
    uint64_t expected = parsec_prof_is_on() ? count * ROUNDS * (nests ? 4 : 2) : 0;
    if (parsec_prof_pins_fini() < 0 || parsec_prof_trace_stats(&stats) < 0 ||
        stats.written < expected) {
        fputs("bench_pins: not every task was recorded\n", stderr);
        return 1;
    }
    double total = (double)(count * ROUNDS);
    printf("%f %f\n", (double)in_tasks / total, (double)in_clock / total);
    return 0;
}
