/* Hands a loaded trace's definitions to the sink, and says what the trace lacks. */
#include "parsec_prof/format/record.h"
#include "tools/dbpreader/input/inputs.h"
#include "tools/dbpreader/native/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

static int32_t count_in(int64_t number)
{
    return number >= 0 && number <= INT32_MAX ? (int32_t)number : 0;
}

static int64_t start_time(const native_trace_t *trace)
{
    if (trace->identity.kind)
        return dbp_bounded(trace->identity.numbers[PP_IDENTITY_START]);
    return trace->scale.count ? trace->scale.items[0].to : 0;
}

/* Whether the process ended abruptly, but after its runtime had, and nothing is missing for that.
 */
static bool was_shut_down(const native_trace_t *trace)
{
    if (trace->end.kind || !trace->is_recovered || trace->is_being_written ||
        trace->preamble.closed)
        return false;
    for (size_t i = trace->metas.count; i-- > 0;) {
        pp_meta_t meta = native_meta(trace->metas.items[i].bytes);
        if (meta.kind == PP_META_INFORMATION && meta.numbers[PP_SUBJECT] == -1 &&
            strcmp(meta.texts[PP_INFORMATION_KEY], PP_SHUT_DOWN_KEY) == 0)
            return true;
    }
    return false;
}

int native_deliver_identity(const native_trace_t *trace, source_sink_t *sink)
{
    static const pp_meta_t unknown = {.texts = {"", "", "", "", "", ""}};
    const pp_meta_t *meta = trace->identity.kind ? &trace->identity : &unknown;
    size_t stem;
    /* A trace that has lost both copies of its identity goes by its name. */
    int64_t rank =
        meta->kind ? meta->numbers[PP_IDENTITY_RANK] : dbp_path_rank(trace->path, ".prof", &stem);
    source_identity_t identity = {
        .rank = count_in(rank),
        .nb_ranks = count_in(meta->numbers[PP_IDENTITY_NB_RANKS]),
        .traced_ranks = meta->texts[PP_IDENTITY_TRACED],
        .run_id = meta->texts[PP_IDENTITY_RUN],
        .label = meta->texts[PP_IDENTITY_LABEL],
        .hostname = meta->texts[PP_IDENTITY_HOST],
        .live_path = trace->live_path,
        .format_version = PP_FORMAT_VERSION,
        .finished = trace->end.kind != 0,
        .is_recovered = !trace->end.kind && !trace->preamble.closed && trace->is_recovered,
        .was_shut_down = was_shut_down(trace),
        .has_links = trace->has_links,
        .boot_id = meta->texts[PP_IDENTITY_BOOT],
        .start = start_time(trace),
        .lead = MAX(dbp_bounded(meta->numbers[PP_IDENTITY_LEAD]), 0),
        .last_alive = native_last_alive(trace),
        .program_begin = trace->program_begin,
        .program_end = trace->program_end,
        .start_wall = meta->numbers[PP_IDENTITY_WALL] < 0 ? 0 : meta->numbers[PP_IDENTITY_WALL]};
    return sink->identity(sink, &identity);
}

static int deliver_stream(const native_stream_t *stream, source_sink_t *sink)
{
    char name[32];
    snprintf(name, sizeof name, "stream %" PRIu32, stream->number);
    pp_meta_t meta = stream->record ? native_meta(stream->record) : (pp_meta_t){.texts = {name}};
    uint64_t role = meta.numbers[PP_STREAM_ROLE];
    source_stream_t description = {
        meta.texts[PP_NAME],  role <= PARSEC_PROF_STREAM_DEVICE ? role : PARSEC_PROF_STREAM_WORKER,
        stream->cpu,          stream->node,
        stream->thread_begin, stream->thread_end,
        stream->is_main};
    return sink->stream(sink, &description);
}

static int deliver_type(native_trace_t *trace, const pp_meta_t *meta, source_sink_t *sink)
{
    uint64_t number = meta->numbers[PP_SUBJECT], size = meta->numbers[PP_TYPE_PAYLOAD];
    uint64_t role = meta->numbers[PP_TYPE_ROLE];
    if (number == 0 || number > PARSEC_PROF_MAX_TYPES || size > PARSEC_PROF_MAX_PAYLOAD) {
        native_damage(&trace->view, -1, -1, "the definition of a type is out of range");
        return 0;
    }
    source_type_t type = {number,
                          meta->texts[PP_NAME],
                          meta->texts[PP_TYPE_COLOR],
                          meta->texts[PP_TYPE_FIELDS],
                          size,
                          role <= PARSEC_PROF_ROLE_COUNTERS ? role : PARSEC_PROF_ROLE_NONE,
                          meta->numbers[PP_TYPE_FLAGS] & PARSEC_PROF_TYPE_PARSEC,
                          meta->numbers[PP_TYPE_FLAGS] & 0xFFFF &
                              ~(PARSEC_PROF_TYPE_PARSEC | PP_TYPE_FLAG_REGION)};
    return sink->type(sink, &type);
}

static int deliver_sync(const int64_t *numbers, source_sink_t *sink)
{
    int64_t stored = numbers[PP_SYNC_RANK_PLUS_1];
    bool is_named = stored > 0 && stored - 1 <= INT32_MAX;
    source_sync_t sync = {is_named ? (int32_t)(stored - 1) : SOURCE_UNNAMED_REFERENCE,
                          dbp_bounded(numbers[PP_SYNC_OWN]),
                          dbp_bounded(numbers[PP_SYNC_REFERENCE])};
    return sink->sync(sink, &sync);
}

static int deliver_meta(native_trace_t *trace, const pp_meta_t *meta, source_sink_t *sink)
{
    int64_t subject = meta->numbers[PP_SUBJECT];
    if (meta->kind == PP_META_TYPE)
        return deliver_type(trace, meta, sink);
    if (meta->kind == PP_META_STRING && subject > 0 && subject <= PARSEC_PROF_MAX_STRINGS)
        return sink->string ? sink->string(sink, subject, meta->texts[PP_NAME]) : 0;
    if (meta->kind == PP_META_SYNC && subject == -1 && sink->sync)
        return deliver_sync(meta->numbers, sink);
    if (meta->kind == PP_META_CLOCK && sink->sync)
        return sink->sync(sink, &(source_sync_t){SOURCE_WALL_CLOCK,
                                                 dbp_bounded(meta->numbers[PP_CLOCK_MONOTONIC]),
                                                 meta->numbers[PP_CLOCK_WALL]});
    const native_stream_t *stream = native_find_stream(trace, subject);
    const char *value = meta->texts[PP_INFORMATION_VALUE];
    if (meta->kind == PP_META_INFORMATION && (stream || subject == -1))
        return sink->information(sink, stream ? (int32_t)(stream - trace->streams.items) : -1,
                                 meta->texts[PP_INFORMATION_KEY], value, strlen(value));
    return 0;
}

static int deliver_gap(const native_trace_t *trace, const pp_meta_t *gap, source_sink_t *sink)
{
    const int64_t *numbers = gap->numbers;
    if (!gap->kind || (uint64_t)numbers[PP_RANK_GAP_CAUSE] > UINT16_MAX)
        return 0;
    int64_t begin = dbp_bounded(numbers[PP_RANK_GAP_BEGIN]);
    int64_t end =
        numbers[PP_RANK_GAP_END] ? dbp_bounded(numbers[PP_RANK_GAP_END]) : native_last_time(trace);
    return sink->gap(sink, &(source_gap_t){numbers[PP_RANK_GAP_CAUSE], begin, end,
                                           numbers[PP_RANK_GAP_COUNT],
                                           (uint32_t)numbers[PP_RANK_GAP_TYPE]});
}

static bool is_throttling(const pp_meta_t *meta)
{
    return meta->kind == PP_META_GAP && meta->numbers[PP_RANK_GAP_CAUSE] == PP_CAUSE_THROTTLED;
}

/* Of each type's records, the last has its count. */
static int deliver_throttled(native_trace_t *trace, source_sink_t *sink)
{
    pp_map_t seen = PP_MAP(int64_t, char);
    int status = 0;
    for (size_t i = trace->metas.count; i-- > 0 && status >= 0;) {
        pp_meta_t meta = native_meta(trace->metas.items[i].bytes);
        bool is_last = false;
        if (is_throttling(&meta) && !pp_map_put(&seen, &meta.numbers[PP_RANK_GAP_TYPE], &is_last))
            status = native_no_memory(&trace->view);
        else if (is_last)
            status = deliver_gap(trace, &meta, sink);
    }
    pp_map_free(&seen);
    return status;
}

static int deliver_metas(native_trace_t *trace, source_sink_t *sink)
{
    pp_meta_t gap = {0}; /* held back, as the next may replace it */
    int status = 0;
    for (size_t i = 0; i < trace->metas.count && status >= 0; i++) {
        pp_meta_t meta = native_meta(trace->metas.items[i].bytes);
        if (meta.kind != PP_META_GAP || is_throttling(&meta)) {
            status = deliver_meta(trace, &meta, sink);
            continue;
        }
        if (meta.numbers[PP_RANK_GAP_BEGIN] != gap.numbers[PP_RANK_GAP_BEGIN])
            status = deliver_gap(trace, &gap, sink);
        gap = meta;
    }
    return status < 0 ? status : deliver_gap(trace, &gap, sink);
}

/* What the run says that it lost or wrote, and that no stream accounts for. */
static uint64_t count_unaccounted(const native_trace_t *trace, uint64_t *not_written)
{
    uint64_t present = 0, lost = trace->unplaced;
    *not_written = 0;
    for (size_t i = 0; i < trace->streams.count; i++) {
        const native_stream_t *stream = &trace->streams.items[i];
        uint64_t in_ring = 0;
        for (int cause = 0; cause < PP_RING_CAUSES; cause++)
            in_ring += stream->lost[cause];
        present += stream->nb_events - stream->missing;
        lost += MAX(in_ring, stream->in_gaps) + stream->lost[PP_CAUSE_UNFINISHED];
        *not_written += MAX(stream->missing, stream->lost[PP_CAUSE_WRITE_FAILED]);
    }
    const int64_t *end = trace->end.numbers;
    uint64_t total = trace->end.kind ? (uint64_t)end[PP_END_WRITTEN] + end[PP_END_DROPPED]
                                     : present + trace->preamble.dropped;
    uint64_t known = present + lost + *not_written;
    return total > known ? total - known : 0;
}

static const char *cause_of_failure(const native_trace_t *trace)
{
    if (trace->preamble.error == (ENOSPC | PP_ERROR_AT_LIMIT))
        return "No space left on device, but for the program's own (see profile_max_size)";
    if (trace->preamble.error & PP_ERROR_AT_LIMIT)
        return "the trace had reached profile_max_size";
    return strerror(trace->preamble.error);
}

static void explain_ending(native_trace_t *trace)
{
    native_view_t *view = &trace->view;
    const char *live = trace->identity.kind ? trace->identity.texts[PP_IDENTITY_LIVE] : "";
    if (trace->is_being_written)
        native_damage(view, -1, -1, "the run has not finished yet: this is its trace so far");
    else if (trace->preamble.closed)
        native_damage(view, -1, -1, "the run ended, but could not finish its trace: %s",
                      cause_of_failure(trace));
    else if (trace->is_recovered)
        native_damage(view, -1, -1,
                      "the run did not finish; its last events were recovered from %s",
                      trace->live_path[0] ? trace->live_path : "its .live file");
    else
        native_damage(view, -1, view->size,
                      "the run did not finish, or the file is cut short, and its last events are "
                      "missing%s%s",
                      live[0] ? "; after a kill they are in " : "", live);
}

static int deliver_losses(native_trace_t *trace, source_sink_t *sink)
{
    native_view_t *view = &trace->view;
    uint64_t not_written, rest = count_unaccounted(trace, &not_written);
    if (!trace->identity.kind || trace->scale.count == 0)
        native_damage(view, -1, -1,
                      "its identity or its clock is lost: its rank or times may be wrong");
    if (!trace->end.kind && !was_shut_down(trace))
        explain_ending(trace);
    else if (trace->preamble.closed)
        native_damage(view, -1, -1, "the run could not get all of its trace onto the disk: %s",
                      cause_of_failure(trace));
    else if (trace->end.kind && trace->torn > 0)
        native_damage(view, -1, view->size, "%" PRId64 " bytes follow the trace's end",
                      trace->torn);
    if (trace->preamble.error && not_written + rest > 0)
        native_damage(view, -1, -1, "the run could not write %" PRIu64 " events: %s",
                      not_written + rest, cause_of_failure(trace));
    else if (not_written + rest > 0)
        native_damage(view, -1, -1, "%" PRIu64 " events are missing", not_written + rest);

    int64_t begin = start_time(trace), end = native_last_time(trace);
    end = end > begin ? end : begin;
    int status = 0;
    if (trace->unplaced > 0)
        status =
            sink->gap(sink, &(source_gap_t){PP_CAUSE_NO_MEMORY, begin, end, trace->unplaced, 0});
    pp_cause_t cause = trace->preamble.error ? PP_CAUSE_WRITE_FAILED : PP_CAUSE_DAMAGED;
    if (rest > 0 && status >= 0)
        status = sink->gap(sink, &(source_gap_t){cause, begin, end, rest, 0});
    return status;
}

int native_deliver_rest(native_trace_t *trace, source_sink_t *sink)
{
    int status = 0;
    for (size_t i = 0; i < trace->streams.count && status >= 0; i++)
        status = deliver_stream(&trace->streams.items[i], sink);
    if (status >= 0)
        status = deliver_metas(trace, sink);
    if (status >= 0)
        status = deliver_throttled(trace, sink);
    return status < 0 ? status : deliver_losses(trace, sink);
}
