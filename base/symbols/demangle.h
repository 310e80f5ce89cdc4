/* The names of functions, from their symbols. */
#ifndef PP_BASE_SYMBOLS_DEMANGLE_H
#define PP_BASE_SYMBOLS_DEMANGLE_H

/* The C++ name, to be freed. NULL for any other symbol, and where no C++ library is installed. */
char *pp_demangle(const char *symbol);
/* The same, but NULL too if no C++ library is loaded. It does not need the loader's lock, and so
 * works on a thread that a library's constructor is waiting for. */
char *pp_demangle_without_loading(const char *symbol);

/* The name for a symbol of C or C++: it is demangled, has no suffix of the compiler's such
 * as ".lto_priv.0", and fits in a type's name. To be freed; NULL without memory. */
char *pp_function_name(const char *symbol);

/* Cuts a name to fit in a type's. It then ends in a hash of the whole, since the instances of a
 * template may differ only at their ends. */
void pp_shorten_name(char *name);

#endif
