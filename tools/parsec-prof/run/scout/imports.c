/* Walks the undefined symbols of the loaded objects, as the dynamic linker would bind them. */
#include "tools/parsec-prof/run/scout/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

typedef struct {
    const ElfW(Sym) * symbols;
    const char *texts;
    const ElfW(Half) * versions;
    const ElfW(Verneed) * needs;
    size_t count; /* of the symbols that can be undefined */
} tables_t;

bool scout_is_library(const char *path, const char *library)
{
    const char *name = basename(path);
    size_t length = strlen(library);
    return strncmp(name, library, length) == 0 && (name[length] == '.' || name[length] == '-');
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
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = at;
        else if (entry->d_tag == DT_VERNEED)
            tables.needs = at;
        else if (entry->d_tag == DT_HASH || (entry->d_tag == DT_GNU_HASH && !tables.count))
            tables.count = ((const ElfW(Word) *)at)[1];
    }
    return tables;
}

/* The name of a version that the object needs from libgomp, or NULL. */
static const char *version_in_libgomp(const tables_t *tables, unsigned number)
{
    const ElfW(Verneed) *need = tables->needs;
    while (!scout_is_library(tables->texts + need->vn_file, "libgomp")) {
        if (!need->vn_next)
            return NULL;
        need = (const void *)((const char *)need + need->vn_next);
    }
    const ElfW(Vernaux) *version = (const void *)((const char *)need + need->vn_aux);
    for (unsigned i = 0; i < need->vn_cnt; i++) {
        if (version->vna_other == number)
            return tables->texts + version->vna_name;
        version = (const void *)((const char *)version + version->vna_next);
    }
    return NULL;
}

static const char *find_in(const struct link_map *object)
{
    tables_t tables = read_tables(object);
    if (!tables.symbols || !tables.texts || !tables.versions || !tables.needs)
        return NULL;
    for (size_t i = 1; i < tables.count; i++) {
        const char *name = tables.texts + tables.symbols[i].st_name;
        if (strncmp(name, "GOMP_", 5) != 0 && strncmp(name, "omp_", 4) != 0)
            continue;
        const char *version = version_in_libgomp(&tables, tables.versions[i] & 0x7FFF);
        void *function = version ? dlvsym(RTLD_DEFAULT, name, version) : NULL;
        Dl_info owner;
        if (function && dladdr(function, &owner) && scout_is_library(owner.dli_fname, "libgomp"))
            return name;
    }
    return NULL;
}

const char *scout_import_from_libgomp(void)
{
    const char *name = NULL;
    for (const struct link_map *object = _r_debug.r_map; object && !name; object = object->l_next)
        name = find_in(object);
    return name;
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
