/* The hash of this folder's tables, whose keys are addresses. */
#ifndef PP_OMPT_SPREAD_H
#define PP_OMPT_SPREAD_H

#include <stddef.h>
#include <stdint.h>

/* A number of `bits` bits, from 1 up. With one round, the keys of some strides would pile up. */
static inline size_t spread(uint64_t key, int bits)
{
    const uint64_t golden = UINT64_C(0x9E3779B97F4A7C15);
    key *= golden;
    return (key ^ key >> 32) * golden >> (64 - bits);
}

#endif
