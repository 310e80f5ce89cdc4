/* Writes a row as one line, for people and grep (key=value) or for programs (a JSON object). */
#ifndef PP_TOOLS_TABLES_LINES_H
#define PP_TOOLS_TABLES_LINES_H

#include "tools/tables/table.h"

typedef struct {
    sink_t sink;
    FILE *out;
    bool as_json, is_first;
} line_t;

/* It is a sink for tables, and also takes lines that are put together with the functions below. */
line_t line_sink(FILE *out, bool as_json);

/* `item` says what the line is about, or is NULL. */
void line_begin(line_t *line, const char *item);
void line_end(line_t *line);

void line_put_value(line_t *line, const char *key, const value_t *value);
#define line_put(line, key, any) line_put_value((line), (key), (const value_t[]){VALUE(any)})

/* For a number that a value cannot hold exactly. JSON gets "nan" and "inf" as text. */
void line_put_digits(line_t *line, const char *key, const char *digits);

void line_open_group(line_t *line, const char *key);
void line_close_group(line_t *line);

#endif
