/* Whose parameter a name is. We share the name space, and some names, with PaRSEC. */
#ifndef PP_CONFIG_NAMES_H
#define PP_CONFIG_NAMES_H

#include "parsec_prof/config/pair.h"

/* Whether the recorder or a module reads it. */
bool pp_name_is_ours(pp_slice_t name);

/* Whether it is ours, and no PaRSEC in this process needs to see it too. */
bool pp_name_is_ours_alone(pp_slice_t name);

bool pp_parsec_is_linked(void);

/* The name of ours that this one is a misspelling of, or NULL. */
const char *pp_name_meant(pp_slice_t name);

#endif
