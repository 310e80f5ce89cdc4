/* The recorded functions that a thread is in. longjmp(), and an exception in Clang's code or in C,
 * leave functions without a word, so each frame keeps its place on the machine's stack: a later
 * call from above that place shows that the frame is gone. */
#ifndef PP_BACKENDS_FUNCTIONS_STACK_H
#define PP_BACKENDS_FUNCTIONS_STACK_H

#include "base/threads/atomic.h"
#include "base/threads/thread.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* ---- What the backend knows of the processor ---- */

/* The code that a signal handler returns to, and whether a call pushes its return address. */
#if defined(__x86_64__)
#define MACHINE_SIGRETURN "\x48\xC7\xC0\x0F\x00\x00\x00\x0F\x05"
#define MACHINE_PUSHES_RETURN true
#elif defined(__aarch64__)
#define MACHINE_SIGRETURN "\x68\x11\x80\xD2\x01\x00\x00\xD4"
#define MACHINE_PUSHES_RETURN false
#else
#define MACHINE_SIGRETURN ""
#define MACHINE_PUSHES_RETURN false
#endif

/* The stack pointer with which a context resumes, or 0 on an unknown processor. */
static inline uintptr_t machine_context_sp(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    return context->uc_mcontext.sp;
#else
    (void)context;
    return 0;
#endif
}

/* Whether a function that returns to `site` is a signal handler. It reads no further than the
 * first difference, as the code may end there. */
static inline bool machine_is_handler(const void *site)
{
    static const char sigreturn[] = MACHINE_SIGRETURN;
    const char *code = site;
    if (!code || sizeof sigreturn == 1)
        return false;
    for (size_t i = 0; i + 1 < sizeof sigreturn; i++)
        if (code[i] != sigreturn[i])
            return false;
    return true;
}

/* ---- stack.c ---- */

/* One call of a hook. */
typedef struct {
    uintptr_t function;
    const void *site; /* where the function returns to; the same as its caller's if it is inlined */
    const void *from; /* where the hook returns to */
    uintptr_t sp;     /* the stack pointer at the call of the hook */
} call_t;

typedef struct {
    call_t call;
    int region;
} frame_t;

/* `bottom` is no function. Until the thread's first call, all three pointers are equal. */
typedef struct {
    frame_t *top, *bottom, *limit;
    uintptr_t busy; /* the `sp` of a hook or a signal handler in progress: calls are not recorded */
    uintptr_t handler;               /* that handler */
    uintptr_t low, size;             /* the thread's own stack, as fibers have others */
    uintptr_t inner_low, inner_size; /* the running fiber's stack, if that is a part of it */
    unsigned fiber_depth;            /* how many regions are open outside the running fiber */
    bool was_announced;              /* swapcontext() or setcontext() switched to that fiber */
} call_stack_t;

extern PP_THREAD_LOCAL call_stack_t stack __attribute__((visibility("hidden")));

/* The word below a stack pointer, which holds the return address of a call made from there. */
__attribute__((no_sanitize("address", "thread"))) static inline const void *
stack_word_below(uintptr_t sp)
{
    return ((const void *const *)sp)[-1];
}

static inline bool stack_is_own(uintptr_t sp)
{
    return sp - stack.low < stack.size && sp - stack.inner_low >= stack.inner_size;
}

/* Where the thread's own stack is unknown, nothing counts as a fiber's. */
static inline bool stack_is_of_fiber(const frame_t *frame)
{
    return frame > stack.bottom && stack.size && !stack_is_own(frame->call.sp);
}

static inline bool stack_is_started(void)
{
    return stack.limit != stack.bottom;
}

/* The fences are for a signal handler on this thread. */
static inline void stack_set_busy(uintptr_t sp)
{
    pp_compiler_fence();
    stack.busy = sp;
    pp_compiler_fence();
}

/* True for most calls that the top frame's function makes itself, which is then still running. */
static inline bool stack_top_made(const call_t *call)
{
    uintptr_t sp = stack.top->call.sp;
    return MACHINE_PUSHES_RETURN && call->sp < sp && stack_is_own(sp) &&
           stack_word_below(sp) == call->site;
}

/* A function can give up its frame, and then jump to the exit hook. */
static inline bool call_is_tail(const call_t *call)
{
    return call->from == call->site;
}

/* Makes room for that many more frames, and finds the thread's own stack the first time. */
bool stack_reserve(size_t count);

/* Ends the top frame. */
void stack_pop(void);

/* Ends the frames that cannot enclose a function being entered, and makes room for its own. False
 * if there is none. */
bool stack_prepare(const call_t *call);

/* Ends the frame of a function that returns, and those that were left inside it. */
void stack_leave(const call_t *call);

/* Whether the hook or handler that made the thread busy has been left by a jump. */
bool stack_has_escaped(const call_t *call);

/* ---- fibers.c ---- */

/* Follows a thread from one fiber's stack to another. The frames of the fiber that runs are on top
 * of the thread's own. Those of any other are parked, with their regions suspended, until it runs
 * again on whichever thread. Both functions need the thread to be busy. */

/* The thread is about to switch to `target`. It will come back at `sp`, if that is not 0. */
void fibers_switch(uintptr_t sp, const ucontext_t *target);

/* Catches up with a switch that nothing announced, if the hook's call shows one. Afterwards, any
 * frames above the thread's own are on the stack of that call. */
void fibers_follow(const call_t *call, bool is_exit);

/* Whether any thread has ever parked frames. */
bool fibers_were_parked(void);

#endif
