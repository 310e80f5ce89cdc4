/* Seeded random numbers, the same on every machine. */
#ifndef TESTS_RECORDER_RANDOM_H
#define TESTS_RECORDER_RANDOM_H

#include <stdint.h>

static inline uint64_t next_random(uint64_t *state)
{
    uint64_t value = *state += UINT64_C(0x9E3779B97F4A7C15);
    value = (value ^ value >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    value = (value ^ value >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return value ^ value >> 32;
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    return next_random(state) % limit;
}

/* Small numbers as often as large ones. */
static inline uint64_t random_magnitude(uint64_t *state)
{
    uint64_t value = next_random(state);
    return value >> random_below(state, 64);
}

#endif
