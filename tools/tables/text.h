/* A table for the screen. Columns without content are left out, and text is cut to fit. A name
 * in the first column is never cut, but gets a line of its own. */
#ifndef PP_TOOLS_TABLES_TEXT_H
#define PP_TOOLS_TABLES_TEXT_H

#include "base/containers/array.h"
#include "tools/cli/words.h"

#include <stdbool.h>

/* Start with `{.header = "Name|count|<notes"}`. The first column, and those whose title starts with
 * '<', hold text and are aligned to the left. */
typedef struct text_table {
    const char *header;
    PP_ARRAY(char) cells; /* terminated, one after another */
    bool failed;
} text_table_t;

/* Adds the next cell, row by row. The text must be safe for a terminal. */
void text_cell(text_table_t *table, const char *text);

/* Prints an empty line and the table, unless it has no rows, and frees it. If `omitted` is not 0, a
 * last line says how many rows that is. */
void text_print(text_table_t *table, size_t omitted, FILE *out);

#endif
