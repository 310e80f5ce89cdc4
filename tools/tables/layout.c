/* The tables that have a row for each item, and the order in which all tables are written. */
#include "tools/tables/layout.h"

#include "tools/cli/console.h"
#include "tools/cli/words.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"
#include "tools/tables/report.h"

#include <fnmatch.h>

enum { CAUSE_SIZE = 32, ITEMS_PER_PROGRESS = 1 << 14 };

/* These rows are packed as they come, so text needs a width: CHARS(bytes). */
#undef AS_TEXT

/* The CSV export writes the state as words, with the fields. */
#define EVENT_COLUMNS(X)                                                                           \
    X("event", ONLY_IN_CSV(INT64), item->span.row)                                                 \
    X("node_id", INT32, item->rank)                                                                \
    X("stream_id", INT32, item->span.stream)                                                       \
    X("end_stream_id", INT32, item->span.end_stream)                                               \
    X("taskpool_id", INT32, item->span.taskpool)                                                   \
    X("type", TYPE, item->span.type)                                                               \
    X("begin", INT64, item->span.begin)                                                            \
    X("end", INT64, item->span.end)                                                                \
    X("duration", ONLY_IN_CSV(INT64), item->span.end - item->span.begin)                           \
    X("flags", UINT16, item->span.flags)                                                           \
    X("id", UINT64, item->span.id)                                                                 \
    X("state", NOT_IN_CSV(UINT16), item->span.state)

#define INSTANT_COLUMNS(X, instant)                                                                \
    X("node_id", INT32, item->rank)                                                                \
    X("stream_id", INT32, (instant).stream)                                                        \
    X("taskpool_id", INT32, (instant).taskpool)                                                    \
    X("type", TYPE, (instant).type)                                                                \
    X("time", INT64, (instant).time)                                                               \
    X("flags", UINT16, (instant).flags)                                                            \
    X("id", UINT64, (instant).id)

#define MARK_COLUMNS(X) INSTANT_COLUMNS(X, item->mark)

#define ERROR_COLUMNS(X)                                                                           \
    INSTANT_COLUMNS(X, item->error)                                                                \
    X("is_open_span", UINT8, item->error.is_open_span != 0)                                        \
    X("offset", INT64, item->error.offset)                                                         \
    X("reason", CHARS(DBP_MAX_REASON), item->error.reason)                                         \
    X("end", INT64, item->error.end)                                                               \
    X("is_cut_short", UINT8, item->error.is_cut_short != 0)

#define SAMPLE_COLUMNS(X)                                                                          \
    X("node_id", INT32, item->rank)                                                                \
    X("stream_id", INT32, item->sample.stream)                                                     \
    X("type", TYPE, item->sample.type)                                                             \
    X("time", INT64, item->sample.time)                                                            \
    X("value", REAL,                                                                               \
      item->sample.is_integer ? VALUE(item->sample.integer) : VALUE(item->sample.value))           \
    X("integer", NOT_IN_CSV(INT64), item->sample.is_integer ? item->sample.integer : 0)            \
    X("is_integer", NOT_IN_CSV(UINT8), item->sample.is_integer != 0)

/* A column for each of the run's counters follows. */
#define COUNTER_COLUMNS(X) X("event", KEY_OF(TABLE_EVENTS), item->counters.row)

#define GAP_COLUMNS(X)                                                                             \
    X("node_id", INT32, item->rank)                                                                \
    X("stream_id", INT32, item->gap.stream)                                                        \
    X("type", TYPE, item->gap.type)                                                                \
    X("begin", INT64, item->gap.begin)                                                             \
    X("end", INT64, item->gap.end)                                                                 \
    X("count", UINT64, item->gap.count)                                                            \
    X("cause", CHARS(CAUSE_SIZE), item->gap.cause)

#define TASK_COLUMNS(X, prefix, task)                                                              \
    X(prefix "node_id", INT32, (task).rank)                                                        \
    X(prefix "taskpool_id", INT32, (task).taskpool)                                                \
    X(prefix "type", TYPE, (task).type)                                                            \
    X(prefix "id", UINT64, (task).id)

#define LINK_COLUMNS(X)                                                                            \
    X("from", ROW_OF(TABLE_EVENTS), item->link.from.row)                                           \
    X("to", ROW_OF(TABLE_EVENTS), item->link.to.row)                                               \
    X("kind", LINK_KIND, item->link.kind)                                                          \
    X("bytes", UINT64, item->link.bytes)                                                           \
    TASK_COLUMNS(X, "from_", item->link.from)                                                      \
    X("from_time", INT64, item->link.from.time)                                                    \
    TASK_COLUMNS(X, "to_", item->link.to)                                                          \
    X("to_time", INT64, item->link.to.time)

#define READY_COLUMNS(X)                                                                           \
    X("event", ROW_OF(TABLE_EVENTS), item->ready.task.row)                                         \
    X("stream_id", INT32, item->ready.stream)                                                      \
    TASK_COLUMNS(X, "", item->ready.task)                                                          \
    X("time", INT64, item->ready.time)

#define SCHEDULING_COLUMNS(X)                                                                      \
    X("node_id", INT32, item->rank)                                                                \
    X("stream_id", INT32, item->scheduling.stream)                                                 \
    X("begin", INT64, item->scheduling.begin)                                                      \
    X("end", INT64, item->scheduling.end)                                                          \
    X("on_cpu", INT64, item->scheduling.on_cpu)                                                    \
    X("in_queue", INT64, item->scheduling.in_queue)

/* For each table: its kind of item, its id, its name, what other tables call its row numbers, and
 * its columns. */
#define ITEM_TABLES(T)                                                                             \
    T(DBP_ITEM_SPAN, TABLE_EVENTS, "events", "event", EVENT_COLUMNS)                               \
    T(DBP_ITEM_MARK, TABLE_MARKS, "marks", "mark", MARK_COLUMNS)                                   \
    T(DBP_ITEM_ERROR, TABLE_ERRORS, "errors", "error", ERROR_COLUMNS)                              \
    T(DBP_ITEM_SAMPLE, TABLE_SAMPLES, "samples", NULL, SAMPLE_COLUMNS)                             \
    T(DBP_ITEM_COUNTERS, TABLE_COUNTERS, "task_counters", NULL, COUNTER_COLUMNS)                   \
    T(DBP_ITEM_GAP, TABLE_GAPS, "gaps", NULL, GAP_COLUMNS)                                         \
    T(DBP_ITEM_LINK, TABLE_LINKS, "links", NULL, LINK_COLUMNS)                                     \
    T(DBP_ITEM_READY, TABLE_READY, "ready", NULL, READY_COLUMNS)                                   \
    T(DBP_ITEM_SCHEDULING, TABLE_SCHEDULING, "scheduling", NULL, SCHEDULING_COLUMNS)

#define TABLE_ENTRY(kind, id, name, key, columns)                                                  \
    [id] = {kind, name, key, (const column_t[]){columns(COLUMN_ENTRY){0}}},

static const struct {
    dbp_item_kind_t kind;
    const char *name, *key;
    const column_t *columns;
} item_tables[] = {ITEM_TABLES(TABLE_ENTRY)};

enum { END_OF_ITEM_TABLES = sizeof item_tables / sizeof *item_tables };

const column_t *item_columns(dbp_item_kind_t kind)
{
    size_t id = TABLE_EVENTS;
    while (item_tables[id].kind != kind)
        id++;
    return item_tables[id].columns;
}

#define LIST_ITEM(item_kind, id, name, key, columns)                                               \
    if (item->kind == (item_kind))                                                                 \
        ADD_ROW(sink, columns);

void item_add_row(sink_t *sink, const dbp_item_t *item)
{
    ITEM_TABLES(LIST_ITEM)
}

/* Each column is a constant here, so the compiler makes one store of each cell. */
#define PACK_CELL(text, type, value) at = pack_cell(at, (column_t)COLUMN(text, type), VALUE(value));
#define PACK_ITEM(kind, id, name, key, columns)                                                    \
    case kind:                                                                                     \
        at = table_add(table_get(&layout->tables, id));                                            \
        columns(PACK_CELL) break;

static int64_t last_row(layout_t *layout, size_t id)
{
    return table_nb_rows(table_get(&layout->tables, id)) - 1;
}

void layout_add(layout_t *layout, const dbp_item_t *item)
{
    uint8_t *at = NULL;
    switch (item->kind) {
        ITEM_TABLES(PACK_ITEM)
    default:
        break;
    }
    const dbp_span_t *span = &item->span;
    if (item->kind == DBP_ITEM_SPAN && (span->begin_payload || span->end_payload))
        payload_add(layout, FAMILY_SPAN, span->type, span->row, span->begin_payload,
                    span->end_payload);
    else if (item->kind == DBP_ITEM_MARK)
        payload_add(layout, FAMILY_MARK, item->mark.type, last_row(layout, TABLE_MARKS),
                    item->mark.payload, NULL);
    else if (item->kind == DBP_ITEM_ERROR && item->error.type >= 0)
        payload_add(layout, FAMILY_ERROR, item->error.type, last_row(layout, TABLE_ERRORS),
                    item->error.payload, NULL);
    else if (item->kind == DBP_ITEM_COUNTERS)
        memcpy(at, item->counters.values, layout->nb_counters * sizeof(int64_t));
}

void layout_describe(const void *context, size_t id, shape_t shape, schema_t *schema)
{
    const layout_t *layout = context;
    if (id >= TABLE_FIRST_PAYLOAD)
        payload_describe(layout, id, shape, schema);
    else
        schema_add_all(schema, item_tables[id].columns);
    for (size_t i = 0; id == TABLE_COUNTERS && i < layout->nb_counters; i++)
        schema_add(schema, (column_t)COLUMN(dbp_run_counter(layout->run, i), INT64), "");
}

void layout_init(layout_t *layout, dbp_run_t *run, spool_t *spool, describe_fn *describe)
{
    *layout = (layout_t){.run = run, .nb_counters = dbp_run_nb_counters(run)};
    for (const dbp_type_t *type; (type = dbp_run_type(run, layout->types.count));)
        need_memory(pp_array_add(&layout->types, type));
    table_set_init(&layout->tables, spool, payload_table_id(layout, NB_FAMILIES, 0), describe,
                   layout);
}

void layout_free(layout_t *layout)
{
    analysis_free(layout->analysis);
    table_set_free(&layout->tables);
    spool_free(layout->tables.spool);
    pp_array_free(&layout->types);
}

bool layout_begin_report(layout_t *layout, const dbp_options_t *options)
{
    layout->analysis = analysis_begin(layout->run, &(analysis_options_t){.reader = options});
    return layout->analysis;
}

bool layout_read(layout_t *layout, add_item_fn *add, const char *label)
{
    const dbp_item_t *item;
    int result;
    for (size_t count = 0; (result = dbp_run_next(layout->run, &item)) > 0; count++) {
        add(layout, item);
        if (layout->analysis && analysis_add(layout->analysis, item) < 0)
            return false;
        if (count % ITEMS_PER_PROGRESS == 0 && label)
            pp_progress(label, dbp_run_progress(layout->run));
    }
    return result == 0 && (!layout->analysis || analysis_finish(layout->analysis) == 0);
}

static char *write_packed(table_file_t *file, const char *group, const char *name, const char *key,
                          table_t *table)
{
    if (file->write_packed)
        return file->write_packed(file, group, name, table);
    return file->write(file, group, &(table_def_t){name, .list = list_packed},
                       &(packed_subject_t){table, key});
}

/* A path has no dot, so "critical_path.ranks" becomes "critical_path_ranks". */
static word_t report_name(const table_def_t *table)
{
    word_t name = word("%s", table->name);
    char *dot = strchr(name.text, '.');
    if (dot)
        *dot = '_';
    return name;
}

bool is_report_table(const char *path)
{
    for (const table_def_t *table = report_tables; table->name; table++)
        if (strcmp(path, word("report/%s", report_name(table).text).text) == 0 &&
            table_find(report_tables, table->name))
            return true;
    return false;
}

bool layout_may_have(const char *path)
{
    bool found = is_report_table(path) || table_find(definition_tables, path) ||
                 !strcmp(path, event_types_table.name) || !strcmp(path, long_values_table.name);
    for (size_t id = TABLE_EVENTS; id < END_OF_ITEM_TABLES; id++)
        found |= strcmp(path, item_tables[id].name) == 0;
    for (family_t family = 0; family < NB_FAMILIES; family++)
        found |= fnmatch(word("%s/*", payload_group(family)).text, path, 0) == 0;
    return found;
}

static void write_report(const analysis_t *analysis, table_file_t *file)
{
    document_t report = {report_tables, analysis, .avoids_dots = true};
    free(file->write(file, "report", &(table_def_t){"summary", .list = list_summary}, &report));
    for (const table_def_t *table = report_tables; table->name; table++) {
        table_def_t renamed = *table;
        word_t name = report_name(table);
        renamed.name = name.text;
        if (table->form != FORM_RECORD)
            free(file->write(file, "report", &renamed, analysis));
    }
}

/* Notes by table id where each one went. */
static void write_payloads(layout_t *layout, table_file_t *file, family_t first, char **paths)
{
    char **names = allocate(layout->types.count, sizeof *names);
    for (size_t type = 0; type < layout->types.count; type++)
        names[type] = format_text("%s", layout->types.items[type]->name);
    names_make_usable(names, layout->types.count);
    for (family_t family = first; family < NB_FAMILIES; family++)
        for (size_t type = 0; type < layout->types.count; type++) {
            size_t id = payload_table_id(layout, family, type);
            if (layout->tables.tables[id])
                paths[id] = write_packed(file, payload_group(family), names[type], NULL,
                                         layout->tables.tables[id]);
        }
    names_free(names, layout->types.count);
}

/* In a database the first table keeps a name that several have, so the users' come last. */
void layout_write(layout_t *layout, table_file_t *file, bool with_spans)
{
    definitions_t definitions = {layout, file->prefix,
                                 allocate(layout->tables.nb_ids, sizeof(char *))};
    for (size_t id = TABLE_EVENTS + !with_spans; id < END_OF_ITEM_TABLES; id++)
        free(write_packed(file, "", item_tables[id].name, item_tables[id].key,
                          table_get(&layout->tables, id)));
    for (const table_def_t *table = definition_tables; table->name; table++)
        free(file->write(file, "", table, &definitions));
    free(file->write(file, "", &long_values_table, &definitions));
    if (layout->analysis)
        write_report(layout->analysis, file);
    write_payloads(layout, file, FAMILY_SPAN + !with_spans, definitions.payload_paths);
    free(file->write(file, "", &event_types_table, &definitions));
    names_free(definitions.payload_paths, layout->tables.nb_ids);
}
