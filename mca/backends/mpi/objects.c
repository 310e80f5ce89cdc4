/* Wraps the calls on windows and files. Their spans name the communicator that the object was made
 * from, to which this file keeps a reference. */
#include "mca/backends/mpi/messages.h"
#include "mca/backends/mpi/wrapper.h"

/* The other ranks of an epoch that MPI_Win_post or MPI_Win_start has opened. */
typedef struct {
    int *ranks, count; /* in MPI_COMM_WORLD */
} partners_t;

typedef struct {
    mpi_comm_t *comm;
    uint64_t first_round, nb_rounds;
    partners_t origins, targets;
    bool has_seen_posts; /* those of `targets` */
} shared_object_t;

static pp_map_t by_handle = {.key_size = sizeof(void *), .value_size = sizeof(shared_object_t *)};

/* NULL for one that is not known. */
static shared_object_t *find_object(const void *handle)
{
    mpi_lock();
    shared_object_t **slot = pp_map_find(&by_handle, &handle), *object = slot ? *slot : NULL;
    mpi_unlock();
    return object;
}

/* It needs mpi_lock(). */
static void forget_object(const void *handle)
{
    shared_object_t **slot = pp_map_find(&by_handle, &handle);
    if (!slot)
        return;
    mpi_comm_release((*slot)->comm);
    free((*slot)->origins.ranks);
    free((*slot)->targets.ranks);
    free(*slot);
    pp_map_remove(&by_handle, slot);
}

static void keep_object(const void *handle, mpi_comm_t *comm)
{
    shared_object_t *object = malloc(sizeof *object);
    mpi_lock();
    forget_object(handle);
    shared_object_t **slot = object ? pp_map_put(&by_handle, &handle, NULL) : NULL;
    if (slot) {
        comm->references++;
        *object = (shared_object_t){comm, .first_round = mpi_new_series(comm)};
        *slot = object;
    }
    mpi_unlock();
    if (!slot) {
        free(object);
        mpi_lacks_memory();
    }
}

/* `peer` is a rank of the object's communicator, or MPI_UNDEFINED. */
static mpi_envelope_t envelope_of(const shared_object_t *object, int peer, uint64_t bytes)
{
    const mpi_comm_t *comm = object ? object->comm : NULL;
    return (mpi_envelope_t){peer < 0 ? MPI_NO_PEER : mpi_world_rank(comm, peer), -1,
                            comm ? comm->id : 0, peer == MPI_PROC_NULL ? 0 : bytes};
}

__attribute__((noinline)) static parsec_prof_span_t
begin_on(pp_lazy_type_t *kind, const void *handle, int peer, uint64_t bytes)
{
    mpi_envelope_t envelope = envelope_of(find_object(handle), peer, bytes);
    return mpi_begin(kind, &envelope);
}

__attribute__((noinline)) static parsec_prof_span_t begin_meeting_on(pp_lazy_type_t *kind,
                                                                     shared_object_t *object,
                                                                     uint64_t bytes,
                                                                     mpi_meeting_t *meeting)
{
    mpi_name_site(kind);
    *meeting =
        mpi_meeting(object->comm, object->first_round + object->nb_rounds++, MPI_UNDEFINED, bytes);
    return mpi_begin_meeting(kind, object->comm, meeting);
}

/* The parameters of these must have `object`. */
#define CALL_ON(name, traits, parameters, arguments, peer, bytes)                                  \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        parsec_prof_span_t span = begin_on(KIND(name, traits), object, peer, bytes);               \
        return mpi_end(span, NULL, next(LIST arguments));                                          \
    }

#define MEETING_ON(name, traits, parameters, arguments, bytes, handle)                             \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        shared_object_t *known = mpi_is_traced() ? find_object(object) : NULL;                     \
        if (!known)                                                                                \
            return next(LIST arguments);                                                           \
        mpi_meeting_t meeting;                                                                     \
        parsec_prof_span_t span =                                                                  \
            begin_meeting_on(MEETING_KIND(name, traits, ALL_TO_ALL), known, bytes, &meeting);      \
        return mpi_end_start(span, &meeting.envelope, handle, next(LIST arguments));               \
    }

#define CLOSING(name, type)                                                                        \
    WRAPPER(name, (__typeof__(type) *object), (object))                                            \
    {                                                                                              \
        shared_object_t *known = mpi_is_traced() && object ? find_object(*object) : NULL;          \
        if (!known)                                                                                \
            return next(object);                                                                   \
        mpi_meeting_t meeting;                                                                     \
        parsec_prof_span_t span =                                                                  \
            begin_meeting_on(MEETING_KIND(name, BLOCKING, ALL_TO_ALL), known, 0, &meeting);        \
        mpi_lock();                                                                                \
        forget_object(*object);                                                                    \
        mpi_unlock();                                                                              \
        return mpi_end(span, NULL, next(object));                                                  \
    }

/* The parameters must have `comm` and `made`. */
#define OPENING(name, parameters, arguments, bytes)                                                \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        mpi_comm_t *known = mpi_is_traced() ? mpi_comm_look_up(comm) : NULL;                       \
        if (!known)                                                                                \
            return next(LIST arguments);                                                           \
        pp_lazy_type_t *kind = MEETING_KIND(name, BLOCKING, ALL_TO_ALL);                           \
        mpi_name_site(kind);                                                                       \
        mpi_meeting_t meeting = mpi_meeting(known, known->nb_rounds++, MPI_UNDEFINED, bytes);      \
        parsec_prof_span_t span = mpi_begin_meeting(kind, known, &meeting);                        \
        int result = next(LIST arguments);                                                         \
        if (result == MPI_SUCCESS)                                                                 \
            keep_object(*made, known);                                                             \
        return mpi_end(span, NULL, result);                                                        \
    }

/* ---- Windows: post, start, complete and wait ----
 *
 * MPI_Win_post tells each origin that it may start, and MPI_Win_complete tells each target that its
 * wait is over. Both notices are recorded as messages of no size, on a channel of the window's. */

typedef enum { POSTED, COMPLETED } notice_t;

static void record_notices(shared_object_t *window, notice_t notice, bool sends,
                           parsec_prof_span_t span)
{
    const partners_t *partners = (notice == POSTED) == sends ? &window->origins : &window->targets;
    uint64_t channel =
        pp_hash((uint64_t[]){window->comm->id, window->first_round}, 2 * sizeof(uint64_t));
    for (int i = 0; partners->ranks && i < partners->count; i++) {
        mpi_message_t message = {{partners->ranks[i], notice, 0, 0}, .channel = channel};
        uint64_t key = window->first_round | mpi_pair(2 * notice + sends, partners->ranks[i]);
        mpi_lock();
        message.number = mpi_count(window->comm, MPI_EPOCH_NOTICES, key);
        mpi_unlock();
        (sends ? mpi_send_record : mpi_receive_record)(&message, span);
    }
}

static void set_partners(partners_t *partners, MPI_Group group)
{
    free(partners->ranks);
    mpi_lock();
    partners->ranks = mpi_world_ranks(group, &partners->count);
    mpi_unlock();
}

static mpi_call_t call_with(const shared_object_t *window, const partners_t *partners)
{
    mpi_call_t call = {envelope_of(window, MPI_UNDEFINED, 0), .site = mpi_site};
    if (partners->ranks)
        call.envelope.peer =
            partners->count > 1 || *partners->ranks < 0 ? MPI_ANY_PEER : *partners->ranks;
    return call;
}

static parsec_prof_span_t begin_with(pp_lazy_type_t *kind, const shared_object_t *window,
                                     const partners_t *partners)
{
    mpi_call_t call = call_with(window, partners);
    return mpi_begin(kind, &call.envelope);
}

WRAPPER(Win_post, (MPI_Group group, int mode, MPI_Win handle), (group, mode, handle))
{
    shared_object_t *window = mpi_is_traced() ? find_object(handle) : NULL;
    if (!window)
        return next(group, mode, handle);
    set_partners(&window->origins, group);
    parsec_prof_span_t span = begin_with(KIND(Win_post, NONBLOCKING), window, &window->origins);
    record_notices(window, POSTED, true, span);
    return mpi_end(span, NULL, next(group, mode, handle));
}

/* MPI may leave it to MPI_Win_complete to wait for the posts. */
WRAPPER(Win_start, (MPI_Group group, int mode, MPI_Win handle), (group, mode, handle))
{
    shared_object_t *window = mpi_is_traced() ? find_object(handle) : NULL;
    if (!window)
        return next(group, mode, handle);
    set_partners(&window->targets, group);
    parsec_prof_span_t span = begin_with(KIND(Win_start, BLOCKING), window, &window->targets);
    uint64_t begin = parsec_prof_now();
    int result = next(group, mode, handle);
    if ((window->has_seen_posts = result == MPI_SUCCESS && mpi_has_waited_since(begin)))
        record_notices(window, POSTED, false, span);
    return mpi_end(span, NULL, result);
}

WRAPPER(Win_complete, (MPI_Win handle), (handle))
{
    shared_object_t *window = mpi_is_traced() ? find_object(handle) : NULL;
    if (!window)
        return next(handle);
    parsec_prof_span_t span = begin_with(KIND(Win_complete, BLOCKING), window, &window->targets);
    record_notices(window, COMPLETED, true, span);
    int result = next(handle);
    if (result == MPI_SUCCESS && !window->has_seen_posts)
        record_notices(window, POSTED, false, span);
    return mpi_end(span, NULL, result);
}

WRAPPER(Win_wait, (MPI_Win handle), (handle))
{
    shared_object_t *window = mpi_is_traced() ? find_object(handle) : NULL;
    if (!window)
        return next(handle);
    parsec_prof_span_t span = begin_with(KIND(Win_wait, COMPLETING), window, &window->origins);
    int result = next(handle);
    if (result == MPI_SUCCESS)
        record_notices(window, COMPLETED, false, span);
    return mpi_end(span, NULL, result);
}

WRAPPER(Win_test, (MPI_Win handle, int *is_done), (handle, is_done))
{
    if (!mpi_is_traced())
        return next(handle, is_done);
    mpi_poll_enter(KIND(Win_test, COMPLETING));
    int result = next(handle, is_done);
    bool has_failed = result == MPI_SUCCESS && !*is_done;
    if (has_failed && !mpi_poll_fail())
        return result;
    shared_object_t *window = result == MPI_SUCCESS ? find_object(handle) : NULL;
    if (!window) {
        mpi_poll_pass();
        return result;
    }
    mpi_call_t call = call_with(window, &window->origins);
    if (has_failed) {
        mpi_poll_show(&call);
        return result;
    }
    record_notices(window, COMPLETED, false, mpi_poll_succeed(&call));
    return mpi_poll_end(NULL, result);
}

/* ---- Windows: locks ---- */

/* MPI does not say whether a lock was held, so a call that took long gets a wait inside it. */
static int end_lock(parsec_prof_span_t span, uint64_t begin, int result)
{
    if (span.type > 0 && mpi_has_waited_since(begin)) {
        struct {
            parsec_prof_string_t site;
            int32_t holder;
        } payload = {mpi_site, -1};
        pp_lazy_type_t *kind =
            KIND_WITH(Win_lock_wait, WAIT, "site{string};holder{int32_t}", PARSEC_PROF_KIND_LOCK);
        mpi_end(mpi_begin_at(kind, &payload, begin), NULL, result);
    }
    return mpi_end(span, NULL, result);
}

#define LOCKING(name, parameters, arguments, peer)                                                 \
    WRAPPER(name, (LIST parameters, MPI_Win object), (LIST arguments, object))                     \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments, object);                                                   \
        parsec_prof_span_t span = begin_on(KIND(name, BLOCKING), object, peer, 0);                 \
        uint64_t begin = parsec_prof_now();                                                        \
        return end_lock(span, begin, next(LIST arguments, object));                                \
    }

LOCKING(Win_lock, (int lock, int target, int mode), (lock, target, mode), target)
LOCKING(Win_lock_all, (int mode), (mode), MPI_UNDEFINED)

/* ---- Windows: the other calls ---- */

/* The target of an access makes no call, so it has a span and no link. Programs poll with
 * MPI_Win_sync, which is left alone. */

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
    CALL_ON(name, BLOCKING, (LIST parameters, MPI_Win object), (LIST arguments, object), peer, bytes)
#define ON_WHOLE_WINDOW(name) CALL_ON(name, BLOCKING, (MPI_Win object), (object), MPI_UNDEFINED, 0)
#define ON_TARGET(name) ON_WINDOW(name, (int target), (target), target, 0)

MEETING_ON(Win_fence, BLOCKING, (int mode, MPI_Win object), (mode, object), 0, NULL)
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
    CALL_ON(with_request, NONBLOCKING, (LIST parameters, MPI_Win object, MPI_Request *request), \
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
#define ALONE(name, traits, parameters, arguments, bytes, handle) \
    CALL_ON(File_##name, traits, (MPI_File object, LIST parameters), (object, LIST arguments), \
            MPI_UNDEFINED, bytes)
#define TOGETHER(name, traits, parameters, arguments, bytes, handle) \
    MEETING_ON(File_##name, traits, (MPI_File object, LIST parameters), (object, LIST arguments), \
               bytes, handle)
#define BY_ALL(name, parameters, arguments, bytes) \
    TOGETHER(name, BLOCKING, parameters, arguments, bytes, NULL)

OPENING(File_open, (MPI_Comm comm, const char *path, int mode, MPI_Info info, MPI_File *made),
        (comm, path, mode, info, made), 0)
CLOSING(File_close, MPI_File)
MEETING_ON(File_sync, BLOCKING, (MPI_File object), (object), 0, NULL)
BY_ALL(set_size, (MPI_Offset size), (size), 0)
BY_ALL(preallocate, (MPI_Offset size), (size), 0)
BY_ALL(seek_shared, (MPI_Offset at, int whence), (at, whence), 0)
BY_ALL(set_view, (MPI_Offset at, MPI_Datatype unit, MPI_Datatype layout, const char *format, MPI_Info info),
       (at, unit, layout, format, info), 0)
BY_ALL(set_info, (MPI_Info info), (info), 0)
BY_ALL(set_atomicity, (int is_atomic), (is_atomic), 0)

#define DATA int count, MPI_Datatype type
#define DATA_ARGS buffer, count, type
#define BYTES mpi_bytes(count, type)

#define BOTH_FORMS(HOW, name, parameters, arguments) \
    HOW(name, BLOCKING, (LIST parameters, MPI_Status *status), (LIST arguments, status), BYTES, NULL) \
    HOW(i##name, NONBLOCKING, (LIST parameters, MPI_Request *request), (LIST arguments, request), \
        BYTES, request)
/* MPI may wait for the other ranks in either half. */
#define SPLIT(name, pointer, parameters, arguments) \
    BY_ALL(name##_begin, parameters, arguments, BYTES) \
    BY_ALL(name##_end, (pointer buffer, MPI_Status *status), (buffer, status), 0)

#define DIRECTION(verb, pointer) \
    BOTH_FORMS(ALONE, verb, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(TOGETHER, verb##_all, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(ALONE, verb##_shared, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(ALONE, verb##_at, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS)) \
    BOTH_FORMS(TOGETHER, verb##_at_all, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS)) \
    BY_ALL(verb##_ordered, (pointer buffer, DATA, MPI_Status *status), (DATA_ARGS, status), BYTES) \
    SPLIT(verb##_all, pointer, (pointer buffer, DATA), (DATA_ARGS)) \
    SPLIT(verb##_ordered, pointer, (pointer buffer, DATA), (DATA_ARGS)) \
    SPLIT(verb##_at_all, pointer, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS))

DIRECTION(read, void *)
DIRECTION(write, const void *)
// clang-format on
