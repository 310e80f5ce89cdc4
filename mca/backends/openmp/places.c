/* Open addressing with linear probing. */
#include "mca/backends/openmp/places.h"

#include "base/containers/huge.h"

/* A collision costs a mispredicted branch, so a table is kept sparse while that is cheap. */
enum { LEAST_CAPACITY = 16, SMALL_CAPACITY = 1024 };

bool places_reserve(places_t *places)
{
    if (4 * places->count < (places->capacity < SMALL_CAPACITY ? 1 : 3) * places->capacity)
        return true;
    places_t larger = {.count = places->count,
                       .capacity = places->capacity ? 2 * places->capacity : LEAST_CAPACITY};
    larger.shift = 64 - __builtin_ctzl(larger.capacity);
    larger.slots = pp_calloc_huge(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < places->capacity; i++)
        if (places->slots[i].is_used)
            *places_find(&larger, places->slots[i].address) = places->slots[i];
    free(places->slots);
    *places = larger;
    return true;
}

void places_free(places_t *places)
{
    for (size_t i = 0; i < places->capacity; i++)
        place_free(&places->slots[i]);
    free(places->slots);
    *places = (places_t){0};
}
