/* Perfetto's protobuf trace: a process per rank, a thread per lane, and one sequence of track
 * events. Its readers sort by time, and keep the file's order where times are equal. */
#include "base/text/safe_text.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/buffer.h"
#include "tools/parsec-prof/export/events/attributes.h"
#include "tools/parsec-prof/export/formats/viewer_ids.h"

/* Field numbers and values of the messages in protos/perfetto/trace. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60
};
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_ANNOTATION_NAME = 3 };
enum { ENTRY_IID = 1, ENTRY_NAME = 2 };
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8
};
enum { PROCESS_PID = 1, PROCESS_NAME = 6, PROCESS_LABEL = 8 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK = 11,
    EVENT_NAME = 23,
    EVENT_COUNTER = 30,
    EVENT_REAL_COUNTER = 44,
    EVENT_FLOW = 47,
    EVENT_LAST_FLOW = 48
};
enum { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3, COUNTER = 4 };
enum {
    ANNOTATION_NAME = 1,
    ANNOTATION_UINT = 3,
    ANNOTATION_INT = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_TEXT = 6
};
enum { WIRE_UINT = 0, WIRE_FIXED = 1, WIRE_DELIMITED = 2 };

/* A slice's further links get instants of their own, which keeps a packet small. */
enum { MOST_SLICE_FLOWS = 256 };

typedef struct {
    export_t *export;
    FILE *out;
    int64_t shift;
    buffer_t packet;
    size_t starts[4], depth; /* of the messages that are open in it */
    pp_map_t counter_tracks;
} writer_t;

typedef struct {
    uint64_t parent, subject;
} counter_key_t;

static void put_tag(buffer_t *packet, unsigned field, unsigned wire)
{
    buffer_uint(packet, field << 3 | wire);
}

static void put_uint(writer_t *writer, unsigned field, uint64_t value)
{
    put_tag(&writer->packet, field, WIRE_UINT);
    buffer_uint(&writer->packet, value);
}

static void put_real(writer_t *writer, unsigned field, double value)
{
    put_tag(&writer->packet, field, WIRE_FIXED);
    buffer_double(&writer->packet, value);
}

static void put_text(writer_t *writer, unsigned field, const char *text)
{
    put_tag(&writer->packet, field, WIRE_DELIMITED);
    buffer_text(&writer->packet, text);
}

static void open_message(writer_t *writer, unsigned field)
{
    put_tag(&writer->packet, field, WIRE_DELIMITED);
    writer->starts[writer->depth++] = writer->packet.count;
}

static void close_message(writer_t *writer)
{
    buffer_delimit(&writer->packet, writer->starts[--writer->depth]);
}

static void open_packet(writer_t *writer, unsigned flags)
{
    open_message(writer, TRACE_PACKET);
    put_uint(writer, PACKET_SEQUENCE, 1);
    if (flags)
        put_uint(writer, PACKET_FLAGS, flags);
}

/* Closes every open message too. */
static void send_packet(writer_t *writer)
{
    while (writer->depth)
        close_message(writer);
    fwrite_unlocked(writer->packet.items, 1, writer->packet.count, writer->out);
    writer->packet.count = 0;
}

static void intern(writer_t *writer, unsigned table, uint64_t index, const char *name)
{
    open_packet(writer, NEEDS_STATE);
    open_message(writer, PACKET_INTERNED);
    open_message(writer, table);
    put_uint(writer, ENTRY_IID, index + 1);
    put_text(writer, ENTRY_NAME, name);
    send_packet(writer);
}

static void intern_names(writer_t *writer)
{
    const export_t *export = writer->export;
    open_packet(writer, STATE_CLEARED);
    send_packet(writer);
    for (parsec_prof_role_t role = 0; role <= PARSEC_PROF_ROLE_COUNTERS; role++)
        intern(writer, INTERNED_CATEGORY, role, pp_role_name(role));
    for (size_t i = 0; i < export->types.count; i++)
        if (export->types.items[i].in_spans || export->types.items[i].in_marks)
            intern(writer, INTERNED_NAME, i, export_type_name(export, i));
    for (size_t i = 0; i < export->keys.list.count; i++)
        intern(writer, INTERNED_ANNOTATION_NAME, i, attribute_name(export, i));
}

/* A rank's track has its pid as its uuid, and a lane's has its tid. */
static void open_track(writer_t *writer, uint64_t uuid)
{
    open_packet(writer, 0);
    open_message(writer, PACKET_TRACK);
    put_uint(writer, TRACK_UUID, uuid);
}

static void describe_tracks(writer_t *writer)
{
    const export_t *export = writer->export;
    char name[EXPORT_NAME_SIZE];
    for (size_t i = 0; i < export->ranks.count; i++) {
        open_track(writer, viewer_pid(export, i));
        open_message(writer, TRACK_PROCESS);
        put_uint(writer, PROCESS_PID, viewer_pid(export, i));
        put_text(writer, PROCESS_NAME, export_rank_name(export, i, name));
        put_text(writer, PROCESS_LABEL, PP_SAFE(export->ranks.items[i].node->hostname));
        put_text(writer, PROCESS_LABEL, export_axis_text(export, writer->shift, name));
        send_packet(writer);
    }
    for (size_t i = 0; i < export->streams.count; i++) {
        const export_stream_t *stream = &export->streams.items[i];
        for (uint32_t lane = 0; lane < stream->nb_lanes; lane++) {
            open_track(writer, viewer_tid(export, stream->first_lane + lane));
            open_message(writer, TRACK_THREAD);
            put_uint(writer, THREAD_PID, viewer_pid(export, stream->rank));
            put_uint(writer, THREAD_TID, viewer_tid(export, stream->first_lane + lane));
            put_text(writer, THREAD_NAME, export_lane_name(stream, lane, name));
            send_packet(writer);
        }
    }
}

/* The track of a rank's sampled type or of a stream's rate, described when it is first needed. */
static uint64_t counter_track(writer_t *writer, uint64_t parent, uint32_t subject, bool is_rate)
{
    bool is_new;
    char name[EXPORT_NAME_SIZE];
    uint64_t *uuid =
        pp_map_put(&writer->counter_tracks, &(counter_key_t){parent, subject}, &is_new);
    need_memory(uuid);
    if (!is_new)
        return *uuid;
    *uuid = viewer_tid(writer->export, writer->export->nb_lanes) + writer->counter_tracks.count;
    open_track(writer, *uuid);
    put_uint(writer, TRACK_PARENT, parent);
    put_text(writer, TRACK_NAME,
             is_rate ? export_rate_name(writer->export, subject, name)
                     : export_type_name(writer->export, subject));
    open_message(writer, TRACK_COUNTER);
    send_packet(writer);
    return *uuid;
}

static void open_event(writer_t *writer, unsigned type, uint64_t track, int64_t time)
{
    open_packet(writer, NEEDS_STATE);
    put_uint(writer, PACKET_TIME, (uint64_t)time + writer->shift);
    open_message(writer, PACKET_EVENT);
    put_uint(writer, EVENT_TYPE, type);
    put_uint(writer, EVENT_TRACK, track);
}

static void write_value(writer_t *writer, uint64_t track, int64_t time, value_t value)
{
    open_event(writer, COUNTER, track, time);
    if (value.kind == VALUE_FLOAT)
        put_real(writer, EVENT_REAL_COUNTER, value.real);
    else
        put_uint(writer, EVENT_COUNTER, value.natural);
    send_packet(writer);
}

static void annotate(writer_t *writer, uint32_t key, const value_t *attribute)
{
    open_message(writer, EVENT_ANNOTATION);
    put_uint(writer, ANNOTATION_NAME, key + 1);
    if (attribute->kind == VALUE_TEXT)
        put_text(writer, ANNOTATION_TEXT, attribute_text(attribute));
    else if (attribute->kind == VALUE_FLOAT)
        put_real(writer, ANNOTATION_REAL, attribute->real);
    else
        put_uint(writer, attribute->kind == VALUE_INT ? ANNOTATION_INT : ANNOTATION_UINT,
                 attribute->natural);
    close_message(writer);
}

/* Readers take the earlier of a flow's two events as its start, so only a message, whose order we
 * know, is marked as ending. */
static void put_flow(writer_t *writer, const link_end_t *end)
{
    bool ends = end->kind == PARSEC_PROF_LINK_MESSAGE && end->arrives && !end->is_early;
    put_tag(&writer->packet, ends ? EVENT_LAST_FLOW : EVENT_FLOW, WIRE_FIXED);
    buffer_fixed(&writer->packet, end->number);
}

/* Flows join the begins of slices. That suits a dependency, but a receive can be posted before the
 * send begins, so messages join instants within their slices. */
static void write_slice(writer_t *writer, const event_t *event)
{
    export_t *export = writer->export;
    uint64_t track = viewer_tid(export, event->lane);
    attribute_cursor_t cursor = {.export = export, .event = event};
    open_event(writer, event->item.kind == DBP_ITEM_SPAN ? SLICE_BEGIN : INSTANT, track,
               event->begin);
    put_uint(writer, EVENT_NAME_IID, event->type + 1);
    put_uint(writer, EVENT_CATEGORY, export->types.items[event->type].definition->role + 1);
    for (value_t attribute; attribute_next(&cursor, &attribute);)
        annotate(writer, cursor.key, &attribute);
    unsigned flows = 0;
    for (const link_end_t *end; (end = store_next_link(export)); put_flow(writer, end)) {
        if (end->kind != PARSEC_PROF_LINK_MESSAGE && flows++ < MOST_SLICE_FLOWS)
            continue;
        flows = MOST_SLICE_FLOWS;
        send_packet(writer);
        open_event(writer, INSTANT, track, end->time);
        put_text(writer, EVENT_NAME, link_end_name(end));
        annotate(writer, KEY_BYTES, &(value_t){VALUE_UINT, .natural = end->bytes});
    }
    send_packet(writer);
    if (event->item.kind == DBP_ITEM_SPAN) {
        open_event(writer, SLICE_END, track, event->end);
        send_packet(writer);
    }
}

static void write_event(writer_t *writer, const event_t *event)
{
    const export_t *export = writer->export;
    const export_stream_t *stream = &export->streams.items[event->stream];
    if (event->item.kind == DBP_ITEM_SAMPLE) {
        uint64_t track =
            counter_track(writer, viewer_pid(export, stream->rank), event->type, false);
        write_value(writer, track, event->begin, sample_value(&event->item.sample));
        return;
    }
    write_slice(writer, event);
    for (uint32_t i = 0; i < export->nb_counters; i++) {
        value_t rate = {.kind = VALUE_FLOAT};
        if (!event_rate(event, i, &rate.real))
            continue;
        uint64_t track = counter_track(writer, viewer_tid(export, stream->first_lane), i, true);
        write_value(writer, track, event->begin, rate);
        write_value(writer, track, event->end, (value_t){.kind = VALUE_FLOAT});
    }
}

static void write_perfetto(export_t *export, FILE *out)
{
    writer_t writer = {export, out, export_timeline_shift(export),
                       .counter_tracks = PP_MAP(counter_key_t, uint64_t)};
    intern_names(&writer);
    describe_tracks(&writer);
    for (const event_t *event; (event = store_next(export));)
        if (event->item.kind != DBP_ITEM_LINK)
            write_event(&writer, event);
    pp_array_free(&writer.packet);
    pp_map_free(&writer.counter_tracks);
}

const export_format_t format_perfetto = {
    .name = "perfetto",
    .suffixes = {".pftrace", ".perfetto-trace"},
    .most_depth = VIEWER_MOST_DEPTH,
    .write = write_perfetto,
};
