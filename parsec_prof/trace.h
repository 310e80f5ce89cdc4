/* What PINS and the slow path need to know of the recorder's life. */
#ifndef PP_TRACE_H
#define PP_TRACE_H

#include <stdbool.h>

/* Whether a parsec_prof_init() still waits for its parsec_prof_fini(). */
bool pp_trace_has_users(void);

/* For an event in a forked child that has no trace: starts one if such a child is to be traced. */
void pp_trace_continue_in_child(void);
/* In a fork handler: such a trace is to say that it has missed this. The sentence must last. */
void pp_trace_child_misses(const char *sentence);

#endif
