/* A type that is defined on first use, so that a trace has none that its host does not need. */
#ifndef PP_HOOKS_LAZY_TYPE_H
#define PP_HOOKS_LAZY_TYPE_H

#include "base/threads/atomic.h"
#include "parsec_prof/hooks/missed.h"

#include <parsec_prof.h>

typedef struct {
    const char *name;
    parsec_prof_role_t role;
    const char *fields;
    int key; /* 0 until it is defined */
} pp_lazy_type_t;

__attribute__((cold)) static inline int pp_lazy_type_define(pp_lazy_type_t *type)
{
    int key = parsec_prof_type(type->name, type->role, type->fields);
    if (pp_exchange_acq_rel(&type->key, key) == 0 && key < 0)
        parsec_prof_warn("%s is not recorded: %s", type->name, parsec_prof_last_error());
    if (key < 0)
        PP_MISSED_ONCE(
            "Some calls or phases were not recorded, as their types could not be defined.");
    return key;
}

/* Negative, after one warning, if it cannot be defined. */
static inline int pp_lazy_type_key(pp_lazy_type_t *type)
{
    int key = pp_load_acquire(&type->key); /* for the recorder's definition */
    return pp_likely(key) ? key : pp_lazy_type_define(type);
}

#endif
