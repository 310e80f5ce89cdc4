/* The memory behind the window's entries: chunks that never move, reused through a list. */
#include "tools/dbpreader/pass/window.h"

#include "base/containers/huge.h"

/* Only very many open spans outgrow the small chunks, and those gain much from huge pages. */
enum { SMALL_ENTRIES = 256, LARGE_ENTRIES = 1 << 17, NB_SMALL = 640 };

static size_t chunk_entries(size_t chunk)
{
    return chunk < NB_SMALL ? SMALL_ENTRIES : LARGE_ENTRIES;
}

void dbp_window_init(window_t *window)
{
    *window = (window_t){.tail = &window->head};
}

void dbp_window_free(window_t *window)
{
    for (size_t i = 0; i < window->chunks.count; i++) {
        for (size_t j = 0; j < chunk_entries(i); j++)
            if (window->chunks.items[i][j].capacity)
                free(window->chunks.items[i][j].data);
        free(window->chunks.items[i]);
    }
    pp_array_free(&window->chunks);
}

static bool add_chunk(window_t *window)
{
    size_t count = chunk_entries(window->chunks.count);
    entry_t *chunk = pp_calloc_huge(count, sizeof *chunk);
    if (!chunk || !pp_array_add(&window->chunks, chunk)) {
        free(chunk);
        return false;
    }
    for (size_t i = 1; i < count; i++)
        chunk[i - 1].next = &chunk[i];
    window->spare = chunk;
    return true;
}

bool dbp_window_supply(window_t *window, size_t size)
{
    if (!window->spare && !add_chunk(window))
        return false;
    entry_t *entry = window->spare;
    if (entry->capacity >= size)
        return true;
    free(entry->data);
    entry->data = malloc(size);
    entry->capacity = entry->data ? (uint32_t)size : 0;
    return entry->data;
}

void dbp_entry_strip(window_t *window, entry_t *entry)
{
    if (entry->owner)
        dbp_entry_release(window, entry->owner);
    entry->owner = NULL;
    if (entry->capacity > ENTRY_KEPT_BYTES) {
        free(entry->data);
        entry->data = NULL;
        entry->capacity = 0;
    }
}
