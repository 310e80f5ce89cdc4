/* An arena is a list of slabs, each of which starts with the address of the one before. */
#include "base/containers/arena.h"

#include <sys/mman.h>

enum { SLAB_SIZE = 64 << 10 };

/* In a host built with LeakSanitizer, which must be told to look for pointers in mappings. */
void __lsan_register_root_region(const void *start, size_t size) __attribute__((weak));
void __lsan_unregister_root_region(const void *start, size_t size) __attribute__((weak));

void *pp_arena_take(pp_arena_t *arena, size_t size)
{
    size = (size + PP_ARENA_ALIGNMENT - 1) / PP_ARENA_ALIGNMENT * PP_ARENA_ALIGNMENT;
    if (!arena->slab || arena->used + size > SLAB_SIZE) {
        void **slab =
            mmap(NULL, SLAB_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (slab == MAP_FAILED)
            return NULL;
        if (__lsan_register_root_region)
            __lsan_register_root_region(slab, SLAB_SIZE);
        *slab = arena->slab;
        *arena = (pp_arena_t){slab, PP_ARENA_ALIGNMENT};
    }
    arena->used += size;
    return (char *)arena->slab + arena->used - size;
}

void pp_arena_free(pp_arena_t *arena)
{
    while (arena->slab) {
        void **slab = arena->slab;
        arena->slab = *slab;
        if (__lsan_unregister_root_region)
            __lsan_unregister_root_region(slab, SLAB_SIZE);
        munmap(slab, SLAB_SIZE);
    }
}
