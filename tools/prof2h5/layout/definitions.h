/* The tables that describe the run: /event_types, /strings, /nodes, /streams and /information. */
#ifndef PROF2H5_LAYOUT_DEFINITIONS_H
#define PROF2H5_LAYOUT_DEFINITIONS_H

#include "tools/prof2h5/layout/layout.h"

/* `group` and `prefix` are those of layout_write(), and `table_names` is from
 * payload_table_names(). The payload tables must not have been written yet. */
void definitions_write(const layout_t *layout, hid_t group, const char *prefix,
                       char *const *table_names);

#endif
