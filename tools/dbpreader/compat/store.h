/* One file's events, decoded so that iterators can be copied and can jump to a span's end. A large
 * store is a mapped temporary file, which the kernel can page out. */
#ifndef DBP_COMPAT_STORE_H
#define DBP_COMPAT_STORE_H

#include <dbpreader.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Events refer to each other by their places, which are offsets in the store. 0 is none. */
typedef uint64_t compat_place_t;

struct dbp_event {
    uint64_t time, id;
    compat_place_t next; /* on its thread */
    compat_place_t end;  /* of the span that it begins */
    uint32_t file;       /* its file's serial number */
    uint32_t thread, taskpool, key, size;
    uint16_t flags; /* bit 0 says that `size` bytes of payload follow */
};

typedef struct {
    compat_place_t first, last;
    uint64_t count;
} compat_chain_t;

typedef struct {
    atomic_size_t users;
    unsigned char *bytes;
    size_t size, capacity;
    int fd; /* of the temporary file, while it grows */
    bool mapped;
    compat_chain_t threads[];
} compat_store_t;

/* An empty store with one user; NULL without memory. */
compat_store_t *compat_store_new(size_t nb_threads);

/* Adds an event that is on no thread yet. Returns its place, or a negative errno value. Pointers
 * into the store are then stale. */
int64_t compat_store_add(compat_store_t *store, const dbp_event_t *event, const void *payload);

/* Puts an event on its thread, after `previous`, or first if that is 0. */
void compat_store_link(compat_store_t *store, compat_place_t place, compat_place_t previous);

/* Says that nothing more will be added. */
void compat_store_seal(compat_store_t *store);

/* Count its users; the last one frees it. NULL is ignored. */
compat_store_t *compat_store_hold(compat_store_t *store);
void compat_store_release(compat_store_t *store);

static inline dbp_event_t *compat_store_at(const compat_store_t *store, compat_place_t place)
{
    return place ? (dbp_event_t *)(void *)(store->bytes + place) : NULL;
}

#endif
