/* Finds the function that a preloaded library stands in front of. It never loads a library. */
#ifndef PP_BACKENDS_COMMON_WRAPPED_H
#define PP_BACKENDS_COMMON_WRAPPED_H

/* The next definition of `name`. A plug-in, such as a Python module, brings libraries that are not
 * in the global scope: of those, the ones whose file names begin with `prefix` are searched too.
 * NULL if there is none. */
void *pp_wrapped_function(const char *name, const char *prefix);

#endif
