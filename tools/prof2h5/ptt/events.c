/* Rows of the PTT. Each is visited twice: to widen its table if need be, and to store it. */
#include "tools/prof2h5/ptt/events.h"

#include "parsec_prof/containers/names.h"
#include "tools/prof2h5/base/fail.h"
#include "tools/prof2h5/base/text.h"
#include "tools/prof2h5/layout/parts.h"
#include "tools/prof2h5/ptt/values.h"

/* Signed and wide, so that scripts can compute with them. */
static const column_t span_columns[] = {
    INT_COLUMN("node_id", 64), INT_COLUMN("stream_id", 64), INT_COLUMN("taskpool_id", 64),
    INT_COLUMN("type", 64),    INT_COLUMN("begin", 64),     INT_COLUMN("end", 64),
    INT_COLUMN("flags", 64),   UINT_COLUMN("id", 64),       {0}};

/* With the index, and without the end mark. */
enum { NB_SPAN_COLUMNS = sizeof span_columns / sizeof *span_columns };

static uint8_t *put_span(uint8_t *at, int64_t index, int32_t rank, const dbp_span_t *span)
{
    int64_t type = FIRST_TYPE_NUMBER + span->type;
    const int64_t values[NB_SPAN_COLUMNS] = {index,          rank,        span->stream,
                                             span->taskpool, type,        span->begin,
                                             span->end,      span->flags, (int64_t)span->id};
    return mempcpy(at, values, sizeof values);
}

static bool has_start_columns(const dbp_type_t *type)
{
    static const char prefix[] = "PINS_PAPI";
    return strncmp(type->name, prefix, strlen(prefix)) == 0;
}

/* ---- Version 1: the payloads are columns of events ---- */

/* Fields share a column if they have one name, are both text or both not, and are of two types. */
static void give_column(events_t *events, pp_names_t *keys, const dbp_type_t *type,
                        const part_t *part, const char *suffix)
{
    char *name = format_text("%s%s%s", part->field.name, part->suffix, suffix);
    bool is_text = pp_field_is_text(&part->field);
    size_t user = (size_t)type->index + 1, index;
    for (unsigned repeat = 0;; repeat++) {
        char *key = format_text("%d %u %s", is_text, repeat, name);
        int64_t number = pp_names_add(keys, key, strlen(key));
        free(key);
        need_memory(number >= 0);
        index = (size_t)number;
        if (index == events->columns.count) {
            shared_column_t column = {format_text("%s", name), is_text, 0};
            need_memory(pp_array_add(&events->columns, column));
        }
        if (events->columns.items[index].last_user != user)
            break;
    }
    events->columns.items[index].last_user = user;
    need_memory(pp_array_add(&events->places, (uint32_t)index));
    free(name);
}

static void give_columns(events_t *events)
{
    const layout_t *layout = events->layout;
    pp_names_t keys = {0};
    events->first_place = allocate(layout->types.count, sizeof *events->first_place);
    for (size_t i = 0; i < layout->types.count; i++) {
        const dbp_type_t *type = layout->types.items[i];
        events->first_place[i] = events->places.count;
        for (part_t part = {0}; type->is_selected && part_next(type, &part);) {
            give_column(events, &keys, type, &part, "");
            if (has_start_columns(type))
                give_column(events, &keys, type, &part, "_start");
        }
    }
    pp_names_free(&keys);
}

static void describe_shared_columns(const events_t *events, shape_t shape, schema_t *schema)
{
    for (size_t i = 0; i < events->columns.count; i++) {
        column_t column = nullable_column(events->columns.items[i].is_text, i, shape);
        column.name = events->columns.items[i].name;
        schema_add(schema, column, "");
    }
}

static void prepare_empty_row(events_t *events, shape_t shape)
{
    if (events->empty_row && memcmp(&shape, &events->shape, sizeof shape) == 0)
        return;
    events->shape = shape;
    schema_free(&events->schema);
    describe_shared_columns(events, shape, &events->schema);
    free(events->empty_row);
    events->empty_row = allocate(events->schema.row_size, 1);
    for (size_t i = 0; i < events->schema.columns.count; i++) {
        const column_t *column = &events->schema.columns.items[i];
        put_null(events->empty_row + column->offset, column);
    }
}

/* Stores the span's payloads in `row`, or if that is NULL fits `shape` to them. */
static void visit_shared(const events_t *events, const dbp_span_t *span, shape_t *shape,
                         uint8_t *row)
{
    const void *payloads[] = {span->end_payload ? span->end_payload : span->begin_payload,
                              span->begin_payload};
    if (!payloads[0])
        return;
    const dbp_run_t *run = events->layout->run;
    const dbp_type_t *type = events->layout->types.items[span->type];
    size_t place = events->first_place[span->type], per_part = 1 + has_start_columns(type);
    for (part_t part = {0}; part_next(type, &part);) {
        for (size_t i = 0; i < per_part; i++) {
            uint32_t index = events->places.items[place++];
            if (payloads[i] && row) {
                const column_t *column = &events->schema.columns.items[index];
                put_value(row + column->offset, column, run, &part.field, payloads[i]);
            } else if (payloads[i]) {
                shape_fit(shape, index, run, &part.field, payloads[i]);
            }
        }
    }
}

static void add_wide_span(events_t *events, int32_t rank, const dbp_span_t *span)
{
    shape_t shape = {0};
    visit_shared(events, span, &shape, NULL);
    table_t *table = table_get_shaped(&events->layout->tables, TABLE_EVENTS, shape);
    prepare_empty_row(events, table->shape);
    uint8_t *rest = put_span(table_add(table), span->row, rank, span);
    memcpy(rest, events->empty_row, events->schema.row_size);
    visit_shared(events, span, NULL, rest);
}

/* ---- Version 2: a table of payloads for each type ---- */

static void describe_infos(const dbp_type_t *type, shape_t shape, schema_t *schema)
{
    for (part_t part = {0}; part_next(type, &part);) {
        column_t column = plain_column(&part.field, shape);
        column.name = part.field.name;
        schema_add(schema, column, part.suffix);
    }
    size_t index = 0;
    for (part_t part = {0}; has_start_columns(type) && part_next(type, &part); index++) {
        column_t column = nullable_column(pp_field_is_text(&part.field), index, shape);
        char *suffix = format_text("%s_start", part.suffix);
        column.name = part.field.name;
        schema_add(schema, column, suffix);
        free(suffix);
    }
}

static shape_t shape_of_infos(const dbp_run_t *run, const dbp_type_t *type, const void *last,
                              const void *start)
{
    shape_t shape = {0};
    size_t index = 0;
    for (part_t part = {0}; part_next(type, &part); index++) {
        if (pp_field_is_text(&part.field))
            shape_fit(&shape, index, run, &part.field, last);
        if (start)
            shape_fit(&shape, index, run, &part.field, start);
    }
    return shape;
}

static void add_infos(layout_t *layout, const dbp_span_t *span)
{
    const dbp_type_t *type = layout->types.items[span->type];
    const void *last = span->end_payload ? span->end_payload : span->begin_payload;
    if (!last || !type->nb_fields)
        return;
    bool has_start = has_start_columns(type);
    const void *start = has_start ? span->begin_payload : NULL;
    table_t *table =
        table_get_shaped(&layout->tables, payload_table_id(layout, FAMILY_SPAN, (size_t)span->type),
                         shape_of_infos(layout->run, type, last, start));
    uint8_t *at = table_add(table);
    PUT(at, int64_t, span->row);
    for (part_t part = {0}; part_next(type, &part);) {
        column_t column = plain_column(&part.field, table->shape);
        put_value(at, &column, layout->run, &part.field, last);
        at += column.size;
    }
    size_t index = 0;
    for (part_t part = {0}; has_start && part_next(type, &part); index++) {
        column_t column = nullable_column(pp_field_is_text(&part.field), index, table->shape);
        if (start)
            put_value(at, &column, layout->run, &part.field, start);
        else
            put_null(at, &column);
        at += column.size;
    }
}

/* ---- Both versions ---- */

void events_init(events_t *events, layout_t *layout, int version)
{
    *events = (events_t){.layout = layout, .version = version};
    if (version != 1)
        return;
    give_columns(events);
    schema_t schema = {0};
    events_describe(events, TABLE_EVENTS, (shape_t){0}, &schema);
    if (!store_can_hold(&schema))
        fail("the types have %zu different fields, which is too many for the one table of "
             "--ptt-version 1; use --ptt-version 2, or leave some out with --types",
             events->columns.count);
    schema_free(&schema);
}

void events_free(events_t *events)
{
    for (size_t i = 0; i < events->columns.count; i++)
        free(events->columns.items[i].name);
    pp_array_free(&events->columns);
    pp_array_free(&events->places);
    free(events->first_place);
    schema_free(&events->schema);
    free(events->empty_row);
}

void events_describe(const void *context, size_t id, shape_t shape, schema_t *schema)
{
    const events_t *events = context;
    const layout_t *layout = events->layout;
    if (id == TABLE_EVENTS) {
        schema_add(schema, (column_t)ROW_COLUMN("index", TABLE_EVENTS), "");
        schema_add_all(schema, span_columns);
        describe_shared_columns(events, shape, schema);
    } else if (id == TABLE_PTT_ERRORS) {
        schema_add(schema, (column_t)ROW_COLUMN("index", TABLE_PTT_ERRORS), "");
        schema_add_all(schema, span_columns);
        schema_add(schema, (column_t)TEXT_COLUMN("error_msg", DBP_MAX_REASON), "");
    } else if (id >= TABLE_FIRST_PAYLOAD && id - TABLE_FIRST_PAYLOAD < layout->types.count) {
        schema_add(schema, (column_t)ROW_COLUMN("index", TABLE_EVENTS), "");
        describe_infos(layout->types.items[id - TABLE_FIRST_PAYLOAD], shape, schema);
    } else {
        layout_describe(layout, id, shape, schema);
    }
}

void events_add_span(events_t *events, const dbp_item_t *item)
{
    const dbp_span_t *span = &item->span;
    if (events->version == 1) {
        add_wide_span(events, item->rank, span);
    } else {
        table_t *table = table_get(&events->layout->tables, TABLE_EVENTS);
        put_span(table_add(table), span->row, item->rank, span);
        add_infos(events->layout, span);
    }
}

void events_add_open_span(events_t *events, const dbp_item_t *item)
{
    const dbp_error_t *error = &item->error;
    /* profile2h5, which cannot read a killed run, gives any other such span an end of 0. */
    dbp_span_t span = {.begin = error->time,
                       .end = error->is_cut_short ? error->end : 0,
                       .id = error->id,
                       .stream = error->stream,
                       .taskpool = error->taskpool,
                       .type = error->type,
                       .flags = error->flags};
    table_t *table = table_get(&events->layout->tables, TABLE_PTT_ERRORS);
    int64_t index = table_nb_rows(table);
    uint8_t *rest = put_span(table_add(table), index, item->rank, &span);
    text_put(rest, DBP_MAX_REASON, error->reason, strlen(error->reason));
}
