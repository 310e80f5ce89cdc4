/* Starting and ending a trace take tens of kilobytes of stack, in hwloc, modules and deflate among
 * others. A host's thread, fiber or signal handler may have much less, and then borrows a stack.
 * Both functions also keep the host's floating-point flags and traps out of that work. */
#ifndef PP_HOST_STACK_H
#define PP_HOST_STACK_H

typedef int pp_stack_fn(void *argument);

/* Returns what `function` does. It runs on the caller's stack if that is known to be large, and
 * else as with pp_call_on_spare_stack(). Finding that out may call malloc(). */
int pp_call_with_stack(pp_stack_fn *function, void *argument);

/* Runs `function` on a stack of ours, with signals deferred. This is safe in a signal handler. If
 * there is no memory for a stack, the caller's must do. */
int pp_call_on_spare_stack(pp_stack_fn *function, void *argument);

#endif
