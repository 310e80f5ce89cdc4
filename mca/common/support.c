/* A message and class names, as our modules use them. */
#include "mca/common/support.h"

#include <errno.h>
#include <stdio.h>

int pp_module_no_memory(const parsec_prof_module_api_t *api, const char *module)
{
    api->warn("%s: no memory to start", module);
    return -ENOMEM;
}

const char *pp_class_name(const parsec_prof_module_api_t *api, int key, char spare[32])
{
    const parsec_prof_class_info_t *class = api->find_class(key);
    if (class)
        return class->name;
    snprintf(spare, 32, "type %d", key);
    return spare;
}
