/* Builds schemas, and carries rows from one to a wider one. */
#include "tools/tables/packed/schema.h"

#include "tools/tables/fail.h"
#include "tools/tables/names.h"

#include <float.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

/* The x87 format leaves six bytes undefined, and those must not reach the file. */
enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

void schema_add(schema_t *schema, column_t column, const char *suffix)
{
    column.name = format_text("%s%s", column.name, suffix);
    column.offset = schema->row_size;
    schema->row_size += column.size;
    need_memory(pp_array_add(&schema->columns, column));
}

void schema_add_all(schema_t *schema, const column_t *columns)
{
    for (; columns->name; columns++)
        if (!columns->only_in_csv)
            schema_add(schema, *columns, "");
}

void schema_settle_names(schema_t *schema)
{
    size_t count = schema->columns.count;
    char **names = allocate(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = (char *)schema->columns.items[i].name;
    names_make_usable(names, count);
    for (size_t i = 0; i < count; i++)
        schema->columns.items[i].name = names[i];
    free(names);
}

void schema_free(schema_t *schema)
{
    for (size_t i = 0; i < schema->columns.count; i++)
        free((char *)schema->columns.items[i].name);
    pp_array_free(&schema->columns);
    schema->row_size = 0;
}

size_t pack_text(uint8_t *at, size_t size, const value_t *value)
{
    char room[PP_DIGITS_SIZE];
    value_t text = value->kind == VALUE_TEXT ? *value : text_value(value_digits(room, value));
    return text_put(at, size, text.text, text.length);
}

void put_float(uint8_t *out, uint32_t size, long double value)
{
    if (size == sizeof(double)) {
        memcpy(out, &(double){(double)value}, sizeof(double));
    } else {
        memset(out, 0, size);
        memcpy(out, &value, LONG_DOUBLE_BYTES);
    }
}

void schema_widen_row(const schema_t *from, const uint8_t *row, const schema_t *to, uint8_t *out)
{
    memset(out, 0, to->row_size);
    for (size_t i = 0; i < from->columns.count; i++) {
        const column_t *narrow = &from->columns.items[i], *wide = &to->columns.items[i];
        if (wide->kind == COLUMN_FLOAT && wide->size != narrow->size) {
            double value;
            memcpy(&value, row + narrow->offset, sizeof value);
            put_float(out + wide->offset, wide->size, value);
        } else {
            memcpy(out + wide->offset, row + narrow->offset, narrow->size);
        }
    }
}
