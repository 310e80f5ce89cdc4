/* Rows whose cells lie one after another, in this machine's byte order, and their columns. */
#ifndef PP_TOOLS_TABLES_PACKED_SCHEMA_H
#define PP_TOOLS_TABLES_PACKED_SCHEMA_H

#include "base/containers/array.h"
#include "tools/tables/table.h"

/* Stores a value at a cursor, and moves the cursor on. */
#define PUT(at, type, value) ((at) = mempcpy((at), &(type){(type)(value)}, sizeof(type)))

/* Stores text, or a number as its digits. Returns the size that all of it needs. */
size_t pack_text(uint8_t *at, size_t size, const value_t *value);

/* Stores a value as its column has it, and returns the rest of the row. What is absent becomes
 * NaN, -1 or empty text. */
static inline __attribute__((always_inline)) uint8_t *pack_cell(uint8_t *at, column_t column,
                                                                value_t value)
{
    if (column.only_in_csv)
        return at;
    if (column.kind == COLUMN_TEXT) {
        pack_text(at, column.size, &value);
        return at + column.size;
    }
    if (column.kind == COLUMN_FLOAT)
        return PUT(at, double, value_as_real(&value));
    int64_t integer = value.kind == VALUE_FLOAT ? (int64_t)value.real : value.integer;
    if (value.kind == VALUE_ABSENT)
        integer = -1;
    size_t skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof integer - column.size : 0;
    return mempcpy(at, (char *)&integer + skipped, column.size);
}

/* A zeroed schema is empty. It owns its columns' names. */
typedef struct {
    PP_ARRAY(column_t) columns;
    uint32_t row_size;
} schema_t;

/* Appends a column, with `suffix` added to its name. */
void schema_add(schema_t *schema, column_t column, const char *suffix);

/* Appends the columns of a list that ends with a NULL name. */
void schema_add_all(schema_t *schema, const column_t *columns);

/* Applies the renaming rule. */
void schema_settle_names(schema_t *schema);

void schema_free(schema_t *schema);

/* Copies a row to a schema that has the same columns, each at least as wide, and then perhaps more,
 * which get zeros. */
void schema_widen_row(const schema_t *from, const uint8_t *row, const schema_t *to, uint8_t *out);

/* Stores a value in a float column of `size` bytes: a double or a long double. */
void put_float(uint8_t *out, uint32_t size, long double value);

#endif
