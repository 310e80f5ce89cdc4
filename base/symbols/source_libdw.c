/* Reads symbols and debug information with libdw. */
#include "base/symbols/source.h"

#include "base/containers/array.h"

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

/* The constant in the first of a call's parameters that has one, or 0. */
static Dwarf_Addr address_passed(Dwarf_Die *call)
{
    Dwarf_Die parameter;
    for (int end = dwarf_child(call, &parameter); !end;
         end = dwarf_siblingof(&parameter, &parameter)) {
        Dwarf_Attribute value;
        Dwarf_Op *steps;
        size_t count;
        if ((dwarf_attr(&parameter, DW_AT_call_value, &value) ||
             dwarf_attr(&parameter, DW_AT_GNU_call_site_value, &value)) &&
            dwarf_getlocation(&value, &steps, &count) == 0 && count == 1 &&
            steps->atom == DW_OP_addr)
            return steps->number;
    }
    return 0;
}

/* The same for the call that returns to `back`, wherever it is below `scope`. */
static Dwarf_Addr find_address_passed(Dwarf_Die *scope, int depth, Dwarf_Addr back)
{
    Dwarf_Die child;
    Dwarf_Addr found = 0, at;
    for (int end = dwarf_child(scope, &child); !end && !found;
         end = dwarf_siblingof(&child, &child)) {
        Dwarf_Attribute place;
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
            unsigned name = tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
            if (dwarf_formaddr(dwarf_attr(&child, name, &place), &at) == 0 && at == back)
                found = address_passed(&child);
        } else if (depth < MAX_NESTING) {
            found = find_address_passed(&child, depth + 1, back);
        }
    }
    return found;
}

/* The child of `unit` that has the address, or else the unit: a nested function is outside the
 * range of its parent. */
static Dwarf_Die top_scope_at(Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(unit, &child); !end; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_subprogram && dwarf_haspc(&child, address) > 0)
            return child;
    return *unit;
}

/* GCC gives the call that forks a region the row of whatever came before it, which may be some
 * inlined function's. The body that it passes has the construct's. */
static Dwarf_Line *row_of_call(Dwfl_Module *module, Dwarf_Die *unit, Dwarf_Addr bias,
                               Dwarf_Addr inside)
{
    Dwarf_Die scope = top_scope_at(unit, inside);
    Dwarf_Addr body = find_address_passed(&scope, 0, inside + 1);
    const char *symbol = body ? dwfl_module_addrname(module, body + bias) : NULL;
    return symbol && strstr(symbol, "._omp_fn.") && dwarf_haspc(unit, body) > 0
               ? first_row_at(unit, body)
               : dwarf_getsrc_die(unit, inside);
}

static bool is_written_by_user(const char *name)
{
    return name && !strchr(name, '.') && strncmp(name, "__omp_", 6) != 0 &&
           strncmp(name, "operator()", 10) != 0;
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's own. */
static const char *file_of_declaration(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

/* Clang declares a task's function at the construct. Newer releases may give its entry no row but
 * that of some inlined function. */
static bool locate_task_of_clang(Dwarf_Die *unit, Dwarf_Addr entry, source_t *source)
{
    if (!source->symbol || !strstr(source->symbol, ".omp_task_entry."))
        return false;
    Dwarf_Die function = top_scope_at(unit, entry);
    return dwarf_decl_line(&function, &source->line) == 0 && source->line > 0 &&
           (source->file = file_of_declaration(&function));
}

static void consider_function(Dwarf_Die *function, source_t *source, int *best_line)
{
    int line;
    if (dwarf_hasattr(function, DW_AT_declaration) || dwarf_decl_line(function, &line) != 0 ||
        line > source->line || line <= *best_line || !is_written_by_user(dwarf_diename(function)))
        return;
    const char *file = file_of_declaration(function);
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
    if (!is_entry || !locate_task_of_clang(unit, address - bias, &source)) {
        Dwarf_Line *row = is_entry ? first_row_at(unit, address - bias)
                                   : row_of_call(read, unit, bias, address - bias);
        if (!row || dwarf_lineno(row, &source.line) != 0 || source.line <= 0)
            return source;
        source.file = dwarf_linesrc(row, NULL, NULL);
    }
    Dwarf_Attribute directory;
    source.directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &directory));
    int best_line = 0;
    if (source.file)
        find_function(unit, 0, &source, &best_line);
    return source;
}
