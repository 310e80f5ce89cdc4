/* The functions in the symbol table of a program or library built for this machine. */
#ifndef PP_BASE_SYMBOLS_SYMBOLS_H
#define PP_BASE_SYMBOLS_SYMBOLS_H

#include "base/containers/array.h"

#include <stdint.h>

/* A trace's information lists the files that its functions are in, under keys that start so. */
#define PP_MODULE_KEY "functions_module_"

typedef struct {
    uintptr_t address; /* in the file. For an import it is 0, or that of the stub which stands in */
    const char *name;
    bool has_code; /* false for an import, and for start-up code that has no size */
} pp_symbol_t;

typedef struct {
    struct Elf *elf;            /* it holds the names */
    bool is_stripped;           /* it has only the symbols that the dynamic linker needs */
    PP_ARRAY(pp_symbol_t) list; /* by address, then name */
    bool has_fortran;
    PP_ARRAY(const char *) by_routine; /* with Fortran: the names, by their routines' own */
} pp_symbols_t;

/* False if the file is not ELF, or cannot be read. The table is then empty. */
bool pp_symbols_read(pp_symbols_t *symbols, const char *path);

/* The name of the function that starts at `address`, or NULL. */
const char *pp_symbols_find(const pp_symbols_t *symbols, uintptr_t address);

/* What the functions backend calls a symbol of this file: as pp_function_name(), but a Fortran
 * routine has the name that its source gives it, after "module::" where another has that too. */
char *pp_function_name_in(const pp_symbols_t *symbols, const char *symbol);

void pp_symbols_free(pp_symbols_t *symbols);

#endif
