/* Wraps one-sided communication. The target makes no call, so an access has a span and no link.
 * Programs poll with MPI_Win_test and MPI_Win_sync, which are left alone. */
#include "mca/backends/mpi/objects.h"

// clang-format off
#define ALLOCATION(name) \
    OPENING(name, (MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *made), \
            (size, unit, info, comm, base, made), size)

ALLOCATION(Win_allocate)
ALLOCATION(Win_allocate_shared)
OPENING(Win_create, (void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *made),
        (base, size, unit, info, comm, made), size)
OPENING(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *made), (info, comm, made), 0)
CLOSING(Win_free, MPI_Win)

#define ON_WINDOW(name, parameters, arguments, peer, bytes) \
    CALL_ON(name, (LIST parameters, MPI_Win object), (LIST arguments, object), peer, bytes)
#define ON_WHOLE_WINDOW(name) CALL_ON(name, (MPI_Win object), (object), MPI_UNDEFINED, 0)
#define ON_TARGET(name) ON_WINDOW(name, (int target), (target), target, 0)

ON_WINDOW(Win_fence, (int mode), (mode), MPI_UNDEFINED, 0)
ON_WINDOW(Win_start, (MPI_Group group, int mode), (group, mode), MPI_UNDEFINED, 0)
ON_WINDOW(Win_post, (MPI_Group group, int mode), (group, mode), MPI_UNDEFINED, 0)
ON_WINDOW(Win_lock, (int lock, int target, int mode), (lock, target, mode), target, 0)
ON_WINDOW(Win_lock_all, (int mode), (mode), MPI_UNDEFINED, 0)
ON_WHOLE_WINDOW(Win_complete)
ON_WHOLE_WINDOW(Win_wait)
ON_WHOLE_WINDOW(Win_unlock_all)
ON_WHOLE_WINDOW(Win_flush_all)
ON_WHOLE_WINDOW(Win_flush_local_all)
ON_TARGET(Win_unlock)
ON_TARGET(Win_flush)
ON_TARGET(Win_flush_local)

#define ORIGIN int origin_count, MPI_Datatype origin_type
#define ORIGIN_ARGS origin, origin_count, origin_type
#define TARGET int target, MPI_Aint at, int count, MPI_Datatype type
#define TARGET_ARGS target, at, count, type
#define ACCESS(plain, with_request, parameters, arguments) \
    ON_WINDOW(plain, parameters, arguments, target, mpi_bytes(count, type)) \
    CALL_ON(with_request, (LIST parameters, MPI_Win object, MPI_Request *request), \
            (LIST arguments, object, request), target, mpi_bytes(count, type))

ACCESS(Put, Rput, (const void *origin, ORIGIN, TARGET), (ORIGIN_ARGS, TARGET_ARGS))
ACCESS(Get, Rget, (void *origin, ORIGIN, TARGET), (ORIGIN_ARGS, TARGET_ARGS))
ACCESS(Accumulate, Raccumulate, (const void *origin, ORIGIN, TARGET, MPI_Op op),
       (ORIGIN_ARGS, TARGET_ARGS, op))
ACCESS(Get_accumulate, Rget_accumulate,
       (const void *origin, ORIGIN, void *old, int old_count, MPI_Datatype old_type, TARGET, MPI_Op op),
       (ORIGIN_ARGS, old, old_count, old_type, TARGET_ARGS, op))
ON_WINDOW(Fetch_and_op,
          (const void *origin, void *old, MPI_Datatype type, int target, MPI_Aint at, MPI_Op op),
          (origin, old, type, target, at, op), target, mpi_bytes(1, type))
ON_WINDOW(Compare_and_swap,
          (const void *origin, const void *expected, void *old, MPI_Datatype type, int target, MPI_Aint at),
          (origin, expected, old, type, target, at), target, mpi_bytes(1, type))
// clang-format on
