/* What an event says besides its type, place and times, as a list of named values. */
#ifndef PARSEC_PROF_EXPORT_ATTRIBUTES_H
#define PARSEC_PROF_EXPORT_ATTRIBUTES_H

#include "tools/analysis/value.h"
#include "tools/parsec-prof/export/events/store.h"

/* The first entries of export->keys. Counters and payload fields follow. */
enum {
    KEY_ID,
    KEY_TASKPOOL,
    KEY_END_STREAM,
    KEY_STATE,
    KEY_CAUSE,
    KEY_DURATION,
    KEY_COUNT,
    KEY_BYTES,
    KEY_SPAN_DURATION,
    NB_FIXED_KEYS
};

/* Start with `{.export = export, .event = event}`. */
typedef struct {
    const export_t *export;
    const event_t *event;
    bool every_start; /* also give a field's value at the begin where it equals that at the end */
    uint32_t position;
    uint32_t key; /* of the attribute that was given last */
} attribute_cursor_t;

/* Names the counters, and the fields of the types that occur. */
void attributes_name(export_t *export);

/* A value is a number or text. The text is terminated, and lasts until the next attribute. */
bool attribute_next(attribute_cursor_t *cursor, value_t *attribute);

/* Names are safe as pp_safe_text() makes them, and no event has one twice. */
const char *attribute_name(const export_t *export, uint32_t key);

/* A value as text that pp_safe_text() has made safe. It lasts until the next call. */
const char *attribute_text(const value_t *attribute);

/* A sample's value. */
value_t sample_value(const dbp_sample_t *sample);

#endif
