/* What PINS needs to know of the recorder's life. */
#ifndef PP_TRACE_H
#define PP_TRACE_H

#include <stdbool.h>

/* Whether a parsec_prof_init() still waits for its parsec_prof_fini(). */
bool pp_trace_has_users(void);

#endif
