/* A fiber is known by where its frames are. swapcontext() says exactly where the thread goes. A
 * runtime with a switch of its own says nothing, and nor does it give the bounds of its stacks, so
 * there a call belongs to the fiber that has a frame close to it. */
#include "mca/backends/functions/stack.h"

#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"

#include <limits.h>
#include <parsec_prof/region.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { NEAR_BYTES = 8192 }; /* more than nearly any frame, and less than nearly any stack */

typedef struct {
    uintptr_t high; /* the `sp` of its outermost frame, which identifies it */
    uintptr_t sp;   /* where swapcontext() will resume it, or 0 */
    size_t count;
    frame_t frames[]; /* the outermost first */
} fiber_t;

typedef struct {
    uintptr_t high;   /* first, as in a fiber */
    fiber_t *above;   /* the nearest whose `high` is at least that */
    fiber_t *beneath; /* the nearest of the others */
} neighbours_t;

static struct {
    pthread_once_t once;
    pthread_mutex_t lock;
    void *tree; /* of fibers, for tsearch() */
    bool were_parked;
} parked = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void)
{
    pthread_mutex_lock(&parked.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&parked.lock);
}

static void start(void)
{
    pthread_atfork(lock, unlock, unlock);
    pp_store_relaxed(&parked.were_parked, true);
}

bool fibers_were_parked(void)
{
    return pp_load_relaxed(&parked.were_parked); /* the host has ordered the two switches */
}

static int compare_fibers(const void *left, const void *right)
{
    const fiber_t *a = left, *b = right;
    return (a->high > b->high) - (a->high < b->high);
}

/* A search that finds nothing passes both neighbours, each as the last on its side. */
static int note_neighbour(const void *sought, const void *passed)
{
    neighbours_t *neighbours = (neighbours_t *)sought;
    fiber_t *fiber = (fiber_t *)passed;
    bool is_above = fiber->high >= neighbours->high;
    *(is_above ? &neighbours->above : &neighbours->beneath) = fiber;
    return is_above ? -1 : 1;
}

static neighbours_t neighbours_of(uintptr_t sp)
{
    neighbours_t neighbours = {.high = sp};
    tfind(&neighbours, &parked.tree, note_neighbour);
    return neighbours;
}

/* Removes a fiber from the tree, and unlocks. `fiber` may be NULL. */
static fiber_t *take_and_unlock(fiber_t *fiber)
{
    if (fiber)
        tdelete(fiber, &parked.tree, compare_fibers);
    unlock();
    return fiber;
}

/* Forgets fibers that were never resumed, now that this stretch of their stack is another's. */
static void forget_between(uintptr_t low, uintptr_t high)
{
    while (fibers_were_parked()) {
        lock();
        fiber_t *stale = neighbours_of(low).above;
        bool overlaps = stale && (stale->high <= high || stale->sp == low);
        if (!take_and_unlock(overlaps ? stale : NULL))
            return;
        parsec_prof_regions_suspend(stale->high, UINT_MAX);
        free(stale);
    }
}

static frame_t *outermost_of_fiber(void)
{
    frame_t *frame = stack.top;
    while (stack_is_of_fiber(frame - 1))
        frame--;
    return frame;
}

static void park(uintptr_t sp)
{
    if (!stack_is_of_fiber(stack.top)) {
        if (sp)
            forget_between(sp, sp);
        return;
    }
    pthread_once(&parked.once, start);
    frame_t *first = outermost_of_fiber();
    size_t count = (size_t)(stack.top - first) + 1;
    uintptr_t high = first->call.sp;
    forget_between(sp ? sp : stack.top->call.sp, high);
    fiber_t *fiber = malloc(sizeof *fiber + count * sizeof *first), **entry = NULL;
    if (fiber) {
        *fiber = (fiber_t){high, sp, count};
        memcpy(fiber->frames, first, count * sizeof *first);
        lock();
        entry = tsearch(fiber, &parked.tree, compare_fibers);
        entry = entry && *entry == fiber ? entry : NULL;
        unlock();
    }
    if (entry) {
        parsec_prof_regions_suspend(high, stack.fiber_depth);
        stack.top = first - 1;
        return;
    }
    free(fiber);
    while (stack.top >= first)
        stack_pop();
    PP_MISSED_ONCE("Some functions end where their fiber was suspended, as memory ran out.");
}

static void unpark(fiber_t *fiber)
{
    stack.fiber_depth = parsec_prof_regions_depth();
    if (!fiber)
        return;
    if (stack_reserve(fiber->count)) {
        memcpy(stack.top + 1, fiber->frames, fiber->count * sizeof *fiber->frames);
        stack.top += fiber->count;
        parsec_prof_regions_resume(fiber->high);
    } else {
        parsec_prof_regions_suspend(fiber->high, UINT_MAX);
    }
    free(fiber);
}

/* A program may give a fiber a local array as its stack, which is then inside the thread's own.
 * Only makecontext() needs `uc_stack`, so in another context it may hold anything. */
static void note_inner_stack(uintptr_t sp, const stack_t *given)
{
    uintptr_t low = (uintptr_t)given->ss_sp;
    bool is_inner = low - stack.low < stack.size && given->ss_size < stack.low + stack.size - low &&
                    sp - low < given->ss_size;
    stack.inner_low = is_inner ? low : 0;
    stack.inner_size = is_inner ? given->ss_size : 0;
}

void fibers_switch(uintptr_t sp, const ucontext_t *target)
{
    PP_KEEP_ERRNO;
    uintptr_t target_sp = machine_context_sp(target);
    if (!target_sp || !stack_reserve(0) || !stack.size)
        return;
    /* setcontext() can be a jump within one stack, which the next hook deals with. */
    bool is_jump = !sp && stack_is_of_fiber(stack.top) && target_sp >= stack.top->call.sp &&
                   target_sp <= outermost_of_fiber()->call.sp;
    if (is_jump)
        return;
    park(sp);
    note_inner_stack(target_sp, &target->uc_stack);
    stack.was_announced = !stack_is_own(target_sp);
    if (!stack.was_announced)
        return;
    lock();
    fiber_t *fiber = neighbours_of(target_sp).above;
    unpark(take_and_unlock(fiber && fiber->sp == target_sp ? fiber : NULL));
}

static bool is_near(uintptr_t low, uintptr_t high)
{
    return high - low <= NEAR_BYTES;
}

/* Whether the function that returns has one of these frames. */
static bool has_frame_of(const call_t *exit, const frame_t *first, const frame_t *top)
{
    for (const frame_t *frame = top; frame >= first; frame--)
        if (frame->call.function == exit->function && frame->call.site == exit->site &&
            (call_is_tail(exit) ? is_near(frame->call.sp, exit->sp)
                                : is_near(exit->sp, frame->call.sp)))
            return true;
    return false;
}

/* Whether the function that is entered is just inside this frame, or inlined in it. */
static bool is_called_by(const call_t *call, const frame_t *top)
{
    return call->sp == top->call.sp ? call->site == top->call.site && call->from != top->call.from
                                    : is_near(call->sp, top->call.sp);
}

static bool is_on_running_fiber(const call_t *call, bool is_exit)
{
    const frame_t *top = stack.top;
    if (!stack_is_of_fiber(top))
        return false;
    if (is_exit ? has_frame_of(call, top, top) : is_near(call->sp, top->call.sp))
        return true;
    if (call->sp < top->call.sp)
        return false;
    const frame_t *first = outermost_of_fiber();
    return call->sp <= first->call.sp || (is_exit && has_frame_of(call, first, top));
}

static bool is_on(const fiber_t *fiber, const call_t *call, bool is_exit)
{
    if (!fiber)
        return false;
    const frame_t *top = &fiber->frames[fiber->count - 1];
    return is_exit ? has_frame_of(call, fiber->frames, top) : is_called_by(call, top);
}

static fiber_t *take_fiber_of(const call_t *call, bool is_exit)
{
    if (!fibers_were_parked())
        return NULL;
    lock();
    neighbours_t near = neighbours_of(call->sp);
    /* An outermost function that has given up its frame is above all that its fiber has. */
    return take_and_unlock(is_on(near.above, call, is_exit)                ? near.above
                           : is_exit && is_on(near.beneath, call, is_exit) ? near.beneath
                                                                           : NULL);
}

void fibers_follow(const call_t *call, bool is_exit)
{
    PP_KEEP_ERRNO;
    if (!stack.size)
        return;
    if (stack_is_own(call->sp)) {
        if (stack_is_of_fiber(stack.top))
            park(0);
        stack.inner_size = 0;
        stack.was_announced = false;
        return;
    }
    if (is_on_running_fiber(call, is_exit))
        return;
    bool has_frames = stack_is_of_fiber(stack.top);
    /* A fiber that swapcontext() has just begun is not one that was left on its stack before. */
    if (stack.was_announced && !has_frames && !is_exit)
        return;
    fiber_t *fiber = take_fiber_of(call, is_exit);
    /* Such a call has a large frame, or is one that we did not see begin. */
    if (!fiber && has_frames && (is_exit || stack.was_announced))
        return;
    park(0);
    unpark(fiber);
}
