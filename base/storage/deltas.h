/* Codes a record of words as its differences from the one before, which in sorted order are mostly
 * small. A byte gives the lengths of two differences, and their bytes follow it. */
#ifndef PP_BASE_STORAGE_DELTAS_H
#define PP_BASE_STORAGE_DELTAS_H

#include "base/storage/bytes.h"

#include <stdint.h>
#include <string.h>

/* The most bytes that coding or decoding a record touches. */
static inline size_t pp_deltas_room(size_t words)
{
    return 8 * words + (words + 1) / 2;
}

/* Returns how many of the 8 bytes that it writes count. */
static inline unsigned pp_delta_put(uint8_t *out, int64_t word, int64_t before)
{
    uint64_t folded = pp_zigzag((uint64_t)word - (uint64_t)before);
    pp_put(out, folded, sizeof folded);
    return (unsigned)(71 - __builtin_clzll(folded | 1)) / 8 - !folded;
}

static inline void pp_delta_get(const uint8_t *in, unsigned length, int64_t *word)
{
    uint64_t folded;
    memcpy(&folded, in, sizeof folded);
    folded &= ((UINT64_C(1) << 4 * length << 4 * length) - 1);
    *word = (int64_t)((uint64_t)*word + pp_unzigzag(folded));
}

/* Returns the end of the code. */
static inline uint8_t *pp_deltas_put(uint8_t *out, const int64_t *record, const int64_t *before,
                                     size_t words)
{
    for (size_t i = 0; i < words; i += 2) {
        unsigned first = pp_delta_put(out + 1, record[i], before[i]);
        unsigned second =
            i + 1 < words ? pp_delta_put(out + 1 + first, record[i + 1], before[i + 1]) : 0;
        *out = (uint8_t)(first | second << 4);
        out += 1 + first + second;
    }
    return out;
}

/* Turns `record` into the next one, and returns the end of its code. */
static inline uint8_t *pp_deltas_get(uint8_t *in, int64_t *record, size_t words)
{
    for (size_t i = 0; i < words; i += 2) {
        unsigned first = *in & 15, second = *in >> 4;
        pp_delta_get(in + 1, first, &record[i]);
        if (i + 1 < words)
            pp_delta_get(in + 1 + first, second, &record[i + 1]);
        in += 1 + first + second;
    }
    return in;
}

#endif
