/* Reads fields of any type, and stores them in the PTT's columns. */
#include "tools/prof2h5/ptt/values.h"

#include "tools/prof2h5/base/text.h"

#include <math.h>

enum { LEAST_TEXT = 15 };

#define LOAD(type, bytes) (*(type *)memcpy(&(type){0}, (bytes), sizeof(type)))

static uint64_t column_bit(size_t index)
{
    return (uint64_t)1 << index % 64;
}

column_t nullable_column(bool is_text, size_t index, shape_t shape)
{
    if (is_text)
        return (column_t)TEXT_COLUMN(NULL, (uint32_t)(shape.text | LEAST_TEXT));
    return (column_t){.kind = COLUMN_FLOAT,
                      .size =
                          shape.bits & column_bit(index) ? sizeof(long double) : sizeof(double)};
}

column_t plain_column(const dbp_field_t *field, shape_t shape)
{
    if (field_is_text(field) || field->kind == DBP_FIELD_FLOAT)
        return nullable_column(field_is_text(field), 0, (shape_t){.text = shape.text});
    bool is_uint64 = field->kind == DBP_FIELD_UINT && field->size == 8;
    return (column_t){.kind = is_uint64 ? COLUMN_UINT : COLUMN_INT, .size = 8};
}

/* The bits of an integer field, extended to 64. */
static int64_t integer_of(const dbp_field_t *field, const char *bytes)
{
    bool is_signed = field->kind != DBP_FIELD_UINT;
    switch (field->size) {
    case 1:
        return is_signed ? (int64_t)LOAD(int8_t, bytes) : LOAD(uint8_t, bytes);
    case 2:
        return is_signed ? (int64_t)LOAD(int16_t, bytes) : LOAD(uint16_t, bytes);
    case 4:
        return is_signed ? (int64_t)LOAD(int32_t, bytes) : LOAD(uint32_t, bytes);
    default:
        return LOAD(int64_t, bytes);
    }
}

static long double number_of(const dbp_field_t *field, const char *bytes)
{
    if (field->kind == DBP_FIELD_FLOAT)
        return field->size == sizeof(float) ? LOAD(float, bytes) : LOAD(double, bytes);
    int64_t integer = integer_of(field, bytes);
    return field->kind == DBP_FIELD_UINT ? (long double)(uint64_t)integer : (long double)integer;
}

static const char *text_of(const dbp_run_t *run, const dbp_field_t *field, const char *bytes,
                           size_t *length)
{
    if (field->kind == DBP_FIELD_CHARS) {
        *length = strnlen(bytes, field->size);
        return bytes;
    }
    const char *text = dbp_run_string(run, (size_t)integer_of(field, bytes));
    text = text ? text : NULL_TEXT;
    *length = strlen(text);
    return text;
}

void shape_fit_text(shape_t *shape, const char *text, size_t length)
{
    size_t needed = text_put(NULL, 0, text, length);
    while (shape->text < needed)
        shape->text = shape->text << 1 | LEAST_TEXT;
}

void shape_fit(shape_t *shape, size_t index, const dbp_run_t *run, const dbp_field_t *field,
               const void *payload)
{
    const char *bytes = (const char *)payload + field->offset;
    if (field_is_text(field)) {
        size_t length;
        const char *text = text_of(run, field, bytes, &length);
        shape_fit_text(shape, text, length);
    } else if (field->size == 8 && field->kind != DBP_FIELD_FLOAT) {
        int64_t value = integer_of(field, bytes);
        bool negative = field->kind == DBP_FIELD_INT && value < 0;
        if ((negative ? -(uint64_t)value : (uint64_t)value) > (uint64_t)EXACT_IN_DOUBLE)
            shape->bits |= column_bit(index);
    }
}

void put_value(uint8_t *out, const column_t *column, const dbp_run_t *run, const dbp_field_t *field,
               const void *payload)
{
    const char *bytes = (const char *)payload + field->offset;
    if (column->kind == COLUMN_TEXT) {
        size_t length;
        const char *text = text_of(run, field, bytes, &length);
        text_put(out, column->size, text, length);
    } else if (column->kind == COLUMN_FLOAT) {
        put_float(out, column->size, number_of(field, bytes));
    } else {
        memcpy(out, &(int64_t){integer_of(field, bytes)}, sizeof(int64_t));
    }
}

void put_null(uint8_t *out, const column_t *column)
{
    if (column->kind == COLUMN_TEXT)
        text_put(out, column->size, NULL_TEXT, strlen(NULL_TEXT));
    else
        put_float(out, column->size, NAN);
}
