/* Puts a device's times on the host's clock. Few drivers can read both clocks at once, but every
 * command bounds their offset: it was queued during its call, and ended before we heard of it. */
#ifndef PP_BACKENDS_OPENCL_DEVICE_CLOCK_H
#define PP_BACKENDS_OPENCL_DEVICE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t called, returned, reported; /* on the host's clock */
    uint64_t queued, start, end;         /* on the device's */
} command_times_t;

/* A zeroed one knows nothing yet. */
typedef struct {
    uint64_t offset; /* modulo 2^64 */
    bool is_set;
} device_clock_t;

/* When the command started, on the host's clock. The offset moves only as far as the bounds force
 * it to, which follows drift and otherwise keeps the device's own intervals. */
static inline uint64_t device_clock_place(device_clock_t *clock, const command_times_t *times)
{
    const uint64_t most[] = {times->returned - times->queued, times->reported - times->end};
    uint64_t least = times->called - times->queued;
    for (int i = 0; i < 2; i++)
        if ((int64_t)(clock->offset - most[i]) > 0)
            clock->offset = most[i];
    if (!clock->is_set || (int64_t)(clock->offset - least) < 0)
        clock->offset = least;
    clock->is_set = true;
    return times->start + clock->offset;
}

#endif
