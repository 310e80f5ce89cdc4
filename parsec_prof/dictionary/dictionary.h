/* What the rest of the recorder needs of types, strings and information. */
#ifndef PP_DICTIONARY_DICTIONARY_H
#define PP_DICTIONARY_DICTIONARY_H

#include "base/threads/atomic.h"
#include "parsec_prof/format/meta.h"

#include <parsec_prof/type.h>

enum {
    PP_TYPE_SIZE_MASK = (1 << 17) - 1, /* of the payload */
    PP_TYPE_IS_COUNTERS = 1 << 17,
    PP_TYPE_IS_DEFINED = 1 << 18,
    PP_TYPE_HAS_NO_TOKENS = 1 << 19, /* its host ends spans whether or not they began */

    /* What the filter says: */
    PP_TYPE_UNLISTED = 1 << 20, /* it is not among what is included */
    PP_TYPE_EXCLUDED = 1 << 21,
    PP_TYPE_OPENS_TREE_IN = 1 << 22, /* its spans include, or exclude, what runs inside them */
    PP_TYPE_OPENS_TREE_OUT = 1 << 23,
    PP_TYPE_OPENS_TIME_IN = 1 << 24, /* the same, for what runs on any thread meanwhile */
    PP_TYPE_OPENS_TIME_OUT = 1 << 25,
    PP_TYPE_LEFT_OUT = PP_TYPE_UNLISTED | PP_TYPE_EXCLUDED,
    PP_TYPE_OPENS = 15 * PP_TYPE_OPENS_TREE_IN,
    PP_TYPE_DECISION = PP_TYPE_LEFT_OUT | PP_TYPE_OPENS,
    PP_TYPE_SCOPED = 1 << 26, /* the scopes that are open have a say: see filter/scope.h */

    PP_TYPE_THROTTLED = 1 << 27,
    PP_TYPE_HAS_STALE_TOKENS = 1 << 28 /* see stream/emit.h; it does not make a type special */
};

/* Set with any bit of the filter or the budget. As the sign, it costs the fast path no test. */
#define PP_TYPE_SPECIAL (UINT32_C(1) << 31)

static inline bool pp_type_is_never_kept(uint32_t state)
{
    return state & PP_TYPE_EXCLUDED ||
           (state & (PP_TYPE_UNLISTED | PP_TYPE_SCOPED)) == PP_TYPE_UNLISTED;
}

/* By key. Only the pages of keys in use take memory. */
extern uint32_t pp_type_states[PARSEC_PROF_MAX_TYPES + 1] __attribute__((visibility("hidden")));

/* 0 for a key that names no type. */
static inline uint32_t pp_type_state(int type)
{
    /* Acquire: the definition is in the log before any event that uses it. */
    return pp_likely((unsigned)type <= PARSEC_PROF_MAX_TYPES)
               ? pp_load_acquire(&pp_type_states[type])
               : 0;
}

/* The name of a type that is defined. It takes no lock, and the result lasts. */
const char *pp_type_name(int type);

/* parsec_prof_type() for a region by name. `mangled` and `file` may be NULL. */
int pp_type_define_region(const char *name, const char *mangled, const char *file);

/* These need PP_LOCK_DEFINITIONS. The first clears and sets bits of the filter or the budget. */
void pp_type_change(int type, uint32_t cleared, uint32_t set);
void pp_types_visit(void (*visit)(const pp_meta_t *type));

/* These write what was defined before a trace into it. They need PP_LOCK_DEFINITIONS. */
int pp_types_replay(void);
int pp_strings_replay(void);
int pp_information_replay(void);

/* 0, or an error that calls the text `what`. */
int pp_check_text(const char *what, const char *text, size_t max_length);

/* Checks a key and its value, and makes their record, for the rank. */
int pp_information_meta(const char *key, const char *value, pp_meta_t *meta);

/* ---- notes.c ---- */

/* Meta records that outlive a trace, kept so that they can be written into the next. Everything
 * here needs PP_LOCK_DEFINITIONS. */

typedef struct pp_note {
    struct pp_note *next;
    size_t size;
    uint8_t encoded[];
} pp_note_t;

/* In the order they were added. All zero when empty. */
typedef struct {
    pp_note_t *first, *last;
} pp_notes_t;

pp_meta_t pp_note_meta(const pp_note_t *note);

/* Keeps a copy, and also logs it in the current trace if `log` is set. NULL without memory. */
pp_note_t *pp_notes_add(pp_notes_t *notes, const pp_meta_t *meta, bool log);
void pp_notes_clear(pp_notes_t *notes);

/* Logs them all in the current trace. A `subject` other than NULL replaces each one's own. */
int pp_notes_replay(const pp_notes_t *notes, const int64_t *subject);

/* Notes that are numbered from 1, and found by their first text. */
typedef struct {
    pp_notes_t notes;
    const pp_note_t **slots;
    size_t count, nb_slots;
} pp_index_t;

/* Finds the next note with this name. *probes starts at 0. */
bool pp_index_find(const pp_index_t *index, const char *name, size_t *probes, pp_meta_t *meta);
/* Numbers the record, logs it and keeps it. Returns its number, or -ENOMEM. */
int pp_index_add(pp_index_t *index, pp_meta_t *meta);

#endif
