/* An arena is a list of slabs, each of which starts with the address of the one before. */
#include "parsec_prof/util/arena.h"

#include <sys/mman.h>

enum { SLAB_SIZE = 64 << 10 };

void *pp_arena_take(pp_arena_t *arena, size_t size)
{
    size = (size + PP_ARENA_ALIGNMENT - 1) / PP_ARENA_ALIGNMENT * PP_ARENA_ALIGNMENT;
    if (!arena->slab || arena->used + size > SLAB_SIZE) {
        void **slab =
            mmap(NULL, SLAB_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (slab == MAP_FAILED)
            return NULL;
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
        munmap(slab, SLAB_SIZE);
    }
}
