/* The recorder's parameters: one row each, with the code that reads its value. */
#ifndef PP_CONFIG_TABLE_H
#define PP_CONFIG_TABLE_H

#include "parsec_prof/config/config.h"
#include "parsec_prof/config/pair.h"

#include <parsec_prof/param.h>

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

#endif
