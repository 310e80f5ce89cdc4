/* The span of one MPI call. */
#ifndef PP_BACKENDS_MPI_CALL_H
#define PP_BACKENDS_MPI_CALL_H

#include "mca/backends/mpi/wrapper.h"
#include "parsec_prof/hooks/shared.h"

#include <parsec_prof.h>

enum { MPI_NO_PEER = -1, MPI_ANY_PEER = -2 };

/* The payload of most calls. `peer` is a rank of MPI_COMM_WORLD, or one of the two above. */
typedef struct {
    int32_t peer, tag;
    uint64_t communicator, bytes;
} mpi_envelope_t;

#define MPI_ENVELOPE_FIELDS "peer{int32_t};tag{int32_t};communicator{uint64_t};bytes{uint64_t}"
#define MPI_REQUESTS_FIELDS "requests{int32_t}"

#define KIND_WITH(name, role, fields)                                                              \
    __extension__({                                                                                \
        static pp_lazy_type_t kind = {"MPI_" #name, PARSEC_PROF_ROLE_##role, fields, 0};           \
        &kind;                                                                                     \
    })
#define KIND(name, role) KIND_WITH(name, role, MPI_ENVELOPE_FIELDS)

/* Set from the first MPI_Init or MPI_Session_init until the last of their ends. */
extern bool mpi_is_on;

static inline bool mpi_is_traced(void)
{
    return pp_load_relaxed(&mpi_is_on) && !mpi_is_inside;
}

/* Between the two, mpi_is_inside is set. mpi_end() returns `result`. */
parsec_prof_span_t mpi_begin(pp_lazy_type_t *kind, const void *payload);
int mpi_end(parsec_prof_span_t span, const void *payload, int result);

/* Makes a traced call that has no span, with mpi_is_inside set. */
#define INSIDE(call)                                                                               \
    __extension__({                                                                                \
        mpi_is_inside = true;                                                                      \
        int result_inside = (call);                                                                \
        mpi_is_inside = false;                                                                     \
        result_inside;                                                                             \
    })

/* The size of `count` items. */
uint64_t mpi_bytes(int64_t count, MPI_Datatype type);

/* Guards the tables of communicators and requests. It is never held while a call can block, nor
 * while an event is recorded, which may wait for room in its ring. */
void mpi_lock(void);
void mpi_unlock(void);

/* Warns and records, once, that links will be missing. */
void mpi_lacks_memory(void);

#endif
