/* Writes the filter, in Score-P's format. */
#ifndef PP_REFINE_FILTER_H
#define PP_REFINE_FILTER_H

#include "base/containers/names.h"

#include <stdio.h>

/* One section, whose patterns each match just their name. */
void filter_print(const pp_names_t *dropped, FILE *out);

#endif
