/* This file is linked into each backend, as RTLD_NEXT counts from the caller's library. */
#include "mca/backends/common/backend.h"

#include "base/symbols/objects.h"

#include <dlfcn.h>
#include <parsec_prof/param.h>
#include <strings.h>

void pp_backend_start(void)
{
    parsec_prof_pins_init(dlsym(RTLD_DEFAULT, "parsec_init") ? PARSEC_PROF_PINS_BESIDE_PARSEC : 0);
}

bool pp_backend_param_is(const char *name, const char *word)
{
    char value[64];
    return parsec_prof_param_get(name, value, sizeof value) > 0 && strcasecmp(value, word) == 0;
}

void *pp_symbol_in(const char *path, const char *name)
{
    void *library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = library ? dlsym(library, name) : NULL;
    if (library && !address)
        dlclose(library);
    return address;
}

typedef struct {
    const char *prefix, *path;
    int nb_skipped;
} search_t;

static bool match_library(const object_t *object, void *data)
{
    search_t *search = data;
    search->path = object->path;
    return *search->path &&
           strncmp(basename(search->path), search->prefix, strlen(search->prefix)) == 0 &&
           !strstr(basename(search->path), "parsec_prof") && search->nb_skipped-- == 0;
}

void *pp_wrapped_function(const char *name, const char *prefix)
{
    PP_KEEP_ERRNO;
    void *function = dlsym(RTLD_NEXT, name);
    /* One library a round, as dlopen() inside objects_visit() could deadlock. */
    for (int round = 0; !function; round++) {
        search_t search = {prefix, NULL, round};
        if (!objects_visit(match_library, &search))
            break;
        function = pp_symbol_in(search.path, name);
    }
    return function;
}
