/* Parses a type's field string, `name{type};name{type}`, into the layout of its payload. */
#ifndef PP_DICTIONARY_FIELDS_H
#define PP_DICTIONARY_FIELDS_H

#include <parsec_prof/type.h>
#include <stdbool.h>

typedef enum {
    PP_FIELD_INT,  /* 1, 2, 4, 8 or 16 bytes */
    PP_FIELD_UINT, /* the same */
    PP_FIELD_FLOAT,
    PP_FIELD_CHARS,
    PP_FIELD_STRING
} pp_field_kind_t;

typedef struct {
    char name[PARSEC_PROF_MAX_FIELD_NAME + 1];
    pp_field_kind_t kind;
    uint32_t offset;
    uint32_t size;
} pp_field_t;

typedef struct {
    uint32_t count; /* padding fields, whose names start with ##, are left out */
    uint32_t size;  /* of the payload */
    pp_field_t fields[PARSEC_PROF_MAX_FIELDS];
    char error[320];
} pp_layout_t;

/* `payload_size` is the declared size, or 0 for that of the C struct. With `parsec_rules` it is
 * always the declared size, names may repeat, and offsets are packed when only those fit.
 * On failure `error` says why, and `fields` holds those before the fault that fit the payload. */
bool pp_fields_parse(const char *text, size_t payload_size, bool parsec_rules, pp_layout_t *layout);

#endif
