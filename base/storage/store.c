/* Moves a store's bytes between its buffer and its temporary file. */
#include "base/storage/store.h"

#include "base/files/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

void pp_store_free(pp_store_t *store)
{
    if (store->has_file)
        close(store->fd);
    if (store->is_mapped)
        munmap(store->buffer.items, (size_t)store->in_file);
    else
        free(store->buffer.items);
    *store = (pp_store_t){.folder = store->folder, .memory = store->memory};
}

static int append_to_file(pp_store_t *store, const void *data, size_t size)
{
    if (store->error)
        return store->error;
    if (!store->has_file && (store->fd = pp_temp_file(store->folder)) < 0)
        return store->error = store->fd;
    store->has_file = true;
    store->error = pp_write_at(store->fd, data, size, store->in_file);
    store->in_file += (int64_t)size;
    return store->error;
}

int pp_store_flush(pp_store_t *store)
{
    append_to_file(store, store->buffer.items, store->buffer.count);
    store->buffer.count = 0;
    return store->error;
}

/* Makes room for `size` more bytes in the buffer. */
static int reserve(pp_store_t *store, size_t size)
{
    if (store->buffer.count + size > store->memory)
        pp_store_flush(store);
    size_t needed = store->buffer.count + size;
    if (store->error || needed <= store->buffer.capacity)
        return store->error;
    size_t capacity = MAX(needed, MIN(2 * needed, store->memory));
    uint8_t *items = realloc(store->buffer.items, capacity);
    if (!items)
        return store->error = -ENOMEM;
    store->buffer.items = items;
    store->buffer.capacity = capacity;
    return 0;
}

int pp_store_add(pp_store_t *store, const void *data, size_t size)
{
    if (size > store->memory) {
        pp_store_flush(store);
        return append_to_file(store, data, size);
    }
    if (size && reserve(store, size) == 0) {
        memcpy(store->buffer.items + store->buffer.count, data, size);
        store->buffer.count += size;
    }
    return store->error;
}

uint8_t *pp_store_make_room(pp_store_t *store)
{
    return reserve(store, PP_STORE_RECORD) < 0 ? store->discarded
                                               : store->buffer.items + store->buffer.count;
}

/* How many of `size` bytes from `offset` on are in the file. The others are in the buffer. */
static size_t part_in_file(const pp_store_t *store, size_t size, int64_t offset)
{
    return offset < store->in_file ? MIN(size, (size_t)(store->in_file - offset)) : 0;
}

int pp_store_read(const pp_store_t *store, void *data, size_t size, int64_t offset)
{
    if (store->error)
        return store->error;
    size_t old = part_in_file(store, size, offset);
    int64_t count = pp_read_at(store->fd, data, old, offset);
    if (count != (int64_t)old)
        return count < 0 ? (int)count : -EIO;
    if (size > old)
        memcpy((char *)data + old, store->buffer.items + (offset + count - store->in_file),
               size - old);
    return 0;
}

int pp_store_write(pp_store_t *store, const void *data, size_t size, int64_t offset)
{
    size_t old = part_in_file(store, size, offset);
    if (old && !store->error)
        store->error = pp_write_at(store->fd, data, old, offset);
    if (size > old && !store->error)
        memcpy(store->buffer.items + (offset + (int64_t)old - store->in_file),
               (const char *)data + old, size - old);
    return store->error;
}

int pp_store_map(pp_store_t *store, uint8_t **bytes)
{
    if (store->in_file && pp_store_flush(store) == 0) {
        void *map =
            mmap(NULL, (size_t)store->in_file, PROT_READ | PROT_WRITE, MAP_SHARED, store->fd, 0);
        if (map == MAP_FAILED)
            return store->error = -errno;
        close(store->fd);
        pp_array_free(&store->buffer);
        store->buffer.items = map;
        store->has_file = false;
        store->is_mapped = true;
    }
    *bytes = store->buffer.items;
    return store->error;
}

int pp_store_refill(const pp_store_t *store, pp_cursor_t *cursor, uint8_t *buffer, size_t size)
{
    size_t kept = (size_t)(cursor->stop - cursor->at);
    size_t added = MIN(size - kept, (size_t)(cursor->end - cursor->offset));
    if (kept)
        memmove(buffer, cursor->at, kept);
    int status = pp_store_read(store, buffer + kept, added, cursor->offset);
    cursor->offset += (int64_t)added;
    cursor->at = buffer;
    cursor->stop = status < 0 ? buffer : buffer + kept + added;
    return status;
}

bool pp_store_read_on(pp_store_reader_t *reader)
{
    pp_store_t *store = reader->store;
    pp_cursor_t *cursor = &reader->cursor;
    if (store->error)
        return false;
    cursor->end = pp_store_size(store);
    if (cursor->offset < cursor->end)
        store->error = pp_store_refill(store, cursor, reader->buffer, sizeof reader->buffer);
    return cursor->at != cursor->stop;
}
