/* One file's events, decoded so that iterators can be copied and can jump to a span's end. A large
 * store is a mapped temporary file, which the kernel can page out. */
#ifndef DBP_COMPAT_STORE_H
#define DBP_COMPAT_STORE_H

#include "base/storage/store.h"

#include <dbpreader.h>
#include <stdatomic.h>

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
    pp_store_t events;
    uint8_t *bytes; /* all of them, from pp_store_map() */
    compat_chain_t threads[];
} compat_store_t;

/* These count a store's users. The last one frees it, and NULL is ignored. */
compat_store_t *compat_store_hold(compat_store_t *store);
void compat_store_release(compat_store_t *store);

static inline dbp_event_t *compat_store_at(const compat_store_t *store, compat_place_t place)
{
    return place ? (dbp_event_t *)(void *)(store->bytes + place) : NULL;
}

#endif
