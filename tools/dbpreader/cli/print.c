/* What the line of each kind of item has. */
#include "tools/cli/axis.h"
#include "tools/dbpreader/cli/commands.h"
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/labels.h"
#include "tools/tables/lines.h"

typedef struct {
    line_t line;
    const dbp_run_t *run;
} printer_t;

static const dbp_run_t *run_of(const line_t *line)
{
    return ((const printer_t *)line)->run;
}

/* A field can have 128 bits, and a float needs fewer digits than a double. */
static void put_field(line_t *line, const dbp_field_t *field, const void *payload)
{
    char room[PP_DIGITS_SIZE];
    value_t value = value_of(run_of(line), field, payload);
    if (pp_field_is_text(field))
        line_put(line, field->name, value.kind == VALUE_TEXT ? value : text_value(""));
    else if (field->kind == DBP_FIELD_FLOAT)
        line_put_digits(line, field->name,
                        pp_real_digits(room, value.real, field->size == sizeof(float)));
    else
        line_put_digits(
            line, field->name,
            pp_digits(room, pp_field_integer(field, payload), field->kind == DBP_FIELD_INT));
}

static void put_payload(line_t *line, const char *key, int32_t index, const char *payload)
{
    if (!payload)
        return;
    const dbp_type_t *type = dbp_run_type(run_of(line), (size_t)index);
    line_open_group(line, key);
    for (uint32_t i = 0; i < type->nb_fields; i++)
        put_field(line, &type->fields[i], payload);
    line_close_group(line);
}

static void put_type(line_t *line, int32_t type)
{
    if (type >= 0)
        line_put(line, "type", dbp_run_type(run_of(line), (size_t)type)->name);
}

static void put_identity(line_t *line, int32_t type, int32_t taskpool, uint64_t id)
{
    put_type(line, type);
    line_put(line, "taskpool", taskpool);
    line_put(line, "id", id);
}

/* The text form leaves out what has its usual value. */
static void put_unless(line_t *line, const char *key, int64_t value, int64_t usual)
{
    if (line->as_json || value != usual)
        line_put(line, key, value);
}

static void put_span(line_t *line, const dbp_item_t *item)
{
    const dbp_span_t *span = &item->span;
    line_put(line, "stream", span->stream);
    put_unless(line, "end_stream", span->end_stream, span->stream);
    line_put(line, "row", span->row);
    line_put(line, "begin", span->begin);
    line_put(line, "end", span->end);
    put_identity(line, span->type, span->taskpool, span->id);
    put_unless(line, "flags", span->flags, 0);
    for (size_t i = 0; pp_span_state_name(i); i++)
        if (span->state >> i & 1)
            line_put(line, pp_span_state_name(i), 1);
    put_payload(line, "at_begin", span->type, span->begin_payload);
    put_payload(line, "at_end", span->type, span->end_payload);
}

static void put_mark(line_t *line, const dbp_item_t *item)
{
    const dbp_mark_t *mark = &item->mark;
    line_put(line, "stream", mark->stream);
    line_put(line, "time", mark->time);
    put_identity(line, mark->type, mark->taskpool, mark->id);
    put_unless(line, "flags", mark->flags, 0);
    put_payload(line, "payload", mark->type, mark->payload);
}

static void put_sample(line_t *line, const dbp_item_t *item)
{
    const dbp_sample_t *sample = &item->sample;
    line_put(line, "stream", sample->stream);
    line_put(line, "time", sample->time);
    put_type(line, sample->type);
    if (sample->is_integer)
        line_put(line, "value", sample->integer);
    else
        line_put(line, "value", sample->value);
}

static void put_counters(line_t *line, const dbp_item_t *item)
{
    const char *name;
    line_put(line, "row", item->counters.row);
    put_type(line, item->counters.type);
    line_open_group(line, "values");
    for (size_t i = 0; (name = dbp_run_counter(run_of(line), i)); i++)
        if (item->counters.values[i] != PARSEC_PROF_NOT_READ)
            line_put(line, name, item->counters.values[i]);
    line_close_group(line);
}

static void put_gap(line_t *line, const dbp_item_t *item)
{
    const dbp_gap_t *gap = &item->gap;
    put_unless(line, "stream", gap->stream, -1);
    line_put(line, "begin", gap->begin);
    line_put(line, "end", gap->end);
    put_type(line, gap->type);
    line_put(line, "count", gap->count);
    line_put(line, "cause", gap->cause);
}

static void put_task(line_t *line, const char *key, const dbp_task_t *task)
{
    line_open_group(line, key);
    line_put(line, "rank", task->rank);
    line_put(line, "row", task->row);
    line_put(line, "time", task->time);
    put_identity(line, task->type, task->taskpool, task->id);
    line_close_group(line);
}

static void put_link(line_t *line, const dbp_item_t *item)
{
    line_put(line, "kind", pp_link_kind_name(item->link.kind));
    line_put(line, "bytes", item->link.bytes);
    put_task(line, "from", &item->link.from);
    put_task(line, "to", &item->link.to);
}

static void put_ready(line_t *line, const dbp_item_t *item)
{
    line_put(line, "stream", item->ready.stream);
    line_put(line, "time", item->ready.time);
    put_task(line, "task", &item->ready.task);
}

static void put_scheduling(line_t *line, const dbp_item_t *item)
{
    line_put(line, "stream", item->scheduling.stream);
    line_put(line, "begin", item->scheduling.begin);
    line_put(line, "end", item->scheduling.end);
    line_put(line, "on_cpu", item->scheduling.on_cpu);
    line_put(line, "in_queue", item->scheduling.in_queue);
}

static void put_error(line_t *line, const dbp_item_t *item)
{
    const dbp_error_t *error = &item->error;
    put_unless(line, "stream", error->stream, -1);
    put_unless(line, "offset", error->offset, -1);
    put_unless(line, "time", error->time, -1);
    if (error->is_open_span)
        line_put(line, "end", error->end);
    if (error->type >= 0)
        put_identity(line, error->type, error->taskpool, error->id);
    put_payload(line, "payload", error->type, error->payload);
    line_put(line, "reason", error->reason);
}

void print_item(const dbp_run_t *run, const dbp_item_t *item, bool as_json)
{
    static const struct {
        const char *name;
        void (*put)(line_t *line, const dbp_item_t *item);
    } kinds[] = {
        [DBP_ITEM_SPAN] = {"span", put_span},
        [DBP_ITEM_MARK] = {"mark", put_mark},
        [DBP_ITEM_SAMPLE] = {"sample", put_sample},
        [DBP_ITEM_COUNTERS] = {"counters", put_counters},
        [DBP_ITEM_GAP] = {"gap", put_gap},
        [DBP_ITEM_LINK] = {"link", put_link},
        [DBP_ITEM_READY] = {"ready", put_ready},
        [DBP_ITEM_ERROR] = {"error", put_error},
        [DBP_ITEM_SCHEDULING] = {"scheduling", put_scheduling},
    };
    if (item->kind >= sizeof kinds / sizeof *kinds)
        return;
    printer_t printer = {line_sink(stdout, as_json), run};
    line_begin(&printer.line, kinds[item->kind].name);
    put_unless(&printer.line, "rank", item->rank, -1);
    kinds[item->kind].put(&printer.line, item);
    line_end(&printer.line);
}

void print_axis(const dbp_run_t *run, bool as_json)
{
    if (dbp_run_axis(run) == DBP_AXIS_SHARED)
        return;
    line_t line = line_sink(stdout, as_json);
    line_begin(&line, "run");
    line_put(&line, "time_axis", pp_axis_name(run));
    line_end(&line);
}

static void put_life(line_t *line, int64_t begin, int64_t end)
{
    if (begin != DBP_UNKNOWN_TIME)
        line_put(line, "begin", begin);
    if (end != DBP_UNKNOWN_TIME)
        line_put(line, "end", end);
}

static void print_thread(line_t *line, const dbp_node_t *node, const dbp_stream_t *stream)
{
    line_begin(line, "thread");
    line_put(line, "rank", node->rank);
    line_put(line, "stream", stream->id);
    line_put(line, "name", stream->description);
    put_life(line, stream->thread_begin, stream->thread_end);
    put_unless(line, "main", (stream->flags & DBP_STREAM_MAIN) != 0, 0);
    put_unless(line, "helper", (stream->flags & DBP_STREAM_HELPER) != 0, 0);
    line_end(line);
}

void print_lives(const dbp_run_t *run, bool as_json)
{
    line_t line = line_sink(stdout, as_json);
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run, i)); i++) {
        if (node->program_begin != DBP_UNKNOWN_TIME || node->program_end != DBP_UNKNOWN_TIME) {
            line_begin(&line, "program");
            line_put(&line, "rank", node->rank);
            put_life(&line, node->program_begin, node->program_end);
            line_end(&line);
        }
        for (size_t j = 0; j < node->nb_streams; j++)
            if (node->streams[j].thread_begin != DBP_UNKNOWN_TIME)
                print_thread(&line, node, &node->streams[j]);
    }
}

size_t print_missed(const dbp_run_t *run, bool as_json)
{
    size_t count = 0;
    line_t line = line_sink(stdout, as_json);
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run, i)); i++) {
        for (size_t j = 0; j < node->nb_missed; j++, count++) {
            line_begin(&line, "missed");
            line_put(&line, "rank", node->rank);
            line_put(&line, "reason", node->missed[j]);
            line_end(&line);
        }
    }
    return count;
}
