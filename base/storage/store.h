/* A sequence of bytes that may outgrow memory. The newest bytes are in a buffer, which is appended
 * to a temporary file whenever it is full, so a small store never touches the disk.
 *
 * Failures are negative errno values. The first failure to write stays in `error`, and later writes
 * do nothing, so one check after many writes is enough. */
#ifndef PP_BASE_STORAGE_STORE_H
#define PP_BASE_STORAGE_STORE_H

#include "base/containers/array.h"

#include <stdint.h>

enum { PP_STORE_RECORD = 128, PP_STORE_READ = 1 << 16 };

/* Set the first two members, and zero the rest. */
typedef struct pp_store {
    const char *folder; /* as for pp_temp_file(); it must outlive the store */
    size_t memory;      /* the most bytes that the buffer holds */
    int error, fd;
    bool has_file, is_mapped;
    int64_t in_file;
    PP_ARRAY(uint8_t) buffer;
    uint8_t discarded[PP_STORE_RECORD]; /* takes the records that come after a failure */
} pp_store_t;

/* Leaves the store empty and usable. */
void pp_store_free(pp_store_t *store);

static inline int64_t pp_store_size(const pp_store_t *store)
{
    return store->in_file + (int64_t)store->buffer.count;
}

int pp_store_add(pp_store_t *store, const void *data, size_t size);

/* Moves the buffer to the file. It makes the file, so it also shows early that this is possible. */
int pp_store_flush(pp_store_t *store);

/* These copy out, or overwrite, bytes that have been added. */
int pp_store_read(const pp_store_t *store, void *data, size_t size, int64_t offset);
int pp_store_write(pp_store_t *store, const void *data, size_t size, int64_t offset);

/* Ends the adding, and gives all the bytes at one address, where they may be changed. The kernel
 * can page a large store out. The descriptor is closed, and only pp_store_free() may follow. */
int pp_store_map(pp_store_t *store, uint8_t **bytes);

/* ---- Small records, encoded in place ---- */

uint8_t *pp_store_make_room(pp_store_t *store);

/* Where to put a record of at most PP_STORE_RECORD bytes. Pass its end to pp_store_commit(). */
static inline uint8_t *pp_store_room(pp_store_t *store)
{
    if (store->buffer.capacity - store->buffer.count < PP_STORE_RECORD)
        return pp_store_make_room(store);
    return store->buffer.items + store->buffer.count;
}

static inline void pp_store_commit(pp_store_t *store, const uint8_t *end)
{
    if (!store->error)
        store->buffer.count = (size_t)(end - store->buffer.items);
}

/* ---- Reading in order ---- */

/* A part of a store that is being read through a buffer. */
typedef struct pp_cursor {
    int64_t offset, end; /* what has yet to come into the buffer */
    uint8_t *at, *stop;  /* what is in the buffer, and unread */
} pp_cursor_t;

/* Moves the unread bytes to the start of `buffer`, and fills the rest of it. */
int pp_store_refill(const pp_store_t *store, pp_cursor_t *cursor, uint8_t *buffer, size_t size);

/* Reads a whole store. Start it as `{.store = store}`. A failure goes to the store's `error`. */
typedef struct pp_store_reader {
    pp_store_t *store;
    pp_cursor_t cursor;
    uint8_t buffer[PP_STORE_READ];
} pp_store_reader_t;

bool pp_store_read_on(pp_store_reader_t *reader);

/* Returns whether any bytes are left. If so, `cursor.at` has the next `size` of them, or all that
 * are left, and the caller moves it past those that it uses. `size` is 1 to PP_STORE_READ. */
static inline bool pp_store_more(pp_store_reader_t *reader, size_t size)
{
    return (size_t)(reader->cursor.stop - reader->cursor.at) >= size || pp_store_read_on(reader);
}

#endif
