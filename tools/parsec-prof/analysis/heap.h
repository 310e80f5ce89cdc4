/* A heap of numbers that gives back the one with the earliest time, and of those the lowest. */
#ifndef PARSEC_PROF_ANALYSIS_HEAP_H
#define PARSEC_PROF_ANALYSIS_HEAP_H

#include "parsec_prof/containers/array.h"

#include <stdint.h>

typedef struct timed {
    int64_t time;
    uint32_t number;
} timed_t;

typedef PP_ARRAY(timed_t) timed_heap_t;

static inline bool timed_before(timed_t a, timed_t b)
{
    return a.time < b.time || (a.time == b.time && a.number < b.number);
}

/* False without memory. */
static inline bool timed_push(timed_heap_t *heap, int64_t time, uint32_t number)
{
    timed_t entry = {time, number};
    if (!pp_array_reserve(heap, heap->count + 1))
        return false;
    size_t at = heap->count++;
    for (; at && timed_before(entry, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = entry;
    return true;
}

/* The heap must not be empty. */
static inline timed_t timed_pop(timed_heap_t *heap)
{
    timed_t *items = heap->items, first = items[0], last = items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && timed_before(items[child + 1], items[child]);
        if (!timed_before(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return first;
}

#endif
