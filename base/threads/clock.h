/* The clocks: the processor's cycle counter, and the system's in nanoseconds. */
#ifndef PP_BASE_THREADS_CLOCK_H
#define PP_BASE_THREADS_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t pp_nanoseconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline uint64_t pp_monotonic(void)
{
    return pp_nanoseconds(CLOCK_MONOTONIC);
}

#if defined(__x86_64__)
#define PP_CYCLE_CLOCKSOURCE "tsc"
static inline uint64_t pp_cycles(void)
{
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
#define PP_CYCLE_CLOCKSOURCE "arch_sys_counter"
static inline uint64_t pp_cycles(void)
{
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}
#else
#define PP_CYCLE_CLOCKSOURCE "no cycle counter"
#define pp_cycles pp_monotonic
#endif

/* A trace's times are ticks: cycles if `cycles` is set, and else monotonic nanoseconds. */
static inline uint64_t pp_ticks(bool cycles)
{
    return cycles ? pp_cycles() : pp_monotonic();
}

/* Whether the kernel itself keeps time by the cycle counter, and so has found it steady. */
bool pp_cycles_are_trusted(void);

typedef struct {
    uint64_t ticks, monotonic, wall;
} pp_reading_t;

/* All three clocks at one instant. */
pp_reading_t pp_read_clocks(bool cycles);

/* What pp_ticks() read at a monotonic time in the past, going by its rate since `earlier`. */
uint64_t pp_ticks_at(bool cycles, const pp_reading_t *earlier, uint64_t time);

/* What pp_ticks() takes here, in nanoseconds. */
double pp_ticks_cost(bool cycles);

#endif
