/* Counts the open scopes: those of tree() for each thread, and those of during() for all. */
#include "parsec_prof/filter/scope.h"

#include "base/threads/thread.h"

typedef struct {
    int32_t in, out;
} depths_t;

static PP_THREAD_LOCAL depths_t trees;
static PP_THREAD_LOCAL depths_t own_times; /* this thread's part of `times` */
static _Alignas(64) depths_t times;

uint32_t pp_scope_decision(uint32_t state)
{
    uint32_t decision = state & PP_TYPE_DECISION;
    if (trees.out || pp_load_relaxed(&times.out))
        return decision | PP_TYPE_UNLISTED;
    return trees.in || pp_load_relaxed(&times.in) ? decision & ~(uint32_t)PP_TYPE_UNLISTED
                                                  : decision;
}

/* Never below 0: a span can end on another thread than it began on, or under another filter. */
static void move(int32_t *depth, int step) /* NOLINT(readability-non-const-parameter) */
{
    int32_t old = pp_load_relaxed(depth);
    while (old + step >= 0 && !__atomic_compare_exchange_n(depth, &old, old + step, true,
                                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static void move_own(int32_t *depth, int step)
{
    if (*depth + step >= 0)
        *depth += step;
}

void pp_scopes_move(uint32_t decision, int step)
{
    if (decision & PP_TYPE_OPENS_TREE_IN)
        move_own(&trees.in, step);
    if (decision & PP_TYPE_OPENS_TREE_OUT)
        move_own(&trees.out, step);
    if (decision & PP_TYPE_OPENS_TIME_IN) {
        move_own(&own_times.in, step);
        move(&times.in, step);
    }
    if (decision & PP_TYPE_OPENS_TIME_OUT) {
        move_own(&own_times.out, step);
        move(&times.out, step);
    }
}

void pp_scopes_keep_only_callers(void)
{
    /* A span that this thread began may have ended on another. */
    times.in = own_times.in < times.in ? own_times.in : times.in;
    times.out = own_times.out < times.out ? own_times.out : times.out;
}
