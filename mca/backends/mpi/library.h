/* The MPI library that the program has loaded, which we never link or load ourselves. */
#ifndef PP_BACKENDS_MPI_LIBRARY_H
#define PP_BACKENDS_MPI_LIBRARY_H

#include <mpi.h>
#include <stdbool.h>

/* Open MPI's predefined handles are addresses in the library. */
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)mpi_handles.global)

typedef struct {
    void *ompi_mpi_comm_world, *ompi_mpi_comm_self, *ompi_mpi_comm_null, *ompi_mpi_byte;
    void *ompi_mpi_datatype_null, *ompi_mpi_info_null, *ompi_mpi_errors_return, *ompi_request_null;
} mpi_handles_t;

extern mpi_handles_t mpi_handles;

/* Whether Open MPI is loaded. If so, its handles can be used from now on. */
bool mpi_find_library(void);

/* Whether a path is that of the library, of one of its bindings, or of a component. */
bool mpi_is_library_file(const char *path);

/* The library's PMPI_X; or its MPI_X, where it has no more; or its extension PMPIX_X, as Open MPI 4
 * calls some of MPI 4's. Never NULL: without any of them, it is a function that fails. */
void *mpi_find_function(const char *pmpi_name, void **cache);

/* Relaxed: every thread finds the same address. */
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static void *cache;                                                                        \
        void *address = __atomic_load_n(&cache, __ATOMIC_RELAXED);                                 \
        (__typeof__(&PMPI_##name))(address ? address : mpi_find_function("PMPI_" #name, &cache));  \
    })

/* Open MPI 4's header lacks these. A library that is built with it also serves Open MPI 5. */
typedef struct ompi_instance_t *MPI_Session;
int PMPI_Group_from_session_pset(MPI_Session session, const char *pset_name, MPI_Group *newgroup);

#endif
