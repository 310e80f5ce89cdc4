/* Medians, as one slow run is common and one fast run is not. */
#include "tools/parsec-prof/refine/timing.h"

#include "base/containers/array.h"

#include <math.h>

/* For normal noise, a median varies this much more than a mean. */
#define MEDIAN_ERROR 1.25

static int compare_times(const void *a, const void *b)
{
    return PP_COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static double relative_error(const double *times, size_t count, double middle)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (times[i] - middle) * (times[i] - middle);
    return MEDIAN_ERROR * sqrt(squares / (double)(count - 1) / (double)count) / middle;
}

timing_t timing_compare(double *baseline, double *traced, size_t count)
{
    timing_t timing = {median(baseline, count), median(traced, count), .noise = -1};
    double ratio = timing.traced / timing.baseline;
    timing.overhead = ratio - 1;
    if (count > 1)
        timing.noise = 2 * ratio *
                       hypot(relative_error(baseline, count, timing.baseline),
                             relative_error(traced, count, timing.traced));
    return timing;
}
