/* Counts the open scopes: those of tree() for each thread, and those of during() for all. */
#include "parsec_prof/filter/scope.h"

#include "parsec_prof/util/thread.h"

typedef struct {
    int32_t in, out;
} depths_t;

static PP_THREAD_LOCAL depths_t trees;
static _Alignas(64) depths_t times;

uint32_t pp_scope_verdict(uint32_t state)
{
    uint32_t verdict = state & PP_TYPE_VERDICT;
    if (trees.out || pp_peek(&times.out))
        return verdict | PP_TYPE_UNLISTED;
    return trees.in || pp_peek(&times.in) ? verdict & ~(uint32_t)PP_TYPE_UNLISTED : verdict;
}

/* Never below 0: a span can end on another thread than it began on, or under another filter. */
static void move(int32_t *depth, int step) /* NOLINT(readability-non-const-parameter) */
{
    int32_t old = pp_peek(depth);
    while (old + step >= 0 && !__atomic_compare_exchange_n(depth, &old, old + step, true,
                                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

void pp_scopes_move(uint32_t verdict, int step)
{
    if (verdict & PP_TYPE_OPENS_TREE_IN && trees.in + step >= 0)
        trees.in += step;
    if (verdict & PP_TYPE_OPENS_TREE_OUT && trees.out + step >= 0)
        trees.out += step;
    if (verdict & PP_TYPE_OPENS_TIME_IN)
        move(&times.in, step);
    if (verdict & PP_TYPE_OPENS_TIME_OUT)
        move(&times.out, step);
}
