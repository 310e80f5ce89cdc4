/* Times are medians, because a run is often slow by chance and seldom fast. Every recorded call
 * costs about the same, so the most frequent regions are dropped first. */
#include "tools/parsec-prof/refine/choice.h"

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

#define AIM 0.5            /* of the budget; the rest is for start-up, and for noise */
#define HOT_SHARE 0.01     /* of the run: what a hot spot takes, and a path to one carries */
#define CLOCKS_PER_CALL 3  /* the least that a call costs, in readings of the clock */
#define LEAST_CLOCK_NS 10  /* where the trace does not say more */
#define MOST_COST_FACTOR 8 /* times the least: a greater overhead has other causes */

enum { FREQUENT_CALLS = 100 };

static double cost_of_call(const calls_t *calls, const timing_t *timing)
{
    double least = CLOCKS_PER_CALL * fmax(calls->clock_ns, LEAST_CLOCK_NS);
    double measured = (timing->traced - timing->baseline) / (double)calls->most_calls;
    return fmin(fmax(measured, least), MOST_COST_FACTOR * least);
}

static bool is_short(const callee_t *callee, double limit)
{
    return !callee->is_task && (double)callee->total < limit * (double)callee->calls;
}

static void mark_needed(calls_t *calls, double short_limit)
{
    callee_t *callees = calls->callees.items;
    double hot = HOT_SHARE * (double)calls->longest;
    for (size_t i = 0; i < calls->callees.count; i++)
        callees[i].is_needed =
            !is_short(&callees[i], short_limit) && (double)callees[i].total >= hot;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        const int64_t *time;
        for (size_t position = 0; (time = pp_map_next(&calls->edges, &position));) {
            const edge_t *edge = pp_map_key(&calls->edges, time);
            if ((double)*time >= hot && callees[edge->callee].is_needed &&
                !callees[edge->caller].is_needed)
                has_grown = callees[edge->caller].is_needed = true;
        }
    }
}

static int compare_calls(const void *left, const void *right)
{
    const callee_t *a = *(const callee_t *const *)left, *b = *(const callee_t *const *)right;
    return a->calls != b->calls ? PP_COMPARE(b->calls, a->calls) : strcmp(a->name, b->name);
}

bool choose_drops(calls_t *calls, const timing_t *timing, double budget, pp_names_t *dropped,
                  const callee_t **spared)
{
    *spared = NULL;
    if (!calls->calls)
        return true;
    double cost = cost_of_call(calls, timing), short_limit = cost / (AIM * budget);
    mark_needed(calls, short_limit);

    PP_ARRAY(const callee_t *) candidates = {0};
    bool worked = true;
    for (size_t i = 0; worked && i < calls->callees.count; i++) {
        const callee_t *callee = &calls->callees.items[i];
        if (callee->calls >= FREQUENT_CALLS && is_short(callee, short_limit))
            worked = pp_array_add(&candidates, callee);
    }
    pp_array_sort(&candidates, compare_calls);

    /* Threads pay side by side, so the run waits only for the share of the busiest. */
    double share = (double)calls->most_calls / (double)calls->calls;
    double excess = (double)calls->calls - AIM * budget * timing->baseline / (cost * share);
    for (size_t i = 0; worked && excess > 0 && i < candidates.count; i++) {
        const callee_t *callee = candidates.items[i];
        if (!callee->is_needed) {
            worked = pp_names_keep(dropped, callee->name);
            excess -= (double)callee->calls;
        } else if (!*spared) {
            *spared = callee;
        }
    }
    pp_array_free(&candidates);
    return worked;
}
