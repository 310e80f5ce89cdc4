/* The JSON writer. */
#include "tools/tables/json.h"

#include "base/text/number.h"
#include "base/text/utf8.h"

#include <math.h>
#include <string.h>

static bool needs_escape(uint32_t code)
{
    return !pp_is_harmless(code) || code == '<' || code == '>' || code == '&' ||
           code == UTF8_REPLACEMENT;
}

void json_quote(FILE *out, const char *text, size_t length)
{
    const char *end = text + length, *unwritten = text;
    putc_unlocked('"', out);
    while (text < end) {
        const char *start = text;
        uint32_t code = utf8_next(&text, end);
        bool is_syntax = code == '"' || code == '\\';
        if (!is_syntax && !needs_escape(code))
            continue;
        fwrite_unlocked(unwritten, 1, start - unwritten, out);
        fprintf(out, is_syntax ? "\\%c" : "\\u%04x", code);
        unwritten = text;
    }
    fwrite_unlocked(unwritten, 1, end - unwritten, out);
    putc_unlocked('"', out);
}

static void begin_value(json_t *json, const char *key)
{
    if (json->has_member)
        putc(',', json->out);
    if (json->depth > 0 && json->depth <= json->indent_levels)
        fprintf(json->out, "\n%*s", 2 * json->depth, "");
    else if (json->has_member && json->indent_levels)
        putc(' ', json->out);
    json->has_member = true;
    if (key) {
        json_quote(json->out, key, strlen(key));
        fputs(json->indent_levels ? ": " : ":", json->out);
    }
}

void json_open(json_t *json, const char *key, char bracket)
{
    begin_value(json, key);
    putc(bracket, json->out);
    json->depth++;
    json->has_member = false;
}

void json_close(json_t *json, char bracket)
{
    if (json->depth-- <= json->indent_levels && json->has_member)
        fprintf(json->out, "\n%*s", 2 * json->depth, "");
    putc(bracket, json->out);
    json->has_member = true;
}

static void write_word(json_t *json, const char *key, const char *word)
{
    begin_value(json, key);
    fputs(word, json->out);
}

void json_bool(json_t *json, const char *key, bool value)
{
    write_word(json, key, value ? "true" : "false");
}

void json_value(json_t *json, const char *key, const value_t *value)
{
    char room[PP_DIGITS_SIZE];
    if (value->kind == VALUE_TEXT) {
        begin_value(json, key);
        json_quote(json->out, value->text, value->length);
    } else if (value->kind == VALUE_OBJECT) {
        json_open(json, key, '{');
        for (size_t i = 0; i < value->length; i += 2)
            json_value(json, value->items[i].text, &value->items[i + 1]);
        json_close(json, '}');
    } else if (value->kind == VALUE_LIST) {
        json_open(json, key, '[');
        for (size_t i = 0; i < value->length; i++)
            json_value(json, NULL, &value->items[i]);
        json_close(json, ']');
    } else {
        write_word(json, key, isfinite(value_as_real(value)) ? value_digits(room, value) : "null");
    }
}

typedef struct {
    sink_t sink;
    json_t json;
    size_t rows_left;
} json_sink_t;

/* A record's object stays open for the lists that are its members. */
static void add_row(sink_t *sink, const value_t *cell)
{
    json_sink_t *writer = (json_sink_t *)sink;
    bool is_record = sink->table->form == FORM_RECORD;
    if (!is_record && !writer->rows_left)
        return;
    if (!is_record || strcmp(sink->table->name, "summary") != 0)
        json_open(&writer->json, is_record ? sink->table->name : NULL, '{');
    for (const column_t *column = sink->columns; column->name; column++, cell++)
        if (column->meaning == IS_BOOLEAN)
            json_bool(&writer->json, column->name, cell->integer);
        else
            json_value(&writer->json, column->name, cell);
    if (!is_record) {
        json_close(&writer->json, '}');
        writer->rows_left--;
    }
}

void json_write_document(const document_t *document, size_t max_rows, FILE *out)
{
    json_sink_t writer = {{.add_row = add_row, .takes_objects = true},
                          .json = {.out = out, .indent_levels = 2}};
    json_open(&writer.json, NULL, '{');
    for (const table_def_t *table = document->tables; table->name; table++) {
        const char *dot = strchr(table->name, '.');
        if (!dot && writer.json.depth > 1)
            json_close(&writer.json, '}');
        writer.rows_left = max_rows;
        if (table->form == FORM_LIST)
            json_open(&writer.json, dot ? dot + 1 : table->name, '[');
        if (table->form != FORM_LONG_LIST)
            sink_take(&writer.sink, table, document->subject);
        if (table->form == FORM_LIST)
            json_close(&writer.json, ']');
    }
    while (writer.json.depth)
        json_close(&writer.json, '}');
    putc('\n', out);
}
