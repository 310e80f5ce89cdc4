/* Keeps the values while they are few, then a histogram with 128 buckets for each power of two. */
#include "tools/analysis/distribution.h"

enum { FINE_BITS = 7, FINE = 1 << FINE_BITS, NB_BUCKETS = (64 - FINE_BITS) * FINE };

static size_t bucket_of(int64_t value)
{
    int shift = 63 - __builtin_clzll((uint64_t)value | FINE) - FINE_BITS;
    return (size_t)shift * FINE + (size_t)(value >> shift);
}

static int64_t middle_of(size_t bucket)
{
    size_t shift = bucket < FINE ? 0 : bucket / FINE - 1;
    return (int64_t)(((bucket - shift * FINE) << shift) + ((size_t)1 << shift) / 2);
}

static bool switch_to_buckets(distribution_t *distribution)
{
    distribution->buckets = calloc(NB_BUCKETS, sizeof *distribution->buckets);
    if (!distribution->buckets)
        return false;
    for (size_t i = 0; i < distribution->values.count; i++)
        distribution->buckets[bucket_of(distribution->values.items[i])]++;
    pp_array_free(&distribution->values);
    return true;
}

bool distribution_add(distribution_t *distribution, int64_t value)
{
    value = value < 0 ? 0 : value;
    if (distribution->values.count == DISTRIBUTION_EXACT && !switch_to_buckets(distribution))
        return false;
    if (distribution->buckets)
        distribution->buckets[bucket_of(value)]++;
    else if (!pp_array_add(&distribution->values, value))
        return false;
    if (!distribution->count++ || value < distribution->min)
        distribution->min = value;
    if (value > distribution->max)
        distribution->max = value;
    distribution->total += value;
    return true;
}

static int64_t percentile(const distribution_t *distribution, unsigned percent)
{
    uint64_t rank = (distribution->count * percent + 99) / 100;
    if (!distribution->buckets)
        return distribution->values.items[rank - 1];
    size_t bucket = 0;
    for (; rank > distribution->buckets[bucket]; bucket++)
        rank -= distribution->buckets[bucket];
    int64_t value = middle_of(bucket);
    if (value < distribution->min)
        return distribution->min;
    return value < distribution->max ? value : distribution->max;
}

static int compare_values(const void *a, const void *b)
{
    return PP_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void distribution_close(distribution_t *distribution)
{
    if (distribution->buckets || distribution->values.count) {
        pp_array_sort(&distribution->values, compare_values);
        distribution->median = percentile(distribution, 50);
        distribution->p99 = percentile(distribution, 99);
    }
    pp_array_free(&distribution->values);
    free(distribution->buckets);
    distribution->buckets = NULL;
}
