/* What the rest of the recorder needs of types, strings and information. */
#ifndef PP_DICTIONARY_DICTIONARY_H
#define PP_DICTIONARY_DICTIONARY_H

#include "parsec_prof/format/meta.h"
#include "parsec_prof/util/atomic.h"

#include <parsec_prof/type.h>

enum {
    PP_TYPE_SIZE_MASK = (1 << 17) - 1, /* of the payload */
    PP_TYPE_IS_COUNTERS = 1 << 17,
    PP_TYPE_IS_DEFINED = 1 << 18
};

/* By key. Only the pages of keys in use take memory. */
extern uint32_t pp_type_states[PARSEC_PROF_MAX_TYPES + 1] __attribute__((visibility("hidden")));

/* 0 for a key that names no type. */
static inline uint32_t pp_type_state(int type)
{
    /* Acquire: the definition is in the log before any event that uses it. */
    return (unsigned)type <= PARSEC_PROF_MAX_TYPES ? pp_acquire(&pp_type_states[type]) : 0;
}

/* These write what was defined before a trace into it. They need PP_LOCK_DEFINITIONS. */
int pp_types_replay(void);
int pp_strings_replay(void);
int pp_information_replay(void);

/* 0, or an error that calls the text `what`. */
int pp_check_text(const char *what, const char *text, size_t max_length);

/* Checks a key and its value, and makes their record, for the rank. */
int pp_information_meta(const char *key, const char *value, pp_meta_t *meta);

#endif
