/* Prints a finished analysis. Write errors are left in `out` for the caller to check. */
#ifndef PARSEC_PROF_REPORT_H
#define PARSEC_PROF_REPORT_H

#include "tools/analysis/analysis.h"

#include <stdio.h>

/* One screen of at most 100 columns, the verdict first. With `all`, no table is cut short. */
void report_text(const void *analysis, bool all, FILE *out);

/* Opens the one run that `paths` hold and prints its summary: the verdict, the main task classes
 * and anything lost, in about ten lines. Returns a tool's exit code. */
int report_summarise_files(size_t count, const char *const *paths, FILE *out);

#endif
