/* What the backends share: starting the recorder, and finding the functions that they wrap. None of
 * it loads a library. */
#ifndef PP_BACKENDS_COMMON_BACKEND_H
#define PP_BACKENDS_COMMON_BACKEND_H

#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"

/* Takes the parentheses off a list of parameters or arguments, in a macro that defines wrappers. */
#define LIST(...) __VA_ARGS__

/* Starts PINS, which warns of its own failures and runs what it can. exit() completes the trace. */
void pp_backend_start(void);

/* Whether the user has set a parameter to this word, in any case. Test for the words other than the
 * default, which then also holds for a bad value, as the recorder's warning says. */
bool pp_backend_param_is(const char *name, const char *word);

/* The next definition of `name`. A plug-in, such as a Python module, brings libraries that are not
 * in the global scope: of those, the ones whose file names begin with `prefix` are searched too.
 * NULL if there is none. */
void *pp_wrapped_function(const char *name, const char *prefix);

/* Searches a loaded library and those that it needs. If the name is found, the library stays loaded
 * for good, so that the address stays valid. */
void *pp_symbol_in(const char *path, const char *name);

#endif
