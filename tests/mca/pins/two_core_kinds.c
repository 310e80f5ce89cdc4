/* Preloaded, this makes each core a kind of its own, whose PMU has the type 100 + its number. The
 * folder "pmus" stands in for sysfs. A hardware counter becomes a real task clock that runs on its
 * PMU's core alone, or on FIRST_CORE if it names no PMU, so the kernel's times are real too. */
#include <dlfcn.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_TYPE = 100, PMU_SHIFT = 32 };

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int glob(const char *pattern, int flags,
                                                int (*on_error)(const char *, int), glob_t *found)
{
    __typeof__(&glob) real = dlsym(RTLD_NEXT, "glob");
    return real(strstr(pattern, "event_source") ? "pmus/*/cpus" : pattern, flags, on_error, found);
}

__attribute__((visibility("default"))) long syscall(long number, ...)
{
    static long (*real)(long, ...);
    if (!real)
        real = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    struct perf_event_attr event;
    if (number == SYS_perf_event_open &&
        (event = *(struct perf_event_attr *)words[0]).type == PERF_TYPE_HARDWARE) {
        long pmu = (long)(event.config >> PMU_SHIFT);
        const char *first = getenv("FIRST_CORE");
        words[2] = pmu ? pmu - FIRST_TYPE : strtol(first ? first : "0", NULL, 10);
        event.type = PERF_TYPE_SOFTWARE;
        event.config = PERF_COUNT_SW_TASK_CLOCK;
        words[0] = (long)&event;
    }
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
