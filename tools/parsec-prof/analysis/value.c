/* Takes values out of payloads, and orders them. */
#include "tools/parsec-prof/analysis/value.h"

#include "tools/common/array.h"

#include <math.h>

typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64[2];
    float f32;
    double f64;
} number_t;

static value_t wide_integer(const number_t *number, bool is_signed)
{
    int low_word = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    uint64_t low = number->u64[low_word], high = number->u64[!low_word];
    if (high == (is_signed && low >> 63 ? UINT64_MAX : 0))
        return (value_t){.kind = is_signed ? VALUE_INT : VALUE_UINT, .natural = low};
    double top = is_signed ? (double)(int64_t)high : (double)high;
    return (value_t){.kind = VALUE_FLOAT, .real = top * 0x1p64 + (double)low};
}

static value_t integer(const number_t *number, uint32_t size, bool is_signed)
{
    if (size > 8)
        return wide_integer(number, is_signed);
    uint64_t bits = size == 1   ? number->u8
                    : size == 2 ? number->u16
                    : size == 4 ? number->u32
                                : number->u64[0];
    uint64_t sign = is_signed ? (uint64_t)1 << (8 * size - 1) : 0;
    return (value_t){.kind = is_signed ? VALUE_INT : VALUE_UINT, .natural = (bits ^ sign) - sign};
}

value_t value_of(const dbp_run_t *run, const dbp_field_t *field, const void *payload)
{
    if (!payload)
        return (value_t){.kind = VALUE_ABSENT};
    const char *bytes = (const char *)payload + field->offset;
    if (field->kind == DBP_FIELD_CHARS)
        return (value_t){.kind = VALUE_TEXT, .text = bytes, .length = strnlen(bytes, field->size)};
    number_t number = {.u64 = {0}};
    memcpy(&number, bytes, field->size);
    if (field->kind == DBP_FIELD_FLOAT)
        return (value_t){.kind = VALUE_FLOAT, .real = field->size == 4 ? number.f32 : number.f64};
    if (field->kind != DBP_FIELD_STRING)
        return integer(&number, field->size, field->kind == DBP_FIELD_INT);
    const char *text = dbp_run_string(run, number.u32);
    if (!text)
        return (value_t){.kind = VALUE_ABSENT};
    return (value_t){.kind = VALUE_TEXT, .text = text, .length = strlen(text)};
}

int value_compare(const value_t *a, const value_t *b)
{
    if (a->kind != b->kind)
        return PP_COMPARE(a->kind, b->kind);
    switch (a->kind) {
    case VALUE_INT:
        return PP_COMPARE(a->integer, b->integer);
    case VALUE_UINT:
        return PP_COMPARE(a->natural, b->natural);
    case VALUE_FLOAT:
        if (isnan(a->real) || isnan(b->real))
            return PP_COMPARE(!!isnan(a->real), !!isnan(b->real));
        return PP_COMPARE(a->real, b->real);
    case VALUE_TEXT: {
        int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
        return order ? order : PP_COMPARE(a->length, b->length);
    }
    default:
        return 0;
    }
}
