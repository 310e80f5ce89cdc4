/* Keeps our arithmetic, and that of the libraries that we call, apart from the host's. libxml2, for
 * one, divides by zero when hwloc starts it, which kills a host that traps floating-point
 * exceptions. <fenv.h> would do this, but needs libm. */
#ifndef PP_BASE_THREADS_FLOAT_STATE_H
#define PP_BASE_THREADS_FLOAT_STATE_H

#include <stdint.h>

#if defined(__x86_64__)
typedef struct {
    uint32_t x87[7], sse;
} pp_float_state_t;

static inline pp_float_state_t pp_hold_float_state(void)
{
    const uint32_t all_masked = 0x1F80;
    pp_float_state_t state;
    __asm__ volatile("fnstenv %0; stmxcsr %1; ldmxcsr %2" /* the first also masks all traps */
                     : "=m"(state.x87), "=m"(state.sse)
                     : "m"(all_masked)
                     : "memory");
    return state;
}

static inline void pp_restore_float_state(const pp_float_state_t *state)
{
    __asm__ volatile("fldenv %0; ldmxcsr %1" : : "m"(state->x87), "m"(state->sse) : "memory");
}
#elif defined(__aarch64__)
typedef struct {
    uint64_t control, status;
} pp_float_state_t;

static inline pp_float_state_t pp_hold_float_state(void)
{
    pp_float_state_t state;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr; msr fpcr, xzr"
                     : "=r"(state.control), "=r"(state.status)
                     :
                     : "memory");
    return state;
}

static inline void pp_restore_float_state(const pp_float_state_t *state)
{
    __asm__ volatile("msr fpcr, %0; msr fpsr, %1"
                     :
                     : "r"(state->control), "r"(state->status)
                     : "memory");
}
#else
typedef int pp_float_state_t;

static inline pp_float_state_t pp_hold_float_state(void)
{
    return 0;
}

static inline void pp_restore_float_state(const pp_float_state_t *state)
{
    (void)state;
}
#endif

/* No exception traps until the end of the block, where the modes and flags get their values back.
 */
#define PP_KEEP_FLOAT_STATE                                                                        \
    const pp_float_state_t kept_float_state                                                        \
        __attribute__((cleanup(pp_restore_float_state), unused)) = pp_hold_float_state()

#endif
