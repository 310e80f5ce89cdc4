/* The two moves of a binary heap in an array, whose first item is the least. They are macros so
 * that the comparison is inlined: `precedes` takes two items, and says whether the first is less.
 */
#ifndef PP_BASE_CONTAINERS_HEAP_H
#define PP_BASE_CONTAINERS_HEAP_H

#include <stddef.h>

/* Puts `item` in the hole at `at`, or above it. */
#define PP_HEAP_RAISE(heap, at, item, precedes)                                                    \
    do {                                                                                           \
        size_t hole = (at);                                                                        \
        for (; hole > 0 && precedes((item), (heap)[(hole - 1) / 2]); hole = (hole - 1) / 2)        \
            (heap)[hole] = (heap)[(hole - 1) / 2];                                                 \
        (heap)[hole] = (item);                                                                     \
    } while (0)

/* Puts `item` in the hole at `at`, or below it. */
#define PP_HEAP_SINK(heap, count, at, item, precedes)                                              \
    do {                                                                                           \
        size_t hole = (at);                                                                        \
        for (size_t child; (child = 2 * hole + 1) < (count); hole = child) {                       \
            child += child + 1 < (count) && precedes((heap)[child + 1], (heap)[child]);            \
            if (!precedes((heap)[child], (item)))                                                  \
                break;                                                                             \
            (heap)[hole] = (heap)[child];                                                          \
        }                                                                                          \
        (heap)[hole] = (item);                                                                     \
    } while (0)

#endif
