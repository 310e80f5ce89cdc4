/* Reads a stream's records: converts their times, and adds gaps for what is missing. */
#include "tools/dbpreader/native/scan.h"

#include <errno.h>
#include <inttypes.h>

static const dbp_scale_t *scale_of(const scan_t *scan, uint32_t stream)
{
    const native_stream_t *definition = &scan->trace.streams.items[stream];
    return definition->is_supplied ? &definition->scale : &scan->trace.scale;
}

static int64_t convert(scan_t *scan, uint32_t stream, uint64_t ticks)
{
    return dbp_scale_time(scale_of(scan, stream), ticks, &scan->cursors[stream].hint);
}

static pp_cause_t cause_of_missing(const scan_t *scan)
{
    return scan->trace.preamble.error ? PP_CAUSE_WRITE_FAILED : PP_CAUSE_DAMAGED;
}

static int compare_places(const void *left, const void *right)
{
    const native_place_t *a = left, *b = right;
    return a->min_time != b->min_time ? PP_COMPARE(a->min_time, b->min_time)
                                      : PP_COMPARE(a->offset, b->offset);
}

int native_scan_start(scan_t *scan)
{
    native_trace_t *trace = &scan->trace;
    if (!(scan->cursors = calloc(trace->streams.count + 1, sizeof *scan->cursors)))
        return native_no_memory(&trace->view);
    for (uint32_t i = 0; i < trace->streams.count; i++) {
        native_stream_t *stream = &trace->streams.items[i];
        native_cursor_t *cursor = &scan->cursors[i];
        if (stream->is_supplied) {
            pp_array_sort(&stream->blocks, compare_places);
            cursor->unreported[cause_of_missing(scan)] = stream->missing;
        }
        cursor->first_time = cursor->time = stream->blocks.count
                                                ? convert(scan, i, stream->blocks.items[0].min_time)
                                                : native_last_time(trace);
    }
    return 0;
}

int native_unpack_next(scan_t *scan, uint32_t stream, pp_block_t *block, pp_unpacker_t **unpacker)
{
    native_view_t *view = &scan->trace.view;
    size_t index = scan->cursors[stream].next_block++;
    int64_t offset = scan->trace.streams.items[stream].blocks.items[index].offset;
    uint8_t *body;
    *unpacker = NULL;
    int status = native_read_block(view, offset, block, &body);
    if (status == 0 && (status = pp_unpack(block, body, unpacker)) == -ENOMEM)
        native_no_memory(view);
    free(body);
    if (status < 0 && status != -EBADMSG)
        return status;
    if (status < 0)
        native_damage(view, (int32_t)stream, offset, "a block of %" PRIu32 " events is damaged",
                      block->events);
    scan->progress += offset < view->size ? PP_BLOCK_HEADER_SIZE + block->stored_size : 0;
    return 0;
}

/* A gap from `begin` to `end`, or to the stream's last record if that is later. */
static pp_record_t make_gap(native_cursor_t *cursor, pp_cause_t cause, int64_t begin, int64_t end,
                            uint64_t count)
{
    cursor->time = end > cursor->time ? end : cursor->time;
    cursor->reported[cause] += count;
    cursor->gap_words[cause][PP_GAP_BEGIN] = (uint64_t)begin;
    cursor->gap_words[cause][PP_GAP_COUNT] = count;
    return (pp_record_t){.time = cursor->time,
                         .payload = cursor->gap_words[cause],
                         .size = sizeof cursor->gap_words[cause],
                         .taskpool = PARSEC_PROF_NO_TASKPOOL,
                         .flags = cause,
                         .kind = PP_GAP};
}

/* Checks the words of a record whose kind has some, and converts those that are times. */
static bool finish_words(scan_t *scan, uint32_t stream, pp_record_t *record, uint64_t ticks)
{
    static const uint8_t needed[] = {[PP_SPAN] = 1,
                                     [PP_SAMPLE] = 1,
                                     [PP_LINK] = PP_LINK_RANKS,
                                     [PP_SEND] = PP_MESSAGE_WORDS,
                                     [PP_RECEIVE] = PP_MESSAGE_WORDS,
                                     [PP_GAP] = PP_GAP_WORDS};
    if (record->kind > PP_GAP)
        return false;
    if (record->size / 8 < needed[record->kind]) {
        native_damage(&scan->trace.view, (int32_t)stream, -1, "a record is malformed");
        return false;
    }
    uint64_t *words = (uint64_t *)record->payload;
    if (record->kind == PP_LINK && record->size / 8 < PP_LINK_WORDS) {
        record->size = 8 * PP_LINK_RANKS;
    } else if (record->kind == PP_SPAN) {
        int64_t end =
            convert(scan, stream, ticks + words[0] < ticks ? UINT64_MAX : ticks + words[0]);
        words[0] = end > record->time ? end - record->time : 0;
    } else if (record->kind == PP_GAP) {
        int64_t begin = convert(scan, stream, words[PP_GAP_BEGIN]);
        words[PP_GAP_BEGIN] = (uint64_t)(begin < record->time ? begin : record->time);
        if (record->flags < NATIVE_CAUSES) /* a later version may have more */
            scan->cursors[stream].reported[record->flags] += words[PP_GAP_COUNT];
    }
    return true;
}

/* Returns how many of the batch's records are left. A cycle counter can step back a little when a
 * thread changes cores, so times are held to the last. */
static int finish_batch(scan_t *scan, uint32_t stream, int count)
{
    native_cursor_t *cursor = &scan->cursors[stream];
    const dbp_scale_t *scale = scale_of(scan, stream);
    pp_record_t *kept = cursor->batch;
    int64_t last = cursor->time;
    for (pp_record_t *record = cursor->batch; record < cursor->batch + count; record++) {
        uint64_t ticks = (uint64_t)record->time;
        int64_t time = dbp_scale_time(scale, ticks, &cursor->hint);
        record->time = last = time > last ? time : last;
        if (record->kind > PP_READY && !finish_words(scan, stream, record, ticks))
            continue;
        if (kept != record)
            *kept = *record;
        kept++;
    }
    cursor->time = last;
    return (int)(kept - cursor->batch);
}

/* Returns 1 if it put a gap in the batch, for events before the block or in it. */
static int open_block(scan_t *scan, uint32_t stream)
{
    native_cursor_t *cursor = &scan->cursors[stream];
    pp_block_t block;
    int status = native_unpack_next(scan, stream, &block, &cursor->unpacker);
    if (status < 0)
        return status;
    uint64_t missing = block.first - cursor->nb_events + (cursor->unpacker ? 0 : block.events);
    cursor->nb_events = block.first + block.events;
    if (missing == 0)
        return 0;
    int64_t end = convert(scan, stream, cursor->unpacker ? block.min_time : block.max_time);
    cursor->batch[0] =
        make_gap(cursor, cursor->unpacker ? cause_of_missing(scan) : PP_CAUSE_DAMAGED, cursor->time,
                 end, missing);
    return 1;
}

/* Returns 0 only at the end of the stream's blocks. */
static int read_blocks(scan_t *scan, uint32_t stream)
{
    const native_stream_t *definition = &scan->trace.streams.items[stream];
    native_cursor_t *cursor = &scan->cursors[stream];
    for (int count;;) {
        if (definition->is_supplied) {
            if ((count = native_read_unordered(scan, stream)) <= 0)
                return count;
        } else if (!cursor->unpacker) {
            if (cursor->next_block == definition->blocks.count)
                return 0;
            if ((count = open_block(scan, stream)) != 0)
                return count;
        } else if (!(count = (int)pp_unpack_next(cursor->unpacker, cursor->batch, NATIVE_BATCH))) {
            free(cursor->unpacker);
            cursor->unpacker = NULL;
        }
        if ((count = finish_batch(scan, stream, count)) > 0)
            return count;
    }
}

/* Losses that the stream never got to record come after its last record, unless its times were
 * supplied. */
static int add_last_gaps(scan_t *scan, uint32_t stream)
{
    const native_stream_t *definition = &scan->trace.streams.items[stream];
    native_cursor_t *cursor = &scan->cursors[stream];
    int64_t begin = definition->is_supplied ? cursor->first_time : cursor->time;
    int64_t end = definition->is_supplied ? cursor->time : native_last_time(&scan->trace);
    int count = 0;
    for (int cause = 0; cause < NATIVE_CAUSES; cause++) {
        uint64_t lost = definition->lost[cause], reported = cursor->reported[cause];
        uint64_t rest = lost > reported ? lost - reported : 0;
        rest = rest > cursor->unreported[cause] ? rest : cursor->unreported[cause];
        if (rest > 0)
            cursor->batch[count++] = make_gap(cursor, cause, begin, end, rest);
    }
    return count;
}

static void release(native_cursor_t *cursor)
{
    free(cursor->batch);
    free(cursor->unpacker);
    native_free_unordered(cursor->unordered);
    *cursor = (native_cursor_t){.first_time = cursor->first_time, .is_at_end = true};
}

int native_scan_read(scan_t *scan, uint32_t stream, pp_record_t **records)
{
    native_cursor_t *cursor = &scan->cursors[stream];
    int count = 0;
    if (!cursor->is_at_end) {
        if (!cursor->batch && !(cursor->batch = malloc(NATIVE_BATCH * sizeof *cursor->batch)))
            return native_no_memory(&scan->trace.view);
        count = read_blocks(scan, stream);
        if ((cursor->is_at_end = count == 0))
            count = add_last_gaps(scan, stream);
    }
    if (count == 0)
        release(cursor);
    *records = cursor->batch;
    return count;
}

void native_scan_close(scan_t *scan)
{
    if (!scan)
        return;
    for (size_t i = 0; scan->cursors && i < scan->trace.streams.count; i++)
        release(&scan->cursors[i]);
    free(scan->cursors);
    native_free(&scan->trace);
    free(scan);
}
