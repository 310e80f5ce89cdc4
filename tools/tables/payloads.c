/* A payload table starts with its fields alone, and widens when a row needs more. */
#include "tools/tables/layout.h"

#include "tools/tables/fail.h"
#include "tools/tables/names.h"

/* The bits of a shape. */
enum { HAS_START = 1, HAS_ESCAPES = 2 };

enum { CARRIED_BY_BEGIN = 1, CARRIED_BY_END = 2 };

static const struct {
    const char *group;
    column_t owner;
} families[] = {[FAMILY_SPAN] = {"infos", COLUMN("event", KEY_OF(TABLE_EVENTS))},
                [FAMILY_MARK] = {"mark_infos", COLUMN("mark", KEY_OF(TABLE_MARKS))},
                [FAMILY_ERROR] = {"error_infos", COLUMN("error", KEY_OF(TABLE_ERRORS))}};

static uint32_t column_size(const dbp_field_t *field, shape_t shape)
{
    bool wide = field->kind == DBP_FIELD_CHARS && (shape.bits & HAS_ESCAPES);
    return wide ? TEXT_EXPANSION * field->size : field->size;
}

static void describe_fields(const dbp_type_t *type, shape_t shape, const char *suffix,
                            schema_t *schema)
{
    for (part_t part = {0}; part_next(type, &part);) {
        char *both = format_text("%s%s", part.suffix, suffix);
        column_t column = {.name = part.field.name,
                           .kind = part.field.kind == DBP_FIELD_STRING
                                       ? COLUMN_INT
                                       : (column_kind_t)part.field.kind,
                           .size = column_size(&part.field, shape)};
        schema_add(schema, column, both);
        free(both);
    }
}

void payload_describe(const layout_t *layout, size_t id, shape_t shape, schema_t *schema)
{
    size_t family = (id - TABLE_FIRST_PAYLOAD) / layout->types.count;
    const dbp_type_t *type = layout->types.items[(id - TABLE_FIRST_PAYLOAD) % layout->types.count];
    schema_add(schema, families[family].owner, "");
    if (family == FAMILY_SPAN)
        schema_add(schema, (column_t)COLUMN("carried", UINT8), "");
    describe_fields(type, shape, "", schema);
    if (shape.bits & HAS_START)
        describe_fields(type, shape, "_start", schema);
}

static bool has_escapes(const dbp_type_t *type, const char *payload)
{
    for (uint32_t i = 0; payload && i < type->nb_fields; i++) {
        const dbp_field_t *field = &type->fields[i];
        const char *text = payload + field->offset;
        if (field->kind == DBP_FIELD_CHARS &&
            text_put(NULL, 0, text, strnlen(text, field->size)) > field->size)
            return true;
    }
    return false;
}

static uint8_t *put_fields(uint8_t *at, const dbp_type_t *type, shape_t shape, const char *payload)
{
    for (part_t part = {0}; part_next(type, &part);) {
        const char *value = payload + part.field.offset;
        uint32_t size = column_size(&part.field, shape);
        if (part.field.kind == DBP_FIELD_CHARS)
            text_put(at, size, value, strnlen(value, part.field.size));
        else if (size == 8) /* constant sizes spare the common cases a call */
            memcpy(at, value, 8);
        else if (size == 4)
            memcpy(at, value, 4);
        else
            memcpy(at, value, size);
        at += size;
    }
    return at;
}

void payload_add(layout_t *layout, family_t family, int32_t type, int64_t row, const void *at_begin,
                 const void *at_end)
{
    const void *last = at_end ? at_end : at_begin;
    if (!last)
        return;
    const dbp_type_t *definition = layout->types.items[type];
    shape_t shape = {.bits = at_begin && at_end ? HAS_START : 0};
    if (has_escapes(definition, at_begin) || has_escapes(definition, at_end))
        shape.bits |= HAS_ESCAPES;
    table_t *table =
        table_get_shaped(&layout->tables, payload_table_id(layout, family, (size_t)type), shape);
    uint8_t *at = table_add(table), *end = at + table->row_size;
    PUT(at, int64_t, row);
    if (family == FAMILY_SPAN)
        PUT(at, uint8_t, (at_begin ? CARRIED_BY_BEGIN : 0) | (at_end ? CARRIED_BY_END : 0));
    at = put_fields(at, definition, table->shape, last);
    if (at_begin && at_end)
        put_fields(at, definition, table->shape, at_begin);
    else
        memset(at, 0, (size_t)(end - at));
}

const char *payload_group(family_t family)
{
    return families[family].group;
}
