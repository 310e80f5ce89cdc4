/* The tables of PaRSEC's profile2h5 ("PTT"), as pandas.HDFStore reads them. What they have no place
 * for goes under /parsec_prof, in our own layout. */
#ifndef PROF2H5_PTT_PTT_H
#define PROF2H5_PTT_PTT_H

#include "tools/dbpreader/field.h"
#include "tools/prof2h5/hdf5.h"

/* What pandas is told to read as null in a text column. */
#define NULL_TEXT "%null%"

/* No integer up to this size is rounded by a double. */
#define EXACT_IN_DOUBLE ((int64_t)1 << 53)

/* The layout is one that events_describe() describes. */
void ptt_write(layout_t *layout, int version, hid_t root);

/* ---- events.c: the tables that grow with the run, which are events, event_infos_<type> and
 * errors. Version 1 is made from the same ones when the file is written. ---- */

/* As in profile2h5, number 0 is PaRSEC's placeholder type, which has no spans. */
enum { FIRST_TYPE_NUMBER = 1 };

/* The context is the layout_t. Tables that are not the PTT's are left to layout_describe(). */
describe_fn events_describe;

/* A type's table has the index, a column for each part, and for these types one more for each. */
bool has_start_columns(const dbp_type_t *type);

/* Routes an item to the PTT's tables or to ours. */
add_item_fn ptt_add;

/* wide_events.c: the events of version 1, which have a column for every payload field of any type.
 * Writes them from the table of events and those of the types, and drops these. */
void wide_events_write(layout_t *layout, hid_t root);

/* metadata.c: nodes, streams and information, which have a column or an entry for each key. */
void metadata_write(const dbp_run_t *run, hid_t root);

#endif
