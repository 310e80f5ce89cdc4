/* Reads a file's begins and ends into a store, paired by the rule that every tool of ours uses. */
#include "base/storage/sorter.h"
#include "parsec_prof/dictionary/parsec_names.h"
#include "tools/dbpreader/compat/compat.h"
#include "tools/dbpreader/pass/merge.h"
#include "tools/dbpreader/pass/pairing.h"
#include "tools/dbpreader/scale.h"

#include <errno.h>

enum { STORE_BYTES = 256 << 10, HAS_PAYLOAD = 1, GAVE_WAY = 1, SORTER_BYTES = 8 << 20 };

static const uint64_t padding; /* keeps stored events aligned */

/* The end of a span that was recorded whole. It joins its thread once all else has. */
typedef struct {
    int64_t thread, time, place;
} late_end_t;

typedef struct {
    compat_reading_t reading;
    compat_store_t *store;
    merge_t merge;
    pairing_t pairing;
    window_t entries; /* supplies the pairing's entries, whose position is their event's place */
    pp_sorter_t *late_ends;
} loader_t;

static uint64_t timestamp(const dbp_file_t *file, int64_t time)
{
    int64_t since = dbp_bounded(time) - dbp_bounded(file->zero);
    return since > 0 ? (uint64_t)since : 0;
}

/* False, after a report, if the record does not fit the file's types. `skip` bytes of its words
 * are not payload. */
static bool make_event(loader_t *loader, const pp_record_t *record, uint32_t thread, size_t skip,
                       dbp_event_t *event)
{
    const dbp_file_t *file = loader->reading.file;
    int type = record->type < file->types.count ? file->types.items[record->type] : 0;
    uint32_t size = record->size > skip ? file->reader->types.items[type].size : 0;
    if (type == 0 || record->size < skip + size) {
        compat_damage(&loader->reading, "an event that fits no type of the file is left out");
        return false;
    }
    *event = (dbp_event_t){.time = timestamp(file, record->time),
                           .id = record->id,
                           .file = file->serial,
                           .thread = thread,
                           .taskpool = record->taskpool,
                           .key = 2 * record->type + pp_kind_ends(record->kind),
                           .size = size,
                           .flags = (uint16_t)((record->flags & ~HAS_PAYLOAD) | (size > 0))};
    /* PaRSEC sets the flag for a payload of no bytes too. */
    if (file->reader->types.items[type].size == 0)
        event->flags |= record->flags & HAS_PAYLOAD;
    /* These tools expect a task's parameters at its end alone. */
    if (record->kind == PP_BEGIN && record->flags == PP_PARSEC_EARLY_PAYLOAD)
        event->size = event->flags = 0;
    return true;
}

/* Adds an event that is on no thread yet. Returns its place, or a negative errno value. */
static int64_t add(compat_store_t *store, const dbp_event_t *event, const void *payload)
{
    int64_t place = pp_store_size(&store->events);
    pp_store_add(&store->events, event, sizeof *event);
    pp_store_add(&store->events, payload, event->size);
    int status = pp_store_add(&store->events, &padding, -event->size % sizeof padding);
    return status < 0 ? status : place;
}

/* Sets the `next` or the `end` of a stored event. A failure shows at the next addition. */
#define REFER(store, from, member, to)                                                             \
    pp_store_write(&(store)->events, &(to), sizeof(to),                                            \
                   (int64_t)((from) + offsetof(dbp_event_t, member)))

/* Adds an event at the end of its thread. */
static int64_t append(loader_t *loader, const dbp_event_t *event, const void *payload)
{
    compat_store_t *store = loader->store;
    compat_chain_t *chain = &store->threads[event->thread];
    int64_t place = add(store, event, payload);
    if (chain->count++)
        REFER(store, chain->last, next, place);
    else
        chain->first = (compat_place_t)place;
    chain->last = (compat_place_t)place;
    return place;
}

static int take_begin(loader_t *loader, const dbp_event_t *event, const void *payload)
{
    int64_t place = append(loader, event, payload);
    if (place < 0)
        return (int)place;
    entry_t *entry = dbp_entry_new(&loader->entries, 0);
    if (!entry)
        return -ENOMEM;
    entry->position = (uint64_t)place;
    entry->item.span = (dbp_span_t){.id = event->id,
                                    .stream = (int32_t)event->thread,
                                    .taskpool = (int32_t)event->taskpool,
                                    .type = (int32_t)BASE_KEY(event->key)};
    dbp_pairing_add(&loader->pairing, event->thread, entry);
    return 0;
}

static int take_end(loader_t *loader, const dbp_event_t *event, const void *payload)
{
    identity_t identity = {event->id, (int32_t)BASE_KEY(event->key), (int32_t)event->taskpool};
    entry_t *begin;
    int status = dbp_pairing_find(&loader->pairing, event->thread, identity, &begin);
    if (status < 0)
        return status;
    if (!begin && dbp_merge_defer(&loader->merge))
        return GAVE_WAY;
    int64_t place = append(loader, event, payload);
    if (place < 0 || !begin)
        return place < 0 ? (int)place : 0;
    REFER(loader->store, begin->position, end, place);
    dbp_pairing_remove(&loader->pairing, begin);
    dbp_entry_release(&loader->entries, begin);
    return 0;
}

static int take_whole_span(loader_t *loader, const pp_record_t *record, uint32_t thread)
{
    uint64_t duration;
    dbp_event_t event;
    if (!make_event(loader, record, thread, sizeof duration, &event))
        return 0;
    memcpy(&duration, record->payload, sizeof duration);
    int64_t begin = append(loader, &event, (const char *)record->payload + sizeof duration);
    if (begin < 0)
        return (int)begin;

    event.time = timestamp(loader->reading.file,
                           dbp_bounded(record->time) +
                               (duration < DBP_MAX_TIME ? (int64_t)duration : DBP_MAX_TIME));
    event.key++;
    event.size = event.flags = 0;
    int64_t end = add(loader->store, &event, NULL);
    if (end < 0)
        return (int)end;
    REFER(loader->store, begin, end, end);
    return pp_sorter_add(loader->late_ends, &(late_end_t){thread, (int64_t)event.time, end});
}

static int take(loader_t *loader, const pp_record_t *record, uint32_t thread)
{
    if (record->kind == PP_SPAN)
        return take_whole_span(loader, record, thread);
    if (record->kind == PP_GAP && record->flags != PP_CAUSE_BLOCKED &&
        record->flags != PP_CAUSE_PAUSED)
        compat_damage(&loader->reading, "events of a thread were lost");
    dbp_event_t event;
    if (record->kind > PP_SUSPEND || !make_event(loader, record, thread, 0, &event))
        return 0;
    return KEY_IS_END(event.key) ? take_end(loader, &event, record->payload)
                                 : take_begin(loader, &event, record->payload);
}

/* At equal times an end follows what was stored before it, which includes its own begin. */
static bool goes_before(const compat_store_t *store, compat_place_t place, const late_end_t *end)
{
    uint64_t time = compat_store_at(store, place)->time;
    return time != (uint64_t)end->time ? time < (uint64_t)end->time : place < (uint64_t)end->place;
}

static int link_late_ends(loader_t *loader)
{
    compat_store_t *store = loader->store;
    int64_t thread = -1;
    compat_place_t previous = 0;
    const void *record;
    int status = pp_store_map(&store->events, &store->bytes);
    while (status >= 0 && (status = pp_sorter_next(loader->late_ends, &record)) > 0) {
        const late_end_t *end = record;
        if (end->thread != thread)
            previous = store->threads[thread = end->thread].first;
        for (compat_place_t next;
             (next = compat_store_at(store, previous)->next) && goes_before(store, next, end);)
            previous = next;
        dbp_event_t *before = compat_store_at(store, previous);
        compat_store_at(store, (compat_place_t)end->place)->next = before->next;
        previous = before->next = (compat_place_t)end->place;
        store->threads[thread].count++;
    }
    return status;
}

static int take_all(loader_t *loader, scan_t *scan)
{
    const dbp_file_t *file = loader->reading.file;
    merge_t *merge = &loader->merge;
    int status = dbp_pairing_open(&loader->pairing, file->threads.count);
    if (status == 0)
        status = dbp_merge_open(merge, file->format, scan, file->threads.count);
    while (status >= 0 && merge->count) {
        uint32_t thread = merge->heap->stream;
        status = take(loader, merge->streams[thread].at, thread);
        if (status == 0)
            status = dbp_merge_advance(merge);
    }
    return status < 0 ? status : link_late_ends(loader);
}

static int scan_file(loader_t *loader)
{
    compat_reading_t *reading = &loader->reading;
    const dbp_file_t *file = reading->file;
    trace_file_t *trace = &reading->trace;
    int status = dbp_trace_file_open(trace, &reading->sink, file->path, NULL, false);
    if (status < 0)
        return status;
    if (trace->device != file->device || trace->inode != file->inode)
        return dbp_source_fail(&reading->sink, -ESTALE,
                               "it was replaced since it was opened; open it again");
    scan_t *scan;
    status = file->format->scan_open(file->source, &trace->file, &reading->sink, &scan);
    if (status < 0)
        return status;
    status = take_all(loader, scan);
    file->format->scan_close(scan);
    return status;
}

static compat_store_t *new_store(size_t nb_threads)
{
    compat_store_t *store = calloc(1, sizeof *store + nb_threads * sizeof *store->threads);
    if (store) {
        store->users = 1;
        store->events.memory = STORE_BYTES;
        pp_store_add(&store->events, &padding, sizeof padding); /* so no event has the place 0 */
    }
    return store;
}

compat_store_t *compat_store_hold(compat_store_t *store)
{
    if (store)
        store->users++;
    return store;
}

void compat_store_release(compat_store_t *store)
{
    if (!store || --store->users > 0)
        return;
    pp_store_free(&store->events);
    free(store);
}

compat_store_t *compat_read_events(dbp_file_t *file)
{
    loader_t loader = {.reading = compat_reading(file),
                       .store = new_store(file->threads.count),
                       .late_ends = pp_sorter_new(sizeof(late_end_t), 3, SORTER_BYTES, NULL)};
    dbp_window_init(&loader.entries);
    int status = loader.store && loader.late_ends ? scan_file(&loader) : -ENOMEM;
    dbp_merge_close(&loader.merge);
    dbp_pairing_close(&loader.pairing);
    dbp_window_free(&loader.entries);
    pp_sorter_free(loader.late_ends);
    compat_finish(&loader.reading, status);
    file->was_read = true;
    if (status < 0) {
        compat_store_release(loader.store);
        return NULL;
    }
    return loader.store;
}
