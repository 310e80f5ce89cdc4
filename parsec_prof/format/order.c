/* An order starts with its period, a byte. With a period of 0, the numbers' low bytes follow, and
 * then their high bytes if there are over 256 shapes. With any other, a sparse plane follows: each
 * number less the one that is a period before it, modulo 256. */

#include "parsec_prof/format/column.h"

enum { MAX_PERIOD = 64, SAMPLE = 64 };

/* The shortest at which a sample repeats, or 0. */
static size_t find_period(const uint8_t *sample)
{
    for (size_t period = 1; period <= MAX_PERIOD; period++)
        if (memcmp(sample, sample - period, SAMPLE) == 0)
            return period;
    return 0;
}

static void subtract(const uint8_t *restrict lows, size_t count, size_t period,
                     uint8_t *restrict plane)
{
    memcpy(plane, lows, period);
    for (size_t i = period; i < count; i++)
        plane[i] = lows[i] - lows[i - period];
}

static uint8_t *put_bytes(const uint16_t *restrict numbers, size_t count, unsigned shift,
                          uint8_t *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (uint8_t)(numbers[i] >> shift);
    return out + count;
}

uint8_t *pp_order_encode(const uint16_t *numbers, size_t count, size_t nb_shapes, uint8_t *plane,
                         uint8_t *out)
{
    uint8_t *lows = pp_put(out, 0, 1), *end = put_bytes(numbers, count, 0, lows);
    if (nb_shapes > 256)
        return put_bytes(numbers, count, 8, end);
    if (count < 2 * (MAX_PERIOD + SAMPLE))
        return end;
    size_t period = find_period(lows + count / 2);
    if (!period && !(period = find_period(end - SAMPLE)))
        return end;
    subtract(lows, count, period, plane);
    uint8_t *sparse = pp_sparse_encode(plane, count, lows);
    if (!sparse)
        return end;
    *out = (uint8_t)period;
    return sparse;
}

void pp_order_decode(pp_input_t *in, uint16_t *numbers, size_t count, size_t nb_shapes,
                     uint8_t *plane)
{
    size_t period = pp_get(in, 1);
    if (period > 0) {
        pp_sparse_decode(in, count, plane);
        for (size_t i = period; i < count; i++)
            plane[i] += plane[i - period];
    }
    const uint8_t *lows = period > 0 ? plane : pp_take(in, count);
    const uint8_t *highs = period == 0 && nb_shapes > 256 ? pp_take(in, count) : NULL;
    if (in->failed)
        return;
    for (size_t i = 0; i < count; i++)
        numbers[i] = lows[i] | (highs ? highs[i] << 8 : 0);
}
