/* Makes the items that need no pairing: marks, samples, gaps and errors. */
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>
#include <stdio.h>

static const struct {
    const char *name;
    bool is_dropped; /* the recorder counted the events that it left out */
} causes[] = {
    [PP_CAUSE_OVERFLOW] = {"overflow", true},
    [PP_CAUSE_SIGNAL] = {"signal", true},
    [PP_CAUSE_TOO_LARGE] = {"too large", true},
    [PP_CAUSE_BLOCKED] = {"blocked", false},
    [PP_CAUSE_PAUSED] = {"paused", false},
    [PP_CAUSE_NO_MEMORY] = {"no memory", true},
    [PP_CAUSE_WRITE_FAILED] = {"write failed", true},
    [PP_CAUSE_DAMAGED] = {"damaged", false},
    [PP_CAUSE_THROTTLED] = {"throttled", false},
    [PP_CAUSE_UNFINISHED] = {"unfinished", true},
};

enum { NB_CAUSES = sizeof causes / sizeof *causes };

const void *dbp_payload_copy(const pass_t *pass, const run_type_t *entry, const void *payload,
                             void *copy)
{
    const dbp_type_t *type = &entry->type;
    memcpy(copy, payload, type->payload_size);
    for (uint32_t i = 0; entry->has_strings && i < type->nb_fields; i++) {
        char *field = (char *)copy + type->fields[i].offset;
        if (type->fields[i].kind != DBP_FIELD_STRING)
            continue;
        const int32_t *known = pp_map_find(&pass->rank->strings, field), empty = 0;
        memcpy(field, known ? known : &empty, sizeof empty);
    }
    return copy;
}

dbp_error_t dbp_damage_error(int32_t stream, int64_t offset, const char *reason)
{
    return (dbp_error_t){.time = -1,
                         .end = -1,
                         .id = UINT64_MAX,
                         .stream = stream,
                         .taskpool = -1,
                         .type = -1,
                         .offset = offset,
                         .reason = reason};
}

static entry_t *push_damage(pass_t *pass, const damage_t *damage)
{
    size_t length = strnlen(damage->reason, DBP_MAX_REASON);
    entry_t *entry = dbp_pass_push(pass, DBP_ITEM_ERROR, length + 1);
    if (!entry)
        return NULL;
    memcpy(entry->data, damage->reason, length);
    entry->data[length] = '\0';
    entry->item.error = dbp_damage_error(damage->stream, damage->offset, (char *)entry->data);
    if (pass->mode == PASS_READ)
        dbp_problem_damage(pass->run, pass->rank, damage);
    return entry;
}

int dbp_instant_damage(pass_t *pass, const damage_t *damage)
{
    return push_damage(pass, damage) ? 0 : -ENOMEM;
}

static void describe_event(dbp_error_t *error, const event_t *event)
{
    error->time = event->time;
    error->id = event->identity.id;
    error->taskpool = event->identity.taskpool;
    error->type = event->identity.type;
    error->flags = event->record->flags;
}

int dbp_instant_reject(pass_t *pass, const event_t *event)
{
    char reason[DBP_MAX_REASON + 1];
    if (event->type)
        snprintf(reason, sizeof reason, "an event of type \"%.80s\" has too short a payload",
                 event->type->type.name);
    else
        snprintf(reason, sizeof reason, "an event has the undefined type %u", event->record->type);
    entry_t *entry = push_damage(pass, &(damage_t){(int32_t)event->stream, -1, reason});
    if (!entry)
        return -ENOMEM;
    describe_event(&entry->item.error, event);
    return 0;
}

/* An entry that holds the event's payload; *payload is NULL if it has none. */
static entry_t *push_with_payload(pass_t *pass, const event_t *event, dbp_item_kind_t kind,
                                  const void **payload)
{
    size_t size = event->record->size ? event->type->type.payload_size : 0;
    entry_t *entry = dbp_pass_push(pass, kind, size);
    *payload = entry && size
                   ? dbp_payload_copy(pass, event->type, event->record->payload, entry->data)
                   : NULL;
    return entry;
}

int dbp_instant_stray_end(pass_t *pass, const event_t *event)
{
    const void *payload;
    entry_t *entry = push_with_payload(pass, event, DBP_ITEM_ERROR, &payload);
    if (!entry)
        return -ENOMEM;
    dbp_error_t *error = &entry->item.error;
    *error = dbp_damage_error((int32_t)event->stream, -1, "end without a begin");
    describe_event(error, event);
    error->payload = payload;
    error->flags |= payload != NULL;
    dbp_open_limit_check_end(pass, event);
    pass->run->tally.unpaired += pass->mode == PASS_READ;
    return 0;
}

static int take_mark(pass_t *pass, const event_t *event)
{
    const pp_record_t *record = event->record;
    if (record->size && record->size < event->type->type.payload_size)
        return dbp_instant_reject(pass, event);
    const void *payload;
    entry_t *entry = push_with_payload(pass, event, DBP_ITEM_MARK, &payload);
    if (!entry)
        return -ENOMEM;
    entry->item.mark = (dbp_mark_t){.time = event->time,
                                    .id = record->id,
                                    .stream = (int32_t)event->stream,
                                    .taskpool = event->identity.taskpool,
                                    .type = event->identity.type,
                                    .flags = record->flags | (payload != NULL),
                                    .payload = payload};
    return 0;
}

static int take_sample(pass_t *pass, const event_t *event)
{
    entry_t *entry = dbp_pass_push(pass, DBP_ITEM_SAMPLE, 0);
    if (!entry)
        return -ENOMEM;
    dbp_sample_t *sample = &entry->item.sample;
    uint64_t bits = dbp_record_word(event->record, 0);
    *sample = (dbp_sample_t){.time = event->time,
                             .stream = (int32_t)event->stream,
                             .type = event->identity.type,
                             .is_integer = (event->record->flags & PP_SAMPLE_INTEGER) != 0};
    memcpy(&sample->value, &bits, sizeof bits);
    if (sample->is_integer) {
        sample->integer = (int64_t)bits;
        sample->value = (double)sample->integer;
    }
    return 0;
}

static int push_gap(pass_t *pass, dbp_gap_t gap, unsigned cause, uint64_t *nb_dropped)
{
    entry_t *entry = dbp_pass_push(pass, DBP_ITEM_GAP, 0);
    if (!entry)
        return -ENOMEM;
    gap.cause = cause < NB_CAUSES ? causes[cause].name : "unknown";
    entry->item.gap = gap;
    /* The events that a later version counts under a new cause are missing all the same. */
    if (cause >= NB_CAUSES || causes[cause].is_dropped)
        *nb_dropped += gap.count;
    return 0;
}

static int take_gap(pass_t *pass, const event_t *event)
{
    const pp_record_t *record = event->record;
    stream_state_t *state = &pass->streams[event->stream];
    int64_t begin =
        dbp_clock_time(&pass->rank->clock, (int64_t)dbp_record_word(record, PP_GAP_BEGIN));
    dbp_gap_t gap = {.begin = begin < event->time ? begin : event->time,
                     .end = event->time,
                     .stream = (int32_t)event->stream,
                     .type = event->identity.type,
                     .count = dbp_record_word(record, PP_GAP_COUNT)};
    state->nb_gaps++;
    if (record->flags == PP_CAUSE_BLOCKED)
        state->stall_end = event->time;
    else
        state->loss_position = pass->window.position;
    return push_gap(pass, gap, record->flags, &state->nb_dropped);
}

int dbp_instant_rank_gaps(pass_t *pass, int64_t until)
{
    const rank_t *rank = pass->rank;
    for (; pass->next_gap < rank->gaps.count; pass->next_gap++) {
        const source_gap_t *next = &rank->gaps.items[pass->next_gap];
        dbp_gap_t gap = {.begin = dbp_clock_time(&rank->clock, next->begin),
                         .end = dbp_clock_time(&rank->clock, next->end),
                         .stream = -1,
                         .type = dbp_pass_type(pass, next->type),
                         .count = next->count};
        pass->next_gap_begin = gap.begin;
        if (gap.begin >= until)
            return 0;
        /* A stall loses nothing, and throttling takes whole spans. */
        if (next->cause != PP_CAUSE_BLOCKED && next->cause != PP_CAUSE_THROTTLED &&
            gap.end > pass->gaps_end)
            pass->gaps_end = gap.end;
        if (push_gap(pass, gap, next->cause, &pass->nb_dropped) < 0)
            return -ENOMEM;
    }
    pass->next_gap_begin = INT64_MAX;
    return 0;
}

int dbp_instant_take(pass_t *pass, const event_t *event)
{
    uint8_t kind = event->record->kind;
    bool may_be_untyped = kind == PP_LINK || kind == PP_SEND || kind == PP_RECEIVE;
    if (kind >= PP_GAP) /* later kinds are those of later versions */
        return kind == PP_GAP ? take_gap(pass, event) : 0;
    if (!event->type && !(may_be_untyped && event->record->type == 0))
        return dbp_instant_reject(pass, event);
    switch (kind) {
    case PP_MARK:
        return take_mark(pass, event);
    case PP_SAMPLE:
        return take_sample(pass, event);
    case PP_COUNTERS:
        return dbp_counters_take(pass, event);
    default:
        return dbp_relation_take(pass, event);
    }
}
