/* Reads the table with libelf and sorts it once: libdw would go through it for each address. */
#include "base/symbols/symbols.h"

#include "base/symbols/demangle.h"
#include "base/symbols/fortran.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <unistd.h>

/* The file stays mapped, and takes none of the host's descriptors. */
static Elf *open_elf(const char *path)
{
    elf_version(EV_CURRENT);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDDONE);
    close(fd);
    return elf;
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

static bool add_table(pp_symbols_t *symbols, Elf_Data *table, size_t names_section)
{
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(table, i, &entry); i++) {
        const char *name = elf_strptr(symbols->elf, names_section, entry.st_name);
        unsigned type = GELF_ST_TYPE(entry.st_info);
        if (!name || !*name)
            continue;
        symbols->has_fortran |= shows_fortran(type, name);
        pp_symbol_t symbol = {entry.st_value, name, entry.st_shndx != SHN_UNDEF && entry.st_size};
        if (type == STT_FUNC && !pp_array_add(&symbols->list, symbol))
            return false;
    }
    return table != NULL;
}

static bool add_tables(pp_symbols_t *symbols)
{
    GElf_Shdr header;
    symbols->is_stripped = true;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols->elf, section));) {
        if (!gelf_getshdr(section, &header))
            return false;
        symbols->is_stripped &= header.sh_type != SHT_SYMTAB;
        if ((header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) &&
            !add_table(symbols, elf_getdata(section, NULL), header.sh_link))
            return false;
    }
    return elf_nextscn(symbols->elf, NULL) != NULL;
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
static bool is_other_routine(const char *symbol, const char *other)
{
    pp_fortran_name_t own = parts_of(symbol), theirs;
    if (!own.module)
        return !pp_fortran_name(other, &theirs);
    return strncmp(symbol, other, (size_t)(own.routine - symbol)) != 0;
}

/* Whether a Fortran routine's own name also names another module's routine, or for one outside a
 * module, a C function. */
static bool is_ambiguous(const pp_symbols_t *symbols, const char *symbol)
{
    const char *const *first = symbols->by_routine.items;
    const char *const *end = first + symbols->by_routine.count;
    const char *const *at =
        first ? bsearch(&symbol, first, symbols->by_routine.count, sizeof *first, compare_routines)
              : NULL;
    while (at && at > first && compare_routines(&symbol, at - 1) == 0)
        at--;
    for (; at && at < end && compare_routines(&symbol, at) == 0; at++)
        if (is_other_routine(symbol, *at))
            return true;
    return false;
}

char *pp_function_name_in(const pp_symbols_t *symbols, const char *symbol)
{
    pp_fortran_name_t parts;
    if (!pp_fortran_name(symbol, &parts) || !(parts.module || symbols->has_fortran))
        return pp_function_name(symbol);
    bool is_shared = is_ambiguous(symbols, symbol);
    if (is_shared && !parts.module)
        return pp_function_name(symbol);
    char *name;
    if (asprintf(&name, "%.*s%s%.*s", is_shared ? parts.module_length : 0,
                 is_shared ? parts.module : "", is_shared ? "::" : "", parts.routine_length,
                 parts.routine) < 0)
        return NULL;
    pp_shorten_name(name);
    return name;
}

bool pp_symbols_read(pp_symbols_t *symbols, const char *path)
{
    *symbols = (pp_symbols_t){.elf = open_elf(path)};
    if (elf_kind(symbols->elf) != ELF_K_ELF || !add_tables(symbols) || !sort_routines(symbols)) {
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
    elf_end(symbols->elf);
    pp_array_free(&symbols->list);
    pp_array_free(&symbols->by_routine);
    *symbols = (pp_symbols_t){0};
}
