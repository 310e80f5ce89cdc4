/* Huge pages, for memory so large that TLB misses would dominate the time to access it. */
#ifndef PP_BASE_CONTAINERS_HUGE_H
#define PP_BASE_CONTAINERS_HUGE_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* calloc() for memory that will all be used. Any whole huge pages in it are asked for as such. */
static inline void *pp_calloc_huge(size_t count, size_t size)
{
    const size_t page = (size_t)2 << 20;
    char *memory = calloc(count, size);
    size_t skipped = -(uintptr_t)memory % page;
    if (memory && count * size >= skipped + page)
        madvise(memory + skipped, (count * size - skipped) / page * page, MADV_HUGEPAGE);
    return memory;
}

#endif
