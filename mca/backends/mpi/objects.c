/* Keeps a reference to the communicator of each window and file. */
#include "mca/backends/mpi/objects.h"

#include "mca/backends/mpi/communicators.h"

static pp_map_t by_handle = {.key_size = sizeof(void *), .value_size = sizeof(mpi_comm_t *)};

static mpi_envelope_t envelope_of(const mpi_comm_t *comm, int peer, uint64_t bytes)
{
    return (mpi_envelope_t){peer < 0 ? MPI_NO_PEER : mpi_world_rank(comm, peer), -1,
                            comm ? comm->id : 0, peer == MPI_PROC_NULL ? 0 : bytes};
}

parsec_prof_span_t mpi_begin_opening(pp_lazy_type_t *kind, MPI_Comm comm, uint64_t bytes)
{
    mpi_lock();
    mpi_envelope_t envelope = envelope_of(mpi_comm(comm), MPI_UNDEFINED, bytes);
    mpi_unlock();
    return mpi_begin(kind, &envelope);
}

int mpi_end_opening(parsec_prof_span_t span, const void *handle, MPI_Comm comm, int result)
{
    mpi_lock();
    mpi_comm_t *known = handle ? mpi_comm(comm) : NULL;
    mpi_comm_t **slot = known ? pp_map_put(&by_handle, &handle, NULL) : NULL;
    if (slot) {
        known->references++;
        mpi_comm_release(*slot);
        *slot = known;
    }
    mpi_unlock();
    return mpi_end(span, NULL, result);
}

parsec_prof_span_t mpi_begin_on(pp_lazy_type_t *kind, const void *handle, int peer, uint64_t bytes)
{
    mpi_lock();
    mpi_comm_t **slot = pp_map_find(&by_handle, &handle);
    mpi_envelope_t envelope = envelope_of(slot ? *slot : NULL, peer, bytes);
    mpi_unlock();
    return mpi_begin(kind, &envelope);
}

parsec_prof_span_t mpi_begin_closing(pp_lazy_type_t *kind, const void *handle)
{
    parsec_prof_span_t span = mpi_begin_on(kind, handle, MPI_UNDEFINED, 0);
    mpi_lock();
    mpi_comm_t **slot = pp_map_find(&by_handle, &handle);
    if (slot) {
        mpi_comm_release(*slot);
        pp_map_remove(&by_handle, slot);
    }
    mpi_unlock();
    return span;
}
