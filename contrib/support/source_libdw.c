/* Reads symbols and debug information with libdw. */
#include "contrib/support/source.h"

#include "parsec_prof/containers/array.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

enum { MAX_NESTING = 32 };

typedef struct {
    char *path;
    uintptr_t bias;
    Dwfl_Module *module; /* NULL if it cannot be read */
} opened_t;

static PP_ARRAY(opened_t) opened;

static Dwfl_Module *read_module(const module_t *module)
{
    /* The standard search for debug files may ask a server, and the program would wait for it. */
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    Dwfl *session = dwfl_begin(&callbacks);
    if (!session)
        return NULL;
    Dwfl_Module *read =
        dwfl_report_elf(session, module->path, module->path, -1, module->bias, true);
    dwfl_report_end(session, NULL, NULL);
    if (!read)
        dwfl_end(session);
    return read;
}

static Dwfl_Module *open_module(const module_t *module)
{
    for (size_t i = 0; i < opened.count; i++)
        if (opened.items[i].bias == module->bias && !strcmp(opened.items[i].path, module->path))
            return opened.items[i].module;
    char *path = strdup(module->path);
    if (!path || !pp_array_add(&opened, (opened_t){path, module->bias, NULL})) {
        free(path);
        return NULL;
    }
    return opened.items[opened.count - 1].module = read_module(module);
}

/* libdw's own search needs .debug_aranges, which Clang does not write. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uintptr_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

/* Of the rows at a function's entry, the first is the construct's, and the others its body's. */
static Dwarf_Line *first_row_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr start;
        bool is_end, is_statement;
        if (dwarf_lineaddr(row, &start) == 0 && start == address &&
            dwarf_lineendsequence(row, &is_end) == 0 && !is_end &&
            dwarf_linebeginstatement(row, &is_statement) == 0 && is_statement)
            return row;
    }
    return dwarf_getsrc_die(unit, address);
}

static bool is_written_by_user(const char *name)
{
    return name && !strchr(name, '.') && strncmp(name, "__omp_", 6) != 0 &&
           strncmp(name, "operator()", 10) != 0;
}

static void consider_function(Dwarf_Die *function, source_t *source, int *best_line)
{
    int line;
    if (dwarf_hasattr(function, DW_AT_declaration) || dwarf_decl_line(function, &line) != 0 ||
        line > source->line || line <= *best_line || !is_written_by_user(dwarf_diename(function)))
        return;
    /* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's own. */
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return;
    const char *file = dwarf_filesrc(files, index, NULL, NULL);
    if (file && strcmp(basename(file), basename(source->file)) == 0) {
        source->function = dwarf_diename(function);
        *best_line = line;
    }
}

/* Clang does not say which function it outlined a construct from, so this takes the last one that
 * begins before the construct's line. */
static void find_function(Dwarf_Die *scope, int depth, source_t *source, int *best_line)
{
    Dwarf_Die child;
    bool is_local = dwarf_tag(scope) == DW_TAG_subprogram;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_class = tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
        if (tag == DW_TAG_subprogram)
            consider_function(&child, source, best_line);
        if (depth < MAX_NESTING && (tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
                                    tag == DW_TAG_module || (is_class && !is_local)))
            find_function(&child, depth + 1, source, best_line);
    }
}

source_t source_find(const module_t *module, uintptr_t address, bool is_entry)
{
    source_t source = {0};
    Dwfl_Module *read = open_module(module);
    if (!read)
        return source;
    address -= !is_entry; /* into the call */
    GElf_Off offset;
    GElf_Sym symbol;
    source.symbol = dwfl_module_addrinfo(read, address, &offset, &symbol, NULL, NULL, NULL);
    if (source.symbol && offset >= symbol.st_size)
        source.symbol = NULL;
    Dwarf_Addr bias;
    Dwarf_Die *unit = find_unit(read, address, &bias);
    if (!unit)
        return source;
    Dwarf_Line *row =
        is_entry ? first_row_at(unit, address - bias) : dwarf_getsrc_die(unit, address - bias);
    if (!row || dwarf_lineno(row, &source.line) != 0 || source.line <= 0)
        return source;
    source.file = dwarf_linesrc(row, NULL, NULL);
    int best_line = 0;
    if (source.file)
        find_function(unit, 0, &source, &best_line);
    return source;
}
