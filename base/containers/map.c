/* Open addressing with linear probing. A slot is a hash (0 if unused), the key, then the value. */
#include "base/containers/map.h"

#include "base/containers/hash.h"
#include "base/containers/huge.h"

#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * PP_HASH_FACTOR;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t hash = mix(UINT64_C(0x243F6A8885A308D3), size), word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *at++;
    return mix(hash, word);
}

uint64_t pp_hash(const void *bytes, size_t size)
{
    return hash_bytes(bytes, size);
}

static size_t whole_words(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

static size_t value_offset(const pp_map_t *map)
{
    return sizeof(uint64_t) + whole_words(map->key_size);
}

static size_t slot_size(const pp_map_t *map)
{
    return value_offset(map) + whole_words(map->value_size);
}

static uint64_t *slot_at(const pp_map_t *map, size_t index)
{
    return (uint64_t *)(map->slots + (index & (map->capacity - 1)) * slot_size(map));
}

/* Keys of one word are the commonest, and a constant size spares them loops and calls. */
static inline uint64_t hash_key(const pp_map_t *map, const void *key)
{
    uint64_t hash = map->key_size == sizeof(uint64_t) ? hash_bytes(key, sizeof(uint64_t))
                                                      : hash_bytes(key, map->key_size);
    return hash | UINT64_C(1) << 63;
}

static bool has_key(const pp_map_t *map, const uint64_t *slot, const void *key)
{
    return map->key_size == sizeof(uint64_t) ? memcmp(slot + 1, key, sizeof(uint64_t)) == 0
                                             : memcmp(slot + 1, key, map->key_size) == 0;
}

/* The key's slot, or the unused one where it belongs. */
static inline uint64_t *probe(const pp_map_t *map, const void *key, uint64_t hash)
{
    for (size_t index = hash;; index++) {
        uint64_t *slot = slot_at(map, index);
        if (!*slot || (*slot == hash && has_key(map, slot, key)))
            return slot;
    }
}

static bool has_room(const pp_map_t *map, size_t total)
{
    return 4 * total <= 3 * map->capacity;
}

bool pp_map_reserve(pp_map_t *map, size_t total)
{
    if (has_room(map, total))
        return true;
    pp_map_t larger = *map;
    for (larger.capacity = 16; !has_room(&larger, total);)
        larger.capacity *= 2;
    larger.slots = pp_calloc_huge(larger.capacity, slot_size(map));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const uint64_t *slot = slot_at(map, i);
        if (*slot)
            memcpy(probe(&larger, slot + 1, *slot), slot, slot_size(map));
    }
    unsigned char *old = map->slots;
    map->slots = larger.slots;
    map->capacity = larger.capacity;
    free(old);
    return true;
}

void *pp_map_find(const pp_map_t *map, const void *key)
{
    if (!map->count)
        return NULL;
    uint64_t *slot = probe(map, key, hash_key(map, key));
    return *slot ? (char *)slot + value_offset(map) : NULL;
}

void pp_map_prefetch(const pp_map_t *map, const void *key)
{
    if (!map->capacity)
        return;
    uint64_t hash = hash_key(map, key);
    __builtin_prefetch(slot_at(map, hash));
    __builtin_prefetch(slot_at(map, hash + 2));
}

void *pp_map_put(pp_map_t *map, const void *key, bool *is_new)
{
    /* Only a new key may move the values. */
    if (!has_room(map, map->count + 1) && !pp_map_find(map, key) &&
        !pp_map_reserve(map, map->count + 1))
        return NULL;
    uint64_t hash = hash_key(map, key);
    uint64_t *slot = probe(map, key, hash);
    if (is_new)
        *is_new = !*slot;
    if (!*slot) {
        memset(slot, 0, slot_size(map));
        *slot = hash;
        memcpy(slot + 1, key, map->key_size);
        map->count++;
    }
    return (char *)slot + value_offset(map);
}

void pp_map_remove(pp_map_t *map, void *value)
{
    size_t mask = map->capacity - 1;
    size_t hole = ((unsigned char *)value - value_offset(map) - map->slots) / slot_size(map);
    /* Pull back each later entry whose probe passes over the hole. */
    for (size_t index = hole + 1; *slot_at(map, index); index++) {
        const uint64_t *slot = slot_at(map, index);
        if (((index - *slot) & mask) >= index - hole) {
            memcpy(slot_at(map, hole), slot, slot_size(map));
            hole = index;
        }
    }
    *slot_at(map, hole) = 0;
    map->count--;
}

void *pp_map_next(const pp_map_t *map, size_t *position)
{
    while (*position < map->capacity) {
        uint64_t *slot = slot_at(map, (*position)++);
        if (*slot)
            return (char *)slot + value_offset(map);
    }
    return NULL;
}

const void *pp_map_key(const pp_map_t *map, const void *value)
{
    return (const char *)value - whole_words(map->key_size);
}

void pp_map_free(pp_map_t *map)
{
    free(map->slots);
    map->slots = NULL;
    map->count = map->capacity = 0;
}
