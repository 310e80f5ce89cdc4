/* What the process links. */
#ifndef PP_SCOUT_IMPORTS_H
#define PP_SCOUT_IMPORTS_H

#include <stdbool.h>

/* Whether the library is loaded, as "libgomp" or a renamed copy "libgomp-1a2b". */
bool scout_is_loaded(const char *library);

/* Whether some loaded object imports this function. */
bool scout_imports(const char *name);

#endif
