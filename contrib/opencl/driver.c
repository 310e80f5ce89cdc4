/* Finds OpenCL's functions in a library that the program has loaded. It never loads one. */
#include "contrib/opencl/driver.h"

#include "parsec_prof/util/atomic.h"
#include "parsec_prof/util/message.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

static void *functions[DRIVER_NB_SLOTS];

static int match_loader(struct dl_phdr_info *info, size_t size, void *path)
{
    (void)size;
    if (strncmp(basename(info->dlpi_name), "libOpenCL", 9) != 0)
        return 0;
    *(const char **)path = info->dlpi_name;
    return 1;
}

/* A plug-in, such as a Python module, brings a loader that is not in the global scope. The handle
 * stays open, so that the function stays where it is. */
static void *find(const char *name)
{
    PP_KEEP_ERRNO;
    void *function = dlsym(RTLD_NEXT, name);
    const char *path = NULL;
    if (!function && dl_iterate_phdr(match_loader, &path)) {
        void *loader = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
        function = loader ? dlsym(loader, name) : NULL;
    }
    return function;
}

void *driver_function(size_t slot, const char *name)
{
    void *function = pp_acquire(&functions[slot]), *none = NULL;
    if (pp_likely(function))
        return function;
    function = find(name);
    /* A layer's table that came meanwhile wins. */
    bool is_first = __atomic_compare_exchange_n(&functions[slot], &none, function, false,
                                                __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return is_first ? function : none;
}

void driver_use(void *const *table, size_t count)
{
    for (size_t slot = 0; slot < count && slot < DRIVER_NB_SLOTS; slot++)
        pp_release(&functions[slot], table[slot]);
}
