/* What the backend knows of the processor. */
#ifndef PP_BACKENDS_FUNCTIONS_MACHINE_H
#define PP_BACKENDS_FUNCTIONS_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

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

#endif
