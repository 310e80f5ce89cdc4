/* stack.h on Linux. It does not use swapcontext(), whose contexts are themselves kilobytes, and of
 * which AddressSanitizer warns in its host. */
#include "parsec_prof/host/stack.h"

#include "base/threads/float_state.h"
#include "base/threads/thread.h"
#include "parsec_prof/host/message.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ENOUGH = 128 << 10,
    SPARE_SIZE = 1 << 20, /* only the pages that are touched take memory */
    GUARD_SIZE = 64 << 10 /* the largest page */
};

static PP_THREAD_LOCAL bool is_on_spare_stack;

/* Calls `function` with the stack pointer at `top`. The old one is kept in the frame pointer, so
 * debuggers and unwinders find their way back. */
int pp_switch_stack(void *argument, pp_stack_fn *function, void *top)
    __attribute__((visibility("hidden")));

#define SWITCH_STACK(instructions)                                                                 \
    __asm__(".pushsection .text\n"                                                                 \
            ".p2align 4\n"                                                                         \
            ".globl pp_switch_stack\n"                                                             \
            ".hidden pp_switch_stack\n"                                                            \
            ".type pp_switch_stack, %function\n"                                                   \
            "pp_switch_stack:\n"                                                                   \
            ".cfi_startproc\n" instructions ".cfi_endproc\n"                                       \
            ".size pp_switch_stack, . - pp_switch_stack\n"                                         \
            ".popsection\n")

#if defined(__x86_64__)
SWITCH_STACK("push %rbp\n"
             ".cfi_def_cfa_offset 16\n"
             ".cfi_offset %rbp, -16\n"
             "mov %rsp, %rbp\n"
             ".cfi_def_cfa_register %rbp\n"
             "mov %rdx, %rsp\n"
             "call *%rsi\n"
             "leave\n"
             ".cfi_def_cfa %rsp, 8\n"
             "ret\n");
#elif defined(__aarch64__)
SWITCH_STACK("stp x29, x30, [sp, #-16]!\n"
             ".cfi_def_cfa_offset 16\n"
             ".cfi_offset x29, -16\n"
             ".cfi_offset x30, -8\n"
             "mov x29, sp\n"
             ".cfi_def_cfa_register x29\n"
             "mov sp, x2\n"
             "blr x1\n"
             "mov sp, x29\n"
             "ldp x29, x30, [sp], #16\n"
             ".cfi_def_cfa sp, 0\n"
             ".cfi_restore x29\n"
             ".cfi_restore x30\n"
             "ret\n");
#else
int pp_switch_stack(void *argument, pp_stack_fn *function, void *top)
{
    (void)top;
    return function(argument);
}
#endif

int pp_call_on_spare_stack(pp_stack_fn *function, void *argument)
{
    PP_KEEP_ERRNO;
    PP_KEEP_FLOAT_STATE;
    char *stack = is_on_spare_stack ? MAP_FAILED
                                    : mmap(NULL, SPARE_SIZE, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return function(argument);
    mprotect(stack, GUARD_SIZE, PROT_NONE);
    /* If the caller is on an alternate signal stack, the kernel would now take that to be free. */
    sigset_t signals;
    pp_defer_signals(&signals);
    is_on_spare_stack = true;
    int result = pp_switch_stack(argument, function, stack + SPARE_SIZE);
    is_on_spare_stack = false;
    pp_restore_signals(&signals, 0);
    munmap(stack, SPARE_SIZE);
    return result;
}

extern void *__libc_stack_end; /* near the top of the first thread's stack */

/* The C library would read /proc/self/maps for this. */
static bool has_room_on_first_stack(uintptr_t here)
{
    struct rlimit limit;
    uintptr_t top = (uintptr_t)__libc_stack_end;
    if (here > top || getrlimit(RLIMIT_STACK, &limit) != 0)
        return false;
    /* Arguments and the environment take up to a quarter. An unlimited stack has at least 128 MiB.
     */
    uint64_t size = limit.rlim_cur == RLIM_INFINITY ? 128 << 20 : limit.rlim_cur / 4 * 3;
    return top - here + ENOUGH <= size;
}

static bool has_room_on_own_stack(uintptr_t here)
{
    PP_DEFER_SIGNALS;
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return false;
    bool has_room = pthread_attr_getstack(&attributes, &bottom, &size) == 0 &&
                    here >= (uintptr_t)bottom + ENOUGH && here < (uintptr_t)bottom + size;
    pthread_attr_destroy(&attributes);
    return has_room;
}

/* An alternate signal stack may be an array on the thread's own. */
static bool has_room(void)
{
    PP_KEEP_ERRNO;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    stack_t alternate;
    if (sigaltstack(NULL, &alternate) != 0 || alternate.ss_flags & SS_ONSTACK)
        return false;
    return syscall(SYS_gettid) == getpid() ? has_room_on_first_stack(here)
                                           : has_room_on_own_stack(here);
}

int pp_call_with_stack(pp_stack_fn *function, void *argument)
{
    PP_KEEP_FLOAT_STATE;
    return is_on_spare_stack || has_room() ? function(argument)
                                           : pp_call_on_spare_stack(function, argument);
}
