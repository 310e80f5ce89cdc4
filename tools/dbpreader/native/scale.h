/* Converts the times of one clock to those of another, from readings of both. */
#ifndef DBP_NATIVE_SCALE_H
#define DBP_NATIVE_SCALE_H

#include "parsec_prof/containers/array.h"

#include <stdint.h>

/* Times are kept within this of 0, so that sums and differences of a few cannot overflow. */
#define NATIVE_MAX_TIME (INT64_C(1) << 61)

typedef struct {
    uint64_t from;
    int64_t to;
    double excess; /* the slope from here on, less 1, which keeps equal rates exact */
} native_reading_t;

/* Linear between readings, and beyond them at their overall rate. With none, the identity. */
typedef PP_ARRAY(native_reading_t) native_scale_t;

static inline int64_t native_clamp_time(int64_t time)
{
    return time > NATIVE_MAX_TIME    ? NATIVE_MAX_TIME
           : time < -NATIVE_MAX_TIME ? -NATIVE_MAX_TIME
                                     : time;
}

/* After the last reading is added. It drops those that contradict earlier ones. */
void native_scale_finish(native_scale_t *scale);

/* `hint` is the caller's, starts at 0, and makes a time near the last one quick. */
int64_t native_scale_time(const native_scale_t *scale, uint64_t time, size_t *hint);

#endif
