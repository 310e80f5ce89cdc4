/* Reads fields of any type, and stores them in the PTT's columns. */
#include "tools/prof2h5/ptt/values.h"

#include "tools/tables/names.h"

#include <math.h>

enum { LEAST_TEXT = 15 };

static uint64_t column_bit(size_t index)
{
    return (uint64_t)1 << index % 64;
}

column_t nullable_column(bool is_text, size_t index, shape_t shape)
{
    if (is_text)
        return (column_t)COLUMN(NULL, CHARS((uint32_t)(shape.text | LEAST_TEXT)));
    return (column_t){.kind = COLUMN_FLOAT,
                      .size =
                          shape.bits & column_bit(index) ? sizeof(long double) : sizeof(double)};
}

column_t plain_column(const dbp_field_t *field, shape_t shape)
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

void shape_fit(shape_t *shape, size_t index, const dbp_run_t *run, const dbp_field_t *field,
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

void put_value(uint8_t *out, const column_t *column, const dbp_run_t *run, const dbp_field_t *field,
               const void *payload)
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

void put_null(uint8_t *out, const column_t *column)
{
    if (column->kind == COLUMN_TEXT)
        text_put(out, column->size, NULL_TEXT, strlen(NULL_TEXT));
    else
        put_float(out, column->size, NAN);
}
