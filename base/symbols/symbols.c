/* Sorts the table once: libdw, which is optional, goes through all of it for each address. */
#include "base/symbols/symbols.h"

#include "base/symbols/fortran.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map_file(pp_symbols_t *symbols, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status;
    void *file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
                     ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                     : MAP_FAILED;
    close(fd);
    if (file == MAP_FAILED)
        return false;
    symbols->file = file;
    symbols->size = (size_t)status.st_size;
    return true;
}

/* NULL unless these bytes are in the file, and aligned. */
static const void *part(const pp_symbols_t *symbols, uint64_t offset, uint64_t size, size_t align)
{
    return offset <= symbols->size && size <= symbols->size - offset && offset % align == 0
               ? (const char *)symbols->file + offset
               : NULL;
}

static bool shows_fortran(unsigned type, const char *name)
{
    const char *suffix = type == STT_FILE ? strrchr(name, '.') : NULL;
    if (suffix)
        return suffix[1] == 'f' || suffix[1] == 'F'; /* as .f, .F90 and .for do */
    pp_fortran_name_t parts;
    return strncmp(name, "_gfortran_", strlen("_gfortran_")) == 0 ||
           (*name == '_' && pp_fortran_name(name, &parts));
}

static bool add_table(pp_symbols_t *symbols, const ElfW(Shdr) * table, const ElfW(Shdr) * strings)
{
    const ElfW(Sym) *entries = part(symbols, table->sh_offset, table->sh_size, sizeof(void *));
    const char *names = part(symbols, strings->sh_offset, strings->sh_size, 1);
    if (!entries || !names || !strings->sh_size || names[strings->sh_size - 1])
        return false;
    for (size_t i = 0; i < table->sh_size / sizeof *entries; i++) {
        const ElfW(Sym) *entry = &entries[i];
        unsigned type = ELF64_ST_TYPE(entry->st_info);
        if (entry->st_name >= strings->sh_size || !names[entry->st_name])
            continue;
        symbols->has_fortran |= shows_fortran(type, names + entry->st_name);
        if (type == STT_FUNC &&
            !pp_array_add(&symbols->list,
                          (pp_symbol_t){entry->st_value, names + entry->st_name,
                                        entry->st_shndx != SHN_UNDEF && entry->st_size}))
            return false;
    }
    return true;
}

static bool add_tables(pp_symbols_t *symbols)
{
    const ElfW(Ehdr) *header = part(symbols, 0, sizeof *header, 1);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shentsize != sizeof(ElfW(Shdr)))
        return false;
    size_t count = header->e_shnum;
    const ElfW(Shdr) *sections =
        part(symbols, header->e_shoff, count * sizeof *sections, sizeof(void *));
    symbols->is_stripped = true;
    for (size_t i = 0; sections && i < count; i++) {
        const ElfW(Shdr) *section = &sections[i];
        symbols->is_stripped &= section->sh_type != SHT_SYMTAB;
        if ((section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM) &&
            (section->sh_link >= count ||
             !add_table(symbols, section, &sections[section->sh_link])))
            return false;
    }
    return sections != NULL;
}

static int compare_symbols(const void *left, const void *right)
{
    const pp_symbol_t *a = left, *b = right;
    return a->address != b->address ? PP_COMPARE(a->address, b->address) : strcmp(a->name, b->name);
}

static pp_fortran_name_t parts_of(const char *symbol)
{
    pp_fortran_name_t parts;
    return pp_fortran_name(symbol, &parts)
               ? parts
               : (pp_fortran_name_t){.routine = symbol,
                                     .routine_length = (int)strcspn(symbol, ".@")};
}

static int compare_routines(const void *left, const void *right)
{
    pp_fortran_name_t a = parts_of(*(const char *const *)left),
                      b = parts_of(*(const char *const *)right);
    return a.routine_length != b.routine_length
               ? PP_COMPARE(a.routine_length, b.routine_length)
               : memcmp(a.routine, b.routine, (size_t)a.routine_length);
}

static bool sort_routines(pp_symbols_t *symbols)
{
    for (size_t i = 0; symbols->has_fortran && i < symbols->list.count; i++)
        if (symbols->list.items[i].has_code &&
            !pp_array_add(&symbols->by_routine, symbols->list.items[i].name))
            return false;
    pp_array_sort(&symbols->by_routine, compare_routines);
    return true;
}

/* Both have one routine's name. The compiler's clones of a routine differ only after that. */
static bool is_rival(const char *symbol, const char *other)
{
    pp_fortran_name_t own = parts_of(symbol), theirs;
    if (!own.module)
        return !pp_fortran_name(other, &theirs);
    return strncmp(symbol, other, (size_t)(own.routine - symbol)) != 0;
}

bool pp_symbols_is_ambiguous(const pp_symbols_t *symbols, const char *symbol)
{
    const char *const *first = symbols->by_routine.items, *const *end =
                                                              first + symbols->by_routine.count;
    const char *const *at =
        first ? bsearch(&symbol, first, symbols->by_routine.count, sizeof *first, compare_routines)
              : NULL;
    while (at && at > first && compare_routines(&symbol, at - 1) == 0)
        at--;
    for (; at && at < end && compare_routines(&symbol, at) == 0; at++)
        if (is_rival(symbol, *at))
            return true;
    return false;
}

bool pp_symbols_read(pp_symbols_t *symbols, const char *path)
{
    *symbols = (pp_symbols_t){0};
    if (!map_file(symbols, path) || !add_tables(symbols) || !sort_routines(symbols)) {
        pp_symbols_free(symbols);
        return false;
    }
    pp_array_sort(&symbols->list, compare_symbols);
    return true;
}

const char *pp_symbols_find(const pp_symbols_t *symbols, uintptr_t address)
{
    const pp_symbol_t *list = symbols->list.items;
    size_t low = 0, high = symbols->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < symbols->list.count && list[low].address == address ? list[low].name : NULL;
}

void pp_symbols_free(pp_symbols_t *symbols)
{
    if (symbols->file)
        munmap(symbols->file, symbols->size);
    pp_array_free(&symbols->list);
    pp_array_free(&symbols->by_routine);
    *symbols = (pp_symbols_t){0};
}
