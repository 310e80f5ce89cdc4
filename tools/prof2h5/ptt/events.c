/* Rows of the PTT. Each is visited twice: to widen its table if need be, and to store it. */
#include "tools/prof2h5/ptt/ptt.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"

#include <math.h>

/* Payload values in the PTT's columns, where a missing one must read as null and none may change.
 *
 * pandas' tables have no nullable integers. So a column that can lack a number is of doubles, and
 * of long doubles once it has an integer that a double would round: bit (column % 64) of the shape
 * says so. Text columns are as wide as the shape's `text`, a mask of low bits. */
enum { LEAST_TEXT = 15 };

static uint64_t column_bit(size_t index)
{
    return (uint64_t)1 << index % 64;
}

/* A column that can hold null. It has no name yet. */
static column_t nullable_column(bool is_text, size_t index, shape_t shape)
{
    if (is_text)
        return (column_t)COLUMN(NULL, CHARS((uint32_t)(shape.text | LEAST_TEXT)));
    return (column_t){.kind = COLUMN_FLOAT,
                      .size =
                          shape.bits & column_bit(index) ? sizeof(long double) : sizeof(double)};
}

/* A column that holds a field in every row: of int64, uint64, double or text. */
static column_t plain_column(const dbp_field_t *field, shape_t shape)
{
    if (pp_field_is_text(field) || field->kind == DBP_FIELD_FLOAT)
        return nullable_column(pp_field_is_text(field), 0, (shape_t){.text = shape.text});
    bool is_uint64 = field->kind == DBP_FIELD_UINT && field->size == 8;
    return (column_t){.kind = is_uint64 ? COLUMN_UINT : COLUMN_INT, .size = 8};
}

static long double number_of(const dbp_field_t *field, const void *payload)
{
    if (field->kind == DBP_FIELD_FLOAT)
        return pp_field_real(field, payload);
    int64_t integer = (int64_t)pp_field_integer(field, payload);
    return field->kind == DBP_FIELD_UINT ? (long double)(uint64_t)integer : (long double)integer;
}

static const char *text_of(const dbp_run_t *run, const dbp_field_t *field, const void *payload,
                           size_t *length)
{
    const char *text = pp_field_text(run, field, payload, length);
    if (!text)
        *length = strlen(NULL_TEXT);
    return text ? text : NULL_TEXT;
}

static void shape_fit_text(shape_t *shape, const char *text, size_t length)
{
    size_t needed = text_put(NULL, 0, text, length);
    while (shape->text < needed)
        shape->text = shape->text << 1 | LEAST_TEXT;
}

/* Adds what the field's value needs in the nullable column `index`. */
static void shape_fit(shape_t *shape, size_t index, const dbp_run_t *run, const dbp_field_t *field,
                      const void *payload)
{
    if (pp_field_is_text(field)) {
        size_t length;
        const char *text = text_of(run, field, payload, &length);
        shape_fit_text(shape, text, length);
    } else if (field->size == 8 && field->kind != DBP_FIELD_FLOAT) {
        int64_t value = (int64_t)pp_field_integer(field, payload);
        bool negative = field->kind == DBP_FIELD_INT && value < 0;
        if ((negative ? -(uint64_t)value : (uint64_t)value) > (uint64_t)EXACT_IN_DOUBLE)
            shape->bits |= column_bit(index);
    }
}

/* Stores a field in a column that fits it. */
static void put_value(uint8_t *out, const column_t *column, const dbp_run_t *run,
                      const dbp_field_t *field, const void *payload)
{
    if (column->kind == COLUMN_TEXT) {
        size_t length;
        const char *text = text_of(run, field, payload, &length);
        text_put(out, column->size, text, length);
    } else if (column->kind == COLUMN_FLOAT) {
        put_float(out, column->size, number_of(field, payload));
    } else {
        memcpy(out, &(int64_t){(int64_t)pp_field_integer(field, payload)}, sizeof(int64_t));
    }
}

static void put_null(uint8_t *out, const column_t *column)
{
    if (column->kind == COLUMN_TEXT)
        text_put(out, column->size, NULL_TEXT, strlen(NULL_TEXT));
    else
        put_float(out, column->size, NAN);
}

/* Signed and wide, so that scripts can compute with them. */
static const column_t span_columns[] = {
    COLUMN("node_id", INT64), COLUMN("stream_id", INT64), COLUMN("taskpool_id", INT64),
    COLUMN("type", INT64),    COLUMN("begin", INT64),     COLUMN("end", INT64),
    COLUMN("flags", INT64),   COLUMN("id", UINT64),       {0}};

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

bool has_start_columns(const dbp_type_t *type)
{
    static const char prefix[] = "PINS_PAPI";
    return strncmp(type->name, prefix, strlen(prefix)) == 0;
}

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

void events_describe(const void *context, size_t id, shape_t shape, schema_t *schema)
{
    const layout_t *layout = context;
    if (id == TABLE_EVENTS) {
        schema_add(schema, (column_t)COLUMN("index", ROW_OF(TABLE_EVENTS)), "");
        schema_add_all(schema, span_columns);
    } else if (id == TABLE_PTT_ERRORS) {
        schema_add(schema, (column_t)COLUMN("index", ROW_OF(TABLE_PTT_ERRORS)), "");
        schema_add_all(schema, span_columns);
        schema_add(schema, (column_t)COLUMN("error_msg", CHARS(DBP_MAX_REASON)), "");
    } else if (id >= TABLE_FIRST_PAYLOAD && id - TABLE_FIRST_PAYLOAD < layout->types.count) {
        schema_add(schema, (column_t)COLUMN("index", ROW_OF(TABLE_EVENTS)), "");
        describe_infos(layout->types.items[id - TABLE_FIRST_PAYLOAD], shape, schema);
    } else {
        layout_describe(layout, id, shape, schema);
    }
}

static void add_open_span(layout_t *layout, const dbp_item_t *item)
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
    table_t *table = table_get(&layout->tables, TABLE_PTT_ERRORS);
    int64_t index = table_nb_rows(table);
    uint8_t *rest = put_span(table_add(table), index, item->rank, &span);
    text_put(rest, DBP_MAX_REASON, error->reason, strlen(error->reason));
}

void ptt_add(layout_t *layout, const dbp_item_t *item)
{
    if (item->kind == DBP_ITEM_SPAN) {
        table_t *table = table_get(&layout->tables, TABLE_EVENTS);
        put_span(table_add(table), item->span.row, item->rank, &item->span);
        add_infos(layout, &item->span);
    } else {
        layout_add(layout, item);
    }
    if (item->kind == DBP_ITEM_ERROR && item->error.is_open_span)
        add_open_span(layout, item);
}
