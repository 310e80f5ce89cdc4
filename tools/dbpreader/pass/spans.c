/* The loop that every record goes through, and the making of spans from begins and ends. */
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>

/* Taking records and handing out items in turns of this many keeps both loops predictable. */
enum { BATCH = 128, GAVE_WAY = 1 };

/* Calls a slow path with a copy of the event, so that the fast ones can keep it in registers. */
static inline int call_slow(int (*slow)(pass_t *, const event_t *), pass_t *pass, event_t event)
{
    return slow(pass, &event);
}

/* The span's data has room for the begin's payload, then the end's. */
__attribute__((always_inline)) static inline entry_t *start_span(pass_t *pass, const event_t *event,
                                                                 const void *payload)
{
    size_t size = event->type->type.payload_size;
    entry_t *entry = dbp_pass_push(pass, DBP_ITEM_SPAN, 2 * size);
    if (!entry)
        return NULL;
    dbp_span_t *span = &entry->item.span;
    span->begin = event->time;
    span->id = event->identity.id;
    span->stream = (int32_t)event->stream;
    span->end_stream = -1;
    span->taskpool = event->identity.taskpool;
    span->type = event->identity.type;
    span->flags = event->record->flags;
    span->state = event->record->kind == PP_RESUME ? DBP_SPAN_RESUMED : 0;
    span->begin_payload = span->end_payload = NULL;
    if (payload && size) {
        span->begin_payload = dbp_payload_copy(pass, event->type, payload, entry->data);
        span->flags |= HAS_PAYLOAD;
    }
    return entry;
}

static inline const void *payload_of(const pp_record_t *record)
{
    return record->size ? record->payload : NULL;
}

static inline int take_begin(pass_t *pass, const event_t *event)
{
    if (pass->pairing.nb_open == DBP_MAX_OPEN_SPANS) {
        int status = call_slow(dbp_open_limit_make_room, pass, *event);
        if (status < 0)
            return status;
    }
    entry_t *entry = start_span(pass, event, payload_of(event->record));
    if (!entry)
        return -ENOMEM;
    entry->holders++;
    dbp_pairing_add(&pass->pairing, event->stream, entry);
    if (event->type->is_parsec_task)
        dbp_parsec_task_begin(pass, entry);
    if (pass->remembers)
        dbp_counters_begin(pass, event->type, entry);
    return 0;
}

static inline uint16_t gap_state(const pass_t *pass, const entry_t *entry, uint32_t end_stream)
{
    const dbp_span_t *span = &entry->item.span;
    const stream_state_t *first = &pass->streams[span->stream], *last = &pass->streams[end_stream];
    bool crosses = (first->loss_position > entry->position) |
                   (last->loss_position > entry->position) | (pass->gaps_end > span->begin);
    bool stalled = (first->stall_end > span->begin) | (last->stall_end > span->begin);
    return (crosses ? DBP_SPAN_CROSSES_GAP : 0) | (stalled ? DBP_SPAN_STALLED : 0);
}

static void prefetch_begin(const pass_t *pass, uint32_t number)
{
    const merge_stream_t *stream = &pass->merge.streams[number];
    if (stream->end - stream->at <= PAIRING_LOOKAHEAD)
        return;
    const pp_record_t *later = stream->at + PAIRING_LOOKAHEAD;
    identity_t identity = {later->id, dbp_pass_type(pass, later->type), (int32_t)later->taskpool};
    pp_map_prefetch(&pass->pairing.by_identity, &identity);
}

static inline int take_end(pass_t *pass, const event_t *event)
{
    entry_t *entry;
    int status = dbp_pairing_find(&pass->pairing, event->stream, event->identity, &entry);
    if (status < 0)
        return status;
    if (!entry && dbp_merge_defer(&pass->merge))
        return GAVE_WAY;
    if (event->type->is_parsec_task &&
        dbp_parsec_task_end(pass, event->stream, event->record, entry))
        return 0;
    if (!entry)
        return call_slow(dbp_instant_stray_end, pass, *event);
    if (entry->is_indexed)
        prefetch_begin(pass, event->stream);
    dbp_pairing_remove(&pass->pairing, entry);
    dbp_span_t *span = &entry->item.span;
    size_t size = event->type->type.payload_size;
    span->end = event->time;
    span->end_stream = (int32_t)event->stream;
    span->state |= gap_state(pass, entry, event->stream) |
                   (event->record->kind == PP_SUSPEND ? DBP_SPAN_SUSPENDED : 0);
    if (event->record->size && size)
        span->end_payload =
            dbp_payload_copy(pass, event->type, event->record->payload, entry->data + size);
    if (pass->remembers) {
        dbp_entry_hold(&pass->window, &pass->streams[event->stream].last_ended, entry);
        status = event->type->reads_counters ? call_slow(dbp_counters_end, pass, *event) : 0;
    }
    if (pass->mode == PASS_LOOKAHEAD && status == 0 &&
        pass->window.position - entry->position > WINDOW_BYTES)
        status = dbp_lookahead_record(pass, entry);
    dbp_entry_release(&pass->window, entry);
    return status;
}

static int take_whole_span(pass_t *pass, const event_t *event)
{
    const pp_record_t *record = event->record;
    uint64_t duration = dbp_record_word(record, 0);
    size_t size = record->size - sizeof duration;
    if (size && size < event->type->type.payload_size)
        return dbp_instant_reject(pass, event);
    entry_t *entry =
        start_span(pass, event, size ? (const char *)record->payload + sizeof duration : NULL);
    if (!entry)
        return -ENOMEM;
    stream_state_t *state = &pass->streams[event->stream];
    dbp_span_t *span = &entry->item.span;
    duration = duration < DBP_MAX_TIME ? duration : DBP_MAX_TIME;
    span->end = dbp_clock_time(&pass->rank->clock, dbp_bounded(record->time) + (int64_t)duration);
    span->end_stream = span->stream;
    state->last_end = span->end > state->last_end ? span->end : state->last_end;
    if (pass->remembers)
        dbp_entry_hold(&pass->window, &state->last_ended, entry);
    return 0;
}

static inline int take(pass_t *pass, const pp_record_t *record, uint32_t stream)
{
    int32_t type = dbp_pass_type(pass, record->type);
    event_t event = {.record = record,
                     .type = type < 0 ? NULL : &pass->run->types.items[type],
                     .time = dbp_clock_time(&pass->rank->clock, record->time),
                     .stream = stream,
                     .identity = {record->id, type, (int32_t)record->taskpool}};
    if (event.time > pass->next_gap_begin && dbp_instant_rank_gaps(pass, event.time) < 0)
        return -ENOMEM;
    if (record->kind > PP_SUSPEND)
        return call_slow(record->kind == PP_SPAN && type >= 0 ? take_whole_span : dbp_instant_take,
                         pass, event);
    if (type < 0 || (record->size && record->size < event.type->type.payload_size))
        return call_slow(dbp_instant_reject, pass, event);
    return pp_kind_ends(record->kind) ? take_end(pass, &event) : take_begin(pass, &event);
}

int dbp_spans_take(pass_t *pass)
{
    merge_t *merge = &pass->merge;
    for (int left = BATCH; left > 0 && merge->count; left--) {
        uint32_t number = merge->heap->stream;
        merge_stream_t *stream = &merge->streams[number];
        int64_t horizon = dbp_merge_horizon(merge);
        pp_record_t *record = stream->at;
        int status;
        while ((status = take(pass, record, number)) == 0 && ++record != stream->end &&
               record->time < horizon && --left > 0)
            dbp_merge_stay(merge, stream, record);
        if (status == 0)
            status = dbp_merge_advance(merge);
        if (status < 0)
            return status;
    }
    return pass->failure;
}
