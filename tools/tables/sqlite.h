/* The SQLite sink. */
#ifndef PP_TOOLS_TABLES_SQLITE_H
#define PP_TOOLS_TABLES_SQLITE_H

#include "tools/tables/layout.h"

/* Writes a layout that has an analysis into the empty file at `path`, which messages call
 * `shown_name`. Indexes are sorted in `spill_folder`, or in the default one if that is NULL. Any
 * failure ends the program with a message. */
void sqlite_write(layout_t *layout, const char *path, const char *shown_name,
                  const char *spill_folder);

#endif
