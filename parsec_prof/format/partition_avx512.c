/* Partitions runs with AVX-512, eight words at a time: one pass finds the records and their ids,
 * one for each type makes those into steps, and one for each shape gathers its rows. */
#include "parsec_prof/format/partition.h"

#ifdef __x86_64__

#include "parsec_prof/format/avx512.h"

enum { LANES = 8, GROUPS = PP_RUN_RECORDS / LANES, EVEN = 0x55, ODD = 0xAA };

/* Each array has room for a store of whole registers at its end. */
typedef struct {
    size_t count, nb_groups;
    const uint64_t *end;
    uint64_t duration;
    _Alignas(64) uint64_t heads[PP_RUN_RECORDS + LANES], ids[PP_RUN_RECORDS + LANES];
    uint8_t left[GROUPS]; /* a bit for each record that is not partitioned yet */
} run_t;

PP_AVX512 static inline __m512i all(uint64_t value)
{
    return _mm512_set1_epi64((long long)value);
}

PP_AVX512 static inline __mmask8 matching(__m512i words, uint64_t bits, uint64_t value)
{
    return _mm512_cmpeq_epi64_mask(_mm512_and_si512(words, all(bits)), all(value));
}

/* A mask as a number. Left to itself, GCC 12 can spill one byte of it and read back four. */
static inline unsigned bits_of(__mmask8 mask)
{
    __asm__("" : "+r"(mask));
    return mask;
}

/* Takes the words that have PP_WORD_HAS_ID, and returns those that are heads. An id can have that
 * bit too, so in each series they are the first, third and so on. The carry of an addition clears
 * the series that start at an even place. */
static inline unsigned heads_with_ids(unsigned marked)
{
    unsigned starts = marked & ~(marked << 1), odd_series = marked & (marked + (starts & EVEN));
    return (odd_series & ODD) | (marked & ~odd_series & EVEN);
}

/* Running sums, which start from `before` and again at each lane of `restarts`. */
PP_AVX512 static inline __m512i sum_up(__m512i values, unsigned restarts, __m512i before)
{
    const __m512i zero = _mm512_setzero_si512();
    unsigned open = ~restarts;
    values = _mm512_mask_add_epi64(values, open, values, _mm512_alignr_epi64(values, zero, 7));
    open &= open << 1 | 1;
    values = _mm512_mask_add_epi64(values, open, values, _mm512_alignr_epi64(values, zero, 6));
    open &= open << 2 | 3;
    values = _mm512_mask_add_epi64(values, open, values, _mm512_alignr_epi64(values, zero, 4));
    open &= open << 4 | 15;
    return _mm512_mask_add_epi64(values, open, values, before);
}

PP_AVX512 static inline __m512i id_steps(__m512i words, __mmask8 heads)
{
    __m512i field = _mm512_srli_epi64(words, PP_WORD_ID_SHIFT);
    return _mm512_maskz_sub_epi64(heads, _mm512_and_si512(field, all(PP_WORD_ID_STEPS - 1)),
                                  all(PP_WORD_ID_STEPS / 2));
}

PP_AVX512 static void find_run(const pp_cursor_t *cursor, const uint64_t *end, size_t most,
                               run_t *run)
{
    const __m512i unplain = all(PP_WORD_HAS_CONTEXT | PP_WORD_LONG_COUNT << PP_WORD_COUNT_SHIFT);
    __m512i id = all(cursor->state.id), duration = _mm512_setzero_si512();
    const uint64_t *at = cursor->at;
    size_t count = 0;
    unsigned carry = 0; /* 1 if the first word is the id of the record before */
    for (; end - at > LANES && count + LANES <= most; at += LANES) {
        __builtin_prefetch(at + PP_READ_AHEAD);
        __m512i words = _mm512_loadu_si512(at), ids;
        unsigned marked = bits_of(_mm512_test_epi64_mask(words, all(PP_WORD_HAS_ID)));
        unsigned others = bits_of(_mm512_test_epi64_mask(words, unplain) |
                                  matching(words, PP_WORD_KIND, PP_WORD_TIME) |
                                  matching(words, PP_WORD_KIND, PP_SPAWNED));
        if (!(marked | others | carry)) { /* the rest of the loop, for when all are one word */
            ids = sum_up(id_steps(words, 0xFF), 0, id);
            id = _mm512_permutexvar_epi64(all(LANES - 1), ids);
            duration = _mm512_add_epi64(duration, _mm512_srli_epi64(words, PP_WORD_TIME_SHIFT));
            _mm512_storeu_si512(run->heads + count, words);
            _mm512_storeu_si512(run->ids + count, ids);
            count += LANES;
            continue;
        }
        unsigned with_ids = heads_with_ids(marked & ~carry);
        unsigned heads = ~(with_ids << 1 | carry) & 0xFF, stops = others & heads;
        heads &= ~stops & (stops - 1);
        ids =
            sum_up(_mm512_mask_loadu_epi64(id_steps(words, heads), with_ids, at + 1), with_ids, id);
        id = _mm512_permutexvar_epi64(all(LANES - 1), ids);
        words = _mm512_maskz_compress_epi64(heads, words);
        duration = _mm512_add_epi64(duration, _mm512_srli_epi64(words, PP_WORD_TIME_SHIFT));
        _mm512_storeu_si512(run->heads + count, words);
        _mm512_storeu_si512(run->ids + count, _mm512_maskz_compress_epi64(heads, ids));
        count += __builtin_popcount(heads);
        carry = stops ? (unsigned)__builtin_ctz(stops) : with_ids >> (LANES - 1);
        if (stops)
            break;
    }
    _mm512_storeu_si512(run->heads + count, all(PP_WORD_TIME));
    _mm512_storeu_si512(run->ids + count, id);
    run->count = count;
    run->duration = _mm512_reduce_add_epi64(duration);
    run->nb_groups = (count + LANES - 1) / LANES;
    run->end = at + carry;
}

/* Replaces the ids of the leader's type, from this group on, by their steps. */
PP_AVX512 static void make_steps(run_t *run, size_t group, pp_shape_t *leader)
{
    const uint64_t type_bits = (uint64_t)PP_WORD_TYPE_MASK << PP_WORD_TYPE_SHIFT;
    const uint64_t type = leader->head & type_bits;
    __m512i last = all(leader->last_id); /* in its last lane */
    for (size_t groups = run->nb_groups; group < groups; group++) {
        uint64_t *cells = run->ids + group * LANES;
        __m512i ids = _mm512_load_si512(cells),
                heads = _mm512_load_si512(run->heads + group * LANES);
        __mmask8 chosen = matching(heads, type_bits, type) & run->left[group];
        if (chosen == 0xFF) { /* the rest of the loop, for when no other type is between */
            _mm512_store_si512(cells, _mm512_sub_epi64(ids, _mm512_alignr_epi64(ids, last, 7)));
            last = ids;
            continue;
        }
        __m512i own = _mm512_maskz_compress_epi64(chosen, ids);
        __m512i steps = _mm512_sub_epi64(own, _mm512_alignr_epi64(own, last, 7));
        _mm512_store_si512(cells, _mm512_mask_expand_epi64(ids, chosen, steps));
        /* With none chosen, the index is that of the last lane of `last`. */
        last = _mm512_permutex2var_epi64(own, all(__builtin_popcount(bits_of(chosen)) - 1), last);
    }
    leader->last_id = (uint64_t)last[LANES - 1];
}

PP_AVX512 static void take_shape(pp_partition_t *parts, run_t *run, size_t group, pp_shape_t *shape)
{
    uint64_t *row = pp_partition_open_strip(parts, shape);
    uint16_t *numbers = parts->shape_of + parts->records;
    const __m128i number = _mm_set1_epi16((short)shape->number);
    const uint64_t head = shape->head, *next = run->end;
    for (size_t groups = run->nb_groups; group < groups; group++) {
        size_t i = group * LANES;
        __builtin_prefetch(next + i);
        __m512i heads = _mm512_load_si512(run->heads + i), ids = _mm512_load_si512(run->ids + i);
        __m512i times = _mm512_srli_epi64(heads, PP_WORD_TIME_SHIFT);
        __mmask8 chosen = matching(heads, PP_WORD_SHAPE, head);
        _mm512_storeu_si512(row + PP_TILE_TIMES, _mm512_maskz_compress_epi64(chosen, times));
        _mm512_storeu_si512(row + PP_TILE_IDS, _mm512_maskz_compress_epi64(chosen, ids));
        _mm_mask_storeu_epi16(numbers + i, chosen, number);
        run->left[group] ^= chosen;
        row += __builtin_popcount(bits_of(chosen));
    }
    pp_partition_close_strip(parts, shape, row);
}

PP_AVX512 static size_t take_run(pp_partition_t *parts, pp_cursor_t *cursor, const uint64_t *end)
{
    run_t run;
    size_t room = PP_BLOCK_RECORDS - parts->records;
    find_run(cursor, end, room < PP_RUN_RECORDS ? room : PP_RUN_RECORDS, &run);
    if (run.count == 0 || cursor->state.time + run.duration < cursor->state.time)
        return 0;
    cursor->at = run.end;
    cursor->state.id = run.ids[run.count - 1];
    cursor->state.time += run.duration;

    size_t groups = run.nb_groups;
    memset(run.left, 0xFF, sizeof run.left);
    run.left[groups - 1] >>= groups * LANES - run.count;
    for (size_t i = 0; i < parts->nb_shapes; i++)
        parts->shapes[i].has_steps = false;
    for (size_t group = 0; group < groups; group++)
        while (run.left[group]) {
            uint64_t head = run.heads[group * LANES + __builtin_ctz(run.left[group])];
            pp_shape_t *shape =
                pp_partition_shape(parts, head & PP_WORD_SHAPE, cursor->state.context);
            if (!shape->leader->has_steps)
                make_steps(&run, group, shape->leader);
            shape->leader->has_steps = true;
            take_shape(parts, &run, group, shape);
        }
    parts->records += run.count;
    return run.count;
}

pp_partition_run_fn *pp_partition_run_fastest(void)
{
    return pp_has_avx512() ? take_run : NULL;
}

#else

pp_partition_run_fn *pp_partition_run_fastest(void)
{
    return NULL;
}

#endif
