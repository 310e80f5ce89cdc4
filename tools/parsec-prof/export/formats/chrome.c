/* The Trace Event format: JSON with one event per line, and times in microseconds. */
#include "tools/cli/axis.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/attributes.h"
#include "tools/parsec-prof/export/formats/viewer_ids.h"
#include "tools/tables/json.h"

#include <inttypes.h>
#include <math.h>

/* JSON's readers round integers beyond this, so those are written as text. */
#define LARGEST_EXACT ((int64_t)1 << 53)

typedef struct {
    export_t *export;
    json_t json;
    int64_t shift;
} writer_t;

/* Nanoseconds become three decimals, without passing through a double. */
static void put_time(writer_t *writer, const char *key, uint64_t ns)
{
    fprintf(writer->json.out, ",\"%s\":%" PRIu64 ".%03u", key, ns / 1000, (unsigned)(ns % 1000));
}

static void open_record(writer_t *writer, const char *phase, const char *name, uint32_t rank)
{
    if (writer->json.has_member)
        fputs(",\n", writer->json.out);
    writer->json.has_member = false;
    json_open(&writer->json, NULL, '{');
    json_put(&writer->json, "ph", phase);
    json_put(&writer->json, "name", name);
    json_put(&writer->json, "pid", viewer_pid(writer->export, rank));
}

static void open_event(writer_t *writer, const char *phase, const char *name, const event_t *event,
                       int64_t time)
{
    open_record(writer, phase, name, writer->export->streams.items[event->stream].rank);
    json_put(&writer->json, "tid", viewer_tid(writer->export, event->lane));
    put_time(writer, "ts", (uint64_t)time + writer->shift);
}

static void put_value(json_t *json, const char *key, const value_t *value)
{
    bool is_exact = value->kind == VALUE_FLOAT ? isfinite(value->real)
                    : value->kind == VALUE_UINT
                        ? value->natural <= LARGEST_EXACT
                        : value->integer <= LARGEST_EXACT && value->integer >= -LARGEST_EXACT;
    if (value->kind == VALUE_TEXT || is_exact)
        json_value(json, key, value);
    else
        json_put(json, key, attribute_text(value));
}

/* Ends a record with its one argument. */
static void close_with(writer_t *writer, const char *key, value_t value)
{
    json_open(&writer->json, "args", '{');
    put_value(&writer->json, key, &value);
    json_close(&writer->json, '}');
    json_close(&writer->json, '}');
}

static void describe(writer_t *writer, const char *what, uint32_t rank, uint64_t tid,
                     const char *name, int64_t position)
{
    char record[32];
    for (int sorts = 0; sorts < 2; sorts++) {
        snprintf(record, sizeof record, "%s_%s", what, sorts ? "sort_index" : "name");
        open_record(writer, "M", record, rank);
        json_put(&writer->json, "tid", tid);
        if (sorts)
            close_with(writer, "sort_index", int_value(position));
        else
            close_with(writer, "name", text_value(name));
    }
}

static void describe_tracks(writer_t *writer)
{
    const export_t *export = writer->export;
    char name[EXPORT_NAME_SIZE];
    for (uint32_t i = 0; i < export->streams.count; i++) {
        const export_stream_t *stream = &export->streams.items[i];
        uint64_t tid = viewer_tid(export, stream->first_lane);
        if (export->ranks.items[stream->rank].first_stream == i)
            describe(writer, "process", stream->rank, tid,
                     export_rank_name(export, stream->rank, name), stream->rank);
        for (uint32_t lane = 0; lane < stream->nb_lanes; lane++)
            describe(writer, "thread", stream->rank, tid + lane,
                     export_lane_name(stream, lane, name), stream->first_lane + lane);
    }
}

/* A flow event binds to the innermost slice at its time. At a slice's end that is ambiguous, so a
 * dependency joins the begins of its slices, and a message joins instants within them. */
static void write_link(writer_t *writer, const event_t *event, const link_end_t *end)
{
    int64_t time = end->kind == PARSEC_PROF_LINK_MESSAGE ? end->time : event->begin;
    if (end->kind == PARSEC_PROF_LINK_MESSAGE) {
        open_event(writer, "i", link_end_name(end), event, time);
        json_put(&writer->json, "cat", "link");
        json_put(&writer->json, "s", "t");
        close_with(writer, attribute_name(writer->export, KEY_BYTES), uint_value(end->bytes));
    }
    open_event(writer, end->arrives ? "f" : "s", pp_link_kind_name(end->kind), event, time);
    json_put(&writer->json, "cat", "link");
    json_put(&writer->json, "id", end->number);
    if (end->arrives)
        json_put(&writer->json, "bp", "e");
    json_close(&writer->json, '}');
}

static void write_slice(writer_t *writer, const event_t *event)
{
    const dbp_type_t *type = writer->export->types.items[event->type].definition;
    attribute_cursor_t cursor = {.export = writer->export, .event = event};
    open_event(writer, event->item.kind == DBP_ITEM_SPAN ? "X" : "i", type->name, event,
               event->begin);
    if (event->item.kind == DBP_ITEM_SPAN)
        put_time(writer, "dur", (uint64_t)event->end - event->begin);
    else
        json_put(&writer->json, "s", "t");
    json_put(&writer->json, "cat", pp_role_name(type->role));
    json_open(&writer->json, "args", '{');
    for (value_t attribute; attribute_next(&cursor, &attribute);)
        put_value(&writer->json, attribute_name(writer->export, cursor.key), &attribute);
    json_close(&writer->json, '}');
    json_close(&writer->json, '}');
    for (const link_end_t *end; (end = store_next_link(writer->export));)
        write_link(writer, event, end);
}

/* Counters belong to processes, so a stream's rate has the stream's number as its id. */
static void write_rates(writer_t *writer, const event_t *event)
{
    char name[EXPORT_NAME_SIZE];
    value_t stream = int_value(event->item.span.stream);
    for (uint32_t i = 0; i < writer->export->nb_counters; i++) {
        double rate;
        for (int ends = 0; ends < 2 && event_rate(event, i, &rate); ends++) {
            open_event(writer, "C", export_rate_name(writer->export, i, name), event,
                       ends ? event->end : event->begin);
            json_put(&writer->json, "id", attribute_text(&stream));
            close_with(writer, "value", real_value(ends ? 0 : rate));
        }
    }
}

static void write_chrome(export_t *export, FILE *out)
{
    writer_t writer = {export, {.out = out}, export_timeline_shift(export)};
    char axis[EXPORT_NAME_SIZE];
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"time_axis\":\"%s\",\"note\":\"%s\"},"
            "\"traceEvents\":[\n",
            pp_axis_name(export->selection.run), export_axis_text(export, writer.shift, axis));
    describe_tracks(&writer);
    for (const event_t *event; (event = store_next(export));) {
        if (event->item.kind == DBP_ITEM_SAMPLE) {
            open_event(&writer, "C", export->types.items[event->type].definition->name, event,
                       event->begin);
            close_with(&writer, "value", sample_value(&event->item.sample));
        } else if (event->item.kind != DBP_ITEM_LINK) {
            write_slice(&writer, event);
            write_rates(&writer, event);
        }
    }
    fputs("\n]}\n", out);
}

const export_format_t format_chrome = {
    .name = "chrome",
    .suffixes = {".json"},
    .most_depth = VIEWER_MOST_DEPTH,
    .write = write_chrome,
};
