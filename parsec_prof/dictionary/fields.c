/* Parses field strings and lays their fields out. */
#include "parsec_prof/dictionary/fields.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    pp_field_kind_t kind;
    uint32_t size;
} scalars[] = {
    {"int8_t", PP_FIELD_INT, 1},      {"uint8_t", PP_FIELD_UINT, 1},
    {"int16_t", PP_FIELD_INT, 2},     {"uint16_t", PP_FIELD_UINT, 2},
    {"int32_t", PP_FIELD_INT, 4},     {"uint32_t", PP_FIELD_UINT, 4},
    {"int64_t", PP_FIELD_INT, 8},     {"uint64_t", PP_FIELD_UINT, 8},
    {"int128_t", PP_FIELD_INT, 16},   {"uint128_t", PP_FIELD_UINT, 16},
    {"signed char", PP_FIELD_INT, 1}, {"unsigned char", PP_FIELD_UINT, 1},
    {"short", PP_FIELD_INT, 2},       {"unsigned short", PP_FIELD_UINT, 2},
    {"int", PP_FIELD_INT, 4},         {"unsigned int", PP_FIELD_UINT, 4},
    {"long", PP_FIELD_INT, 8},        {"unsigned long", PP_FIELD_UINT, 8},
    {"long long", PP_FIELD_INT, 8},   {"unsigned long long", PP_FIELD_UINT, 8},
    {"unsigned", PP_FIELD_UINT, 4},   {"size_t", PP_FIELD_UINT, 8},
    {"float", PP_FIELD_FLOAT, 4},     {"double", PP_FIELD_FLOAT, 8},
    {"char", PP_FIELD_CHARS, 1},      {"string", PP_FIELD_STRING, sizeof(parsec_prof_string_t)},
};

static const char blanks[] = " \t\r\n";

PARSEC_PROF_PRINTF(2, 3) static bool refuse(pp_layout_t *layout, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(layout->error, sizeof layout->error, format, args);
    va_end(args);
    return false;
}

/* Copies [from, to) without its outer blanks, and with each inner blank as `filler`. */
static bool copy_trimmed(char *out, size_t size, const char *from, const char *to, char filler)
{
    while (from < to && strchr(blanks, *from))
        from++;
    while (from < to && strchr(blanks, to[-1]))
        to--;
    if (from == to || (size_t)(to - from) >= size)
        return false;
    for (; from < to; from++)
        *out++ = (char)(strchr(blanks, *from) ? filler : *from);
    *out = '\0';
    return true;
}

static bool find_type(const char *name, pp_field_t *field)
{
    for (size_t i = 0; i < sizeof scalars / sizeof *scalars; i++) {
        if (strcmp(name, scalars[i].name) == 0) {
            field->kind = scalars[i].kind;
            field->size = scalars[i].size;
            return true;
        }
    }
    if (strncmp(name, "char[", 5) != 0)
        return false;
    char *end;
    long length = strtol(name + 5, &end, 10);
    field->kind = PP_FIELD_CHARS;
    field->size = (uint32_t)length;
    return length > 0 && length <= PARSEC_PROF_MAX_PAYLOAD && strcmp(end, "]") == 0;
}

/* Reads the field at *text, and moves past it and its separator. */
static bool parse_field(const char **text, pp_field_t *field, pp_layout_t *layout)
{
    const char *start = *text;
    const char *open = start + strcspn(start, "{};");
    const char *close = *open == '{' ? open + 1 + strcspn(open + 1, "{};") : open;
    if (*open != '{' || *close != '}')
        return refuse(layout, "expected name{type} at \"%.60s\"", start);
    if (!copy_trimmed(field->name, sizeof field->name, start, open, '_'))
        return refuse(layout, "a field's name must have 1 to %d bytes, at \"%.60s\"",
                      PARSEC_PROF_MAX_FIELD_NAME, start);
    char type[32];
    if (!copy_trimmed(type, sizeof type, open + 1, close, ' ') || !find_type(type, field))
        return refuse(layout,
                      "field \"%.60s\" has the unknown type \"%.*s\"; use int8_t to uint64_t, a C "
                      "integer type, float, double, char[N] with N up to %d, or string",
                      field->name, close - open > 40 ? 40 : (int)(close - open - 1), open + 1,
                      PARSEC_PROF_MAX_PAYLOAD);
    const char *next = close + 1 + strspn(close + 1, blanks);
    if (*next != ';' && *next != '\0')
        return refuse(layout, "expected ; before \"%.60s\"", next);
    *text = next;
    return true;
}

static bool is_repeated(const pp_layout_t *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->count; i++)
        if (strcmp(layout->fields[i].name, name) == 0)
            return true;
    return false;
}

static uint32_t align_up(uint32_t offset, uint32_t alignment)
{
    return (offset + alignment - 1) & -alignment; /* a power of two */
}

static bool lay_out(const char *text, uint32_t limit, bool packed, bool may_repeat,
                    pp_layout_t *layout)
{
    uint32_t end = 0, widest = 1;
    layout->count = 0;
    while (*(text += strspn(text, "; \t\r\n"))) {
        pp_field_t field = {0};
        if (!parse_field(&text, &field, layout))
            return false;
        uint32_t alignment = packed || field.kind == PP_FIELD_CHARS ? 1 : field.size;
        widest = alignment > widest ? alignment : widest;
        field.offset = align_up(end, alignment);
        end = field.offset + field.size;
        if (end > limit)
            return refuse(layout, "field \"%s\" ends at byte %u, but the payload has at most %u",
                          field.name, end, limit);
        if (strncmp(field.name, "##", 2) == 0)
            continue;
        if (layout->count == PARSEC_PROF_MAX_FIELDS)
            return refuse(layout, "more than %d fields", PARSEC_PROF_MAX_FIELDS);
        if (!may_repeat && is_repeated(layout, field.name))
            return refuse(layout, "two fields are named \"%s\"", field.name);
        layout->fields[layout->count++] = field;
    }
    layout->size = align_up(end, widest);
    return true;
}

bool pp_fields_parse(const char *text, size_t payload_size, bool parsec_rules, pp_layout_t *layout)
{
    layout->count = layout->size = 0;
    layout->error[0] = '\0';
    if (payload_size > PARSEC_PROF_MAX_PAYLOAD)
        return refuse(layout, "a payload of %zu bytes is over the limit of %d", payload_size,
                      PARSEC_PROF_MAX_PAYLOAD);
    text = text ? text : "";
    bool declared = payload_size || parsec_rules;
    uint32_t limit = declared ? (uint32_t)payload_size : PARSEC_PROF_MAX_PAYLOAD;
    bool parsed = lay_out(text, limit, false, parsec_rules, layout);
    if (!parsed && parsec_rules)
        parsed =
            lay_out(text, limit, true, true, layout) || lay_out(text, limit, false, true, layout);
    if (declared)
        layout->size = limit;
    return parsed;
}
