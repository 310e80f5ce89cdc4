/* Small zeroed objects that are freed together. It never calls malloc(), so a signal handler that
 * interrupted malloc() can still use it. */
#ifndef PP_BASE_CONTAINERS_ARENA_H
#define PP_BASE_CONTAINERS_ARENA_H

#include <stddef.h>

/* Two cache lines, which processors fetch in pairs: objects of different threads never share. */
enum { PP_ARENA_ALIGNMENT = 128 };

typedef struct {
    void *slab;
    size_t used;
} pp_arena_t;

/* `size` is at most 4 KiB. NULL without memory. */
void *pp_arena_take(pp_arena_t *arena, size_t size);
void pp_arena_free(pp_arena_t *arena);

#endif
