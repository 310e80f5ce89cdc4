/* Scripts for version 1 expect None where a row lacks a field, and integers that stay integers.
 * Only a column of Python objects has both, and pandas stores such a column as a pickle. Ours makes
 * an array of None, and then puts each type's values into it from deflated records. */
#include "base/containers/names.h"
#include "tools/prof2h5/ptt/frames.h"
#include "tools/prof2h5/ptt/ptt.h"
#include "tools/tables/fail.h"
#include "tools/tables/names.h"

#include <math.h>

/* It serves the fields of one name in all types. */
typedef struct {
    char *name;
    size_t last_user; /* the last type that took it, plus 1 */
    pickle_t pickle;
} shared_column_t;

typedef struct {
    pp_names_t keys; /* of the columns */
    PP_ARRAY(shared_column_t *) columns;
    int64_t nb_rows;
} wide_t;

/* One column of a type's table. */
typedef struct {
    column_t column;
    dbp_field_kind_t kind;
    pickle_t *pickle;
} source_t;

typedef struct {
    PP_ARRAY(source_t) sources;
    uint32_t row_size;
} type_table_t;

/* Fields share a column if they have one name, are both text or both not, and are of two types. */
static pickle_t *find_column(wide_t *wide, const dbp_type_t *type, const part_t *part,
                             const char *suffix)
{
    char *name = format_text("%s%s%s", part->field.name, part->suffix, suffix);
    shared_column_t *column = NULL;
    for (unsigned repeat = 0; !column || column->last_user == (size_t)type->index + 1; repeat++) {
        char *key = format_text("%d %u %s", pp_field_is_text(&part->field), repeat, name);
        int64_t index = pp_names_add(&wide->keys, key, strlen(key));
        free(key);
        need_memory(index >= 0);
        if ((size_t)index == wide->columns.count) {
            need_memory(pp_array_add(&wide->columns, allocate(1, sizeof *column)));
            wide->columns.items[index]->name = format_text("%s", name);
            pickle_begin(&wide->columns.items[index]->pickle);
            pickle_null_column(&wide->columns.items[index]->pickle, (size_t)wide->nb_rows);
        }
        column = wide->columns.items[index];
    }
    column->last_user = (size_t)type->index + 1;
    free(name);
    return &column->pickle;
}

/* Returns false for a null. A count at the start of a span is an integer in a float column. */
static bool take_value(const source_t *source, const uint8_t *cell, uint8_t *value)
{
    const column_t *column = &source->column;
    if (column->kind != COLUMN_FLOAT) {
        memcpy(value, cell, column->size);
        return column->kind != COLUMN_TEXT || strncmp((char *)cell, NULL_TEXT, column->size) != 0;
    }
    double narrow;
    long double number;
    memcpy(column->size == sizeof narrow ? (void *)&narrow : &number, cell, column->size);
    if (column->size == sizeof narrow)
        number = narrow;
    if (source->kind == DBP_FIELD_FLOAT)
        PUT(value, double, number);
    else if (isnan(number))
        return false;
    else if (source->kind == DBP_FIELD_UINT)
        PUT(value, uint64_t, number);
    else
        PUT(value, int64_t, number);
    return true;
}

static void put_column(const source_t *source, const uint8_t *rows, size_t nb_rows, size_t row_size)
{
    const column_t *column = &source->column;
    bool is_text = column->kind == COLUMN_TEXT;
    size_t size = is_text ? column->size : sizeof(int64_t), count = 0;
    int64_t *steps = allocate(nb_rows, sizeof *steps), last = 0;
    uint8_t *values = allocate(nb_rows, size);
    for (const uint8_t *row = rows; row < rows + nb_rows * row_size; row += row_size) {
        int64_t index;
        memcpy(&index, row, sizeof index);
        if (take_value(source, row + column->offset, values + count * size)) {
            steps[count++] = index - last;
            last = index;
        }
    }
    bool is_unsigned = source->kind == DBP_FIELD_UINT && column->kind != COLUMN_INT;
    char *dtype = format_text("%c%zu",
                              is_text                           ? 'S'
                              : source->kind == DBP_FIELD_FLOAT ? 'f'
                              : is_unsigned                     ? 'u'
                                                                : 'i',
                              size);
    pickle_put(source->pickle, &(packed_values_t){steps, values, count, size, dtype,
                                                  source->kind == DBP_FIELD_STRING});
    free(dtype);
    free(values);
    free(steps);
}

static void put_rows(void *context, const uint8_t *rows, size_t nb_rows)
{
    const type_table_t *table = context;
    for (size_t i = 0; i < table->sources.count; i++)
        put_column(&table->sources.items[i], rows, nb_rows, table->row_size);
}

static void add_type(wide_t *wide, layout_t *layout, const dbp_type_t *type)
{
    table_t *table =
        table_get(&layout->tables, payload_table_id(layout, FAMILY_SPAN, (size_t)type->index));
    schema_t schema = {0};
    table_describe(table, &schema);
    type_table_t read = {.row_size = schema.row_size};
    size_t place = 1, nb_parts = (schema.columns.count - 1) / (1 + has_start_columns(type));
    for (part_t part = {0}; part_next(type, &part); place++)
        for (size_t start = 0; start <= has_start_columns(type); start++) {
            source_t source = {schema.columns.items[place + start * nb_parts], part.field.kind,
                               find_column(wide, type, &part, start ? "_start" : "")};
            need_memory(pp_array_add(&read.sources, source));
        }
    table_read(table, put_rows, &read);
    pp_array_free(&read.sources);
    schema_free(&schema);
}

void wide_events_write(layout_t *layout, hid_t root)
{
    table_t *events = table_get(&layout->tables, TABLE_EVENTS);
    wide_t wide = {.nb_rows = table_nb_rows(events)};
    for (size_t i = 0; i < layout->types.count; i++)
        if (layout->types.items[i]->is_selected && layout->types.items[i]->nb_fields)
            add_type(&wide, layout, layout->types.items[i]);
    object_column_t *objects = allocate(wide.columns.count, sizeof *objects);
    for (size_t i = 0; i < wide.columns.count; i++) {
        shared_column_t *column = wide.columns.items[i];
        pickle_end(&column->pickle);
        objects[i] = (object_column_t){column->name, column->pickle.bytes, column->pickle.size};
    }
    frame_write_with_objects(root, "events", events, objects, wide.columns.count);
    for (size_t i = 0; i < wide.columns.count; i++) {
        free(wide.columns.items[i]->name);
        free(wide.columns.items[i]->pickle.bytes);
        free(wide.columns.items[i]);
    }
    free(objects);
    pp_array_free(&wide.columns);
    pp_names_free(&wide.keys);
}
