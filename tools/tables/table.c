/* Finds a table by its name, and joins a document's records into its summary. */
#include "tools/tables/table.h"

#include "base/containers/array.h"
#include "tools/tables/fail.h"

/* Files and databases have "_" for the dot in a name, so both are taken. */
static bool is_named(const table_def_t *table, const char *name)
{
    const char *own = table->name;
    while (*own && (*own == *name || (*own == '.' && *name == '_')))
        own++, name++;
    return !*own && !*name;
}

const table_def_t *table_find(const table_def_t *tables, const char *name)
{
    for (const table_def_t *table = tables; table->name; table++)
        if (is_named(table, name) && (table == tables || table->form != FORM_RECORD))
            return table;
    return NULL;
}

/* It owns the columns' names and the cells' texts. */
typedef struct {
    sink_t sink;
    const document_t *document;
    PP_ARRAY(column_t) columns;
    PP_ARRAY(value_t) cells;
} summary_t;

static void add_record(sink_t *sink, const value_t *cell)
{
    summary_t *summary = (summary_t *)sink;
    char joint = summary->document->avoids_dots ? '_' : '.';
    for (const column_t *column = sink->columns; column->name; column++, cell++) {
        column_t named = *column;
        named.name = sink->table == summary->document->tables
                         ? format_text("%s", column->name)
                         : format_text("%s%c%s", sink->table->name, joint, column->name);
        value_t kept = *cell;
        if (kept.kind == VALUE_TEXT)
            kept = text_value(format_text("%.*s", (int)cell->length, cell->text));
        need_memory(pp_array_add(&summary->columns, named) && pp_array_add(&summary->cells, kept));
    }
}

void list_summary(sink_t *sink, const void *subject)
{
    const document_t *document = subject;
    summary_t summary = {.sink.add_row = add_record, .document = document};
    for (const table_def_t *table = document->tables; table->name; table++)
        if (table->form == FORM_RECORD)
            sink_take(&summary.sink, table, document->subject);
    need_memory(pp_array_add(&summary.columns, (column_t){0}));
    sink_begin(sink, summary.columns.items);
    sink->add_row(sink, summary.cells.items);
    for (size_t i = 0; i < summary.cells.count; i++) {
        free((char *)summary.columns.items[i].name);
        if (summary.cells.items[i].kind == VALUE_TEXT)
            free((char *)summary.cells.items[i].text);
    }
    pp_array_free(&summary.columns);
    pp_array_free(&summary.cells);
}
