/* Small things that our loadable modules share. Each module has its own copy of this folder. */
#ifndef PP_COMMON_SUPPORT_H
#define PP_COMMON_SUPPORT_H

#include "parsec_prof/hooks/shared.h"

#include <errno.h>
#include <parsec_prof/module.h>
#include <stdio.h>

/* The start of a module's description. */
#define PP_MODULE(module_name)                                                                     \
    .size = sizeof(parsec_prof_module_t), .version = PARSEC_PROF_MODULE_VERSION,                   \
    .name = (module_name)

/* Its end, for a module that has every callback and names each after its member. */
#define PP_MODULE_CALLBACKS                                                                        \
    .init = init, .fini = fini, .worker_begin = worker_begin, .worker_end = worker_end, .hook = hook

/* Warns that `module` cannot start, and returns -ENOMEM. */
static inline int pp_module_no_memory(const parsec_prof_module_api_t *api, const char *module)
{
    api->warn("%s: no memory to start", module);
    return -ENOMEM;
}

/* The name of a class, or else one made from its key, which lasts until the end of the block. */
#define PP_CLASS_NAME(api, key) pp_class_name((api), (key), (char[32]){0})
static inline const char *pp_class_name(const parsec_prof_module_api_t *api, int key,
                                        char spare[32])
{
    const parsec_prof_class_info_t *class = api->find_class(key);
    if (class)
        return class->name;
    snprintf(spare, 32, "type %d", key);
    return spare;
}

#endif
