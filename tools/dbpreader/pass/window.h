/* The window: items wait here in order until the spans before them have ended, so that each span
 * leaves with its final row. An entry lives for as long as anything holds it. */
#ifndef DBP_PASS_WINDOW_H
#define DBP_PASS_WINDOW_H

#include "base/containers/array.h"

#include <parsec_prof/reader.h>

/* When the entries behind an open span weigh more, its end is looked up instead of awaited. */
enum { WINDOW_BYTES = 24 << 20 };

/* The lists that an open span is in: of its stream, of its identity, and of both. */
enum { BY_STREAM, BY_IDENTITY, BY_BOTH, NB_LISTS };

typedef struct entry entry_t;
struct entry {
    entry_t *next;     /* in the window, or among the spare ones */
    uint64_t position; /* the weight of all before it, which is the same in every pass */
    uint32_t holders;
    uint32_t capacity; /* of `data` */
    bool is_open, is_indexed, has_counters;
    bool has_twin;         /* once indexed: another span of its identity has been open with it */
    uint8_t record_kind;   /* for a part of a link */
    uint32_t tasks_before; /* for a PINS_PAPI span */
    struct {
        entry_t *older, *newer;
    } lists[NB_LISTS];
    unsigned char *data; /* payloads, values or text, which the item points into */
    entry_t *owner;      /* the span that counters or a part of a link belong to; it is held */
    dbp_item_t item;
};

typedef struct {
    entry_t *head, **tail, *spare;
    uint64_t position;
    PP_ARRAY(entry_t *) chunks;
} window_t;

void dbp_window_init(window_t *window);
void dbp_window_free(window_t *window);

/* Makes sure that the first spare entry has room for `size` bytes. */
bool dbp_window_supply(window_t *window, size_t size);

/* An entry with one holder and `size` bytes of data, not yet in the window; NULL without memory. */
static inline entry_t *dbp_entry_new(window_t *window, size_t size)
{
    if ((!window->spare || window->spare->capacity < size) && !dbp_window_supply(window, size))
        return NULL;
    entry_t *entry = window->spare;
    window->spare = entry->next;
    entry->holders = 1;
    entry->is_open = entry->is_indexed = entry->has_counters = false;
    return entry;
}

/* Hands the caller's hold to the window. `size` is as for dbp_entry_new(). */
static inline void dbp_window_push(window_t *window, entry_t *entry, size_t size)
{
    entry->position = window->position;
    window->position += sizeof *entry + size;
    entry->next = NULL;
    *window->tail = entry;
    window->tail = &entry->next;
}

/* Hands the window's hold to the caller. */
static inline entry_t *dbp_window_pop(window_t *window)
{
    entry_t *entry = window->head;
    if (!(window->head = entry->next))
        window->tail = &window->head;
    return entry;
}

/* Lets go of the owner, and of data that is too large to keep for the entry's next use. */
void dbp_entry_strip(window_t *window, entry_t *entry);

enum { ENTRY_KEPT_BYTES = 256 };

static inline void dbp_entry_release(window_t *window, entry_t *entry)
{
    if (--entry->holders)
        return;
    if (entry->owner || entry->capacity > ENTRY_KEPT_BYTES)
        dbp_entry_strip(window, entry);
    entry->next = window->spare;
    window->spare = entry;
}

/* Makes *holder hold `entry` in place of what it held, which may be NULL. */
static inline void dbp_entry_hold(window_t *window, entry_t **holder, entry_t *entry)
{
    entry->holders++;
    if (*holder)
        dbp_entry_release(window, *holder);
    *holder = entry;
}

#endif
