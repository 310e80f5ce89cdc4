/* Names a construct for its function, file and line. */
#ifndef PP_BACKENDS_OPENMP_NAMES_H
#define PP_BACKENDS_OPENMP_NAMES_H

#include "base/symbols/objects.h"

/* The segment's address is the entry of a function if `is_entry`, and else a return address. One
 * thread at a time; the name lasts until the next call. */
const char *name_of_site(const segment_t *segment, bool is_entry, const char *prefix);

#endif
