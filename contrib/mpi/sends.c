/* Wraps the calls that send, or that start persistent requests. A message leaves when its call
 * begins. */
#include "contrib/mpi/sends.h"

#include <stdlib.h>

enum { FEW = 16 };

parsec_prof_span_t mpi_begin_send(pp_lazy_type_t *kind, uint64_t bytes, int peer, int tag,
                                  MPI_Comm comm)
{
    mpi_lock();
    mpi_request_t send = mpi_request_make(comm, peer, tag, bytes);
    mpi_envelope_t envelope = mpi_request_envelope(&send);
    parsec_prof_span_t span = mpi_begin(kind, &envelope);
    mpi_send_record(&send, span);
    mpi_request_drop(&send);
    mpi_unlock();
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
    WRAPPER(name, LIST parameters)                                                                 \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return REAL(name)(LIST arguments);                                                     \
        parsec_prof_span_t span =                                                                  \
            mpi_begin_send(KIND(name, COMMUNICATION), mpi_bytes(count, type), peer, tag, comm);    \
        return mpi_end(span, NULL, REAL(name)(LIST arguments));                                    \
    }

#define SEND_MODE(blocking, immediate)                                                             \
    SEND(blocking, (PARAMETERS), (ARGUMENTS))                                                      \
    SEND(immediate, (PARAMETERS, MPI_Request * request), (ARGUMENTS, request))                     \
    WRAPPER(blocking##_init, PARAMETERS, MPI_Request *request)                                     \
    {                                                                                              \
        int result = REAL(blocking##_init)(ARGUMENTS, request);                                    \
        return mpi_is_traced() ? mpi_keep_persistent(result, request, true,                        \
                                                     mpi_bytes(count, type), peer, tag, comm)      \
                               : result;                                                           \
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

/* Receives are posted after the call: until then, their handles give the status of no message. */
static int start_all(parsec_prof_span_t span, int count, MPI_Request *handles, bool is_single)
{
    mpi_request_t *few[FEW], **requests = count > FEW ? malloc(count * sizeof *requests) : few;
    int nb_known = requests ? count : 0;
    if (!requests)
        mpi_lacks_memory();
    mpi_lock();
    for (int i = 0; i < nb_known; i++)
        if ((requests[i] = mpi_request_find(handles[i])) && requests[i]->is_send)
            mpi_send_record(requests[i], span);
    mpi_unlock();
    int result = is_single ? REAL(Start)(handles) : REAL(Startall)(count, handles);
    mpi_lock();
    for (int i = 0; i < nb_known && result == MPI_SUCCESS; i++) {
        if (requests[i] && !requests[i]->is_send)
            mpi_receive_post(requests[i]);
        else if (requests[i] && requests[i]->handle != handles[i])
            follow_handle(requests[i], handles[i]);
    }
    mpi_unlock();
    if (requests != few)
        free(requests);
    return mpi_end(span, NULL, result);
}

WRAPPER(Start, MPI_Request *handle)
{
    if (!mpi_is_traced() || !handle)
        return REAL(Start)(handle);
    mpi_lock();
    const mpi_request_t *request = mpi_request_find(*handle);
    mpi_envelope_t envelope = request ? mpi_request_envelope(request) : (mpi_envelope_t){0};
    mpi_unlock();
    return start_all(mpi_begin(KIND(Start, COMMUNICATION), request ? &envelope : NULL), 1, handle,
                     true);
}

WRAPPER(Startall, int count, MPI_Request handles[])
{
    if (!mpi_is_traced() || !handles)
        return REAL(Startall)(count, handles);
    return start_all(mpi_begin(KIND_WITH(Startall, COMMUNICATION, MPI_REQUESTS_FIELDS), &count),
                     count, handles, false);
}
