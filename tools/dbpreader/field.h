/* Takes the value of a field out of a payload, which need not be aligned. */
#ifndef DBP_FIELD_H
#define DBP_FIELD_H

#include <parsec_prof/reader.h>
#include <stdbool.h>
#include <string.h>

#define PP_FIELD_LOAD(type, field, payload)                                                        \
    (*(type *)memcpy(&(type){0}, (const char *)(payload) + (field)->offset, sizeof(type)))

enum { PP_DIGITS_SIZE = 41 };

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

/* Writes an integer in decimal at the end of `room`, and returns where it begins. */
static inline const char *pp_digits(char room[static PP_DIGITS_SIZE], unsigned __int128 bits,
                                    bool is_signed)
{
    char *at = room + PP_DIGITS_SIZE;
    bool is_negative = is_signed && (__int128)bits < 0;
    bits = is_negative ? -bits : bits;
    *--at = '\0';
    for (; bits > UINT64_MAX; bits /= 10)
        *--at = (char)('0' + bits % 10);
    uint64_t rest = (uint64_t)bits;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (is_negative)
        *--at = '-';
    return at;
}

#endif
