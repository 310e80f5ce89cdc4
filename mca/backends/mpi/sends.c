/* Wraps the calls that send, or that start persistent requests. A message leaves when its call
 * begins. */
#include "mca/backends/mpi/messages.h"

#include <stdlib.h>

enum { FEW = 16 };

parsec_prof_span_t mpi_begin_send(pp_lazy_type_t *kind, uint64_t bytes, int peer, int tag,
                                  MPI_Comm comm)
{
    mpi_lock();
    mpi_request_t send = mpi_request_make(comm, peer, tag, bytes);
    mpi_message_t message = mpi_send_start(&send);
    mpi_request_drop(&send);
    mpi_unlock();
    parsec_prof_span_t span = mpi_begin(kind, &message.envelope);
    mpi_send_record(&message, span);
    return span;
}

int mpi_keep_persistent(int result, const MPI_Request *handle, bool is_send, uint64_t bytes,
                        int peer, int tag, MPI_Comm comm)
{
    if (result != MPI_SUCCESS)
        return result;
    mpi_lock();
    mpi_request_t request = mpi_request_make(comm, peer, tag, bytes);
    request.handle = *handle;
    request.is_send = is_send;
    request.is_persistent = true;
    mpi_request_keep(*handle, request);
    mpi_unlock();
    return result;
}

#define PARAMETERS                                                                                 \
    const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define ARGUMENTS buffer, count, type, peer, tag, comm

#define SEND(name, parameters, arguments)                                                          \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        parsec_prof_span_t span =                                                                  \
            mpi_begin_send(KIND(name, COMMUNICATION), mpi_bytes(count, type), peer, tag, comm);    \
        return mpi_end(span, NULL, next(LIST arguments));                                          \
    }

#define SEND_MODE(blocking, immediate)                                                             \
    SEND(blocking, (PARAMETERS), (ARGUMENTS))                                                      \
    SEND(immediate, (PARAMETERS, MPI_Request * request), (ARGUMENTS, request))                     \
    WRAPPER(blocking##_init, (PARAMETERS, MPI_Request * request), (ARGUMENTS, request))            \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(ARGUMENTS, request);                                                       \
        return mpi_keep_persistent(INSIDE(next(ARGUMENTS, request)), request, true,                \
                                   mpi_bytes(count, type), peer, tag, comm);                       \
    }

SEND_MODE(Send, Isend)
SEND_MODE(Bsend, Ibsend)
SEND_MODE(Ssend, Issend)
SEND_MODE(Rsend, Irsend)

/* Open MPI gives a send a new handle if its last message is still in a buffer. */
static void follow_handle(mpi_request_t *send, MPI_Request handle)
{
    mpi_request_t moved = *send;
    mpi_request_unlist(send->handle, send);
    free(send);
    moved.handle = handle;
    mpi_request_keep(handle, moved);
}

/* The requests of one call of MPI_Start or MPI_Startall. Those that we don't know are NULL. */
typedef struct {
    mpi_request_t **requests, *few[FEW];
    int count;
} starting_t;

static void start_sends(starting_t *starting, parsec_prof_span_t span, int count,
                        const MPI_Request *handles)
{
    starting->requests = count > FEW ? malloc(count * sizeof(mpi_request_t *)) : starting->few;
    starting->count = starting->requests ? count : 0;
    if (!starting->requests)
        mpi_lacks_memory();
    for (int i = 0; i < starting->count; i++) {
        mpi_message_t message = {.envelope.peer = MPI_NO_PEER};
        mpi_lock();
        mpi_request_t *request = starting->requests[i] = mpi_request_find(handles[i]);
        if (request && request->is_send)
            message = mpi_send_start(request);
        mpi_unlock();
        mpi_send_record(&message, span);
    }
}

/* Receives are posted after the call: until then, their handles give the status of no message. */
static int post_receives(starting_t *starting, const MPI_Request *handles, int result)
{
    mpi_lock();
    for (int i = 0; i < starting->count && result == MPI_SUCCESS; i++) {
        mpi_request_t *request = starting->requests[i];
        if (request && !request->is_send)
            mpi_receive_post(request);
        else if (request && request->handle != handles[i])
            follow_handle(request, handles[i]);
    }
    mpi_unlock();
    if (starting->requests != starting->few)
        free(starting->requests);
    return result;
}

WRAPPER(Start, (MPI_Request * handle), (handle))
{
    if (!mpi_is_traced() || !handle)
        return next(handle);
    mpi_lock();
    const mpi_request_t *request = mpi_request_find(*handle);
    mpi_envelope_t envelope = request ? mpi_request_envelope(request) : (mpi_envelope_t){0};
    mpi_unlock();
    parsec_prof_span_t span = mpi_begin(KIND(Start, COMMUNICATION), request ? &envelope : NULL);
    starting_t starting;
    start_sends(&starting, span, 1, handle);
    return mpi_end(span, NULL, post_receives(&starting, handle, next(handle)));
}

WRAPPER(Startall, (int count, MPI_Request handles[]), (count, handles))
{
    if (!mpi_is_traced() || !handles)
        return next(count, handles);
    parsec_prof_span_t span =
        mpi_begin(KIND_WITH(Startall, COMMUNICATION, MPI_REQUESTS_FIELDS), &count);
    starting_t starting;
    start_sends(&starting, span, count, handles);
    return mpi_end(span, NULL, post_receives(&starting, handles, next(count, handles)));
}
