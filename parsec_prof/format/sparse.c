/* A plane of bytes that are nearly all the same: its usual byte, a varint count of exceptions, and
 * for each the bytes skipped before it (varint) and its own. */
#include "parsec_prof/format/column.h"

enum {
    SPARSE_RATIO = 16, /* an exception takes two or three bytes, and deflates badly */
    STRIDE = 64
};

#ifdef __SSE2__

#include <emmintrin.h>

/* A bit for each of 16 bytes that is not the usual one. */
static inline uint64_t unusual(const uint8_t *bytes, uint8_t usual)
{
    __m128i same =
        _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)bytes), _mm_set1_epi8((char)usual));
    return _mm_movemask_epi8(same) ^ 0xFFFF;
}

#else

/* The product has the sum of a word's bytes in its highest. */
static inline uint64_t unusual(const uint8_t *bytes, uint8_t usual)
{
    typedef uint8_t bytes_t __attribute__((vector_size(16)));
    const bytes_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint64_t ones = UINT64_C(0x0101010101010101);
    bytes_t all;
    memcpy(&all, bytes, sizeof all);
    all = (bytes_t)(all != usual) & bits;
    uint64_t halves[2];
    memcpy(halves, &all, sizeof all);
    return (halves[0] * ones >> 56) | (halves[1] * ones >> 56) << 8;
}

#endif

/* False as soon as there are too many. */
static bool mark_exceptions(const uint8_t *plane, size_t count, uint8_t usual, uint64_t *marks,
                            size_t *nb_exceptions)
{
    size_t found = 0;
    for (size_t i = 0; i < count && found <= count / SPARSE_RATIO; i += STRIDE) {
        uint64_t mark = unusual(plane + i, usual) | unusual(plane + i + 16, usual) << 16 |
                        unusual(plane + i + 32, usual) << 32 | unusual(plane + i + 48, usual) << 48;
        if (count - i < STRIDE)
            mark &= (UINT64_C(1) << (count - i)) - 1;
        *marks++ = mark;
        found += mark ? __builtin_popcountll(mark) : 0;
    }
    *nb_exceptions = found;
    return found <= count / SPARSE_RATIO;
}

uint8_t *pp_sparse_encode(const uint8_t *plane, size_t count, uint8_t *out)
{
    uint8_t usual = plane[count / 4] == plane[count / 2] ? plane[count / 2] : plane[count - 1];
    uint64_t marks[PP_COLUMN_MAX / STRIDE];
    size_t left;
    if (count < 3 || !mark_exceptions(plane, count, usual, marks, &left))
        return NULL;
    out = pp_put_varint(pp_put(out, usual, 1), left);
    for (size_t i = 0, next = 0; i < count && left > 0; i += STRIDE)
        for (uint64_t mark = marks[i / STRIDE]; mark; mark &= mark - 1, left--) {
            size_t at = i + __builtin_ctzll(mark);
            out = pp_put(pp_put_varint(out, at - next), plane[at], 1);
            next = at + 1;
        }
    return out;
}

const uint8_t *pp_sparse_decode(pp_input_t *in, size_t count, uint8_t *plane)
{
    memset(plane, (int)pp_get(in, 1), count);
    size_t next = 0;
    for (uint64_t others = pp_get_varint(in); others > 0 && !in->failed; others--) {
        uint64_t skipped = pp_get_varint(in);
        if (skipped >= count - next) {
            in->failed = true;
            break;
        }
        next += skipped;
        plane[next++] = (uint8_t)pp_get(in, 1);
    }
    return plane;
}
