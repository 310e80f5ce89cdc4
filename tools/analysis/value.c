/* Takes values out of payloads, and orders them. */
#include "tools/analysis/value.h"

#include "base/containers/array.h"
#include "tools/dbpreader/field.h"

static value_t integer(unsigned __int128 bits, bool is_signed)
{
    if (is_signed ? (__int128)bits == (int64_t)bits : bits <= UINT64_MAX)
        return (value_t){.kind = is_signed ? VALUE_INT : VALUE_UINT, .natural = (uint64_t)bits};
    return real_value(is_signed ? (double)(__int128)bits : (double)bits);
}

value_t value_of(const dbp_run_t *run, const dbp_field_t *field, const void *payload)
{
    if (!payload)
        return NO_VALUE;
    if (field->kind == DBP_FIELD_FLOAT)
        return real_value(pp_field_real(field, payload));
    if (!pp_field_is_text(field))
        return integer(pp_field_integer(field, payload), field->kind == DBP_FIELD_INT);
    size_t length;
    const char *text = pp_field_text(run, field, payload, &length);
    return chars_value(text, length);
}

const char *value_digits(char room[static PP_DIGITS_SIZE], const value_t *value)
{
    if (value->kind == VALUE_INT)
        return pp_digits(room, value->integer, true);
    if (value->kind == VALUE_UINT)
        return pp_digits(room, value->natural, false);
    return value->kind == VALUE_FLOAT ? pp_real_digits(room, value->real, false) : "";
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
