/* The names of functions, from their symbols. */
#ifndef PP_BASE_SYMBOLS_DEMANGLE_H
#define PP_BASE_SYMBOLS_DEMANGLE_H

#include "base/symbols/symbols.h"

/* The C++ name, to be freed. NULL for any other symbol, and where no C++ library is installed. */
char *pp_demangle(const char *symbol);

/* The name for a symbol of C or C++: it is demangled, has no suffix of the compiler's such
 * as ".lto_priv.0", and fits in a type's name. To be freed; NULL without memory. */
char *pp_function_name(const char *symbol);

/* What the functions backend calls a symbol of this file: the same, but a Fortran routine has the
 * name that its source gives it, after "module::" where another has that too. */
char *pp_function_name_in(const pp_symbols_t *symbols, const char *symbol);

#endif
