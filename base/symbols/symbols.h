/* The functions in the symbol table of a program or library built for this machine. */
#ifndef PP_BASE_SYMBOLS_SYMBOLS_H
#define PP_BASE_SYMBOLS_SYMBOLS_H

#include "base/containers/array.h"

#include <stdint.h>

/* The information in a trace whose keys start with this lists the files that its functions are in.
 */
#define PP_MODULE_KEY "functions_module_"

typedef struct {
    uintptr_t address; /* in the file. For an import it is 0, or that of the stub which stands in */
    const char *name;
    bool has_code; /* false for an import, and for start-up code that has no size */
} pp_symbol_t;

typedef struct {
    void *file; /* mapped, for the names */
    size_t size;
    bool is_stripped;           /* it has only the symbols that the dynamic linker needs */
    PP_ARRAY(pp_symbol_t) list; /* by address, then name */
    bool has_fortran;
    PP_ARRAY(const char *) by_routine; /* with Fortran: the names, by their routines' own */
} pp_symbols_t;

/* False if the file is not ELF, or cannot be read. The table is then empty. */
bool pp_symbols_read(pp_symbols_t *symbols, const char *path);

/* The name of the function that starts at `address`, or NULL. */
const char *pp_symbols_find(const pp_symbols_t *symbols, uintptr_t address);

/* Whether the Fortran routine of this symbol would lose its identity under its own name: as that of
 * another symbol's routine, or for one outside a module, as that of a C function. */
bool pp_symbols_is_ambiguous(const pp_symbols_t *symbols, const char *symbol);

void pp_symbols_free(pp_symbols_t *symbols);

#endif
