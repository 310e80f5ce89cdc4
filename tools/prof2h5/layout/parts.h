/* A payload as values that each fit a column: its fields, with a 128-bit integer as two halves. */
#ifndef PROF2H5_LAYOUT_PARTS_H
#define PROF2H5_LAYOUT_PARTS_H

#include <parsec_prof/reader.h>
#include <stdbool.h>

/* Start with a zeroed one: for (part_t part = {0}; part_next(type, &part);) */
typedef struct {
    dbp_field_t field;  /* the field, or one half of it */
    const char *suffix; /* for the field's name: "", "_low" or "_high" */
    uint32_t next;
    bool is_low;
} part_t;

static inline bool part_next(const dbp_type_t *type, part_t *part)
{
    if (part->next == type->nb_fields)
        return false;
    dbp_field_t *field = &part->field;
    *field = type->fields[part->next];
    part->suffix = "";
    if (field->size == 16 && field->kind != DBP_FIELD_CHARS) {
        part->is_low = !part->is_low;
        part->suffix = part->is_low ? "_low" : "_high";
        field->kind = part->is_low ? DBP_FIELD_UINT : field->kind;
        field->size = 8;
        field->offset += part->is_low == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ? 8 : 0;
    }
    part->next += !part->is_low;
    return true;
}

#endif
