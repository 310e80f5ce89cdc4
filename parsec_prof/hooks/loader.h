/* Finding modules: those that are built in, and pins_NAME.so on the search path. */
#ifndef PP_HOOKS_LOADER_H
#define PP_HOOKS_LOADER_H

#include <parsec_prof/module.h>

/* Copies the module's description, with zeros for what an older module lacks. On failure the last
 * error says why, and for an unknown name which ones there are. */
int pp_module_load(const char *name, parsec_prof_module_t *module);

#endif
