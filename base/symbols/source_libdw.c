/* Reads symbols and debug information with libdw. */
#include "base/symbols/source.h"

#include "base/containers/array.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

enum { MAX_NESTING = 32, LONGEST_CALL = 6 };

/* ---- Modules, and an index of the functions in each unit that has been asked about ---- */

typedef struct {
    Dwarf_Die die;
    bool has_code;
    const char *name; /* NULL unless the user wrote the function */
    const char *file; /* without its folder */
    int line;
} function_t;

typedef struct {
    Dwarf_Die die;
    Dwarf_Addr bias;
    Dwarf_Lines *rows; /* by address */
    size_t nb_rows;
    PP_ARRAY(function_t) functions;
} unit_t;

typedef struct {
    char *path;
    uintptr_t bias;
    Dwfl_Module *module; /* NULL if it cannot be read */
    PP_ARRAY(unit_t) units;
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

static opened_t *open_module(const module_t *module)
{
    for (size_t i = 0; i < opened.count; i++)
        if (opened.items[i].bias == module->bias && !strcmp(opened.items[i].path, module->path))
            return &opened.items[i];
    char *path = strdup(module->path);
    opened_t *entry = path ? pp_array_push(&opened) : NULL;
    if (entry)
        *entry = (opened_t){.path = path, .bias = module->bias, .module = read_module(module)};
    else
        free(path);
    return entry;
}

static bool is_written_by_user(const char *name)
{
    return name && !strchr(name, '.') && strncmp(name, "__omp_", 6) != 0 &&
           strncmp(name, "operator()", 10) != 0;
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's own. */
static const char *file_named_by(Dwarf_Attribute *attribute)
{
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(attribute, &index) != 0 ||
        !dwarf_cu_die(attribute->cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

static const char *file_of_declaration(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    return file_named_by(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute));
}

/* gfortran adds a main() that calls the main program, and declares it at some line of that. */
static bool is_main_of_fortran(Dwarf_Die *function, const char *name)
{
    Dwarf_Die unit;
    if (strcmp(name, "main") != 0 || dwarf_hasattr(function, DW_AT_main_subprogram) ||
        !dwarf_diecu(function, &unit, NULL, NULL))
        return false;
    int language = dwarf_srclang(&unit);
    return language == DW_LANG_Fortran90 || language == DW_LANG_Fortran95 ||
           language == DW_LANG_Fortran03 || language == DW_LANG_Fortran08;
}

static function_t describe_function(Dwarf_Die *die)
{
    function_t function = {.die = *die,
                           .has_code = dwarf_hasattr(die, DW_AT_low_pc) ||
                                       dwarf_hasattr(die, DW_AT_ranges)};
    const char *name = dwarf_diename(die), *file = file_of_declaration(die);
    if (is_written_by_user(name) && !is_main_of_fortran(die, name) && file &&
        dwarf_decl_line(die, &function.line) == 0) {
        function.name = name;
        function.file = basename(file);
    }
    return function;
}

/* The members of a local class, such as a lambda, count as part of the function around them. */
static void index_functions(unit_t *unit, Dwarf_Die *scope, int depth, bool is_in_local_class)
{
    Dwarf_Die child;
    int scope_tag = dwarf_tag(scope);
    bool is_local = scope_tag == DW_TAG_subprogram || scope_tag == DW_TAG_lexical_block;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_class = tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
        bool is_function = tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration);
        if (is_function) {
            function_t function = describe_function(&child);
            function.name = is_in_local_class ? NULL : function.name;
            if (!pp_array_add(&unit->functions, function))
                return;
        }
        if (depth < MAX_NESTING && (is_function || is_class || tag == DW_TAG_namespace ||
                                    tag == DW_TAG_module || tag == DW_TAG_lexical_block))
            index_functions(unit, &child, depth + 1, is_in_local_class || (is_class && is_local));
    }
}

/* libdw's own search needs .debug_aranges, which Clang does not write. */
static Dwarf_Die *search_units(Dwfl_Module *module, uintptr_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

static unit_t *find_unit(opened_t *module, uintptr_t address)
{
    for (size_t i = module->units.count; i--;) {
        unit_t *unit = &module->units.items[i];
        if (dwarf_haspc(&unit->die, address - unit->bias) > 0)
            return unit;
    }
    Dwarf_Addr bias;
    Dwarf_Die *die = search_units(module->module, address, &bias);
    unit_t *unit = die ? pp_array_push(&module->units) : NULL;
    if (!unit)
        return NULL;
    *unit = (unit_t){.die = *die, .bias = bias};
    if (dwarf_getsrclines(die, &unit->rows, &unit->nb_rows) != 0)
        unit->nb_rows = 0;
    index_functions(unit, die, 0, false);
    return unit;
}

/* ---- Rows of the table of lines, by their numbers. Addresses are those of the unit ---- */

static Dwarf_Addr address_of_row(const unit_t *unit, size_t row)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(unit->rows, row), &address);
    return address;
}

/* It is the number of rows if all start earlier. */
static size_t first_row_from(const unit_t *unit, Dwarf_Addr address)
{
    size_t low = 0, high = unit->nb_rows;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address_of_row(unit, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_flag(const unit_t *unit, size_t row, int (*get)(Dwarf_Line *row, bool *flag))
{
    bool flag = false;
    get(dwarf_onesrcline(unit->rows, row), &flag);
    return flag;
}

/* False if the row has no line, as for code that the compiler has merged from several. */
static bool read_row(const unit_t *unit, size_t row, source_t *source)
{
    Dwarf_Line *line = dwarf_onesrcline(unit->rows, row);
    return !has_flag(unit, row, dwarf_lineendsequence) && dwarf_lineno(line, &source->line) == 0 &&
           source->line > 0 && (source->file = dwarf_linesrc(line, NULL, NULL));
}

/* Takes the last row with a line that starts at or before the address. */
static void locate_instruction(const unit_t *unit, Dwarf_Addr address, source_t *source)
{
    for (size_t row = first_row_from(unit, address + 1); row--;)
        if (has_flag(unit, row, dwarf_lineendsequence) || read_row(unit, row, source))
            return;
}

/* Of the rows at a function's entry, the first is the construct's, and the others its body's. */
static void locate_first_statement(const unit_t *unit, Dwarf_Addr address, source_t *source)
{
    for (size_t row = first_row_from(unit, address);
         row < unit->nb_rows && address_of_row(unit, row) == address; row++)
        if (has_flag(unit, row, dwarf_linebeginstatement) && read_row(unit, row, source))
            return;
    locate_instruction(unit, address, source);
}

/* ---- The function that has an instruction, and those that were inlined there ---- */

typedef struct {
    size_t count;
    Dwarf_Die dies[MAX_NESTING]; /* the outermost first */
} scopes_t;

static bool find_child_at(Dwarf_Die *scope, Dwarf_Addr address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static scopes_t scopes_at(const unit_t *unit, Dwarf_Addr address)
{
    scopes_t scopes = {0};
    for (size_t i = 0; i < unit->functions.count && !scopes.count; i++) {
        function_t *function = &unit->functions.items[i];
        if (function->has_code && dwarf_haspc(&function->die, address) > 0)
            scopes.dies[scopes.count++] = function->die;
    }
    Dwarf_Die scope = scopes.dies[0];
    while (scopes.count && scopes.count < MAX_NESTING && find_child_at(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            scopes.dies[scopes.count++] = scope;
    return scopes;
}

/* If the scopes include inlined functions that do not have the address `other` too, this takes the
 * place where the outermost of those is called. */
static void leave_inlined_code(scopes_t *scopes, Dwarf_Addr other, source_t *source)
{
    size_t common = 1;
    while (common < scopes->count && dwarf_haspc(&scopes->dies[common], other) > 0)
        common++;
    if (common >= scopes->count)
        return;
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    Dwarf_Die *inlined = &scopes->dies[common];
    const char *file = file_named_by(dwarf_attr(inlined, DW_AT_call_file, &attribute));
    if (file && dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0) {
        *source = (source_t){.file = file, .line = (int)line};
        scopes->count = common;
    }
}

static void consider_function(const function_t *function, source_t *source, int *best_line)
{
    if (function->name && function->line <= source->line && function->line > *best_line &&
        strcmp(function->file, basename(source->file)) == 0) {
        source->function = function->name;
        *best_line = function->line;
    }
}

/* Clang does not say which function it outlined a construct from, so this takes the last one that
 * begins before the line. After link-time optimisation, only the scopes may name it. */
static void name_function(const unit_t *unit, scopes_t *scopes, source_t *source)
{
    int best_line = 0;
    for (size_t i = 0; i < unit->functions.count; i++)
        consider_function(&unit->functions.items[i], source, &best_line);
    for (size_t i = 1; i < scopes->count; i++) {
        function_t inlined = describe_function(&scopes->dies[i]);
        consider_function(&inlined, source, &best_line);
    }
}

/* ---- The line of each kind of point ---- */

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

static bool is_outlined_by_clang(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_diename(function);
    if (!name)
        name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name && (strstr(name, ".omp_task_entry.") || strstr(name, ".omp_outlined"));
}

/* Clang declares an outlined function at the construct. Newer releases may give its entry no row
 * but that of some inlined function. */
static void locate_entry(const unit_t *unit, scopes_t *scopes, Dwarf_Addr entry, source_t *source)
{
    Dwarf_Die *function = &scopes->dies[0];
    if (!scopes->count || !is_outlined_by_clang(function) ||
        dwarf_decl_line(function, &source->line) != 0 || source->line <= 0 ||
        !(source->file = file_of_declaration(function)))
        locate_first_statement(unit, entry, source);
}

static bool locate_body_passed(const opened_t *module, unit_t *unit, scopes_t *scopes,
                               Dwarf_Addr back, source_t *source)
{
    Dwarf_Addr body = scopes->count ? find_address_passed(&scopes->dies[0], 0, back) : 0;
    const char *symbol = body ? dwfl_module_addrname(module->module, body + unit->bias) : NULL;
    if (!symbol || !strstr(symbol, "._omp_fn.") || dwarf_haspc(&unit->die, body) <= 0)
        return false;
    locate_first_statement(unit, body, source);
    return true;
}

/* GCC may start a row for code that has no line, and gives it the line of the row before. */
static bool repeats_line(const unit_t *unit, size_t row)
{
    source_t own, before;
    return row && read_row(unit, row, &own) && read_row(unit, row - 1, &before) &&
           own.line == before.line && strcmp(own.file, before.file) == 0;
}

/* Where the next line from `from` on starts, if that is in the same function; else 0. */
static Dwarf_Addr next_line_start(const unit_t *unit, scopes_t *scopes, Dwarf_Addr from)
{
    size_t row = first_row_from(unit, from);
    while (row < unit->nb_rows && repeats_line(unit, row))
        row++;
    Dwarf_Addr address = row < unit->nb_rows ? address_of_row(unit, row) : 0;
    return scopes->count && dwarf_haspc(&scopes->dies[0], address) > 0 ? address : 0;
}

/* Where the line starts that goes on up to `end`. A row before `end` must exist. */
static Dwarf_Addr last_line_start(const unit_t *unit, Dwarf_Addr end)
{
    size_t row = first_row_from(unit, end) - 1;
    while (repeats_line(unit, row))
        row--;
    return address_of_row(unit, row);
}

static void locate_call(const opened_t *module, unit_t *unit, scopes_t *scopes, point_t point,
                        source_t *source)
{
    Dwarf_Addr back = point.address - unit->bias, body;
    if (point.kind == POINT_PASSES_BODY && locate_body_passed(module, unit, scopes, back, source))
        return;
    if (point.kind == POINT_BEFORE_BODY &&
        (body = next_line_start(unit, scopes, point.body - unit->bias))) {
        *scopes = scopes_at(unit, body);
        locate_instruction(unit, body, source);
        leave_inlined_code(scopes, back - 1, source);
        return;
    }
    locate_instruction(unit, back - 1, source);
    if (point.kind == POINT_CALL || !source->file)
        return;
    Dwarf_Addr start = last_line_start(unit, back), next = next_line_start(unit, scopes, back);
    if (back - start > LONGEST_CALL) { /* or else the line is the call's own */
        *scopes = scopes_at(unit, start);
        leave_inlined_code(scopes, next, source);
    }
}

source_t source_find(const module_t *module, point_t point)
{
    source_t source = {0};
    uintptr_t inside = point.address - (point.kind != POINT_ENTRY);
    opened_t *read = open_module(module);
    unit_t *unit = read && read->module ? find_unit(read, inside) : NULL;
    if (!unit)
        return source;
    scopes_t scopes = scopes_at(unit, inside - unit->bias);
    if (point.kind == POINT_ENTRY)
        locate_entry(unit, &scopes, inside - unit->bias, &source);
    else
        locate_call(read, unit, &scopes, point, &source);
    if (source.file)
        name_function(unit, &scopes, &source);
    Dwarf_Attribute directory;
    source.directory = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &directory));
    return source;
}

const char *source_symbol(const module_t *module, uintptr_t address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    opened_t *read = open_module(module);
    const char *name = read && read->module ? dwfl_module_addrinfo(read->module, address, &offset,
                                                                   &symbol, NULL, NULL, NULL)
                                            : NULL;
    return name && offset < symbol.st_size ? name : NULL;
}
