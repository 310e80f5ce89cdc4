/* Wraps the calls that send, or that start persistent requests. A message leaves when its call
 * begins. */
#include "mca/backends/mpi/messages.h"

#include <stdlib.h>

enum { FEW = 16 };

parsec_prof_span_t mpi_begin_send(pp_lazy_type_t *kind, uint64_t bytes, int peer, int tag,
                                  MPI_Comm comm, mpi_envelope_t *envelope)
{
    mpi_lock();
    mpi_message_t message = mpi_send_next(mpi_comm(comm), peer, tag, bytes);
    mpi_unlock();
    *envelope = message.envelope;
    parsec_prof_span_t span = mpi_begin(kind, envelope);
    mpi_send_record(&message, span);
    return span;
}

void mpi_keep_started(parsec_prof_span_t span, const mpi_envelope_t *envelope,
                      const MPI_Request *handle)
{
    if (!handle || (void *)*handle == mpi_handles.ompi_request_empty)
        return;
    mpi_request_t request;
    memset(&request, 0, offsetof(mpi_request_t, queue));
    request.handle = *handle;
    request.is_send = request.is_started = true;
    request.start = span;
    request.meeting.envelope = *envelope;
    mpi_lock();
    mpi_request_keep(*handle, request);
    mpi_unlock();
}

int mpi_end_start(parsec_prof_span_t span, const mpi_envelope_t *envelope,
                  const MPI_Request *handle, int result)
{
    if (result == MPI_SUCCESS)
        mpi_keep_started(span, envelope, handle);
    return mpi_end(span, NULL, result);
}

mpi_request_t *mpi_keep_persistent(int result, const MPI_Request *handle, bool is_send,
                                   uint64_t bytes, int peer, int tag, MPI_Comm comm)
{
    if (result != MPI_SUCCESS)
        return NULL;
    mpi_lock();
    mpi_request_t request;
    mpi_request_make(&request, comm, peer, tag, bytes);
    request.handle = *handle;
    request.is_send = is_send;
    request.is_persistent = true;
    mpi_request_t *kept = mpi_request_keep(*handle, request);
    mpi_unlock();
    return kept;
}

#define PARAMETERS                                                                                 \
    const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define ARGUMENTS buffer, count, type, peer, tag, comm

#define SEND(name, traits, parameters, arguments, handle)                                          \
    WRAPPER(name, parameters, arguments)                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments);                                                           \
        mpi_envelope_t envelope;                                                                   \
        parsec_prof_span_t span = mpi_begin_send(KIND(name, traits), mpi_bytes(count, type), peer, \
                                                 tag, comm, &envelope);                            \
        return mpi_end_start(span, &envelope, handle, next(LIST arguments));                       \
    }

#define SEND_MODE(blocking, immediate)                                                             \
    SEND(blocking, BLOCKING, (PARAMETERS), (ARGUMENTS), NULL)                                      \
    SEND(immediate, NONBLOCKING, (PARAMETERS, MPI_Request * request), (ARGUMENTS, request),        \
         request)                                                                                  \
    WRAPPER(blocking##_init, (PARAMETERS, MPI_Request * request), (ARGUMENTS, request))            \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(ARGUMENTS, request);                                                       \
        int result = INSIDE(next(ARGUMENTS, request));                                             \
        mpi_keep_persistent(result, request, true, mpi_bytes(count, type), peer, tag, comm);       \
        return result;                                                                             \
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

/* The type of MPI_Start cannot say how ranks meet, so a collective operation gets a short span of
 * its own before that call's. */
static void start_meeting(mpi_request_t *request)
{
    request->start = mpi_begin_meeting(request->meeting_kind, request->comm, &request->meeting);
    request->meeting.round++;
    mpi_end(request->start, NULL, MPI_SUCCESS);
}

static void find_requests(starting_t *starting, int count, const MPI_Request *handles)
{
    starting->requests = count > FEW ? malloc(count * sizeof(mpi_request_t *)) : starting->few;
    starting->count = starting->requests ? count : 0;
    if (!starting->requests)
        mpi_lacks_memory();
    mpi_lock();
    for (int i = 0; i < starting->count; i++)
        starting->requests[i] = mpi_request_find(handles[i]);
    mpi_unlock();
    for (int i = 0; i < starting->count; i++)
        if (starting->requests[i] && starting->requests[i]->meeting_kind)
            start_meeting(starting->requests[i]);
}

static void start_sends(const starting_t *starting, parsec_prof_span_t span)
{
    for (int i = 0; i < starting->count; i++) {
        mpi_request_t *request = starting->requests[i];
        if (!request || !request->is_send)
            continue;
        request->is_started = true;
        request->was_seen = false;
        if (request->meeting_kind)
            continue;
        mpi_lock();
        mpi_message_t message = mpi_send_start(request);
        mpi_unlock();
        request->start = span;
        request->meeting.envelope = mpi_request_envelope(request);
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
    pp_lazy_type_t *kind = KIND(Start, NONBLOCKING);
    mpi_call_t call = {{MPI_NO_PEER, -1, 0, 0}, .site = mpi_name_site(kind)};
    starting_t starting;
    find_requests(&starting, 1, handle);
    if (starting.requests[0])
        call.envelope = mpi_request_envelope(starting.requests[0]);
    parsec_prof_span_t span = mpi_begin_with(kind, &call);
    start_sends(&starting, span);
    return mpi_end(span, NULL, post_receives(&starting, handle, next(handle)));
}

WRAPPER(Startall, (int count, MPI_Request handles[]), (count, handles))
{
    if (!mpi_is_traced() || !handles)
        return next(count, handles);
    pp_lazy_type_t *kind = REQUESTS_KIND(Startall, NONBLOCKING);
    mpi_requests_t call = {count, MPI_NO_PEER, .site = mpi_name_site(kind)};
    starting_t starting;
    find_requests(&starting, count, handles);
    parsec_prof_span_t span = mpi_begin_with(kind, &call);
    start_sends(&starting, span);
    return mpi_end(span, NULL, post_receives(&starting, handles, next(count, handles)));
}
