/* A growing array of any type. A zeroed one is empty, and growing moves the items. */
#ifndef PP_BASE_CONTAINERS_ARRAY_H
#define PP_BASE_CONTAINERS_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define PP_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `total` items. False without memory, and the array is then as it was. */
#define pp_array_reserve(array, total)                                                             \
    ((total) <= (array)->capacity ||                                                               \
     pp_array_grow(&(array)->items, &(array)->capacity, (total), sizeof *(array)->items))

/* Appends a zeroed item and returns its address, or NULL without memory. */
#define pp_array_push(array)                                                                       \
    ((__typeof__((array)->items))(pp_array_reserve((array), (array)->count + 1)                    \
                                      ? memset(&(array)->items[(array)->count++], 0,               \
                                               sizeof *(array)->items)                             \
                                      : NULL))

/* Appends a value, which must not be read from the array itself. False without memory. */
#define pp_array_add(array, ...)                                                                   \
    (pp_array_reserve((array), (array)->count + 1) &&                                              \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* Appends `number` items from outside the array. False without memory. */
#define pp_array_append(array, from, number)                                                       \
    ((number) == 0 ||                                                                              \
     (pp_array_reserve((array), (array)->count + (number)) &&                                      \
      (memcpy((array)->items + (array)->count, (from), (number) * sizeof *(array)->items),         \
       (array)->count += (number), true)))

/* Adds zeroed items until there are at least `total`. False without memory. */
#define pp_array_extend(array, total)                                                              \
    ((total) <= (array)->count || (pp_array_reserve((array), (total)) &&                           \
                                   (memset((array)->items + (array)->count, 0,                     \
                                           ((total) - (array)->count) * sizeof *(array)->items),   \
                                    (array)->count = (total), true)))

#define pp_array_sort(array, compare)                                                              \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, (compare))     \
                    : (void)0)

#define pp_array_free(array) (free((array)->items), (void)memset((array), 0, sizeof *(array)))

/* -1, 0 or 1, for comparison functions. */
#define PP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For the macros: at least doubles the room. `items` is the address of the array's pointer. */
#ifdef __clang_analyzer__ /* it loses track of a pointer that memcpy() stores */
bool pp_array_grow(void *items, size_t *capacity, size_t total, size_t item_size);
#else
__attribute__((noinline, unused)) static bool pp_array_grow(void *items, size_t *capacity,
                                                            size_t total, size_t item_size)
{
    size_t wanted = total > 2 * *capacity ? total : 2 * *capacity;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, wanted, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}
#endif

#endif
