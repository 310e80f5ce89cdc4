/* Takes values out of payloads, and orders them. */
#include "tools/analysis/value.h"

#include "base/containers/array.h"
#include "tools/dbpreader/field.h"

#include <math.h>

static value_t integer(unsigned __int128 bits, bool is_signed)
{
    if (is_signed ? (__int128)bits == (int64_t)bits : bits <= UINT64_MAX)
        return (value_t){.kind = is_signed ? VALUE_INT : VALUE_UINT, .natural = (uint64_t)bits};
    return (value_t){.kind = VALUE_FLOAT,
                     .real = is_signed ? (double)(__int128)bits : (double)bits};
}

value_t value_of(const dbp_run_t *run, const dbp_field_t *field, const void *payload)
{
    if (!payload)
        return (value_t){.kind = VALUE_ABSENT};
    if (field->kind == DBP_FIELD_FLOAT)
        return (value_t){.kind = VALUE_FLOAT, .real = pp_field_real(field, payload)};
    if (!pp_field_is_text(field))
        return integer(pp_field_integer(field, payload), field->kind == DBP_FIELD_INT);
    size_t length;
    const char *text = pp_field_text(run, field, payload, &length);
    return (value_t){.kind = text ? VALUE_TEXT : VALUE_ABSENT, .text = text, .length = length};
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
