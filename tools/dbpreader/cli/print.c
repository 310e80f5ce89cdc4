/* Prints an item as one line, for people and grep (key=value) or for programs (JSON). */
#include "base/text/number.h"
#include "base/text/safe_text.h"
#include "tools/cli/axis.h"
#include "tools/dbpreader/cli/commands.h"
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/labels.h"
#include "tools/tables/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    const dbp_run_t *run;
    bool as_json, is_first;
} line_t;

/* For the text form: safe for a terminal, and between quotes. */
static void put_escaped(const char *text, size_t length)
{
    for (const char *end = text + length, *start; (start = text) < end;) {
        while (text < end && *text != '"' && *text != '\\')
            text++;
        pp_safe_print(stdout, start, (size_t)(text - start));
        if (text < end)
            printf("\\%c", *text++);
    }
}

static void put_key(line_t *line, const char *key)
{
    if (!line->is_first)
        putchar_unlocked(line->as_json ? ',' : ' ');
    line->is_first = false;
    if (line->as_json)
        json_quote(stdout, key, strlen(key));
    else
        put_escaped(key, strlen(key));
    putchar_unlocked(line->as_json ? ':' : '=');
}

static void put_chars(line_t *line, const char *key, const char *text, size_t length)
{
    put_key(line, key);
    if (line->as_json) {
        json_quote(stdout, text, length);
        return;
    }
    putchar_unlocked('"');
    put_escaped(text, length);
    putchar_unlocked('"');
}

static void put_text(line_t *line, const char *key, const char *text)
{
    put_chars(line, key, text, strlen(text));
}

static void put_wide(line_t *line, const char *key, unsigned __int128 bits, bool is_signed)
{
    char room[PP_DIGITS_SIZE];
    put_key(line, key);
    fputs_unlocked(pp_digits(room, bits, is_signed), stdout);
}

static void put_int(line_t *line, const char *key, __int128 value)
{
    put_wide(line, key, (unsigned __int128)value, true);
}

static void put_float(line_t *line, const char *key, double value, bool is_single)
{
    char room[PP_DIGITS_SIZE];
    put_key(line, key);
    printf(line->as_json && !isfinite(value) ? "\"%s\"" : "%s",
           pp_real_digits(room, value, is_single));
}

static void open_group(line_t *line, const char *key)
{
    put_key(line, key);
    putchar_unlocked('{');
    line->is_first = true;
}

static void close_group(line_t *line)
{
    putchar_unlocked('}');
    line->is_first = false;
}

static void put_field(line_t *line, const dbp_field_t *field, const void *payload)
{
    if (pp_field_is_text(field)) {
        size_t length;
        const char *text = pp_field_text(line->run, field, payload, &length);
        put_chars(line, field->name, text, length);
    } else if (field->kind == DBP_FIELD_FLOAT) {
        put_float(line, field->name, pp_field_real(field, payload), field->size == sizeof(float));
    } else {
        put_wide(line, field->name, pp_field_integer(field, payload), field->kind == DBP_FIELD_INT);
    }
}

static void put_payload(line_t *line, const char *key, int32_t index, const char *payload)
{
    if (!payload)
        return;
    const dbp_type_t *type = dbp_run_type(line->run, (size_t)index);
    open_group(line, key);
    for (uint32_t i = 0; i < type->nb_fields; i++)
        put_field(line, &type->fields[i], payload);
    close_group(line);
}

static void put_type(line_t *line, int32_t type)
{
    if (type >= 0)
        put_text(line, "type", dbp_run_type(line->run, (size_t)type)->name);
}

static void put_identity(line_t *line, int32_t type, int32_t taskpool, uint64_t id)
{
    put_type(line, type);
    put_int(line, "taskpool", taskpool);
    put_int(line, "id", id);
}

/* The text form leaves out what has its usual value. */
static void put_unless(line_t *line, const char *key, int64_t value, int64_t usual)
{
    if (line->as_json || value != usual)
        put_int(line, key, value);
}

static void put_span(line_t *line, const dbp_item_t *item)
{
    const dbp_span_t *span = &item->span;
    put_int(line, "stream", span->stream);
    put_unless(line, "end_stream", span->end_stream, span->stream);
    put_int(line, "row", span->row);
    put_int(line, "begin", span->begin);
    put_int(line, "end", span->end);
    put_identity(line, span->type, span->taskpool, span->id);
    put_unless(line, "flags", span->flags, 0);
    for (size_t i = 0; pp_span_state_name(i); i++)
        if (span->state >> i & 1)
            put_int(line, pp_span_state_name(i), 1);
    put_payload(line, "at_begin", span->type, span->begin_payload);
    put_payload(line, "at_end", span->type, span->end_payload);
}

static void put_mark(line_t *line, const dbp_item_t *item)
{
    const dbp_mark_t *mark = &item->mark;
    put_int(line, "stream", mark->stream);
    put_int(line, "time", mark->time);
    put_identity(line, mark->type, mark->taskpool, mark->id);
    put_unless(line, "flags", mark->flags, 0);
    put_payload(line, "payload", mark->type, mark->payload);
}

static void put_sample(line_t *line, const dbp_item_t *item)
{
    const dbp_sample_t *sample = &item->sample;
    put_int(line, "stream", sample->stream);
    put_int(line, "time", sample->time);
    put_type(line, sample->type);
    if (sample->is_integer)
        put_int(line, "value", sample->integer);
    else
        put_float(line, "value", sample->value, false);
}

static void put_counters(line_t *line, const dbp_item_t *item)
{
    const char *name;
    put_int(line, "row", item->counters.row);
    put_type(line, item->counters.type);
    open_group(line, "values");
    for (size_t i = 0; (name = dbp_run_counter(line->run, i)); i++)
        if (item->counters.values[i] != PARSEC_PROF_NOT_READ)
            put_int(line, name, item->counters.values[i]);
    close_group(line);
}

static void put_gap(line_t *line, const dbp_item_t *item)
{
    const dbp_gap_t *gap = &item->gap;
    put_unless(line, "stream", gap->stream, -1);
    put_int(line, "begin", gap->begin);
    put_int(line, "end", gap->end);
    put_type(line, gap->type);
    put_int(line, "count", gap->count);
    put_text(line, "cause", gap->cause);
}

static void put_task(line_t *line, const char *key, const dbp_task_t *task)
{
    open_group(line, key);
    put_int(line, "rank", task->rank);
    put_int(line, "row", task->row);
    put_int(line, "time", task->time);
    put_identity(line, task->type, task->taskpool, task->id);
    close_group(line);
}

static void put_link(line_t *line, const dbp_item_t *item)
{
    put_text(line, "kind", pp_link_kind_name(item->link.kind));
    put_int(line, "bytes", item->link.bytes);
    put_task(line, "from", &item->link.from);
    put_task(line, "to", &item->link.to);
}

static void put_ready(line_t *line, const dbp_item_t *item)
{
    put_int(line, "stream", item->ready.stream);
    put_int(line, "time", item->ready.time);
    put_task(line, "task", &item->ready.task);
}

static void put_error(line_t *line, const dbp_item_t *item)
{
    const dbp_error_t *error = &item->error;
    put_unless(line, "stream", error->stream, -1);
    put_unless(line, "offset", error->offset, -1);
    put_unless(line, "time", error->time, -1);
    if (error->is_open_span)
        put_int(line, "end", error->end);
    if (error->type >= 0)
        put_identity(line, error->type, error->taskpool, error->id);
    put_payload(line, "payload", error->type, error->payload);
    put_text(line, "reason", error->reason);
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
    };
    line_t line = {run, as_json, false};
    if (item->kind >= sizeof kinds / sizeof *kinds)
        return;
    printf(as_json ? "{\"item\":\"%s\"" : "%s", kinds[item->kind].name);
    put_unless(&line, "rank", item->rank, -1);
    kinds[item->kind].put(&line, item);
    fputs_unlocked(as_json ? "}\n" : "\n", stdout);
}

void print_axis(const dbp_run_t *run, bool as_json)
{
    if (dbp_run_axis(run) == DBP_AXIS_SHARED)
        return;
    line_t line = {run, as_json, false};
    fputs_unlocked(as_json ? "{\"item\":\"run\"" : "run", stdout);
    put_text(&line, "time_axis", pp_axis_name(run));
    fputs_unlocked(as_json ? "}\n" : "\n", stdout);
}

size_t print_missed(const dbp_run_t *run, bool as_json)
{
    size_t count = 0;
    const dbp_node_t *node;
    for (size_t i = 0; (node = dbp_run_node(run, i)); i++) {
        for (size_t j = 0; j < node->nb_missed; j++, count++) {
            line_t line = {run, as_json, false};
            fputs_unlocked(as_json ? "{\"item\":\"missed\"" : "missed", stdout);
            put_int(&line, "rank", node->rank);
            put_text(&line, "reason", node->missed[j]);
            fputs_unlocked(as_json ? "}\n" : "\n", stdout);
        }
    }
    return count;
}
