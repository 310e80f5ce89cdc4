/* Names attributes, and reads them from events and their payloads. */
#include "tools/parsec-prof/export/events/attributes.h"

#include "base/text/number.h"
#include "base/text/safe_text.h"
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/labels.h"

#include <sys/param.h>

/* After the fixed keys, the other columns of the CSV tables, which no field may be named like. */
static const char *const reserved[] = {
    "id",         "taskpool_id", "end_stream_id", "state", "gap_cause", "gap_duration",
    "gap_events", "link_bytes",  "duration",      "event", "node_id",   "stream_id",
    "type",       "begin",       "end",           "flags", "time",      "time_axis"};

enum { NB_RESERVED = sizeof reserved / sizeof *reserved };

/* For each key, the last type that took it, or EVERY_TYPE. */
typedef PP_ARRAY(size_t) owners_t;
#define EVERY_TYPE SIZE_MAX

/* Returns the name's key. One that is taken gets a suffix: _2, _3 and so on. `owner` is positive.
 */
static uint32_t claim(export_t *export, owners_t *owners, size_t owner, const char *name,
                      const char *suffix)
{
    char text[EXPORT_NAME_SIZE];
    int stem = snprintf(text, sizeof text, "%s%s", PP_SAFE(name), suffix);
    for (unsigned attempt = 2;; attempt++) {
        int64_t key = pp_names_add(&export->keys, text, strlen(text));
        need_memory(key >= 0 && pp_array_extend(owners, (size_t)key + 1));
        if (owners->items[key] != owner && owners->items[key] != EVERY_TYPE) {
            owners->items[key] = owner;
            return key;
        }
        snprintf(text + stem, sizeof text - stem, "_%u", attempt);
    }
}

static void name_fields(export_t *export, owners_t *owners, size_t index)
{
    export_type_t *type = &export->types.items[index];
    const dbp_type_t *definition = type->definition;
    if (!type->count || !definition->nb_fields)
        return;
    type->keys = allocate(definition->nb_fields, 2 * sizeof *type->keys);
    for (int start = 0; start <= type->carries_both; start++)
        for (uint32_t i = 0; i < definition->nb_fields; i++)
            type->keys[2 * i + start] =
                claim(export, owners, index + 1, definition->fields[i].name, start ? "_start" : "");
}

void attributes_name(export_t *export)
{
    owners_t owners = {0};
    export->counter_keys = allocate(export->nb_counters, sizeof *export->counter_keys);
    for (size_t i = 0; i < NB_RESERVED; i++)
        claim(export, &owners, EVERY_TYPE, reserved[i], "");
    for (size_t i = 0; i < export->nb_counters; i++)
        export->counter_keys[i] =
            claim(export, &owners, EVERY_TYPE, dbp_run_counter(export->selection.run, i), "");
    for (size_t i = 0; i < export->types.count; i++)
        name_fields(export, &owners, i);
    pp_array_free(&owners);
}

const char *attribute_name(const export_t *export, uint32_t key)
{
    return export->keys.list.items[key].text;
}

/* Where the texts of attributes are made. One export runs at a time, on one thread. */
static char scratch[PARSEC_PROF_MAX_PAYLOAD + 1];

static const char *describe_state(const event_t *event)
{
    unsigned state = event->item.kind == DBP_ITEM_SPAN ? event->item.span.state : 0;
    char *end = stpcpy(scratch, event->place.unfinished ? "unfinished" : "");
    for (size_t i = 0; pp_span_state_name(i); i++)
        if (state & 1u << i)
            end = stpcpy(stpcpy(end, end > scratch ? " " : ""), pp_span_state_name(i));
    return scratch;
}

static value_t read_fixed(const event_t *event, uint32_t key)
{
    const dbp_item_t *item = &event->item;
    if (item->kind == DBP_ITEM_GAP && key == KEY_CAUSE)
        return text_value(item->gap.cause);
    if (item->kind == DBP_ITEM_GAP && key == KEY_DURATION)
        return int_value(item->gap.end - item->gap.begin);
    if (item->kind == DBP_ITEM_GAP)
        return VALUE_IF(key == KEY_COUNT, item->gap.count);
    bool is_span = item->kind == DBP_ITEM_SPAN;
    int32_t taskpool = is_span ? item->span.taskpool : item->mark.taskpool;
    switch (key) {
    case KEY_ID:
        return uint_value(is_span ? item->span.id : item->mark.id);
    case KEY_TASKPOOL:
        return VALUE_IF(taskpool != -1, taskpool);
    case KEY_END_STREAM:
        return VALUE_IF(is_span && item->span.end_stream != item->span.stream,
                        item->span.end_stream);
    case KEY_STATE:
        return VALUE_IF(*describe_state(event), scratch);
    case KEY_SPAN_DURATION:
        return VALUE_IF(event->place.shares_lane, event->end - event->begin);
    default:
        return NO_VALUE;
    }
}

static value_t read_field(const dbp_run_t *run, const dbp_field_t *field, const char *payload)
{
    value_t value = value_of(run, field, payload);
    if (value.kind == VALUE_TEXT) {
        *(char *)mempcpy(scratch, value.text, MIN(value.length, sizeof scratch - 1)) = '\0';
        return text_value(scratch);
    }
    /* No format has numbers of 128 bits, so they become their digits. */
    if (value.kind == VALUE_FLOAT && field->kind != DBP_FIELD_FLOAT)
        return text_value(
            pp_digits(scratch, pp_field_integer(field, payload), field->kind == DBP_FIELD_INT));
    return value;
}

/* `slot` is a position in the type's keys. */
static value_t read_payload(attribute_cursor_t *cursor, uint32_t slot)
{
    const dbp_item_t *item = &cursor->event->item;
    const export_type_t *type = &cursor->export->types.items[cursor->event->type];
    const dbp_field_t *field = &type->definition->fields[slot / 2];
    const char *first = item->kind == DBP_ITEM_SPAN ? item->span.begin_payload : item->mark.payload;
    const char *last = item->kind == DBP_ITEM_SPAN ? item->span.end_payload : NULL;
    const char *payload = slot % 2 || !last ? first : last;
    if (!payload || (slot % 2 && !last))
        return NO_VALUE;
    if (slot % 2 && !cursor->every_start &&
        memcmp(first + field->offset, last + field->offset, field->size) == 0)
        return NO_VALUE;
    cursor->key = type->keys[slot];
    return read_field(cursor->export->selection.run, field, payload);
}

bool attribute_next(attribute_cursor_t *cursor, value_t *attribute)
{
    const export_t *export = cursor->export;
    const event_t *event = cursor->event;
    uint32_t counters = NB_FIXED_KEYS + 2 * export->types.items[event->type].definition->nb_fields;
    while (cursor->position < counters + (event->counters ? export->nb_counters : 0)) {
        uint32_t at = cursor->key = cursor->position++;
        if (at < NB_FIXED_KEYS) {
            *attribute = read_fixed(event, at);
        } else if (at < counters) {
            *attribute = read_payload(cursor, at - NB_FIXED_KEYS);
        } else {
            int64_t count = event->counters[at - counters];
            cursor->key = export->counter_keys[at - counters];
            *attribute = VALUE_IF(count != PARSEC_PROF_NOT_READ, count);
        }
        if (attribute->kind != VALUE_ABSENT)
            return true;
    }
    return false;
}

const char *attribute_text(const value_t *attribute)
{
    static char text[4 * sizeof scratch];
    if (attribute->kind == VALUE_TEXT)
        return pp_safe_text(text, sizeof text, attribute->text);
    return value_digits(text, attribute);
}

value_t sample_value(const dbp_sample_t *sample)
{
    return sample->is_integer ? int_value(sample->integer) : real_value(sample->value);
}
