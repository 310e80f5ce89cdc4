/* The recorder's parameters: one row each, with the code that reads its value. */
#ifndef PP_CONFIG_TABLE_H
#define PP_CONFIG_TABLE_H

#include "parsec_prof/config/config.h"
#include "parsec_prof/config/text.h"

#include <parsec_prof/param.h>

/* ---- table.c ---- */

typedef struct {
    parsec_prof_param_t about;
    const char *choices; /* completes "use ..." */
    /* False for a bad value. NULL where PINS, the filter or a backend reads the parameter; its
     * value must then be one of the words of `choices`, if there are any. */
    bool (*read)(const char *value, pp_config_t *config);
    bool is_list; /* given twice on a command line, it has both values */
} pp_param_t;

/* NULL after the last, or for a name that has no row. */
const pp_param_t *pp_param_at(size_t index);
const pp_param_t *pp_param_named(pp_slice_t name);

/* Stores a value in `config`, or returns false. An empty value stands for the default. */
bool pp_param_read(const pp_param_t *param, const char *value, pp_config_t *config);

/* ---- names.c: whose parameter a name is, as PaRSEC shares the name space and some names ---- */

/* Whether the recorder or a module reads it. */
bool pp_name_is_ours(pp_slice_t name);

/* Whether it is ours, and no PaRSEC in this process needs to see it too. */
bool pp_name_is_only_ours(pp_slice_t name);

bool pp_parsec_is_linked(void);

/* The name of ours that this one is a misspelling of, or NULL. */
const char *pp_name_meant(pp_slice_t name);

#endif
