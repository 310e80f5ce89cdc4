/* Stands in front of dlclose(): the next library may get the same addresses. */
#include "mca/backends/openmp/runtimes.h"
#include "mca/backends/openmp/sites.h"
#include "mca/backends/openmp/threads.h"

#include <dlfcn.h>

PP_THREAD_LOCAL unsigned backend_nb_dlcloses;

PARSEC_PROF_API int dlclose(void *handle)
{
    __typeof__(&dlclose) next = dlsym(RTLD_NEXT, "dlclose");
    backend_nb_dlcloses++;
    int status = next ? next(handle) : 0;
    backend_nb_dlcloses--;
    runtimes_forget_unloaded();
    sites_forget_unloaded();
    threads_forget_bodies();
    return status;
}
