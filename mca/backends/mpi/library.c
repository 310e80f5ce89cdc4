/* Finds the library's symbols, also where it comes before us, or was loaded with RTLD_LOCAL as
 * Python does it. */
#include "mca/backends/mpi/wrapper.h"

#include "mca/backends/common/backend.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

mpi_handles_t mpi_handles;

static int fail(void)
{
    return MPI_ERR_OTHER;
}

bool mpi_is_library_file(const char *path)
{
    static const char *const prefixes[] = {"libmpi.", "libmpi_", "libmca_", "mca_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(basename(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

void *mpi_find_function(const char *pmpi_name, void **cache)
{
    char extension[64];
    snprintf(extension, sizeof extension, "PMPIX%s", pmpi_name + strlen("PMPI"));
    const char *const names[] = {pmpi_name, pmpi_name + 1, extension};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *address = pp_wrapped_function(names[i], "libmpi");
        if (address) {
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
                   HANDLE(ompi_mpi_errors_return), HANDLE(ompi_request_null),
                   HANDLE(ompi_mpi_group_null),    HANDLE(ompi_request_empty)};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        if (*handles[i].handle)
            continue;
        /* The program's own copy of a variable is the one that counts. */
        void *address = dlsym(RTLD_DEFAULT, handles[i].name);
        *handles[i].handle = address ? address : pp_wrapped_function(handles[i].name, "libmpi");
        if (!*handles[i].handle)
            return false;
    }
    return true;
}
