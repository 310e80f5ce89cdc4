/* Writes text into CSV files so that it stays text. */
#ifndef PP_TOOLS_TABLES_CSV_H
#define PP_TOOLS_TABLES_CSV_H

#include <stdio.h>

/* One cell, quoted as RFC 4180 says where it needs it. What a spreadsheet would take for a formula
 * gets an apostrophe in front. Control characters and what is not UTF-8 become U+FFFD. */
void csv_text(FILE *out, const char *text, size_t length);

#endif
