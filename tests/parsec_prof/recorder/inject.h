/* Faults that a test can inject into the static library's allocations and system calls. */
#ifndef TESTS_RECORDER_INJECT_H
#define TESTS_RECORDER_INJECT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *only;                    /* the one function whose calls count, or NULL for all */
    long first, last;                    /* the calls, from 1, that fail */
    int error;                           /* 0: one that is typical of the function */
    bool shared_only;                    /* only mappings of files count */
    long write_delay;                    /* microseconds */
    long file_system;                    /* what statfs() gives as the type, unless 0 */
    int64_t monotonic_shift, wall_shift; /* seconds */
    long calls;
    const char *failed; /* the last function that was made to fail */
} injection_t;

extern injection_t injection;

#endif
