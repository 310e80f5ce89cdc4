/* A heap of numbers that gives back the one with the earliest time, and of those the lowest. */
#ifndef PP_TOOLS_ANALYSIS_HEAP_H
#define PP_TOOLS_ANALYSIS_HEAP_H

#include "base/containers/array.h"

#include "base/containers/heap.h"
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
    PP_HEAP_RAISE(heap->items, heap->count++, entry, timed_before);
    return true;
}

/* The heap must not be empty. */
static inline timed_t timed_pop(timed_heap_t *heap)
{
    timed_t *items = heap->items, first = items[0], last = items[--heap->count];
    PP_HEAP_SINK(items, heap->count, 0, last, timed_before);
    return first;
}

#endif
