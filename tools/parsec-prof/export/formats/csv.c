/* One table for spreadsheets. Spans and marks get a column for each field name and counter. */
#include "tools/tables/csv.h"
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/attributes.h"

#include <inttypes.h>

typedef struct {
    export_t *export;
    FILE *out;
    uint32_t *columns; /* for each key, its position among the added columns from 1, or 0 */
    uint32_t nb_columns;
    PP_ARRAY(uint64_t) cells; /* the current row's: the column, above the cursor's position */
} writer_t;

typedef struct {
    const char *name, *header;
    dbp_item_kind_t kind;
    void (*write_row)(writer_t *writer, const event_t *event);
    bool is_unfinished; /* its rows are the spans that never ended */
} table_t;

static void put_text(FILE *out, const char *text)
{
    putc(',', out);
    csv_text(out, text, strlen(text));
}

static void put_type(writer_t *writer, int32_t type)
{
    put_text(writer->out, type < 0 ? "" : writer->export->types.items[type].definition->name);
}

/* As a 128-bit integer can be. It is no formula, so it needs no apostrophe. */
static bool is_negative_number(const char *text)
{
    return text[0] == '-' && text[1] && !text[1 + strspn(text + 1, "0123456789")];
}

static void put_value(FILE *out, const attribute_t *value)
{
    if (value->kind == VALUE_TEXT && !is_negative_number(value->text))
        csv_text(out, value->text, strlen(value->text));
    else
        fputs(attribute_text(value), out);
}

static int compare_cells(const void *a, const void *b)
{
    return PP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Types list the fields that they share in any order, so a row's cells are sorted first. */
static void put_attributes(writer_t *writer, const event_t *event)
{
    attribute_cursor_t cursor = {.export = writer->export, .event = event, .every_start = true};
    attribute_t attribute;
    writer->cells.count = 0;
    while (attribute_next(&cursor, &attribute)) {
        uint64_t cell = (uint64_t)writer->columns[attribute.key] << 32 | (cursor.position - 1);
        if (cell >> 32)
            export_allocated(writer->export, pp_array_add(&writer->cells, cell));
    }
    pp_array_sort(&writer->cells, compare_cells);
    for (size_t column = 1, next = 0; column <= writer->nb_columns; column++) {
        putc_unlocked(',', writer->out);
        if (next == writer->cells.count || writer->cells.items[next] >> 32 != column)
            continue;
        cursor.position = (uint32_t)writer->cells.items[next++];
        attribute_next(&cursor, &attribute);
        put_value(writer->out, &attribute);
    }
}

static void write_span(writer_t *writer, const event_t *event)
{
    const dbp_span_t *span = &event->item.span;
    fprintf(writer->out, "%" PRId64 ",%" PRId32 ",%" PRId32 ",%" PRId32 ",%" PRId32, span->row,
            event->item.rank, span->stream, span->end_stream, span->taskpool);
    put_type(writer, span->type);
    fprintf(writer->out, ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%u,%" PRIu64, span->begin, span->end,
            span->end - span->begin, span->flags, span->id);
    put_attributes(writer, event);
}

static void write_mark(writer_t *writer, const event_t *event)
{
    const dbp_mark_t *mark = &event->item.mark;
    fprintf(writer->out, "%" PRId32 ",%" PRId32 ",%" PRId32, event->item.rank, mark->stream,
            mark->taskpool);
    put_type(writer, mark->type);
    fprintf(writer->out, ",%" PRId64 ",%u,%" PRIu64, mark->time, mark->flags, mark->id);
    put_attributes(writer, event);
}

static void write_sample(writer_t *writer, const event_t *event)
{
    const dbp_sample_t *sample = &event->item.sample;
    attribute_t value = sample_value(sample);
    fprintf(writer->out, "%" PRId32 ",%" PRId32, event->item.rank, sample->stream);
    put_type(writer, sample->type);
    fprintf(writer->out, ",%" PRId64 ",%s", sample->time, attribute_text(&value));
}

static void write_gap(writer_t *writer, const event_t *event)
{
    const dbp_gap_t *gap = &event->item.gap;
    fprintf(writer->out, "%" PRId32 ",%" PRId32, event->item.rank, gap->stream);
    put_type(writer, gap->type);
    fprintf(writer->out, ",%" PRId64 ",%" PRId64 ",%" PRIu64, gap->begin, gap->end, gap->count);
    put_text(writer->out, gap->cause);
}

static void write_link(writer_t *writer, const event_t *event)
{
    const dbp_link_t *link = &event->item.link;
    fprintf(writer->out, "%" PRId64 ",%" PRId64 ",%s,%" PRIu64, link->from.row, link->to.row,
            pp_link_kind_name(link->kind), link->bytes);
    for (int arrives = 0; arrives < 2; arrives++) {
        const dbp_task_t *task = arrives ? &link->to : &link->from;
        fprintf(writer->out, ",%" PRId32 ",%" PRId32, task->rank, task->taskpool);
        put_type(writer, task->type);
        fprintf(writer->out, ",%" PRIu64 ",%" PRId64, task->id, task->time);
    }
}

#define SPAN_HEADER                                                                                \
    "event,node_id,stream_id,end_stream_id,taskpool_id,type,begin,end,duration,flags,id"

static const table_t tables[] = {
    {"events", SPAN_HEADER, DBP_ITEM_SPAN, write_span, false},
    {"open_spans", SPAN_HEADER, DBP_ITEM_SPAN, write_span, true},
    {"marks", "node_id,stream_id,taskpool_id,type,time,flags,id", DBP_ITEM_MARK, write_mark, false},
    {"samples", "node_id,stream_id,type,time,value", DBP_ITEM_SAMPLE, write_sample, false},
    {"gaps", "node_id,stream_id,type,begin,end,count,cause", DBP_ITEM_GAP, write_gap, false},
    {"links",
     "from,to,kind,bytes,from_node_id,from_taskpool_id,from_type,from_id,from_time,"
     "to_node_id,to_taskpool_id,to_type,to_id,to_time",
     DBP_ITEM_LINK, write_link, false},
};

static const table_t *find_table(const char *name)
{
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (!name || strcmp(name, tables[i].name) == 0)
            return &tables[i];
    return NULL;
}

bool csv_has_table(const char *name)
{
    return find_table(name);
}

static void add_column(writer_t *writer, uint32_t key)
{
    if (writer->columns[key])
        return;
    writer->columns[key] = ++writer->nb_columns;
    put_text(writer->out, attribute_name(writer->export, key));
}

static void add_columns(writer_t *writer, dbp_item_kind_t kind)
{
    const export_t *export = writer->export;
    if (kind == DBP_ITEM_SPAN)
        add_column(writer, KEY_STATE);
    for (size_t i = 0; i < export->types.count; i++) {
        const export_type_t *type = &export->types.items[i];
        if (!(kind == DBP_ITEM_SPAN ? type->in_spans : kind == DBP_ITEM_MARK && type->in_marks))
            continue;
        for (uint32_t slot = 0; slot < 2 * type->definition->nb_fields; slot++)
            if (slot % 2 == 0 || (kind == DBP_ITEM_SPAN && type->carries_both))
                add_column(writer, type->keys[slot]);
    }
    for (uint32_t i = 0; kind == DBP_ITEM_SPAN && i < export->nb_counters; i++)
        add_column(writer, export->counter_keys[i]);
}

static void write_csv(export_t *export, FILE *out)
{
    const table_t *table = find_table(export->table);
    writer_t writer = {export, out, .columns = calloc(export->keys.list.count, sizeof(uint32_t))};
    if (!export_allocated(export, writer.columns))
        return;
    if (table == tables && export->nb_unfinished)
        pp_complain("note: --table open_spans lists the %" PRIu64 " span%s that never ended",
                    export->nb_unfinished, pp_plural(export->nb_unfinished));
    fputs(table->header, out);
    add_columns(&writer, table->kind);
    /* CSV has no place for a remark, so times that need one get a column. */
    const dbp_run_t *run = export->selection.run;
    bool names_axis = dbp_run_axis(run) != DBP_AXIS_SHARED;
    fputs(names_axis ? ",time_axis\n" : "\n", out);
    for (const event_t *event; (event = store_next(export));) {
        if (event->item.kind != table->kind || event->place.unfinished != table->is_unfinished)
            continue;
        table->write_row(&writer, event);
        if (names_axis)
            put_text(out, pp_axis_name(run));
        putc('\n', out);
    }
    free(writer.columns);
    pp_array_free(&writer.cells);
}

const export_format_t format_csv = {
    .name = "csv",
    .suffixes = {".csv"},
    .is_table = true,
    .write = write_csv,
};
