/* The payload tables: /infos, /mark_infos and /error_infos, with one table for each type. */
#ifndef PROF2H5_LAYOUT_PAYLOADS_H
#define PROF2H5_LAYOUT_PAYLOADS_H

#include "tools/prof2h5/layout/layout.h"

/* `row` is the owner's. Only a span has an end. Without either payload, no row is added. */
void payload_add(layout_t *layout, family_t family, int32_t type, int64_t row, const void *at_begin,
                 const void *at_end);

void payload_describe(const layout_t *layout, size_t id, shape_t shape, schema_t *schema);

/* The name of a family's group, which is also its column in /event_types. */
const char *payload_group(family_t family);

/* What each type's tables are called in their groups. The array and the names are for free(). */
char **payload_table_names(const layout_t *layout);

/* Makes the family's group in `parent`, with the tables that have rows. */
void payloads_write(layout_t *layout, hid_t parent, family_t family, char *const *names);

#endif
