/* The groups, datasets and attributes that pandas looks for. */
#include "tools/prof2h5/ptt/frames.h"

#include "tools/cli/console.h"
#include "tools/prof2h5/ptt/ptt.h"
#include "tools/tables/fail.h"

#include <math.h>

static hid_t pandas_group(hid_t root, const char *name, const char *type)
{
    hid_t group = store_group(root, name);
    store_text_attribute(group, "pandas_type", type);
    store_text_attribute(group, "pandas_version", "0.15.2"); /* of the format, in every release */
    store_text_attribute(group, "encoding", "UTF-8");
    return group;
}

static bool is_integer(const value_t *value)
{
    return value->kind == VALUE_INT;
}

static bool fits_double(const value_t *value)
{
    if (is_integer(value))
        return value->integer >= -EXACT_IN_DOUBLE && value->integer <= EXACT_IN_DOUBLE;
    return value->kind == VALUE_FLOAT || value->kind == VALUE_ABSENT;
}

static bool all(bool (*holds)(const value_t *), const value_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!holds(&values[i]))
            return false;
    return true;
}

static hid_t write_numbers(hid_t group, const char *name, const value_t *values, size_t count,
                           column_kind_t kind, bool as_matrix)
{
    union {
        int64_t integer;
        double real;
    } *numbers = allocate(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        if (kind == COLUMN_INT)
            numbers[i].integer = values[i].integer;
        else
            numbers[i].real = value_as_real(&values[i]);
    }
    hid_t dataset = store_numbers(group, name, kind, numbers, count, as_matrix);
    free(numbers);
    return dataset;
}

/* As integers if they all are, else as doubles with NaN for None if that is exact, else pickled. */
static hid_t write_values(hid_t group, const char *name, const value_t *values, size_t count,
                          bool as_matrix)
{
    if (all(is_integer, values, count))
        return write_numbers(group, name, values, count, COLUMN_INT, as_matrix);
    if (all(fits_double, values, count))
        return write_numbers(group, name, values, count, COLUMN_FLOAT, as_matrix);
    pickle_t pickle;
    pickle_begin(&pickle);
    pickle_array(&pickle, values, count, as_matrix);
    pickle_end(&pickle);
    hid_t dataset = store_object(group, name, pickle.bytes, pickle.size);
    free(pickle.bytes);
    return dataset;
}

static void close_index(hid_t group, const char *name, hid_t dataset, bool has_integers)
{
    char *variety = format_text("%s_variety", name);
    store_text_attribute(group, variety, "regular");
    free(variety);
    store_text_attribute(dataset, "kind", has_integers ? "integer" : "object");
    store_close(dataset);
}

static void write_index(hid_t group, const char *name, const value_t *values, size_t count)
{
    close_index(group, name, write_values(group, name, values, count, false),
                all(is_integer, values, count));
}

void series_write(hid_t root, const char *name, const value_t *index, const value_t *values,
                  size_t count)
{
    hid_t group = pandas_group(root, name, "series");
    write_index(group, "index", index, count);
    store_close(write_values(group, "values", values, count, false));
    store_close(group);
}

static hid_t frame_group(hid_t root, const char *name, const value_t *columns, size_t nb_columns)
{
    hid_t group = pandas_group(root, name, "frame");
    store_int_attribute(group, "ndim", 2);
    store_int_attribute(group, "nblocks", (int64_t)nb_columns);
    write_index(group, "axis0", columns, nb_columns);
    for (size_t block = 0; block < nb_columns; block++) {
        char *items = format_text("block%zu_items", block);
        write_index(group, items, &columns[block], 1);
        free(items);
    }
    return group;
}

/* Each column is a block of its own. */
typedef struct {
    char text[64];
} block_name_t;

static block_name_t block_name(size_t block)
{
    block_name_t name;
    snprintf(name.text, sizeof name.text, "block%zu_values", block);
    return name;
}

static void close_block(hid_t dataset)
{
    store_int_attribute(dataset, "transposed", 1);
    store_close(dataset);
}

void frame_write(hid_t root, const char *name, const value_t *columns, size_t nb_columns,
                 size_t nb_rows, column_fn *fill, const void *context)
{
    hid_t group = frame_group(root, name, columns, nb_columns);
    value_t *values = allocate(nb_rows, sizeof *values);
    for (size_t row = 0; row < nb_rows; row++)
        values[row] = int_value((int64_t)row);
    write_index(group, "axis1", values, nb_rows);
    for (size_t column = 0; column < nb_columns; column++) {
        for (size_t row = 0; row < nb_rows; row++)
            values[row] = NO_VALUE;
        fill(context, column, values);
        close_block(write_values(group, block_name(column).text, values, nb_rows, true));
    }
    free(values);
    store_close(group);
}

/* A dataset for each column of a table. */
typedef struct {
    hid_t *datasets;
    size_t nb_columns, nb_rows;
} split_t;

static void split_rows(void *context, const uint8_t *rows, size_t nb_rows)
{
    split_t *split = context;
    int64_t *values = allocate(nb_rows, sizeof *values);
    for (size_t column = 0; column < split->nb_columns; column++) {
        for (size_t row = 0; row < nb_rows; row++)
            memcpy(&values[row], rows + (row * split->nb_columns + column) * sizeof *values,
                   sizeof *values);
        store_fill_numbers(split->datasets[column], split->nb_rows, values, nb_rows);
    }
    split->nb_rows += nb_rows;
    free(values);
}

void frame_write_with_objects(hid_t root, const char *name, table_t *table,
                              const object_column_t *objects, size_t nb_objects)
{
    schema_t schema = {0};
    table_describe(table, &schema);
    size_t nb_typed = schema.columns.count;
    for (size_t i = 0; i < nb_objects; i++)
        schema_add(&schema, (column_t){.name = objects[i].name}, "");
    schema_settle_names(&schema);
    value_t *names = allocate(schema.columns.count, sizeof *names);
    for (size_t i = 0; i < schema.columns.count; i++)
        names[i] = text_value(schema.columns.items[i].name);
    hid_t group = frame_group(root, name, names + 1, schema.columns.count - 1);

    split_t split = {allocate(nb_typed, sizeof(hid_t)), nb_typed, 0};
    for (size_t i = 0; i < nb_typed; i++)
        split.datasets[i] = store_room_for_numbers(group, i ? block_name(i - 1).text : "axis1",
                                                   schema.columns.items[i].kind, table, i > 0);
    table_read(table, split_rows, &split);
    close_index(group, "axis1", split.datasets[0], true);
    for (size_t i = 1; i < nb_typed; i++)
        close_block(split.datasets[i]);
    for (size_t i = 0; i < nb_objects; i++)
        close_block(store_object(group, block_name(nb_typed - 1 + i).text, objects[i].pickle,
                                 objects[i].size));
    store_close(group);
    free(split.datasets);
    free(names);
    schema_free(&schema);
}

/* An attribute that holds a list of the columns' names, between two runs of opcodes. */
static void write_names(hid_t object, const char *attribute, const char *before,
                        const column_t *columns, size_t count, const char *after)
{
    pickle_t pickle;
    pickle_begin(&pickle);
    fprintf(pickle.stream, "%s(", before);
    for (size_t i = 0; i < count; i++) {
        value_t name = text_value(columns[i].name);
        pickle_value(&pickle, &name);
    }
    fprintf(pickle.stream, "l%s", after);
    pickle_end(&pickle);
    store_bytes_attribute(object, attribute, pickle.bytes, pickle.size);
    free(pickle.bytes);
}

static void describe_column(hid_t dataset, const column_t *column)
{
    static const char *const kinds[] = {[COLUMN_INT] = "int",
                                        [COLUMN_UINT] = "uint",
                                        [COLUMN_FLOAT] = "float",
                                        [COLUMN_TEXT] = "bytes"};
    char *kind = format_text("%s_kind", column->name);
    char *dtype = format_text("%s_dtype", column->name);
    char *type = format_text("%s%u", kinds[column->kind], 8 * column->size);
    write_names(dataset, kind, "", column, 1, "");
    store_text_attribute(dataset, dtype, type);
    free(kind);
    free(dtype);
    free(type);
}

void frame_write_table(hid_t root, const char *name, table_t *table)
{
    schema_t schema = {0};
    table_describe(table, &schema);
    const column_t *index = schema.columns.items, *columns = index + 1;
    size_t count = schema.columns.count - 1;

    hid_t group = pandas_group(root, name, "frame_table");
    store_text_attribute(group, "table_type", "appendable_frame");
    store_text_attribute(group, "nan_rep", NULL_TEXT);
    store_int_attribute(group, "levels", 1);
    static const char index_columns[] = "((I0\nVindex\ntl."; /* [(0, "index")] */
    store_bytes_attribute(group, "index_cols", index_columns, strlen(index_columns));
    write_names(group, "non_index_axes", "((I1\n", columns, count, "tl"); /* [(1, names)] */
    write_names(group, "values_cols", "", columns, count, "");
    write_names(group, "data_columns", "", columns, count, "");

    hid_t dataset = store_table(group, "table", table);
    store_text_attribute(dataset, "index_kind", "integer");
    for (size_t i = 0; i < count; i++) {
        describe_column(dataset, &columns[i]);
        if (columns[i].kind == COLUMN_FLOAT && columns[i].size > sizeof(double))
            pp_complain("note: the column %s of %s is longdouble, to hold integers past 2^53; in "
                        "pandas, take .dropna().map(int) of it before grouping or matching",
                        columns[i].name, name);
    }
    store_close(dataset);
    store_close(group);
    schema_free(&schema);
}
