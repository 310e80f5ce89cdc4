/* Splits numbers into byte planes with AVX-512: two byte permutations replace 32 steps of SSE2. */
#include "parsec_prof/format/planes.h"

#ifdef __x86_64__

#include "parsec_prof/format/avx512.h"

/* Byte b of each of 16 numbers that lie in two registers. */
#define FOUR(b) (b), (b) + 8, (b) + 16, (b) + 24
#define PLANE(b) FOUR(b), FOUR((b) + 32), FOUR((b) + 64), FOUR((b) + 96)

static const uint8_t order[128] = {PLANE(0), PLANE(1), PLANE(2), PLANE(3),
                                   PLANE(4), PLANE(5), PLANE(6), PLANE(7)};

PP_AVX512 static inline __m512i zigzag(__m512i values)
{
    return _mm512_xor_si512(_mm512_add_epi64(values, values), _mm512_srai_epi64(values, 63));
}

PP_AVX512 static inline void store_four(pp_planes_t *planes, int first, size_t at, __m512i bytes)
{
    _mm_storeu_si128((__m128i *)(planes->planes[first] + at), _mm512_castsi512_si128(bytes));
    _mm_storeu_si128((__m128i *)(planes->planes[first + 1] + at),
                     _mm512_extracti32x4_epi32(bytes, 1));
    _mm_storeu_si128((__m128i *)(planes->planes[first + 2] + at),
                     _mm512_extracti32x4_epi32(bytes, 2));
    _mm_storeu_si128((__m128i *)(planes->planes[first + 3] + at),
                     _mm512_extracti32x4_epi32(bytes, 3));
}

PP_AVX512 static void split_wide(pp_split_t *state, const uint64_t *base, const uint32_t *groups,
                                 size_t count)
{
    const __m512i low_order = _mm512_loadu_si512(order),
                  high_order = _mm512_loadu_si512(order + 64);
    __m512i before = _mm512_set1_epi64((long long)state->before), any = _mm512_setzero_si512();
    pp_planes_t *planes = state->planes;
    pp_column_form_t form = state->form;
    for (size_t i = 0, at = state->at; i < count; i++, at += PP_COLUMN_GROUP) {
        __m512i first = _mm512_loadu_si512(base + groups[i]);
        __m512i second = _mm512_loadu_si512(base + groups[i] + 8), last = second;
        if (form == PP_COLUMN_STEPS) {
            second = _mm512_sub_epi64(second, _mm512_alignr_epi64(second, first, 7));
            first = _mm512_sub_epi64(first, _mm512_alignr_epi64(first, before, 7));
        }
        before = last;
        if (form != PP_COLUMN_AS_IS) {
            first = zigzag(first);
            second = zigzag(second);
        }
        any = _mm512_or_si512(any, _mm512_or_si512(first, second));
        store_four(planes, 0, at, _mm512_permutex2var_epi8(first, low_order, second));
        store_four(planes, 4, at, _mm512_permutex2var_epi8(first, high_order, second));
    }
    state->at += count * PP_COLUMN_GROUP;
    state->before = base[groups[count - 1] + PP_COLUMN_GROUP - 1];
    state->any |= (uint64_t)_mm512_reduce_or_epi64(any);
}

pp_split_fn *pp_split_fastest(void)
{
    return pp_has_avx512() ? split_wide : pp_split_portable;
}

#else

pp_split_fn *pp_split_fastest(void)
{
    return pp_split_portable;
}

#endif
