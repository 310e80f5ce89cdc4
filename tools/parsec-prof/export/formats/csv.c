/* The items of one kind as a table for spreadsheets. It has the columns of that table of the
 * layout. Spans and marks also get one for each field name and counter. */
#include "tools/tables/csv.h"
#include "tools/cli/axis.h"
#include "tools/cli/console.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/export/events/attributes.h"
#include "tools/tables/layout.h"

#include <inttypes.h>

typedef struct {
    export_t *export;
    FILE *out;
    uint32_t *columns; /* for each key, its position among the added columns from 1, or 0 */
    uint32_t nb_columns;
    PP_ARRAY(uint64_t) cells; /* the current row's: the column, above the cursor's position */
} writer_t;

typedef struct {
    const char *name;
    dbp_item_kind_t kind;
    bool is_unfinished; /* its rows are the spans that never ended */
} item_table_t;

static const item_table_t tables[] = {
    {"events", DBP_ITEM_SPAN, false}, {"open_spans", DBP_ITEM_SPAN, true},
    {"marks", DBP_ITEM_MARK, false},  {"samples", DBP_ITEM_SAMPLE, false},
    {"gaps", DBP_ITEM_GAP, false},    {"links", DBP_ITEM_LINK, false},
};

static void put_text(FILE *out, const char *text)
{
    putc(',', out);
    csv_text(out, text, strlen(text));
}

/* As a 128-bit integer can be. It is no formula, so it needs no apostrophe. */
static bool is_negative_number(const char *text)
{
    return text[0] == '-' && text[1] && !text[1 + strspn(text + 1, "0123456789")];
}

static void put_value(FILE *out, const value_t *value)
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
    value_t attribute;
    writer->cells.count = 0;
    while (attribute_next(&cursor, &attribute)) {
        uint64_t cell = (uint64_t)writer->columns[cursor.key] << 32 | (cursor.position - 1);
        if (cell >> 32)
            need_memory(pp_array_add(&writer->cells, cell));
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

static const item_table_t *find_table(const char *name)
{
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (strcmp(name, tables[i].name) == 0)
            return &tables[i];
    return NULL;
}

bool csv_joins_table(const char *name)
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
    const item_table_t *table = find_table(export->table);
    writer_t writer = {export, out, .columns = allocate(export->keys.list.count, sizeof(uint32_t))};
    if (table == tables && export->nb_unfinished)
        pp_complain("note: --table open_spans lists the %" PRIu64 " span%s that never ended",
                    export->nb_unfinished, pp_plural(export->nb_unfinished));
    csv_sink_t csv = csv_sink(out);
    csv.run = export->selection.run;
    csv.leaves_lines_open = true;
    sink_begin(&csv.sink, item_columns(table->kind));
    add_columns(&writer, table->kind);
    /* CSV has no place for a remark, so times that need one get a column. */
    bool names_axis = dbp_run_axis(csv.run) != DBP_AXIS_SHARED;
    fputs(names_axis ? ",time_axis\n" : "\n", out);
    for (const event_t *event; (event = store_next(export));) {
        if (event->item.kind != table->kind || event->place.unfinished != table->is_unfinished)
            continue;
        item_add_row(&csv.sink, &event->item);
        if (writer.nb_columns)
            put_attributes(&writer, event);
        if (names_axis)
            put_text(out, pp_axis_name(csv.run));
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
