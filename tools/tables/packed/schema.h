/* The columns of a table. Rows are packed, in this machine's byte order. */
#ifndef PP_TOOLS_TABLES_PACKED_SCHEMA_H
#define PP_TOOLS_TABLES_PACKED_SCHEMA_H

#include "base/containers/array.h"

#include <stdint.h>

/* Stores a value at a cursor, and moves the cursor on. */
#define PUT(at, type, value) ((at) = mempcpy((at), &(type){(type)(value)}, sizeof(type)))

typedef enum { COLUMN_INT, COLUMN_UINT, COLUMN_FLOAT, COLUMN_TEXT } column_kind_t;

typedef struct {
    const char *name;
    column_kind_t kind;
    uint32_t size;
    uint32_t rows_of; /* for an int64 that is a row number or -1: that table's id. Otherwise 0 */
    uint32_t offset;
} column_t;

/* clang-format off */
#define INT_COLUMN(text, bits) {.name = (text), .kind = COLUMN_INT, .size = (bits) / 8}
#define UINT_COLUMN(text, bits) {.name = (text), .kind = COLUMN_UINT, .size = (bits) / 8}
#define FLOAT_COLUMN(text) {.name = (text), .kind = COLUMN_FLOAT, .size = sizeof(double)}
#define TEXT_COLUMN(text, bytes) {.name = (text), .kind = COLUMN_TEXT, .size = (bytes)}
#define ROW_COLUMN(text, id) {.name = (text), .kind = COLUMN_INT, .size = 8, .rows_of = (id)}
/* clang-format on */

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
