/* Memory that grows with the trace. The `owner` is any struct with an `error` and a `folder` for
 * temporary files, and a failure is noted in it. */
#ifndef PP_TOOLS_ANALYSIS_LARGE_H
#define PP_TOOLS_ANALYSIS_LARGE_H

#include "base/containers/array.h"
#include "base/storage/paged.h"

#include <errno.h>

static inline void *large_grow(int *error, const char *folder, void *memory, size_t size)
{
    memory = pp_paged_grow(memory, size, folder);
    if (!memory && !*error)
        *error = -errno;
    return memory;
}

/* Points `pointer` to `count` zeroed items, for pp_paged_free(). NULL after a failure. */
#define large_allocate(owner, pointer, count)                                                      \
    ((pointer) = large_grow(&(owner)->error, (owner)->folder, NULL, (count) * sizeof *(pointer)))

static inline bool large_make_room(int *error, const char *folder, void *items, size_t *capacity,
                                   size_t total, size_t item_size)
{
    size_t wanted = *capacity + *capacity / 4 + 1024;
    wanted = total > wanted ? total : wanted;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    if (!(memory = large_grow(error, folder, memory, wanted * item_size)))
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}

/* These stand in for the macros of a PP_ARRAY. Items that were never written are zero. */
#define large_reserve(owner, array, total)                                                         \
    ((total) <= (array)->capacity ||                                                               \
     large_make_room(&(owner)->error, (owner)->folder, &(array)->items, &(array)->capacity,        \
                     (total), sizeof *(array)->items))

#define large_add(owner, array, ...)                                                               \
    (large_reserve((owner), (array), (array)->count + 1) &&                                        \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))

#define large_free(array) (pp_paged_free((array)->items), (void)memset((array), 0, sizeof *(array)))

#endif
