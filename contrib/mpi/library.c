/* Finds the library's symbols, also where it comes before us, or was loaded with RTLD_LOCAL as
 * Python does it. */
#include "contrib/mpi/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

mpi_handles_t mpi_handles;

typedef struct {
    unsigned skipped;
    char path[4096];
} search_t;

static int take_candidate(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    search_t *search = context;
    if (strncmp(basename(object->dlpi_name), "libmpi", strlen("libmpi")) != 0 || search->skipped--)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

static bool is_ours(const void *address)
{
    Dl_info its, ours;
    return dladdr(address, &its) && dladdr(&mpi_handles, &ours) && its.dli_fbase == ours.dli_fbase;
}

/* The handle is kept, so that the address stays good. */
static void *find_in_libraries(const char *name)
{
    for (unsigned i = 0;; i++) {
        search_t search = {.skipped = i};
        if (!dl_iterate_phdr(take_candidate, &search))
            return NULL;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        void *address = library ? dlsym(library, name) : NULL;
        if (address && !is_ours(address))
            return address;
    }
}

static int fail(void)
{
    return MPI_ERR_OTHER;
}

void *mpi_find_function(const char *pmpi_name, void **cache)
{
    for (const char *name = pmpi_name; name <= pmpi_name + 1; name++) {
        void *address = dlsym(RTLD_NEXT, name);
        if (address || (address = find_in_libraries(name))) {
            __atomic_store_n(cache, address, __ATOMIC_RELAXED);
            return address;
        }
    }
    return (void *)fail;
}

bool mpi_find_library(void)
{
#define HANDLE(name)                                                                               \
    {                                                                                              \
#name, &mpi_handles.name                                                                   \
    }
    static const struct {
        const char *name;
        void **handle;
    } handles[] = {HANDLE(ompi_mpi_comm_world),    HANDLE(ompi_mpi_comm_self),
                   HANDLE(ompi_mpi_comm_null),     HANDLE(ompi_mpi_byte),
                   HANDLE(ompi_mpi_datatype_null), HANDLE(ompi_mpi_info_null),
                   HANDLE(ompi_mpi_errors_return), HANDLE(ompi_request_null)};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        if (*handles[i].handle)
            continue;
        /* The program's own copy of a variable is the one that counts. */
        void *address = dlsym(RTLD_DEFAULT, handles[i].name);
        if (!(*handles[i].handle = address ? address : find_in_libraries(handles[i].name)))
            return false;
    }
    return true;
}
