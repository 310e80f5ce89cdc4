/* The memory behind a store: the heap while it is small, then a temporary file. */
#include "tools/dbpreader/compat/store.h"

#include "base/files/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 8, HEAP_LIMIT = 256 << 10, FILE_STEP = 4 << 20 };

static size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

compat_store_t *compat_store_new(size_t nb_threads)
{
    compat_store_t *store = calloc(1, sizeof *store + nb_threads * sizeof *store->threads);
    if (store) {
        store->users = 1;
        store->size = ALIGNMENT; /* so that no event has the place 0 */
        store->fd = -1;
    }
    return store;
}

static int grow_heap(compat_store_t *store, size_t capacity)
{
    unsigned char *bytes = realloc(store->bytes, capacity);
    if (!bytes)
        return -ENOMEM;
    store->bytes = bytes;
    store->capacity = capacity;
    return 0;
}

static int grow_file(compat_store_t *store, size_t capacity)
{
    if (store->fd < 0)
        store->fd = pp_temp_file(NULL);
    if (store->fd < 0)
        return store->fd;
    /* Reserved first, as a full disk under a mapping would be a SIGBUS. */
    size_t reserved = store->mapped ? store->capacity : 0;
    int error = posix_fallocate(store->fd, (off_t)reserved, (off_t)(capacity - reserved));
    if (error)
        return -error;
    void *bytes = store->mapped
                      ? mremap(store->bytes, store->capacity, capacity, MREMAP_MAYMOVE)
                      : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, store->fd, 0);
    if (bytes == MAP_FAILED)
        return -errno;
    if (!store->mapped && store->bytes) {
        memcpy(bytes, store->bytes, store->size);
        free(store->bytes);
    }
    store->bytes = bytes;
    store->capacity = capacity;
    store->mapped = true;
    return 0;
}

static int reserve(compat_store_t *store, size_t size)
{
    if (size <= store->capacity)
        return 0;
    size += size / 4;
    return size <= HEAP_LIMIT ? grow_heap(store, size)
                              : grow_file(store, round_up(size, FILE_STEP));
}

int64_t compat_store_add(compat_store_t *store, const dbp_event_t *event, const void *payload)
{
    compat_place_t place = store->size;
    size_t size = round_up(place + sizeof *event + event->size, ALIGNMENT);
    int status = reserve(store, size);
    if (status < 0)
        return status;
    store->size = size;
    memcpy(store->bytes + place, event, sizeof *event);
    if (event->size)
        memcpy(store->bytes + place + sizeof *event, payload, event->size);
    return (int64_t)place;
}

void compat_store_link(compat_store_t *store, compat_place_t place, compat_place_t previous)
{
    dbp_event_t *event = compat_store_at(store, place);
    compat_chain_t *chain = &store->threads[event->thread];
    compat_place_t *link = previous ? &compat_store_at(store, previous)->next : &chain->first;
    event->next = *link;
    *link = place;
    if (!event->next)
        chain->last = place;
    chain->count++;
}

void compat_store_seal(compat_store_t *store)
{
    if (store->fd >= 0)
        close(store->fd);
    store->fd = -1;
}

compat_store_t *compat_store_hold(compat_store_t *store)
{
    if (store)
        store->users++;
    return store;
}

void compat_store_release(compat_store_t *store)
{
    if (!store || --store->users > 0)
        return;
    compat_store_seal(store);
    if (store->mapped)
        munmap(store->bytes, store->capacity);
    else
        free(store->bytes);
    free(store);
}
