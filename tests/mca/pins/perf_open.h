/* Stands in front of syscall(), so that a preloaded library can change what is counted. */
#ifndef TESTS_PERF_OPEN_H
#define TESTS_PERF_OPEN_H

#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The includer defines this. It gets the arguments of each perf_event_open. */
static void change_counter(struct perf_event_attr *event, pid_t thread, long *cpu);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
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
    struct perf_event_attr event = {0};
    if (number == SYS_perf_event_open) {
        /* The caller may have an older, smaller struct. */
        const struct perf_event_attr *given = (const struct perf_event_attr *)words[0];
        size_t size = given->size ? given->size : PERF_ATTR_SIZE_VER0;
        words[0] = (long)memcpy(&event, given, size < sizeof event ? size : sizeof event);
        change_counter(&event, (pid_t)words[1], &words[2]);
    }
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

#endif
