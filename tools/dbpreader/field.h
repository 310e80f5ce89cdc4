/* Finds a field, and takes its value out of a payload, which need not be aligned. */
#ifndef DBP_FIELD_H
#define DBP_FIELD_H

#include <parsec_prof/reader.h>
#include <stdbool.h>
#include <string.h>

#define PP_FIELD_LOAD(type, field, payload)                                                        \
    (*(type *)memcpy(&(type){0}, (const char *)(payload) + (field)->offset, sizeof(type)))

/* NULL if the type has none of that name, or `name` is NULL. */
static inline const dbp_field_t *pp_type_field(const dbp_type_t *type, const char *name)
{
    for (uint32_t i = 0; name && i < type->nb_fields; i++)
        if (strcmp(type->fields[i].name, name) == 0)
            return &type->fields[i];
    return NULL;
}

/* NULL if the type has none with that role. */
static inline const dbp_field_t *pp_type_field_as(const dbp_type_t *type, dbp_field_role_t role)
{
    for (uint32_t i = 0; i < type->nb_fields; i++)
        if (type->fields[i].role == role)
            return &type->fields[i];
    return NULL;
}

/* Of an integer, or of a string's handle. Cast it to __int128 or int64_t if the field is signed. */
static inline unsigned __int128 pp_field_integer(const dbp_field_t *field, const void *payload)
{
    bool is_signed = field->kind != DBP_FIELD_UINT;
    unsigned __int128 bits, sign = is_signed;
    switch (field->size) {
    case 1:
        bits = PP_FIELD_LOAD(uint8_t, field, payload);
        sign <<= 7;
        break;
    case 2:
        bits = PP_FIELD_LOAD(uint16_t, field, payload);
        sign <<= 15;
        break;
    case 4:
        bits = PP_FIELD_LOAD(uint32_t, field, payload);
        sign <<= 31;
        break;
    case 8:
        bits = PP_FIELD_LOAD(uint64_t, field, payload);
        sign <<= 63;
        break;
    default:
        return PP_FIELD_LOAD(unsigned __int128, field, payload);
    }
    return (bits ^ sign) - sign;
}

/* The value of an integer field of up to 8 bytes; 0 for any other, and for NULL. */
static inline int64_t pp_field_number(const dbp_field_t *field, const void *payload)
{
    bool fits = field && field->kind <= DBP_FIELD_UINT && field->size <= sizeof(int64_t);
    return fits ? (int64_t)pp_field_integer(field, payload) : 0;
}

static inline int64_t pp_role_value(const dbp_type_t *type, dbp_field_role_t role,
                                    const void *payload)
{
    return pp_field_number(pp_type_field_as(type, role), payload);
}

static inline double pp_field_real(const dbp_field_t *field, const void *payload)
{
    return field->size == sizeof(float) ? PP_FIELD_LOAD(float, field, payload)
                                        : PP_FIELD_LOAD(double, field, payload);
}

static inline bool pp_field_is_text(const dbp_field_t *field)
{
    return field->kind == DBP_FIELD_CHARS || field->kind == DBP_FIELD_STRING;
}

/* The text is not terminated. NULL for a string that the run does not have. */
static inline const char *pp_field_text(const dbp_run_t *run, const dbp_field_t *field,
                                        const void *payload, size_t *length)
{
    if (field->kind == DBP_FIELD_CHARS) {
        const char *chars = (const char *)payload + field->offset;
        *length = strnlen(chars, field->size);
        return chars;
    }
    const char *text = dbp_run_string(run, (size_t)pp_field_integer(field, payload));
    *length = text ? strlen(text) : 0;
    return text;
}

#endif
