/* Spreading a word or a text over the slots of a table. */
#ifndef PP_BASE_CONTAINERS_HASH_H
#define PP_BASE_CONTAINERS_HASH_H

#include <stdint.h>

/* 2^64 over the golden ratio. The high bits of a product depend on all of the other factor. */
#define PP_HASH_FACTOR UINT64_C(0x9E3779B97F4A7C15)

/* A slot of a table that has 2^`bits`. */
static inline uint64_t pp_hash_bits(uint64_t key, unsigned bits)
{
    return key * PP_HASH_FACTOR >> (64 - bits);
}

/* FNV-1a, with its better-mixed high half folded down. */
static inline uint64_t pp_hash_text(const char *text)
{
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    return hash ^ hash >> 32;
}

#endif
