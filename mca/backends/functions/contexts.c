/* Wraps swapcontext() and setcontext(), so that a fiber's functions are suspended and resumed at
 * the very switch. Each wrapper ends in a jump: a context may be resumed more than once, and a
 * frame of ours would be gone by the second time. */
#include "base/threads/atomic.h"
#include "mca/backends/functions/stack.h"
#include "parsec_prof/host/message.h"

#include <dlfcn.h>
#include <parsec_prof/region.h>

#ifdef __clang__
#define ENDS_IN_JUMP __attribute__((disable_sanitizer_instrumentation))
#define JUMP __attribute__((musttail)) return
#else
#define ENDS_IN_JUMP __attribute__((optimize("O2"), no_sanitize("address", "thread", "undefined")))
#define JUMP return
#endif

typedef int swap_fn(ucontext_t *, const ucontext_t *), set_fn(const ucontext_t *);

static void *real_swap, *real_set;

/* The first switch may come from a signal handler, which is no place for dlsym(). */
__attribute__((constructor, noinline)) static void find_functions(void)
{
    PP_KEEP_ERRNO;
    pp_store_relaxed(&real_swap, dlsym(RTLD_NEXT, "swapcontext"));
    pp_store_relaxed(&real_set, dlsym(RTLD_NEXT, "setcontext"));
}

__attribute__((noinline)) static void announce(uintptr_t sp, const ucontext_t *target)
{
    if (!pp_load_relaxed(&real_set))
        find_functions();
    /* A program that is not instrumented gets no further. */
    if (stack.busy || !target || (!stack_is_started() && !fibers_were_parked()))
        return;
    stack_set_busy((uintptr_t)__builtin_frame_address(0));
    fibers_switch(sp, target);
    stack_set_busy(0);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
PARSEC_PROF_API ENDS_IN_JUMP int swapcontext(ucontext_t *saved, const ucontext_t *target)
{
    announce((uintptr_t)__builtin_dwarf_cfa(), target);
    JUMP((swap_fn *)pp_load_relaxed(&real_swap))(saved, target);
}

PARSEC_PROF_API ENDS_IN_JUMP int setcontext(const ucontext_t *target)
{
    announce(0, target);
    JUMP((set_fn *)pp_load_relaxed(&real_set))(target);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
