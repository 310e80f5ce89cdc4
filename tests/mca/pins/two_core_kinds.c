/* Preloaded, this makes each core a kind of its own, whose PMU has the type 100 + its number. The
 * folder "pmus" stands in for sysfs. A hardware counter becomes a real task clock that runs on its
 * PMU's core alone, or on FIRST_CORE if it names no PMU, so the kernel's times are real too. */
#include "perf_open.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_TYPE = 100, PMU_SHIFT = 32 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int glob(const char *pattern, int flags,
                                                int (*on_error)(const char *, int), glob_t *found)
{
    __typeof__(&glob) real = dlsym(RTLD_NEXT, "glob");
    return real(strstr(pattern, "event_source") ? "pmus/*/cpus" : pattern, flags, on_error, found);
}

static void change_counter(struct perf_event_attr *event, pid_t thread, long *cpu)
{
    (void)thread;
    if (event->type != PERF_TYPE_HARDWARE)
        return;
    long pmu = (long)(event->config >> PMU_SHIFT);
    const char *first = getenv("FIRST_CORE");
    *cpu = pmu ? pmu - FIRST_TYPE : strtol(first ? first : "0", NULL, 10);
    event->type = PERF_TYPE_SOFTWARE;
    event->config = PERF_COUNT_SW_TASK_CLOCK;
}
