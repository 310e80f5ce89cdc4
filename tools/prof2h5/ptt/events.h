/* The PTT's tables that grow with the run: events, event_infos_<type> and errors. Version 1 is
 * made from the same ones when the file is written. */
#ifndef PROF2H5_PTT_EVENTS_H
#define PROF2H5_PTT_EVENTS_H

#include "tools/prof2h5/layout/layout.h"

/* As in profile2h5, number 0 is PaRSEC's placeholder type, which has no spans. */
enum { FIRST_TYPE_NUMBER = 1 };

/* The context is the layout_t. Tables that are not the PTT's are left to layout_describe(). */
describe_fn events_describe;

/* A type's table has the index, a column for each part, and for these types one more for each. */
bool has_start_columns(const dbp_type_t *type);

void events_add_span(layout_t *layout, const dbp_item_t *item);
void events_add_open_span(layout_t *layout, const dbp_item_t *item);

#endif
