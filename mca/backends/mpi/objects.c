/* Wraps the calls on windows and files. Their spans name the communicator that the object was made
 * from, to which this file keeps a reference. */
#include "mca/backends/mpi/messages.h"
#include "mca/backends/mpi/wrapper.h"

static pp_map_t by_handle = {.key_size = sizeof(void *), .value_size = sizeof(mpi_comm_t *)};

static mpi_envelope_t envelope_of(const mpi_comm_t *comm, int peer, uint64_t bytes)
{
    return (mpi_envelope_t){peer < 0 ? MPI_NO_PEER : mpi_world_rank(comm, peer), -1,
                            comm ? comm->id : 0, peer == MPI_PROC_NULL ? 0 : bytes};
}

/* These two begin and end the span of a call that makes an object. `handle` is NULL after a
 * failure. */
static parsec_prof_span_t mpi_begin_opening(pp_lazy_type_t *kind, MPI_Comm comm, uint64_t bytes)
{
    mpi_lock();
    mpi_envelope_t envelope = envelope_of(mpi_comm(comm), MPI_UNDEFINED, bytes);
    mpi_unlock();
    return mpi_begin(kind, &envelope);
}

static int mpi_end_opening(parsec_prof_span_t span, const void *handle, MPI_Comm comm, int result)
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

/* `peer` is a rank of the object's communicator, or MPI_UNDEFINED. */
__attribute__((noinline)) static parsec_prof_span_t
mpi_begin_on(pp_lazy_type_t *kind, const void *handle, int peer, uint64_t bytes)
{
    mpi_lock();
    mpi_comm_t **slot = pp_map_find(&by_handle, &handle);
    mpi_envelope_t envelope = envelope_of(slot ? *slot : NULL, peer, bytes);
    mpi_unlock();
    return mpi_begin(kind, &envelope);
}

static parsec_prof_span_t mpi_begin_closing(pp_lazy_type_t *kind, const void *handle)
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

#define SPAN_WRAPPER(name, parameters, arguments, begin)                                           \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        parsec_prof_span_t span = begin;                                                           \
        return mpi_end(span, NULL, next(LIST arguments));                                          \
    }

/* The parameters must have `object`. */
#define CALL_ON(name, parameters, arguments, peer, bytes)                                          \
    SPAN_WRAPPER(name, parameters, arguments,                                                      \
                 mpi_begin_on(KIND(name, COMMUNICATION), object, peer, bytes))

#define CLOSING(name, type)                                                                        \
    SPAN_WRAPPER(name, (__typeof__(type) *object), (object),                                       \
                 mpi_begin_closing(KIND(name, COMMUNICATION), object ? *object : NULL))

/* The parameters must have `comm` and `made`. */
#define OPENING(name, parameters, arguments, bytes)                                                \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        parsec_prof_span_t span = mpi_begin_opening(KIND(name, COMMUNICATION), comm, bytes);       \
        int result = next(LIST arguments);                                                         \
        return mpi_end_opening(span, result == MPI_SUCCESS ? *made : NULL, comm, result);          \
    }

/* ---- Windows ---- */

/* Wraps one-sided communication. The target makes no call, so an access has a span and no link.
 * Programs poll with MPI_Win_test and MPI_Win_sync, which are left alone. */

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

/* ---- Files: the calls of MPI-IO that move data or wait for other ranks ---- */

// clang-format off
#define ON_FILE(name, parameters, arguments, bytes) \
    CALL_ON(File_##name, (MPI_File object, LIST parameters), (object, LIST arguments), MPI_UNDEFINED, bytes)

OPENING(File_open, (MPI_Comm comm, const char *path, int mode, MPI_Info info, MPI_File *made),
        (comm, path, mode, info, made), 0)
CLOSING(File_close, MPI_File)
CALL_ON(File_sync, (MPI_File object), (object), MPI_UNDEFINED, 0)
ON_FILE(set_size, (MPI_Offset size), (size), 0)
ON_FILE(preallocate, (MPI_Offset size), (size), 0)
ON_FILE(seek_shared, (MPI_Offset at, int whence), (at, whence), 0)
ON_FILE(set_view, (MPI_Offset at, MPI_Datatype unit, MPI_Datatype layout, const char *format, MPI_Info info),
        (at, unit, layout, format, info), 0)

#define DATA int count, MPI_Datatype type
#define DATA_ARGS buffer, count, type
#define BYTES mpi_bytes(count, type)

#define BOTH_FORMS(name, parameters, arguments) \
    ON_FILE(name, (LIST parameters, MPI_Status *status), (LIST arguments, status), BYTES) \
    ON_FILE(i##name, (LIST parameters, MPI_Request *request), (LIST arguments, request), BYTES)
#define SPLIT(name, pointer, parameters, arguments) \
    ON_FILE(name##_begin, parameters, arguments, BYTES) \
    ON_FILE(name##_end, (pointer buffer, MPI_Status *status), (buffer, status), 0)

#define DIRECTION(verb, pointer) \
    BOTH_FORMS(verb, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(verb##_all, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(verb##_shared, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(verb##_at, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS)) \
    BOTH_FORMS(verb##_at_all, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS)) \
    ON_FILE(verb##_ordered, (pointer buffer, DATA, MPI_Status *status), (DATA_ARGS, status), BYTES) \
    SPLIT(verb##_all, pointer, (pointer buffer, DATA), (DATA_ARGS)) \
    SPLIT(verb##_ordered, pointer, (pointer buffer, DATA), (DATA_ARGS)) \
    SPLIT(verb##_at_all, pointer, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS))

DIRECTION(read, void *)
DIRECTION(write, const void *)
// clang-format on
