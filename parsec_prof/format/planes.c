/* Splits numbers into byte planes, in portable vector code. */
#include "parsec_prof/format/planes.h"

#include <string.h>

/* The compiler maps these to SSE2 or NEON, which every x86-64 and AArch64 processor has. */
typedef uint8_t bytes_t __attribute__((vector_size(16)));
typedef uint64_t pair_t __attribute__((vector_size(16)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (bytes_t){__VA_ARGS__})
#endif

enum { PAIRS = PP_COLUMN_GROUP / 2 };

/* Rotates the seven bits of each byte's position by one. Four times over, that takes byte b of
 * number n, at 8n + b, to 16b + n. */
static inline void interleave(const bytes_t *in, bytes_t *out)
{
    for (int i = 0; i < PAIRS / 2; i++) {
        bytes_t a = in[i], b = in[i + PAIRS / 2];
        out[2 * i] = SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        out[2 * i + 1] =
            SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
}

static inline pair_t load_pair(const uint64_t *values)
{
    pair_t pair;
    memcpy(&pair, values, sizeof pair);
    return pair;
}

static inline __attribute__((always_inline)) void split(pp_split_t *state, const uint64_t *base,
                                                        const uint32_t *groups, size_t count,
                                                        pp_column_form_t form)
{
    pp_planes_t *planes = state->planes;
    uint64_t before = state->before;
    pair_t any = {state->any};
    for (size_t at = state->at, end = at + count * PP_COLUMN_GROUP; at < end;
         at += PP_COLUMN_GROUP) {
        const uint64_t *group = base + *groups++;
        bytes_t rows[PAIRS], other[PAIRS];
        for (int i = 0; i < PAIRS; i++) {
            pair_t pair = load_pair(group + 2 * i);
            if (form == PP_COLUMN_STEPS)
                pair -= i ? load_pair(group + 2 * i - 1) : (pair_t){before, group[0]};
            if (form != PP_COLUMN_AS_IS)
                pair = pair << 1 ^ -(pair >> 63);
            any |= pair;
            rows[i] = (bytes_t)pair;
        }
        before = group[PP_COLUMN_GROUP - 1];
        interleave(rows, other);
        interleave(other, rows);
        interleave(rows, other);
        interleave(other, rows);
        for (int plane = 0; plane < 8; plane++)
            memcpy(planes->planes[plane] + at, &rows[plane], sizeof *rows);
    }
    *state =
        (pp_split_t){planes, form, state->at + count * PP_COLUMN_GROUP, before, any[0] | any[1]};
}

/* A loop for each form. */
void pp_split_portable(pp_split_t *state, const uint64_t *base, const uint32_t *groups,
                       size_t count)
{
    if (state->form == PP_COLUMN_AS_IS)
        split(state, base, groups, count, PP_COLUMN_AS_IS);
    else if (state->form == PP_COLUMN_ZIGZAG)
        split(state, base, groups, count, PP_COLUMN_ZIGZAG);
    else
        split(state, base, groups, count, PP_COLUMN_STEPS);
}
