/* The names of functions, from their symbols. */
#ifndef PP_SYMBOLS_DEMANGLE_H
#define PP_SYMBOLS_DEMANGLE_H

/* The C++ name, to be freed. NULL for any other symbol, and where no C++ library is installed. */
char *pp_demangle(const char *symbol);

/* What the functions backend calls a symbol: it is demangled, has no suffix of the compiler's such
 * as ".lto_priv.0", and fits in a type's name. To be freed; NULL without memory. */
char *pp_function_name(const char *symbol);

#endif
