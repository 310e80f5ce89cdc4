/* Follows a thread from one fiber's stack to another. The frames of the fiber that runs are on top
 * of the thread's own. Those of any other are parked, with their regions suspended, until it runs
 * again on whichever thread. Both functions need the thread to be busy. */
#ifndef PP_BACKENDS_FUNCTIONS_FIBERS_H
#define PP_BACKENDS_FUNCTIONS_FIBERS_H

#include "mca/backends/functions/stack.h"

#include <ucontext.h>

/* The thread is about to switch to `target`. It will come back at `sp`, if that is not 0. */
void fibers_switch(uintptr_t sp, const ucontext_t *target);

/* Catches up with a switch that nothing announced, if the hook's call shows one. Afterwards, any
 * frames above the thread's own are on the stack of that call. */
void fibers_follow(const call_t *call, bool is_exit);

/* Whether any thread has ever parked frames. */
bool fibers_were_parked(void);

#endif
