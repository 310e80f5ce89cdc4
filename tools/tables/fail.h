/* Giving up. A conversion or export that cannot write or allocate has nothing to salvage, so it
 * exits, and the exit removes the unfinished output. Only the main thread may call these. */
#ifndef PP_TOOLS_TABLES_FAIL_H
#define PP_TOOLS_TABLES_FAIL_H

#include <parsec_prof/base.h>
#include <stdbool.h>

PARSEC_PROF_PRINTF(1, 2) _Noreturn void fail(const char *format, ...);

/* For the result of anything that allocates. */
static inline void need_memory(bool granted)
{
    if (!granted)
        fail("out of memory");
}

/* For the result of a call on a temporary file in `folder`. Passes it on, unless it is negative. */
int need_temp_file(const char *folder, int status);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size);

/* A new string, for free(). */
PARSEC_PROF_PRINTF(1, 2) char *format_text(const char *format, ...);

#endif
