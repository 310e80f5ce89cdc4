/* The table of a history: for each address, the last two groups of tasks that accessed it. Every
 * `depend` item searches it, so it is inline and of one type, which is several times faster than
 * base/containers/map.h. Places move when the table grows, and are never removed. */
#ifndef PP_BACKENDS_OPENMP_PLACES_H
#define PP_BACKENDS_OPENMP_PLACES_H

#include "base/containers/array.h"
#include "base/containers/hash.h"
#include "base/threads/atomic.h"

typedef PP_ARRAY(uint64_t) predecessors_t;

/* Most groups are one writer, which needs no allocation. */
typedef struct {
    uint64_t newest; /* 0 if the group is empty */
    predecessors_t *others;
} group_t;

typedef struct {
    uint64_t address;
    group_t last, before;
    uint8_t kind; /* of the access of `last` */
    bool is_cut;  /* a group was too large to keep whole */
    bool is_used;
} place_t;

/* A zeroed one is empty. */
typedef struct {
    place_t *slots;
    size_t count, capacity;
    unsigned shift; /* takes a hash to a slot */
} places_t;

/* The address's place, or the unused one where it belongs. The table must have slots. */
static inline place_t *places_find(const places_t *places, uint64_t address)
{
    /* Two rounds: after one, the addresses of some strides would pile up. */
    uint64_t mixed = address * PP_HASH_FACTOR;
    place_t *place = &places->slots[(mixed ^ mixed >> 32) * PP_HASH_FACTOR >> places->shift];
    while (pp_unlikely(place->address != address) && place->is_used)
        if (++place == places->slots + places->capacity)
            place = places->slots;
    return place;
}

/* Makes room for one more place. False without memory. */
bool places_reserve(places_t *places);

/* Frees the groups too, and leaves the table empty. */
void places_free(places_t *places);

static inline void group_free(const group_t *group)
{
    if (group->others) {
        free(group->others->items);
        free(group->others);
    }
}

static inline size_t group_nb_others(const group_t *group)
{
    return group->others ? group->others->count : 0;
}

static inline void place_free(const place_t *place)
{
    group_free(&place->last);
    group_free(&place->before);
}

#endif
