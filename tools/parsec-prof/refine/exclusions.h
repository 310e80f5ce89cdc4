/* The two forms of the list of dropped regions: GCC's flag that leaves functions uninstrumented,
 * and a filter file in Score-P's format. */
#ifndef PP_REFINE_EXCLUSIONS_H
#define PP_REFINE_EXCLUSIONS_H

#include "base/containers/names.h"
#include "tools/parsec-prof/refine/calls.h"

#include <stdio.h>

#define FLAG_OPTION "-finstrument-functions-exclude-function-list="

typedef struct {
    pp_names_t words;    /* to be joined by commas; none has a space, a quote or a backslash */
    size_t nb_unsafe;    /* dropped functions for which there is no word that spares all others */
    const char *example; /* the first of those */
    const char *unread;  /* a module whose functions cannot be listed, so that no word is safe */
} flag_t;

/* `kept` is the last trace, and `modules` are those of all traces. The flag points into the
 * arguments, and its words are to be freed. False without memory. */
bool flag_make(flag_t *flag, const pp_names_t *dropped, const calls_t *kept,
               const pp_names_t *modules);

/* One section, whose patterns each match just their name. */
void filter_print(const pp_names_t *dropped, FILE *out);

#endif
