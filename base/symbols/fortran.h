/* gfortran's symbols: `solve_` is the routine `solve`, and `__grid_MOD_refine` is `refine` of the
 * module `grid`. */
#ifndef PP_BASE_SYMBOLS_FORTRAN_H
#define PP_BASE_SYMBOLS_FORTRAN_H

#include <stdbool.h>
#include <string.h>

#define PP_FORTRAN_MAIN "MAIN__"

typedef struct {
    const char *module, *routine; /* in the symbol */
    int module_length, routine_length;
} pp_fortran_name_t;

/* Returns false if the symbol has neither form. One of the first form can also be C's. */
static inline bool pp_fortran_name(const char *symbol, pp_fortran_name_t *name)
{
    const char *separator = strncmp(symbol, "__", 2) == 0 ? strstr(symbol + 2, "_MOD_") : NULL;
    const char *routine = separator ? separator + strlen("_MOD_") : symbol;
    int length = (int)strcspn(routine, ".@");
    if (separator) {
        /* A submodule's name follows its module's, after a dot. */
        *name = (pp_fortran_name_t){symbol + 2, routine, (int)(separator - symbol - 2), length};
        return length > 0;
    }
    *name = (pp_fortran_name_t){.routine = routine, .routine_length = length - 1};
    return *symbol >= 'a' && *symbol <= 'z' && symbol[length - 1] == '_' &&
           (int)strspn(symbol, "abcdefghijklmnopqrstuvwxyz0123456789_$") == length;
}

#endif
