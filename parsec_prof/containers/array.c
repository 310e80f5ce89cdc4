/* Grows arrays by doubling. */
#include "parsec_prof/containers/array.h"

bool pp_array_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
    size_t wanted = total > 2 * *capacity ? total : 2 * *capacity;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, wanted, item_size);
    if (!memory)
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}
