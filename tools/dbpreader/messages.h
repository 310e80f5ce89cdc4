/* Sends the reader's messages to the caller's handler. */
#ifndef DBP_MESSAGES_H
#define DBP_MESSAGES_H

#include <parsec_prof/reader.h>

PARSEC_PROF_PRINTF(3, 4)
void dbp_say(const dbp_options_t *options, dbp_level_t level, const char *format, ...);

/* Says why a call fails, and gives `status`. */
#define dbp_fail(options, status, ...)                                                             \
    (dbp_say((options), DBP_LEVEL_FAILURE, __VA_ARGS__), (status))

/* For a failure of memory or of a temporary file; returns `status`. */
int dbp_fail_resource(const dbp_options_t *options, int status);

#endif
