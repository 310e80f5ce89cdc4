/* Allocates arrays, and grows them by doubling. */
#include "tools/common/array.h"

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void *pp_calloc_huge(size_t count, size_t size)
{
    char *memory = calloc(count, size);
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (memory && count * size >= skipped + HUGE_PAGE)
        madvise(memory + skipped, (count * size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

bool pp_array_grow(void *items, size_t *capacity, size_t total, size_t item_size)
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
