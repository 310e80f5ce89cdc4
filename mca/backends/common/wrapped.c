/* Linked into each backend that uses it, as RTLD_NEXT counts from the caller's library. */
#include "mca/backends/common/wrapped.h"

#include "parsec_prof/host/message.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

typedef struct {
    const char *prefix, *path;
    int nb_skipped;
} search_t;

static int match_library(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    search_t *search = data;
    search->path = info->dlpi_name;
    return *search->path &&
           strncmp(basename(search->path), search->prefix, strlen(search->prefix)) == 0 &&
           !strstr(basename(search->path), "parsec_prof") && search->nb_skipped-- == 0;
}

void *pp_wrapped_function(const char *name, const char *prefix)
{
    PP_KEEP_ERRNO;
    void *function = dlsym(RTLD_NEXT, name);
    /* One library a round, as dlopen() inside dl_iterate_phdr() could deadlock. */
    for (int round = 0; !function; round++) {
        search_t search = {prefix, NULL, round};
        if (!dl_iterate_phdr(match_library, &search))
            break;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        function = library ? dlsym(library, name) : NULL;
        if (library && !function) /* else it stays open, so that the function stays where it is */
            dlclose(library);
    }
    return function;
}
