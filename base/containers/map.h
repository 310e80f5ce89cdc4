/* A hash map with keys and values of fixed sizes. Keys are compared as bytes, so they must have no
 * padding. Values are aligned to 8 bytes, and move when an entry is added or removed. */
#ifndef PP_BASE_CONTAINERS_MAP_H
#define PP_BASE_CONTAINERS_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t key_size, value_size;
    size_t count, capacity;
    unsigned char *slots;
} pp_map_t;

/* An empty map, which holds no memory yet. */
#define PP_MAP(key_type, value_type)                                                               \
    ((pp_map_t){.key_size = sizeof(key_type), .value_size = sizeof(value_type)})

/* The key's value, or NULL. */
void *pp_map_find(const pp_map_t *map, const void *key);

/* The key's value, zeroed if it is new; NULL without memory. `is_new` may be NULL. */
void *pp_map_put(pp_map_t *map, const void *key, bool *is_new);

/* Starts to fetch the memory that a search for the key will need. */
void pp_map_prefetch(const pp_map_t *map, const void *key);

/* Makes room for `total` entries. False without memory. */
bool pp_map_reserve(pp_map_t *map, size_t total);

/* Removes the entry of a value that the map returned. */
void pp_map_remove(pp_map_t *map, void *value);

/* Visits the values in no order: start with *position at 0, and stop at NULL. */
void *pp_map_next(const pp_map_t *map, size_t *position);

/* The key of a value that the map returned. */
const void *pp_map_key(const pp_map_t *map, const void *value);

/* Leaves the map empty and usable. */
void pp_map_free(pp_map_t *map);

/* Do not change it: shortened C++ names end in this hash, and users' filters list them. */
uint64_t pp_hash(const void *bytes, size_t size);

#endif
