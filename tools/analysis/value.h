/* The value of a payload field, and of a cell of any table. */
#ifndef PP_TOOLS_ANALYSIS_VALUE_H
#define PP_TOOLS_ANALYSIS_VALUE_H

#include "base/text/number.h"

#include <math.h>
#include <parsec_prof/reader.h>
#include <string.h>

typedef enum value_kind {
    VALUE_INT,
    VALUE_UINT,
    VALUE_FLOAT,
    VALUE_TEXT,
    VALUE_ABSENT,
    VALUE_OTHERS, /* stands for the values that got no group of their own */
    VALUE_LIST,
    VALUE_OBJECT,   /* a list in which each member's name comes before its value */
    VALUE_LONG_TEXT /* an information value that the reader keeps on disk */
} value_kind_t;

typedef struct value {
    value_kind_t kind;
    union {
        int64_t integer;
        uint64_t natural;
        double real;
        const char *text; /* not terminated, and not the value's own */
        const struct value *items;
        const dbp_information_t *pair; /* of a long text */
    };
    union {
        size_t length;        /* of a text or a list */
        const dbp_run_t *run; /* of a long text */
    };
} value_t;

#define NO_VALUE ((value_t){.kind = VALUE_ABSENT})

static inline value_t int_value(int64_t integer)
{
    return (value_t){.kind = VALUE_INT, .integer = integer};
}

static inline value_t uint_value(uint64_t natural)
{
    return (value_t){.kind = VALUE_UINT, .natural = natural};
}

static inline value_t real_value(double real)
{
    return (value_t){.kind = VALUE_FLOAT, .real = real};
}

/* These two give an absent value for NULL. */
static inline value_t chars_value(const char *text, size_t length)
{
    return text ? (value_t){.kind = VALUE_TEXT, .text = text, .length = length} : NO_VALUE;
}

static inline value_t text_value(const char *text)
{
    return chars_value(text, text ? strlen(text) : 0);
}

static inline value_t same_value(value_t value)
{
    return value;
}

/* Makes a value of a number, a string or a value. */
/* clang-format off */
#define VALUE(any)                                                                                 \
    _Generic((any), value_t: same_value, char *: text_value, const char *: text_value,             \
             double: real_value, float: real_value, uint64_t: uint_value, default: int_value)(any)
/* clang-format on */
#define VALUE_IF(is_known, any) ((is_known) ? VALUE(any) : NO_VALUE)

/* NaN for what is no number. */
static inline double value_as_real(const value_t *value)
{
    if (value->kind == VALUE_INT)
        return (double)value->integer;
    if (value->kind == VALUE_UINT)
        return (double)value->natural;
    return value->kind == VALUE_FLOAT ? value->real : NAN;
}

/* `payload` may be NULL. An integer that needs more than 64 bits is rounded to a double. */
value_t value_of(const dbp_run_t *run, const dbp_field_t *field, const void *payload);

/* A number in decimal, with no digit lost. Anything else gives empty text. */
const char *value_digits(char room[static PP_DIGITS_SIZE], const value_t *value);

int value_compare(const value_t *a, const value_t *b);

#endif
