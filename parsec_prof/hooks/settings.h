/* Reading a parameter of any length, in the library and in our modules. */
#ifndef PP_HOOKS_SETTINGS_H
#define PP_HOOKS_SETTINGS_H

#include <stdlib.h>
#include <string.h>

/* What separates the names in a list, for strtok_r(). */
#define PP_PINS_SEPARATORS ", \t"

/* The value that `get`, which is parsec_prof_param_get(), gives, or else `fallback`. The caller
 * frees it. NULL without memory. */
static inline char *pp_pins_setting(int (*get)(const char *, char *, size_t), const char *name,
                                    const char *fallback)
{
    char first;
    int length = get(name, &first, 1);
    if (length <= 0)
        return strdup(fallback);
    char *value = calloc(1, (size_t)length + 1);
    if (value)
        get(name, value, (size_t)length + 1);
    return value;
}

#endif
