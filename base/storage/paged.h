/* Arrays that may outgrow memory, and are read in any order. Together they take a fixed amount of
 * the process's own memory. Those that do not fit in it are mappings of temporary files, of which
 * only a bounded part stays resident. */
#ifndef PP_BASE_STORAGE_PAGED_H
#define PP_BASE_STORAGE_PAGED_H

#include <stddef.h>

/* Like realloc(), but it only grows, and what it adds is zeroed. `folder` is as for pp_temp_file().
 * Returns NULL with errno set, and `memory` is then as it was. */
void *pp_paged_grow(void *memory, size_t size, const char *folder);

/* Says that the arrays will be read at so many places in turn. More of them then stays resident,
 * since each turn would otherwise have to map its pages again. */
void pp_paged_expect_cursors(size_t count);

/* NULL is ignored. */
void pp_paged_free(void *memory);

#endif
