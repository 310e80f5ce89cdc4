/* Walks the program headers: dladdr() would deadlock on a thread that a library's constructor waits
 * for. */
#include "base/symbols/segment.h"

#include <link.h>

static int match_segment(struct dl_phdr_info *info, size_t size, void *wanted)
{
    (void)size;
    segment_t *segment = wanted;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && header->p_flags & PF_X &&
            segment->address - start < header->p_memsz) {
            *segment = (segment_t){
                segment->address, start, header->p_memsz, {info->dlpi_name, info->dlpi_addr}};
            return 1;
        }
    }
    return 0;
}

bool segment_find(const void *address, segment_t *segment)
{
    segment->address = (uintptr_t)address;
    return dl_iterate_phdr(match_segment, segment) != 0;
}
