/* Piecewise linear conversion between clocks. */
#include "tools/dbpreader/scale.h"

static int compare_readings(const void *left, const void *right)
{
    const dbp_reading_t *a = left, *b = right;
    return a->from != b->from ? PP_COMPARE(a->from, b->from) : PP_COMPARE(a->to, b->to);
}

static double excess_between(const dbp_reading_t *a, const dbp_reading_t *b)
{
    return a == b ? 0 : (double)(b->to - a->to) / (double)(b->from - a->from) - 1;
}

void dbp_scale_finish(dbp_scale_t *scale)
{
    pp_array_sort(scale, compare_readings);
    dbp_reading_t *readings = scale->items;
    size_t kept = 0;
    for (size_t i = 0; i < scale->count; i++) {
        readings[i].to = dbp_bounded(readings[i].to);
        if (kept == 0 ||
            (readings[i].from > readings[kept - 1].from && readings[i].to > readings[kept - 1].to))
            readings[kept++] = readings[i];
    }
    scale->count = kept;
    for (size_t i = 0; i < kept; i++)
        readings[i].excess = i + 1 < kept ? excess_between(&readings[i], &readings[i + 1])
                                          : excess_between(&readings[0], &readings[i]);
}

static int64_t stretch(uint64_t distance, double excess)
{
    int64_t plain = distance < DBP_MAX_TIME ? (int64_t)distance : DBP_MAX_TIME;
    double extra = (double)plain * excess;
    return extra < (double)DBP_MAX_TIME ? plain + (int64_t)extra : DBP_MAX_TIME;
}

static size_t find_reading(const dbp_scale_t *scale, uint64_t time)
{
    size_t low = 0;
    for (size_t high = scale->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(scale->items[middle].from <= time ? &low : &high) = middle;
    }
    return low;
}

int64_t dbp_scale_time(const dbp_scale_t *scale, uint64_t time, size_t *hint)
{
    if (scale->count == 0)
        return stretch(time, 0);
    const dbp_reading_t *first = scale->items, *last = first + scale->count - 1;
    const dbp_reading_t *reading = first + *hint;
    if (time < reading->from || (reading < last && time >= reading[1].from)) {
        if (time < first->from)
            return dbp_bounded(first->to - stretch(first->from - time, last->excess));
        reading = first + (*hint = find_reading(scale, time));
    }
    return dbp_bounded(reading->to + stretch(time - reading->from, reading->excess));
}

int64_t dbp_scale_correct(const dbp_scale_t *scale, int64_t time)
{
    size_t index = find_reading(scale, time < 0 ? 0 : (uint64_t)time);
    const dbp_reading_t *reading = &scale->items[index];
    int64_t elapsed = time - (int64_t)reading->from;
    if (elapsed > 0 && index + 1 < scale->count)
        elapsed = (int64_t)((__int128)elapsed * (reading[1].to - reading->to) /
                            (reading[1].from - reading->from));
    return dbp_bounded(reading->to + elapsed);
}

/* A reading cannot start from a negative time, so such a one is moved to 0 with its offset. */
static bool add_reading(dbp_scale_t *scale, int64_t from, int64_t to)
{
    int64_t shift = from < 0 ? -from : 0;
    return pp_array_add(scale, (dbp_reading_t){.from = from + shift, .to = to + shift});
}

static int64_t convert(const dbp_scale_t *scale, int64_t time)
{
    return scale->count ? dbp_scale_correct(scale, time) : time;
}

bool dbp_scale_invert(const dbp_scale_t *scale, dbp_scale_t *result)
{
    for (size_t i = 0; i < scale->count; i++)
        if (!add_reading(result, scale->items[i].to, (int64_t)scale->items[i].from))
            return false;
    dbp_scale_finish(result);
    return true;
}

/* The result bends wherever either scale does. Only so many readings of the second are taken over,
 * or a long chain of scales would need memory by the square of its length. */
bool dbp_scale_compose(const dbp_scale_t *first, const dbp_scale_t *second, dbp_scale_t *result)
{
    enum { MAX_TAKEN_OVER = 256 };
    dbp_scale_t back = {0};
    bool has_memory = dbp_scale_invert(first, &back);
    for (size_t i = 0; i < first->count && has_memory; i++)
        has_memory =
            add_reading(result, (int64_t)first->items[i].from, convert(second, first->items[i].to));
    size_t step = 1 + second->count / MAX_TAKEN_OVER;
    for (size_t i = 0; i < second->count && has_memory; i += step)
        has_memory = add_reading(result, convert(&back, (int64_t)second->items[i].from),
                                 second->items[i].to);
    pp_array_free(&back);
    dbp_scale_finish(result);
    return has_memory;
}
