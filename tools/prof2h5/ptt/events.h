/* The PTT's tables that grow with the run: events, event_infos_<type> and errors. */
#ifndef PROF2H5_PTT_EVENTS_H
#define PROF2H5_PTT_EVENTS_H

#include "tools/prof2h5/layout/layout.h"

/* As in profile2h5, number 0 is PaRSEC's placeholder type, which has no spans. */
enum { FIRST_TYPE_NUMBER = 1 };

/* A payload column of version 1, which serves the fields of that name in all types. */
typedef struct {
    char *name;
    bool is_text;
    size_t last_user; /* while columns are given out: the last type that took it, plus 1 */
} shared_column_t;

typedef struct {
    layout_t *layout;
    int version;
    /* The rest is for version 1. */
    PP_ARRAY(shared_column_t) columns;
    PP_ARRAY(uint32_t) places; /* for type after type: the column of each part, then of its start */
    size_t *first_place;       /* by type */
    shape_t shape;             /* that of the next two */
    schema_t schema;
    uint8_t *empty_row;
} events_t;

void events_init(events_t *events, layout_t *layout, int version);
void events_free(events_t *events);

/* The context is the events_t. Tables that are not the PTT's are left to layout_describe(). */
describe_fn events_describe;

void events_add_span(events_t *events, const dbp_item_t *item);
void events_add_open_span(events_t *events, const dbp_item_t *item);

#endif
