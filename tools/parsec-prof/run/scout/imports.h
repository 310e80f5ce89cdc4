/* Checks whether a preloaded libomp stands in for all that the process takes from libgomp. */
#ifndef PP_SCOUT_IMPORTS_H
#define PP_SCOUT_IMPORTS_H

#include <stdbool.h>

/* Whether the path is that of the library, as "libgomp" or a renamed copy "libgomp-1a2b". */
bool scout_is_library(const char *path, const char *library);

/* An OpenMP function that some loaded object imports and would get from libgomp, or NULL. */
const char *scout_import_from_libgomp(void);

/* Whether some loaded object imports this function. */
bool scout_imports(const char *name);

#endif
