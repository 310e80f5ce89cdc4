/* Walks the loaded objects, and their undefined symbols. */
#include "tools/parsec-prof/run/scout/imports.h"

#include <link.h>
#include <string.h>

typedef struct {
    const ElfW(Sym) * symbols;
    const char *texts;
    size_t count; /* of the symbols that can be undefined */
} tables_t;

bool scout_is_loaded(const char *library)
{
    size_t length = strlen(library);
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        const char *name = basename(object->l_name);
        if (strncmp(name, library, length) == 0 && (name[length] == '.' || name[length] == '-'))
            return true;
    }
    return false;
}

static tables_t read_tables(const struct link_map *object)
{
    tables_t tables = {0};
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        /* The dynamic linker has relocated some of these, depending on the architecture. */
        ElfW(Addr) address = entry->d_un.d_ptr;
        const void *at = (void *)(address < object->l_addr ? address + object->l_addr : address);
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = at;
        else if (entry->d_tag == DT_STRTAB)
            tables.texts = at;
        else if (entry->d_tag == DT_HASH || (entry->d_tag == DT_GNU_HASH && !tables.count))
            tables.count = ((const ElfW(Word) *)at)[1];
    }
    return tables;
}

bool scout_imports(const char *name)
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        tables_t tables = read_tables(object);
        for (size_t i = 1; tables.symbols && tables.texts && i < tables.count; i++)
            if (tables.symbols[i].st_shndx == SHN_UNDEF &&
                strcmp(tables.texts + tables.symbols[i].st_name, name) == 0)
                return true;
    }
    return false;
}
