/* The tables that have a row for each item. Each list of columns stands beside the function that
 * fills its rows. */
#include "tools/prof2h5/layout/layout.h"

#include "tools/cli/axis.h"
#include "tools/prof2h5/layout/definitions.h"
#include "tools/prof2h5/layout/payloads.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"

enum { CAUSE_SIZE = 32 };

static inline uint8_t *new_row(layout_t *layout, size_t id)
{
    return table_add(table_get(&layout->tables, id));
}

static int64_t last_row(layout_t *layout, size_t id)
{
    return table_nb_rows(table_get(&layout->tables, id)) - 1;
}

static const column_t event_columns[] = {INT_COLUMN("node_id", 32),
                                         INT_COLUMN("stream_id", 32),
                                         INT_COLUMN("end_stream_id", 32),
                                         INT_COLUMN("taskpool_id", 32),
                                         INT_COLUMN("type", 32),
                                         INT_COLUMN("begin", 64),
                                         INT_COLUMN("end", 64),
                                         UINT_COLUMN("flags", 16),
                                         UINT_COLUMN("id", 64),
                                         UINT_COLUMN("state", 16),
                                         {0}};

static void add_span(layout_t *layout, const dbp_item_t *item)
{
    const dbp_span_t *span = &item->span;
    uint8_t *at = new_row(layout, TABLE_EVENTS);
    PUT(at, int32_t, item->rank);
    PUT(at, int32_t, span->stream);
    PUT(at, int32_t, span->end_stream);
    PUT(at, int32_t, span->taskpool);
    PUT(at, int32_t, span->type);
    PUT(at, int64_t, span->begin);
    PUT(at, int64_t, span->end);
    PUT(at, uint16_t, span->flags);
    PUT(at, uint64_t, span->id);
    PUT(at, uint16_t, span->state);
    if (span->begin_payload || span->end_payload)
        payload_add(layout, FAMILY_SPAN, span->type, span->row, span->begin_payload,
                    span->end_payload);
}

#define INSTANT_COLUMNS                                                                            \
    INT_COLUMN("node_id", 32), INT_COLUMN("stream_id", 32), INT_COLUMN("taskpool_id", 32),         \
        INT_COLUMN("type", 32), INT_COLUMN("time", 64), UINT_COLUMN("flags", 16),                  \
        UINT_COLUMN("id", 64)

/* Returns the rest of the row. */
static uint8_t *put_instant(uint8_t *at, int32_t rank, const dbp_mark_t *mark)
{
    PUT(at, int32_t, rank);
    PUT(at, int32_t, mark->stream);
    PUT(at, int32_t, mark->taskpool);
    PUT(at, int32_t, mark->type);
    PUT(at, int64_t, mark->time);
    PUT(at, uint16_t, mark->flags);
    PUT(at, uint64_t, mark->id);
    return at;
}

static const column_t mark_columns[] = {INSTANT_COLUMNS, {0}};

static void add_mark(layout_t *layout, const dbp_item_t *item)
{
    const dbp_mark_t *mark = &item->mark;
    put_instant(new_row(layout, TABLE_MARKS), item->rank, mark);
    payload_add(layout, FAMILY_MARK, mark->type, last_row(layout, TABLE_MARKS), mark->payload,
                NULL);
}

static const column_t error_columns[] = {INSTANT_COLUMNS,
                                         UINT_COLUMN("is_open_span", 8),
                                         INT_COLUMN("offset", 64),
                                         TEXT_COLUMN("reason", DBP_MAX_REASON),
                                         INT_COLUMN("end", 64),
                                         UINT_COLUMN("is_cut_short", 8),
                                         {0}};

static void add_error(layout_t *layout, const dbp_item_t *item)
{
    const dbp_error_t *error = &item->error;
    dbp_mark_t event = {.time = error->time,
                        .id = error->id,
                        .stream = error->stream,
                        .taskpool = error->taskpool,
                        .type = error->type,
                        .flags = error->flags};
    uint8_t *at = put_instant(new_row(layout, TABLE_ERRORS), item->rank, &event);
    PUT(at, uint8_t, error->is_open_span != 0);
    PUT(at, int64_t, error->offset);
    text_put(at, DBP_MAX_REASON, error->reason, strlen(error->reason));
    at += DBP_MAX_REASON;
    PUT(at, int64_t, error->end);
    PUT(at, uint8_t, error->is_cut_short != 0);
    if (error->type >= 0)
        payload_add(layout, FAMILY_ERROR, error->type, last_row(layout, TABLE_ERRORS),
                    error->payload, NULL);
}

static const column_t sample_columns[] = {INT_COLUMN("node_id", 32),    INT_COLUMN("stream_id", 32),
                                          INT_COLUMN("type", 32),       INT_COLUMN("time", 64),
                                          FLOAT_COLUMN("value"),        INT_COLUMN("integer", 64),
                                          UINT_COLUMN("is_integer", 8), {0}};

static void add_sample(layout_t *layout, const dbp_item_t *item)
{
    const dbp_sample_t *sample = &item->sample;
    uint8_t *at = new_row(layout, TABLE_SAMPLES);
    PUT(at, int32_t, item->rank);
    PUT(at, int32_t, sample->stream);
    PUT(at, int32_t, sample->type);
    PUT(at, int64_t, sample->time);
    PUT(at, double, sample->value);
    PUT(at, int64_t, sample->is_integer ? sample->integer : 0);
    PUT(at, uint8_t, sample->is_integer != 0);
}

/* The run's counters follow. */
static const column_t counter_columns[] = {ROW_COLUMN("event", TABLE_EVENTS), {0}};

static void add_counters(layout_t *layout, const dbp_item_t *item)
{
    uint8_t *at = new_row(layout, TABLE_COUNTERS);
    PUT(at, int64_t, item->counters.row);
    memcpy(at, item->counters.values, layout->nb_counters * sizeof(int64_t));
}

static const column_t gap_columns[] = {INT_COLUMN("node_id", 32),
                                       INT_COLUMN("stream_id", 32),
                                       INT_COLUMN("type", 32),
                                       INT_COLUMN("begin", 64),
                                       INT_COLUMN("end", 64),
                                       UINT_COLUMN("count", 64),
                                       TEXT_COLUMN("cause", CAUSE_SIZE),
                                       {0}};

static void add_gap(layout_t *layout, const dbp_item_t *item)
{
    const dbp_gap_t *gap = &item->gap;
    uint8_t *at = new_row(layout, TABLE_GAPS);
    PUT(at, int32_t, item->rank);
    PUT(at, int32_t, gap->stream);
    PUT(at, int32_t, gap->type);
    PUT(at, int64_t, gap->begin);
    PUT(at, int64_t, gap->end);
    PUT(at, uint64_t, gap->count);
    text_put(at, CAUSE_SIZE, gap->cause, strlen(gap->cause));
}

#define TASK_COLUMNS(prefix)                                                                       \
    INT_COLUMN(prefix "node_id", 32), INT_COLUMN(prefix "taskpool_id", 32),                        \
        INT_COLUMN(prefix "type", 32), UINT_COLUMN(prefix "id", 64), INT_COLUMN(prefix "time", 64)

static uint8_t *put_task(uint8_t *at, const dbp_task_t *task, int64_t time)
{
    PUT(at, int32_t, task->rank);
    PUT(at, int32_t, task->taskpool);
    PUT(at, int32_t, task->type);
    PUT(at, uint64_t, task->id);
    PUT(at, int64_t, time);
    return at;
}

static const column_t link_columns[] = {ROW_COLUMN("from", TABLE_EVENTS),
                                        ROW_COLUMN("to", TABLE_EVENTS),
                                        UINT_COLUMN("kind", 8),
                                        UINT_COLUMN("bytes", 64),
                                        TASK_COLUMNS("from_"),
                                        TASK_COLUMNS("to_"),
                                        {0}};

static void add_link(layout_t *layout, const dbp_item_t *item)
{
    const dbp_link_t *link = &item->link;
    uint8_t *at = new_row(layout, TABLE_LINKS);
    PUT(at, int64_t, link->from.row);
    PUT(at, int64_t, link->to.row);
    PUT(at, uint8_t, link->kind);
    PUT(at, uint64_t, link->bytes);
    put_task(put_task(at, &link->from, link->from.time), &link->to, link->to.time);
}

static const column_t ready_columns[] = {
    ROW_COLUMN("event", TABLE_EVENTS), INT_COLUMN("stream_id", 32), TASK_COLUMNS(""), {0}};

static void add_ready(layout_t *layout, const dbp_item_t *item)
{
    uint8_t *at = new_row(layout, TABLE_READY);
    PUT(at, int64_t, item->ready.task.row);
    PUT(at, int32_t, item->ready.stream);
    put_task(at, &item->ready.task, item->ready.time);
}

static const struct {
    const char *name;
    const column_t *columns;
} item_tables[] = {[TABLE_EVENTS] = {"events", event_columns},
                   [TABLE_MARKS] = {"marks", mark_columns},
                   [TABLE_ERRORS] = {"errors", error_columns},
                   [TABLE_SAMPLES] = {"samples", sample_columns},
                   [TABLE_COUNTERS] = {"task_counters", counter_columns},
                   [TABLE_GAPS] = {"gaps", gap_columns},
                   [TABLE_LINKS] = {"links", link_columns},
                   [TABLE_READY] = {"ready", ready_columns}};

void layout_add(layout_t *layout, const dbp_item_t *item)
{
    static void (*const adders[])(layout_t *, const dbp_item_t *) = {
        [DBP_ITEM_SPAN] = add_span,     [DBP_ITEM_MARK] = add_mark,
        [DBP_ITEM_SAMPLE] = add_sample, [DBP_ITEM_COUNTERS] = add_counters,
        [DBP_ITEM_GAP] = add_gap,       [DBP_ITEM_LINK] = add_link,
        [DBP_ITEM_READY] = add_ready,   [DBP_ITEM_ERROR] = add_error};
    if (item->kind < sizeof adders / sizeof *adders)
        adders[item->kind](layout, item);
}

void layout_describe(const void *context, size_t id, shape_t shape, schema_t *schema)
{
    const layout_t *layout = context;
    if (id >= TABLE_FIRST_PAYLOAD)
        payload_describe(layout, id, shape, schema);
    else
        schema_add_all(schema, item_tables[id].columns);
    for (size_t i = 0; id == TABLE_COUNTERS && i < layout->nb_counters; i++)
        schema_add(schema, (column_t)INT_COLUMN(dbp_run_counter(layout->run, i), 64), "");
}

void layout_init(layout_t *layout, const dbp_run_t *run, spool_t *spool, describe_fn *describe,
                 const void *context)
{
    *layout = (layout_t){.run = run, .nb_counters = dbp_run_nb_counters(run)};
    for (const dbp_type_t *type; (type = dbp_run_type(run, layout->types.count));)
        need_memory(pp_array_add(&layout->types, type));
    table_set_init(&layout->tables, spool, payload_table_id(layout, NB_FAMILIES, 0), describe,
                   context);
}

void layout_free(layout_t *layout)
{
    table_set_free(&layout->tables);
    pp_array_free(&layout->types);
}

void layout_write(layout_t *layout, hid_t group, const char *prefix, bool with_spans)
{
    store_text_attribute(group, "layout", "parsec_prof");
    store_int_attribute(group, "layout_version", LAYOUT_VERSION);
    store_text_attribute(group, "time_unit", "ns");
    store_text_attribute(group, "time_axis", pp_axis_name(layout->run));
    char **names = payload_table_names(layout);
    definitions_write(layout, group, prefix, names);
    for (size_t id = TABLE_EVENTS + !with_spans; id <= TABLE_READY; id++)
        store_close(store_table(group, item_tables[id].name, table_get(&layout->tables, id)));
    for (family_t family = FAMILY_SPAN + !with_spans; family < NB_FAMILIES; family++)
        payloads_write(layout, group, family, names);
    for (size_t type = 0; type < layout->types.count; type++)
        free(names[type]);
    free(names);
}
