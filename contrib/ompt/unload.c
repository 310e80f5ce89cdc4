/* Stands in front of dlclose(): the next library may get the same addresses. */
#include "contrib/ompt/sites.h"
#include "contrib/ompt/threads.h"

#include <dlfcn.h>

PARSEC_PROF_API int dlclose(void *handle)
{
    __typeof__(&dlclose) next = dlsym(RTLD_NEXT, "dlclose");
    int status = next ? next(handle) : 0;
    sites_forget_unloaded();
    threads_forget_bodies();
    return status;
}
