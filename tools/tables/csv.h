/* Writes tables as CSV, so that text stays text. */
#ifndef PP_TOOLS_TABLES_CSV_H
#define PP_TOOLS_TABLES_CSV_H

#include "tools/tables/table.h"

/* One cell, quoted as RFC 4180 says where it needs it. What a spreadsheet would take for a formula
 * gets an apostrophe in front. Control characters and what is not UTF-8 become U+FFFD. */
void csv_text(FILE *out, const char *text, size_t length);

/* Start with csv_sink(). */
typedef struct {
    sink_t sink;
    FILE *out;
    const dbp_run_t *run;   /* with it, types and kinds of link are written as names */
    bool is_report;         /* a real that is not finite is null, as in the report's JSON */
    bool leaves_lines_open; /* the caller adds cells of its own, and ends each line */
} csv_sink_t;

csv_sink_t csv_sink(FILE *out);

/* Writes one table of a document. The summary has a line for each value. */
void csv_write_table(const document_t *document, const table_def_t *table, FILE *out);

#endif
