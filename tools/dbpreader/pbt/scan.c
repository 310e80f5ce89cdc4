/* Follows each stream's chain of buffers and decodes its events. Damage costs the rest of a buffer,
 * and shows as a gap; a broken chain goes on with the buffers that it no longer reaches. */
#include "tools/dbpreader/labels.h"
#include "tools/dbpreader/pbt/pbt.h"
#include "tools/dbpreader/scale.h"

#include <errno.h>
#include <inttypes.h>

enum { BATCH = 192, MOST_READ_AHEAD = 1 << 17, ALL_READ_AHEAD = 4 << 20, HAS_PAYLOAD = 1 };

/* A time this far after the one before is checked against the one that follows. */
#define SUSPECT_STEP INT64_C(1000000)

typedef struct {
    uint8_t *cache; /* neighbouring buffers, read at once */
    int64_t cache_offset, cache_size, cache_capacity, cache_hits;
    pp_record_t *records;
    uint8_t *at, *end; /* in the current buffer */
    int64_t offset, next;
    uint64_t left, nb_read; /* events in that buffer, and so far */
    int64_t time;
    int64_t late_offset; /* of the last buffer whose times were reported */
    bool has_lost, owes_gap, has_ended;
    int64_t gap[PP_GAP_WORDS], given_gap[PP_GAP_WORDS]; /* the one owed, and the last given */
} cursor_t;

typedef struct {
    pbt_input_t input;
    cursor_t *cursors;
    uint8_t *marks;
    bool has_surveyed;
    pbt_orphans_t orphans;
    int64_t bytes_read, read_ahead;
} pbt_scan_t;

int dbp_pbt_scan_open(source_t *source, const source_file_t *file, source_sink_t *sink,
                      scan_t **result)
{
    pbt_t *pbt = (pbt_t *)source;
    pbt_scan_t *scan = calloc(1, sizeof *scan);
    if (!scan)
        return -ENOMEM;
    scan->input = (pbt_input_t){pbt, file, sink};
    scan->cursors = calloc(pbt->streams.count + 1, sizeof *scan->cursors);
    scan->marks = dbp_pbt_marks(&scan->input);
    if (!scan->cursors || !scan->marks) {
        dbp_pbt_scan_close((scan_t *)scan);
        return -ENOMEM;
    }
    int64_t share = ALL_READ_AHEAD / (int64_t)(pbt->streams.count + 1);
    scan->read_ahead = share < MOST_READ_AHEAD ? share : MOST_READ_AHEAD;
    for (size_t i = 0; i < pbt->streams.count; i++)
        scan->cursors[i].next = scan->cursors[i].offset = pbt->streams.items[i].first;
    *result = (scan_t *)scan;
    return 0;
}

static void end_stream(cursor_t *cursor)
{
    free(cursor->cache);
    free(cursor->records);
    *cursor = (cursor_t){.has_ended = true};
}

void dbp_pbt_scan_close(scan_t *handle)
{
    pbt_scan_t *scan = (pbt_scan_t *)handle;
    for (size_t i = 0; scan->cursors && i < scan->input.pbt->streams.count; i++)
        end_stream(&scan->cursors[i]);
    pp_array_free(&scan->orphans);
    free(scan->cursors);
    free(scan->marks);
    free(scan);
}

int64_t dbp_pbt_scan_first_time(const scan_t *scan, uint32_t stream)
{
    (void)scan, (void)stream;
    return 0;
}

int64_t dbp_pbt_scan_progress(const scan_t *scan)
{
    return ((const pbt_scan_t *)scan)->bytes_read;
}

/* Reads further ahead while most of what was read turns out to be the stream's own. */
static int fill_cache(const pbt_scan_t *scan, cursor_t *cursor, int64_t offset)
{
    int64_t buffer = scan->input.pbt->buffer_size, count = cursor->cache_size / buffer;
    count = 2 * cursor->cache_hits > count ? 2 * count : count / 2;
    count = count * buffer > scan->read_ahead ? scan->read_ahead / buffer : count;
    int64_t size = (count ? count : 1) * buffer, left = scan->input.file->size - offset;
    size = size < left ? size : left;
    if (size > cursor->cache_capacity) {
        free(cursor->cache);
        cursor->cache_capacity = (cursor->cache = malloc((size_t)size)) ? size : 0;
        if (!cursor->cache)
            return -ENOMEM;
    }
    cursor->cache_offset = offset;
    cursor->cache_hits = 0;
    cursor->cache_size = dbp_pbt_read(&scan->input, cursor->cache, size, offset);
    return cursor->cache_size < 0 ? (int)cursor->cache_size : 0;
}

/* Moves to the next buffer. If the chain is broken, *fault says how. */
static int enter_next(pbt_scan_t *scan, cursor_t *cursor, const char **fault)
{
    const pbt_t *pbt = scan->input.pbt;
    int64_t offset = cursor->next;
    if ((*fault = dbp_pbt_check_link(&scan->input, scan->marks, offset)))
        return 0;
    if (offset < cursor->cache_offset || offset - cursor->cache_offset >= cursor->cache_size) {
        int status = fill_cache(scan, cursor, offset);
        if (status < 0)
            return status;
    }
    uint8_t *bytes = cursor->cache + (offset - cursor->cache_offset);
    int64_t size = cursor->cache_size - (offset - cursor->cache_offset);
    pbt_head_t head;
    size = size < pbt->buffer_size ? size : pbt->buffer_size;
    cursor->offset = offset;
    if ((*fault = dbp_pbt_check_head(pbt, bytes, size, offset, PBT_EVENTS, &head)))
        return 0;
    dbp_pbt_mark(&scan->input, scan->marks, offset);
    scan->bytes_read += size;
    cursor->cache_hits++;
    cursor->at = bytes + PBT_BUFFER_HEAD;
    cursor->end = bytes + size;
    cursor->next = head.next;
    cursor->left = head.count;
    return 0;
}

static void lose(cursor_t *cursor)
{
    cursor->has_lost = cursor->owes_gap = true;
    cursor->gap[PP_GAP_BEGIN] = cursor->time;
    cursor->left = 0;
}

/* At the end of a chain, sound or not: 1 if the stream goes on in an orphan, else 0. */
static int mend(pbt_scan_t *scan, uint32_t stream, const char *fault)
{
    cursor_t *cursor = &scan->cursors[stream];
    uint64_t declared = scan->input.pbt->streams.items[stream].nb_events;
    uint64_t missing = declared > cursor->nb_read ? declared - cursor->nb_read : 0;
    bool is_end = cursor->next == PBT_END_OF_CHAIN;
    if (is_end && (!missing || cursor->has_lost || declared == PBT_UNKNOWN_COUNT))
        return 0;
    int status = scan->has_surveyed ? 0 : dbp_pbt_find_orphans(&scan->input, &scan->orphans);
    scan->has_surveyed = true;
    if (status < 0)
        return status;
    const pbt_orphan_t *orphan = dbp_pbt_adopt(&scan->orphans, cursor->time, missing);
    if (!orphan) {
        dbp_source_damage(scan->input.sink, (int32_t)stream, cursor->offset, "%s", fault);
        return 0;
    }
    dbp_source_damage(scan->input.sink, (int32_t)stream, cursor->offset,
                      "%s; the stream is taken to go on at offset %" PRId64, fault, orphan->first);
    if (orphan->nb_events < missing)
        lose(cursor);
    cursor->next = orphan->first;
    return 1;
}

/* 1 once the cursor is in a buffer with events to come, or 0 at the stream's end. */
static int find_events(pbt_scan_t *scan, uint32_t stream)
{
    cursor_t *cursor = &scan->cursors[stream];
    while (!cursor->left) {
        const char *fault;
        int status = enter_next(scan, cursor, &fault);
        if (status < 0 || (fault && (status = mend(scan, stream, fault)) <= 0))
            return status;
    }
    return 1;
}

static void swap_payload(const pbt_t *pbt, const pbt_type_t *type, uint8_t *payload)
{
    for (uint32_t i = 0; i < type->nb_numbers; i++) {
        const pbt_number_t *number = &pbt->numbers.items[type->first_number + i];
        for (uint8_t *low = payload + number->offset, *high = low + number->size - 1; low < high;
             low++, high--) {
            uint8_t byte = *low;
            *low = *high;
            *high = byte;
        }
    }
}

/* The time of the event at `at`, which may be the next buffer's first; DBP_MAX_TIME if unknown. */
static int64_t time_after(const pbt_scan_t *scan, const cursor_t *cursor, const uint8_t *at,
                          bool is_in_buffer)
{
    uint8_t bytes[sizeof(int64_t)];
    if (is_in_buffer && cursor->end - at >= PBT_EVENT_BYTES)
        memcpy(bytes, at + PBT_EVENT_TIME, sizeof bytes);
    else if (is_in_buffer || dbp_pbt_check_link(&scan->input, scan->marks, cursor->next) ||
             dbp_pbt_read(&scan->input, bytes, sizeof bytes,
                          cursor->next + PBT_BUFFER_HEAD + PBT_EVENT_TIME) != sizeof bytes)
        return DBP_MAX_TIME;
    return (int64_t)pbt_u64(bytes, scan->input.pbt->is_swapped);
}

/* A time that runs backwards, or leaps ahead of the event after it, becomes that of the one before.
 */
static int64_t sound_time(pbt_scan_t *scan, cursor_t *cursor, int64_t before, int64_t time,
                          int64_t after)
{
    if (time >= before && time < DBP_MAX_TIME && (after >= time || after < before || !after))
        return time;
    if (cursor->late_offset != cursor->offset)
        dbp_source_damage(
            scan->input.sink, (int32_t)(cursor - scan->cursors), cursor->offset,
            "events of this buffer are out of order, and get the time of the one before");
    cursor->late_offset = cursor->offset;
    return before;
}

/* Decodes up to BATCH events, and returns their number. If one is damaged, *fault says how. */
__attribute__((always_inline)) static inline int decode(pbt_scan_t *scan, cursor_t *cursor,
                                                        pp_record_t *records, bool is_swapped,
                                                        const char **fault)
{
    const pbt_t *pbt = scan->input.pbt;
    pp_record_t *record = records;
    uint8_t *at = cursor->at, *end = cursor->end;
    int64_t before = cursor->time;
    uint64_t done = 0, count = cursor->left < BATCH ? cursor->left : BATCH;
    for (; done < count && end - at >= PBT_EVENT_BYTES; done++) {
        uint16_t key = pbt_u16(at, is_swapped), flags = pbt_u16(at + 2, is_swapped);
        int64_t time = (int64_t)pbt_u64(at + PBT_EVENT_TIME, is_swapped);
        *record = (pp_record_t){.id = pbt_u64(at + 8, is_swapped),
                                .payload = at + PBT_EVENT_BYTES,
                                .type = key >> 1,
                                .taskpool = pbt_u32(at + 4, is_swapped),
                                .flags = flags,
                                .kind = key & 1 ? PP_END : PP_BEGIN};
        if (flags & HAS_PAYLOAD) {
            if (record->type >= pbt->types.count) {
                *fault = "an event has an undefined type, so its length is unknown";
                break;
            }
            record->size = pbt->types.items[record->type].payload_size;
            if (record->size > end - at - PBT_EVENT_BYTES)
                break;
            if (is_swapped)
                swap_payload(pbt, &pbt->types.items[record->type], at + PBT_EVENT_BYTES);
        }
        if (!time && (before || (!key && !record->taskpool && !record->id))) {
            *fault = "an event is zeroed";
            break;
        }
        at += PBT_EVENT_BYTES + record->size;
        if (!record->type) /* the placeholder */
            continue;
        if ((uint64_t)time - (uint64_t)before > SUSPECT_STEP)
            time = sound_time(scan, cursor, before, time,
                              time_after(scan, cursor, at, done + 1 < cursor->left));
        record++->time = before = time;
    }
    if (done < count && !*fault)
        *fault = scan->input.file->size - cursor->offset < pbt->buffer_size
                     ? "the file is cut short"
                     : "the buffer has fewer events than it counts";
    cursor->at = at;
    cursor->time = before;
    cursor->left -= done;
    cursor->nb_read += done;
    return (int)(record - records);
}

/* Leaves room before the batch for the gap that may be owed. */
static int read_batch(pbt_scan_t *scan, uint32_t stream, pp_record_t **records)
{
    cursor_t *cursor = &scan->cursors[stream];
    const char *fault = NULL;
    pp_record_t *first = cursor->records + 1;
    int count = scan->input.pbt->is_swapped ? decode(scan, cursor, first, true, &fault)
                                            : decode(scan, cursor, first, false, &fault);
    if (count && cursor->owes_gap) {
        cursor->owes_gap = false;
        memcpy(cursor->given_gap, cursor->gap, sizeof cursor->gap);
        first[-1] = (pp_record_t){.time = first->time,
                                  .payload = cursor->given_gap,
                                  .size = sizeof cursor->gap,
                                  .flags = PP_CAUSE_DAMAGED,
                                  .kind = PP_GAP};
        first--, count++;
    }
    if (fault) {
        int64_t offset = cursor->cache_offset + (cursor->at - cursor->cache);
        dbp_source_damage(scan->input.sink, (int32_t)stream, offset,
                          "%s; the rest of the buffer is lost", fault);
        lose(cursor);
    }
    *records = first;
    return count;
}

int dbp_pbt_scan_read(scan_t *handle, uint32_t stream, pp_record_t **records)
{
    pbt_scan_t *scan = (pbt_scan_t *)handle;
    cursor_t *cursor = &scan->cursors[stream];
    if (cursor->has_ended)
        return 0;
    int status;
    while ((status = find_events(scan, stream)) > 0) {
        if (!cursor->records && !(cursor->records = malloc((BATCH + 1) * sizeof *cursor->records)))
            return -ENOMEM;
        if ((status = read_batch(scan, stream, records)) > 0)
            return status;
    }
    uint64_t declared = scan->input.pbt->streams.items[stream].nb_events;
    if (status == 0 && declared != cursor->nb_read && declared != PBT_UNKNOWN_COUNT)
        dbp_source_damage(scan->input.sink, (int32_t)stream, -1,
                          "the stream counts %" PRIu64 " event%s, and %" PRIu64 " could be read",
                          declared, pp_plural(declared), cursor->nb_read);
    end_stream(cursor);
    return status;
}
