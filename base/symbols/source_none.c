/* Without libdw, nothing is known of the source. */
#include "base/symbols/source.h"

source_t source_find(const module_t *module, uintptr_t address, bool is_entry)
{
    (void)module, (void)address, (void)is_entry;
    return (source_t){0};
}
