/* The events of PTT version 1, which have a column for every payload field of any type. */
#ifndef PROF2H5_PTT_WIDE_EVENTS_H
#define PROF2H5_PTT_WIDE_EVENTS_H

#include "tools/prof2h5/layout/layout.h"

/* Writes them from the table of events and those of the types, and drops these. */
void wide_events_write(layout_t *layout, hid_t root);

#endif
