/* The value of a payload field. */
#ifndef PP_TOOLS_ANALYSIS_VALUE_H
#define PP_TOOLS_ANALYSIS_VALUE_H

#include <parsec_prof/reader.h>

typedef enum value_kind {
    VALUE_INT,
    VALUE_UINT,
    VALUE_FLOAT,
    VALUE_TEXT,
    VALUE_ABSENT,
    VALUE_OTHERS /* stands for the values that got no group of their own */
} value_kind_t;

typedef struct value {
    value_kind_t kind;
    union {
        int64_t integer;
        uint64_t natural;
        double real;
        const char *text; /* not terminated; it belongs to the payload or the run */
    };
    size_t length;
} value_t;

/* `payload` may be NULL. An integer that needs more than 64 bits is rounded to a double. */
value_t value_of(const dbp_run_t *run, const dbp_field_t *field, const void *payload);

int value_compare(const value_t *a, const value_t *b);

#endif
