/* Converts the times of one clock to those of another, from readings of both. */
#ifndef DBP_SCALE_H
#define DBP_SCALE_H

#include "base/containers/array.h"

#include <stdint.h>

/* Times and offsets are each held within 73 years of 0, so that no sum of four can overflow. */
#define DBP_MAX_TIME (INT64_MAX / 4)

typedef struct {
    uint64_t from;
    int64_t to;
    double excess; /* the slope from here on, less 1, which keeps equal rates exact */
} dbp_reading_t;

/* Linear between its readings. With none, the identity. */
typedef PP_ARRAY(dbp_reading_t) dbp_scale_t;

static inline int64_t dbp_bounded(int64_t time)
{
    return time > DBP_MAX_TIME ? DBP_MAX_TIME : time < -DBP_MAX_TIME ? -DBP_MAX_TIME : time;
}

/* Wall clock readings may be past DBP_MAX_TIME, so only their differences are used. */
static inline int64_t dbp_bounded_difference(int64_t a, int64_t b)
{
    int64_t difference;
    return __builtin_sub_overflow(a, b, &difference) ? 0 : dbp_bounded(difference);
}

/* After the last reading is added. It drops those that contradict earlier ones. */
void dbp_scale_finish(dbp_scale_t *scale);

/* For clocks of different units: beyond the readings it goes on at their overall rate. `hint` is
 * the caller's, starts at 0, and makes a time near the last one quick. */
int64_t dbp_scale_time(const dbp_scale_t *scale, uint64_t time, size_t *hint);

/* For clocks of one unit: beyond the readings the offset stays, as the drift between two that are
 * close is mostly noise. It is exact, so a later time never gives an earlier one. There must be a
 * reading, and all times must be bounded. */
int64_t dbp_scale_correct(const dbp_scale_t *scale, int64_t time);

/* These two take finished scales between clocks of one unit, and fill an empty `result`: with the
 * conversion back, or with `first` followed by `second`. They return false without memory. */
bool dbp_scale_invert(const dbp_scale_t *scale, dbp_scale_t *result);
bool dbp_scale_compose(const dbp_scale_t *first, const dbp_scale_t *second, dbp_scale_t *result);

#endif
