/* Meta records that outlive a trace, kept so that they can be written into the next. Everything
 * here needs PP_LOCK_DEFINITIONS. */
#ifndef PP_DICTIONARY_NOTES_H
#define PP_DICTIONARY_NOTES_H

#include "parsec_prof/format/meta.h"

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
