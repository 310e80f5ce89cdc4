/* Telling the host what went wrong: the last error of a thread, and warnings. */
#ifndef PP_HOST_MESSAGE_H
#define PP_HOST_MESSAGE_H

#include <errno.h>
#include <parsec_prof.h>

enum { PP_MESSAGE_SIZE = 1536 };

/* Sets the calling thread's last error, and returns -`code`. */
int pp_fail(int code, const char *format, ...) PARSEC_PROF_PRINTF(2, 3) __attribute__((cold));

/* The text of an errno value. */
const char *pp_strerror(int code);

static inline void pp_restore_errno(const int *saved)
{
    errno = *saved;
}

/* Opens a public function: errno gets its value back when the function returns. */
#define PP_KEEP_ERRNO                                                                              \
    const int kept_errno __attribute__((cleanup(pp_restore_errno), unused)) = errno

#endif
