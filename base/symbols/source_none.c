/* Without libdw, nothing is known of the source. */
#include "base/symbols/source.h"

source_t source_find(const module_t *module, point_t point)
{
    (void)module, (void)point;
    return (source_t){0};
}

const char *source_symbol(const module_t *module, uintptr_t address)
{
    (void)module, (void)address;
    return NULL;
}
