/* The temporary files that fill.c writes and replay.c reads. The file of events has, for each: its
 * placement, the part of its item that its kind uses, then its payloads. */
#ifndef PARSEC_PROF_EXPORT_SPILL_H
#define PARSEC_PROF_EXPORT_SPILL_H

#include "base/storage/sorter.h"
#include "tools/parsec-prof/export/events/store.h"

/* A sorter of records that begin with a row, and the first of them that has not been used. */
typedef struct {
    pp_sorter_t *sorter;
    const int64_t *next;
} by_row_t;

struct store {
    FILE *events;
    uint64_t nb_events;
    by_row_t counters, link_ends;

    event_t event;
    link_end_t link_end;
    size_t path_positions[2];
    char payloads[2][PARSEC_PROF_MAX_PAYLOAD];
};

#define ITEM_HEAD_SIZE offsetof(dbp_item_t, span)

/* The size of the member of dbp_item_t that a kind uses. */
size_t item_body_size(dbp_item_kind_t kind);

/* Sets what follows from `event->item` and `event->place`, but for the paths and the counters. */
void event_locate(const export_t *export, event_t *event);

/* Gives the addresses of an item's payload pointers, and returns how many it has. */
size_t item_payloads(dbp_item_t *item, const void **slots[2]);

#endif
