/* Follows the dynamic sections that dl_iterate_phdr() leads to. */
#include "base/symbols/objects.h"

#include "base/threads/atomic.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HIDDEN_VERSION = 0x8000, SYMBOL_SHIFT = sizeof(ElfW(Addr)) == 8 ? 32 : 8 };

static void read_dynamic_section(object_t *object, const ElfW(Dyn) * entry)
{
    relocations_t *calls = &object->relocations[0], *others = &object->relocations[1];
    for (; entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the bias to some of these, depending on the architecture. */
        uintptr_t value = entry->d_un.d_ptr;
        const void *address = (void *)(value < object->bias ? value + object->bias : value);
        switch (entry->d_tag) {
        case DT_SYMTAB:
            object->symbols = address;
            break;
        case DT_STRTAB:
            object->names = address;
            break;
        case DT_STRSZ:
            object->names_size = value;
            break;
        case DT_VERSYM:
            object->versions = address;
            break;
        case DT_GNU_HASH:
            object->gnu_hash = address;
            break;
        case DT_HASH:
            object->hash = address;
            break;
        case DT_JMPREL:
            calls->entries = address;
            break;
        case DT_PLTRELSZ:
            calls->size = value;
            break;
        case DT_PLTREL:
            calls->entry_size = value == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
            break;
        case DT_RELA:
        case DT_REL:
            others->entries = address;
            break;
        case DT_RELASZ:
        case DT_RELSZ:
            others->size = value;
            break;
        case DT_RELAENT:
        case DT_RELENT:
            others->entry_size = value;
            break;
        default:
            break;
        }
    }
}

static object_t read_object(const struct dl_phdr_info *info)
{
    object_t object = {.path = info->dlpi_name, .bias = info->dlpi_addr};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        uintptr_t start = object.bias + header->p_vaddr, end = start + header->p_memsz;
        if (header->p_type == PT_LOAD) { /* these come in ascending order */
            object.start = object.size ? object.start : start;
            object.size = end - object.start;
        } else if (header->p_type == PT_GNU_RELRO) {
            object.relro_start = start;
            object.relro_end = end;
        } else if (header->p_type == PT_GNU_EH_FRAME) {
            object.unwind_index = (const uint8_t *)start;
        } else if (header->p_type == PT_DYNAMIC) {
            read_dynamic_section(&object, (const ElfW(Dyn) *)start);
        }
    }
    return object;
}

object_t object_of_map(const struct link_map *map)
{
    object_t object = {.path = map->l_name, .bias = map->l_addr};
    if (map->l_ld)
        read_dynamic_section(&object, map->l_ld);
    return object;
}

typedef struct {
    bool (*visit)(const object_t *object, void *argument);
    void *argument;
} visitor_t;

static int visit_one(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const visitor_t *visitor = data;
    object_t object = read_object(info);
    return visitor->visit(&object, visitor->argument);
}

bool objects_visit(bool (*visit)(const object_t *object, void *argument), void *argument)
{
    return dl_iterate_phdr(visit_one, &(visitor_t){visit, argument}) != 0;
}

typedef struct {
    const void *address;
    object_t *found;
} search_t;

static bool match_address(const object_t *object, void *data)
{
    const search_t *search = data;
    *search->found = *object;
    return object_contains(object, search->address);
}

bool object_find(const void *address, object_t *object)
{
    return objects_visit(match_address, &(search_t){address, object});
}

static void *function_at(const object_t *object, size_t index, const char *name)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    bool is_match = symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
                    !(object->versions && object->versions[index] & HIDDEN_VERSION) &&
                    strcmp(object->names + symbol->st_name, name) == 0;
    return is_match ? (void *)(object->bias + symbol->st_value) : NULL;
}

/* The table has four words, a Bloom filter, the buckets, and a word for each symbol from
 * `first_symbol` on, whose lowest bit ends its bucket. */
static void *search_gnu_hash(const object_t *object, const char *name)
{
    uint32_t nb_buckets = object->gnu_hash[0], first_symbol = object->gnu_hash[1], hash = 5381;
    const uint32_t *buckets = object->gnu_hash + 4 + object->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
    for (const char *at = name; *at; at++)
        hash = 33 * hash + (unsigned char)*at;
    for (uint32_t i = nb_buckets ? buckets[hash % nb_buckets] : 0; i; i++) {
        void *function = function_at(object, i, name);
        if (function || buckets[nb_buckets + i - first_symbol] & 1)
            return function;
    }
    return NULL;
}

void *object_function(const object_t *object, const char *name)
{
    if (!object->symbols || !object->names)
        return NULL;
    if (object->gnu_hash)
        return search_gnu_hash(object, name);
    void *function = NULL;
    for (size_t i = 1; object->hash && i < object->hash[1] && !function; i++)
        function = function_at(object, i, name);
    return function;
}

/* The index has a version, three encodings, a pointer and a count. Then it has two offsets for each
 * function, in order: to the function, and to its description, whose fourth word is its size. All
 * linkers use the encodings that are tested for. */
bool object_function_extent(const object_t *object, uintptr_t address, uintptr_t *start,
                            uintptr_t *end)
{
    const uint8_t *index = object->unwind_index;
    if (!index || memcmp(index, "\x01\x1B\x03\x3B", 4) != 0)
        return false;
    const int32_t *pairs = (const int32_t *)index + 3;
    size_t low = 0, high = (uint32_t)pairs[-1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)index + (uintptr_t)(intptr_t)pairs[2 * middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    uint32_t size;
    memcpy(&size, index + pairs[2 * low - 1] + 3 * sizeof size, sizeof size);
    *start = (uintptr_t)index + (uintptr_t)(intptr_t)pairs[2 * low - 2];
    *end = *start + size;
    return address < *end;
}

/* The second word of either hash table bounds the symbols that can be undefined. */
bool object_imports(const object_t *object, const char *name)
{
    const uint32_t *table = object->hash ? object->hash : object->gnu_hash;
    for (size_t i = 1; table && object->symbols && object->names && i < table[1]; i++)
        if (object->symbols[i].st_shndx == SHN_UNDEF &&
            strcmp(object->names + object->symbols[i].st_name, name) == 0)
            return true;
    return false;
}

/* The relocation at a position that counts the bytes of both tables, or NULL after the last. */
static const ElfW(Rel) * next_relocation(const object_t *object, size_t *position)
{
    size_t offset = *position;
    for (size_t i = 0; i < 2; i++) {
        const relocations_t *table = &object->relocations[i];
        if (offset < table->size && table->entry_size) {
            *position += table->entry_size;
            return (const ElfW(Rel) *)(table->entries + offset);
        }
        offset -= table->size;
    }
    return NULL;
}

bool object_next_import(const object_t *object, size_t *position, import_t *import)
{
    for (const ElfW(Rel) * entry; (entry = next_relocation(object, position));) {
        size_t index = entry->r_info >> SYMBOL_SHIFT;
        if (!index || entry->r_offset % sizeof(void *))
            continue;
        const ElfW(Sym) *symbol = &object->symbols[index];
        *import =
            (import_t){object->names + symbol->st_name, (void **)(object->bias + entry->r_offset),
                       symbol->st_shndx == SHN_UNDEF};
        return true;
    }
    return false;
}

/* The loader protects the pages from that of the part's start up to, but without, that of its end.
 */
bool object_redirect(const object_t *object, const import_t *import, void *function)
{
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE), page = (uintptr_t)import->slot & -size;
    bool is_protected = page >= (object->relro_start & -size) && page < (object->relro_end & -size);
    if (is_protected && mprotect((void *)page, size, PROT_READ | PROT_WRITE) != 0)
        return false;
    pp_store_relaxed(import->slot, function);
    if (is_protected)
        mprotect((void *)page, size, PROT_READ);
    return true;
}

static int match_segment(struct dl_phdr_info *info, size_t size, void *wanted)
{
    (void)size;
    segment_t *segment = wanted;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && header->p_flags & PF_X &&
            segment->address - start < header->p_memsz) {
            *segment = (segment_t){segment->address,
                                   start,
                                   header->p_memsz,
                                   {info->dlpi_name, info->dlpi_addr},
                                   header->p_flags & PF_R};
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
