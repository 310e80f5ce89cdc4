/* The sink for lines of text and of JSON. */
#include "tools/tables/lines.h"

#include "base/text/safe_text.h"
#include "tools/tables/json.h"

/* For the text form: safe for a terminal, and between quotes. */
static void put_escaped(FILE *out, const char *text, size_t length)
{
    for (const char *end = text + length, *start; (start = text) < end;) {
        while (text < end && *text != '"' && *text != '\\')
            text++;
        pp_safe_print(out, start, (size_t)(text - start));
        if (text < end)
            fprintf(out, "\\%c", *text++);
    }
}

static void put_key(line_t *line, const char *key)
{
    if (!line->is_first)
        putc_unlocked(line->as_json ? ',' : ' ', line->out);
    line->is_first = false;
    (line->as_json ? json_quote : put_escaped)(line->out, key, strlen(key));
    putc_unlocked(line->as_json ? ':' : '=', line->out);
}

void line_put_digits(line_t *line, const char *key, const char *digits)
{
    put_key(line, key);
    bool is_finite = digits[*digits == '-'] <= '9';
    if (is_finite || !line->as_json)
        fputs_unlocked(digits, line->out);
    else
        fprintf(line->out, "\"%s\"", digits);
}

void line_put_value(line_t *line, const char *key, const value_t *value)
{
    char room[PP_DIGITS_SIZE];
    if (value->kind != VALUE_TEXT && value->kind != VALUE_ABSENT) {
        line_put_digits(line, key, value_digits(room, value));
        return;
    }
    put_key(line, key);
    if (value->kind == VALUE_ABSENT) {
        fputs_unlocked("null", line->out);
    } else if (line->as_json) {
        json_quote(line->out, value->text, value->length);
    } else {
        putc_unlocked('"', line->out);
        put_escaped(line->out, value->text, value->length);
        putc_unlocked('"', line->out);
    }
}

void line_open_group(line_t *line, const char *key)
{
    put_key(line, key);
    putc_unlocked('{', line->out);
    line->is_first = true;
}

void line_close_group(line_t *line)
{
    putc_unlocked('}', line->out);
    line->is_first = false;
}

void line_begin(line_t *line, const char *item)
{
    line->is_first = !item;
    if (line->as_json)
        fprintf(line->out, item ? "{\"item\":\"%s\"" : "{", item);
    else if (item)
        fputs_unlocked(item, line->out);
}

void line_end(line_t *line)
{
    fputs_unlocked(line->as_json ? "}\n" : "\n", line->out);
}

static void put_row(sink_t *sink, const value_t *cells)
{
    line_t *line = (line_t *)sink;
    line_begin(line, NULL);
    for (size_t i = 0; sink->columns[i].name; i++) {
        if (sink->columns[i].meaning == IS_BOOLEAN) {
            put_key(line, sink->columns[i].name);
            fputs_unlocked(cells[i].integer ? "true" : "false", line->out);
        } else {
            line_put_value(line, sink->columns[i].name, &cells[i]);
        }
    }
    line_end(line);
}

line_t line_sink(FILE *out, bool as_json)
{
    return (line_t){{.add_row = put_row}, .out = out, .as_json = as_json};
}
