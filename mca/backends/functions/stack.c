/* The unusual ways in and out of a function, and the start and end of a thread. */
#include "mca/backends/functions/stack.h"

#include "mca/backends/functions/table.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"

#include <parsec_prof/region.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 64, MAX_SEARCHED_BYTES = 1024 };

static frame_t no_frame;

PP_THREAD_LOCAL call_stack_t stack = {.top = &no_frame, .bottom = &no_frame, .limit = &no_frame};

static struct {
    pthread_once_t once;
    pthread_key_t key;
    bool has_key;
} threads = {.once = PTHREAD_ONCE_INIT};

void stack_pop(void)
{
    parsec_prof_region_pop(stack.top--->region);
}

/* exit() and pthread_exit() end the functions that called them. */
static void pop_all(void)
{
    if (stack.busy)
        return;
    stack.busy = (uintptr_t)__builtin_frame_address(0);
    while (stack.top > stack.bottom)
        stack_pop();
    stack.busy = 0;
}

static void end_thread(void *unused)
{
    (void)unused;
    pop_all();
    frame_t *frames = stack.bottom;
    stack.top = stack.bottom = stack.limit = &no_frame;
    free(frames);
}

static void end_process(void)
{
    pop_all();
    names_report_handlers(false); /* exit() may have interrupted malloc() */
}

/* The recorder has started by now, so this exit handler runs before those of the modules. */
static void start_process(void)
{
    threads.has_key = pthread_key_create(&threads.key, end_thread) == 0;
    atexit(end_process);
    parsec_prof_before_exit(end_process);
}

static void start_thread(void)
{
    pthread_once(&threads.once, start_process);
    if (threads.has_key)
        pthread_setspecific(threads.key, &stack);
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *low;
    size_t size;
    if (pthread_attr_getstack(&attributes, &low, &size) == 0) {
        stack.low = (uintptr_t)low;
        stack.size = size;
    }
    pthread_attr_destroy(&attributes);
}

static bool grow(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    PP_KEEP_ERRNO;
    size_t depth = (size_t)(stack.top - stack.bottom),
           capacity =
               stack_is_started() ? 2 * (size_t)(stack.limit - stack.bottom) : FIRST_CAPACITY;
    bool is_first = !stack_is_started();
    frame_t *old = is_first ? NULL : stack.bottom;
    frame_t *frames = capacity > PARSEC_PROF_MAX_REGION_DEPTH
                          ? NULL
                          : realloc(old, (capacity + 1) * sizeof *frames);
    if (!frames) {
        if (!atomic_flag_test_and_set(&warned))
            parsec_prof_warn("functions: calls more than %zu deep are not recorded", depth);
        PP_MISSED_ONCE("Function calls that were nested too deeply were not recorded.");
        return false;
    }
    frames[0] = no_frame;
    stack.bottom = frames;
    stack.top = frames + depth;
    stack.limit = frames + capacity;
    if (is_first)
        start_thread();
    return true;
}

bool stack_reserve(size_t count)
{
    while (!stack_is_started() || (size_t)(stack.limit - stack.top) < count)
        if (!grow())
            return false;
    return true;
}

/* Frames with one stack pointer are a function and what is inlined in it. Entering one of them
 * again shows that it has been left. */
static bool is_entered_again(const call_t *call)
{
    for (const frame_t *frame = stack.top; frame->call.sp == call->sp; frame--)
        if (frame->call.from == call->from)
            return true;
    return false;
}

/* Whether the new function's own frame, which ends at its return address, holds `sp`. */
static bool covers(const call_t *call, uintptr_t sp)
{
    if (!MACHINE_PUSHES_RETURN || sp - call->sp > MAX_SEARCHED_BYTES)
        return false;
    for (uintptr_t at = sp; at > call->sp; at -= sizeof(void *))
        if (stack_word_below(at) == call->site)
            return false;
    return true;
}

/* True for most calls that have nothing to do with fibers. */
static bool is_at_home(const call_t *call)
{
    return stack_is_own(call->sp) && !stack.was_announced && !stack_is_of_fiber(stack.top);
}

/* It holds once fibers_follow() has seen the call. */
static bool is_on_stack_of_top(const call_t *call)
{
    return stack.top > stack.bottom && stack.size &&
           stack_is_own(stack.top->call.sp) == stack_is_own(call->sp);
}

static bool has_top_ended(const call_t *call)
{
    const call_t *top = &stack.top->call;
    if (!is_on_stack_of_top(call))
        return false;
    if (top->sp == call->sp)
        return top->site != call->site || is_entered_again(call);
    return top->sp < call->sp || (top->site != call->site && covers(call, top->sp));
}

bool stack_prepare(const call_t *call)
{
    if (!is_at_home(call) && stack_reserve(0))
        fibers_follow(call, false);
    while (has_top_ended(call))
        stack_pop();
    return stack.top < stack.limit || grow();
}

void stack_leave(const call_t *call)
{
    /* A fiber may have come to a thread that has no frames yet. */
    if (!is_at_home(call) && (stack_is_started() || fibers_were_parked()) && stack_reserve(0))
        fibers_follow(call, true);
    bool has_ended = false;
    while (is_on_stack_of_top(call) && stack.top->call.sp < call->sp) {
        has_ended |= stack.top->call.function == call->function;
        stack_pop();
    }
    if (has_ended && call_is_tail(call))
        return;
    /* If that ended a call of this function, another counts only at this very place. */
    const frame_t *frame = stack.top;
    for (; frame > stack.bottom && (!has_ended || frame->call.sp == call->sp); frame--) {
        if (stack_is_own(frame->call.sp) != stack_is_own(call->sp))
            return;
        if (frame->call.function != call->function)
            continue;
        while (stack.top >= frame)
            stack_pop();
        return;
    }
}

bool stack_has_escaped(const call_t *call)
{
    PP_KEEP_ERRNO;
    stack_t alternate;
    return stack_is_own(call->sp) && (!stack_is_own(stack.busy) || call->sp > stack.busy) &&
           sigaltstack(NULL, &alternate) == 0 && !(alternate.ss_flags & SS_ONSTACK);
}
