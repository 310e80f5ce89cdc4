/* Names a function, and defines its region. */
#ifndef PP_BACKENDS_FUNCTIONS_NAMES_H
#define PP_BACKENDS_FUNCTIONS_NAMES_H

#include <stdbool.h>

/* The region, FUNCTION_IGNORED, or FUNCTION_NEW if this is no time to define one. It is slow. */
int names_define(const void *function);

/* Notes that a signal handler has run unrecorded. It is safe in one. */
void names_note_handler(const void *handler);

/* Says so in the trace. If it `may_allocate`, it passes over a handler that the filter leaves out.
 */
void names_tell_of_handlers(bool may_allocate);

#endif
