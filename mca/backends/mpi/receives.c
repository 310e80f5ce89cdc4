/* Wraps the calls that receive and probe. A span's begin has what was asked for, and its end what
 * came. A message arrives when the call that completes its receive ends. */
#include "mca/backends/mpi/messages.h"

#include <stdlib.h>

/* Stands in for MPI_STATUS_IGNORE until the end of the block. */
#define NEEDED(status) ((status) == MPI_STATUS_IGNORE ? &(MPI_Status){0} : (status))

static mpi_envelope_t prepare(mpi_request_t *receive, bool posts, uint64_t bytes, int source,
                              int tag, MPI_Comm comm)
{
    mpi_lock();
    mpi_request_make(receive, comm, source, tag, bytes);
    if (posts)
        mpi_receive_post(receive);
    mpi_unlock();
    return mpi_request_envelope(receive);
}

static int end_receive(parsec_prof_span_t span, mpi_request_t *receive, const MPI_Status *status,
                       int result)
{
    mpi_lock();
    mpi_message_t came = mpi_receive_finish(receive, mpi_has_received(result) ? status : NULL);
    mpi_request_drop(receive);
    mpi_unlock();
    mpi_receive_record(&came, span);
    return mpi_end(span, &came.envelope, result);
}

/* Takes a receive that is not posted yet, and keeps it for the call that will complete it. */
static int end_immediate(parsec_prof_span_t span, mpi_request_t *receive, const MPI_Request *handle,
                         int result)
{
    mpi_request_t *kept = NULL;
    mpi_lock();
    /* All requests for MPI_PROC_NULL share one handle. */
    if (result == MPI_SUCCESS && receive->peer != MPI_PROC_NULL) {
        receive->handle = *handle;
        kept = mpi_request_keep(*handle, *receive);
    } else {
        mpi_request_drop(receive);
    }
    if (kept)
        mpi_receive_post(kept);
    mpi_unlock();
    return mpi_end(span, NULL, result);
}

WRAPPER(Recv,
        (void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
         MPI_Status *status),
        (buffer, count, type, source, tag, comm, status))
{
    if (!mpi_is_traced())
        return next(buffer, count, type, source, tag, comm, status);
    status = NEEDED(status);
    mpi_request_t receive;
    mpi_envelope_t asked = prepare(&receive, true, mpi_bytes(count, type), source, tag, comm);
    parsec_prof_span_t span = mpi_begin(KIND(Recv, BLOCKING), &asked);
    int result = next(buffer, count, type, source, tag, comm, status);
    return end_receive(span, &receive, status, result);
}

/* The parameters before those of the receive must have `count`, `type`, `peer` and `tag`. */
#define EXCHANGE(blocking, immediate, parameters, arguments)                                       \
    WRAPPER(blocking,                                                                              \
            (LIST parameters, int source, int wanted, MPI_Comm comm, MPI_Status *status),          \
            (LIST arguments, source, wanted, comm, status))                                        \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments, source, wanted, comm, status);                             \
        status = NEEDED(status);                                                                   \
        mpi_request_t receive;                                                                     \
        prepare(&receive, true, 0, source, wanted, comm);                                          \
        mpi_envelope_t sent;                                                                       \
        parsec_prof_span_t span = mpi_begin_send(KIND(blocking, BLOCKING), mpi_bytes(count, type), \
                                                 peer, tag, comm, &sent);                          \
        int result = next(LIST arguments, source, wanted, comm, status);                           \
        return end_receive(span, &receive, status, result);                                        \
    }                                                                                              \
    WRAPPER(immediate,                                                                             \
            (LIST parameters, int source, int wanted, MPI_Comm comm, MPI_Request *request),        \
            (LIST arguments, source, wanted, comm, request))                                       \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments, source, wanted, comm, request);                            \
        mpi_request_t receive;                                                                     \
        prepare(&receive, false, 0, source, wanted, comm);                                         \
        mpi_envelope_t sent;                                                                       \
        parsec_prof_span_t span = mpi_begin_send(KIND(immediate, NONBLOCKING),                     \
                                                 mpi_bytes(count, type), peer, tag, comm, &sent);  \
        int result = next(LIST arguments, source, wanted, comm, request);                          \
        return end_immediate(span, &receive, request, result);                                     \
    }

// clang-format off
EXCHANGE(Sendrecv, Isendrecv,
         (const void *out, int count, MPI_Datatype type, int peer, int tag, void *in,
          int room, MPI_Datatype in_type),
         (out, count, type, peer, tag, in, room, in_type))
EXCHANGE(Sendrecv_replace, Isendrecv_replace,
         (void *buffer, int count, MPI_Datatype type, int peer, int tag),
         (buffer, count, type, peer, tag))
// clang-format on

WRAPPER(Irecv,
        (void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
         MPI_Request *request),
        (buffer, count, type, source, tag, comm, request))
{
    if (!mpi_is_traced())
        return next(buffer, count, type, source, tag, comm, request);
    mpi_request_t receive;
    mpi_envelope_t asked = prepare(&receive, false, mpi_bytes(count, type), source, tag, comm);
    parsec_prof_span_t span = mpi_begin(KIND(Irecv, NONBLOCKING), &asked);
    int result = next(buffer, count, type, source, tag, comm, request);
    return end_immediate(span, &receive, request, result);
}

WRAPPER(Recv_init,
        (void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
         MPI_Request *request),
        (buffer, count, type, source, tag, comm, request))
{
    if (!mpi_is_traced())
        return next(buffer, count, type, source, tag, comm, request);
    int result = INSIDE(next(buffer, count, type, source, tag, comm, request));
    mpi_keep_persistent(result, request, false, mpi_bytes(count, type), source, tag, comm);
    return result;
}

/* A matched probe takes its message from all other receives, so that is when it gets its number.
 * Returns the payload for the end of the span. */
static mpi_call_t note_found(MPI_Comm comm, const MPI_Status *status, const MPI_Message *message)
{
    MPI_Count bytes = 0;
    REAL(Get_elements_x)(status, MPI_BYTE, &bytes);
    mpi_request_t found, *kept = NULL;
    mpi_envelope_t seen = prepare(&found, false, bytes, status->MPI_SOURCE, status->MPI_TAG, comm);
    mpi_lock();
    if (message && found.peer != MPI_PROC_NULL)
        kept = mpi_request_keep(*message, found);
    else
        mpi_request_drop(&found);
    if (kept) {
        mpi_receive_post(kept);
        mpi_order_number(kept, kept->peer, kept->tag);
    }
    mpi_unlock();
    return (mpi_call_t){seen, .site = mpi_site};
}

static mpi_envelope_t asked_for(int source, int tag, MPI_Comm handle)
{
    const mpi_comm_t *comm = mpi_comm_look_up(handle);
    return (mpi_envelope_t){mpi_world_rank(comm, source), tag, comm ? comm->id : 0, 0};
}

#define PROBE(name, parameters, arguments, message)                                                \
    WRAPPER(name, (LIST parameters, MPI_Status * status), (LIST arguments, status))                \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments, status);                                                   \
        status = NEEDED(status);                                                                   \
        mpi_envelope_t asked = asked_for(source, tag, comm);                                       \
        parsec_prof_span_t span =                                                                  \
            mpi_begin(KIND(name, BLOCKING | PARSEC_PROF_KIND_PROBE), &asked);                      \
        int result = next(LIST arguments, status);                                                 \
        if (result != MPI_SUCCESS)                                                                 \
            return mpi_end(span, NULL, result);                                                    \
        mpi_call_t seen = note_found(comm, status, message);                                       \
        return mpi_end_with(span, &seen, result);                                                  \
    }

PROBE(Probe, (int source, int tag, MPI_Comm comm), (source, tag, comm), NULL)
PROBE(Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message),
      (source, tag, comm, message), message)

static int end_probing_poll(int result, const int *is_found, int source, int tag, MPI_Comm comm,
                            const MPI_Status *status, const MPI_Message *message)
{
    if (result != MPI_SUCCESS) {
        mpi_poll_pass();
        return result;
    }
    if (!*is_found && !mpi_poll_fail())
        return result;
    mpi_call_t call = {asked_for(source, tag, comm), .site = mpi_site};
    if (!*is_found) {
        mpi_poll_show(&call);
        return result;
    }
    mpi_poll_succeed(&call);
    call = note_found(comm, status, message);
    return mpi_poll_end(&call, result);
}

#define PROBING_POLL(name, parameters, arguments, message)                                         \
    WRAPPER(name, (LIST parameters, MPI_Status * status), (LIST arguments, status))                \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments, status);                                                   \
        status = NEEDED(status);                                                                   \
        mpi_poll_enter(KIND(name, COMPLETING | PARSEC_PROF_KIND_PROBE));                           \
        return end_probing_poll(next(LIST arguments, status), is_found, source, tag, comm, status, \
                                message);                                                          \
    }

PROBING_POLL(Iprobe, (int source, int tag, MPI_Comm comm, int *is_found),
             (source, tag, comm, is_found), NULL)
PROBING_POLL(Improbe, (int source, int tag, MPI_Comm comm, int *is_found, MPI_Message *message),
             (source, tag, comm, is_found, message), message)

/* Having its number, it is in no queue, and can move. */
static parsec_prof_span_t begin_matched(pp_lazy_type_t *kind, MPI_Message message,
                                        mpi_request_t *receive)
{
    mpi_lock();
    mpi_request_t *kept = mpi_request_find(message);
    *receive = kept ? *kept : (mpi_request_t){.peer = MPI_PROC_NULL, .tag = -1};
    if (kept)
        mpi_request_unlist(message, kept);
    mpi_unlock();
    free(kept);
    mpi_envelope_t asked = mpi_request_envelope(receive);
    return mpi_begin(kind, &asked);
}

WRAPPER(Mrecv,
        (void *buffer, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status),
        (buffer, count, type, message, status))
{
    if (!mpi_is_traced() || !message)
        return next(buffer, count, type, message, status);
    status = NEEDED(status);
    mpi_request_t receive;
    parsec_prof_span_t span = begin_matched(KIND(Mrecv, BLOCKING), *message, &receive);
    return end_receive(span, &receive, status, next(buffer, count, type, message, status));
}

WRAPPER(Imrecv,
        (void *buffer, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *request),
        (buffer, count, type, message, request))
{
    if (!mpi_is_traced() || !message)
        return next(buffer, count, type, message, request);
    mpi_request_t receive;
    parsec_prof_span_t span = begin_matched(KIND(Imrecv, NONBLOCKING), *message, &receive);
    int result = next(buffer, count, type, message, request);
    mpi_lock();
    if (result == MPI_SUCCESS && receive.is_active) {
        receive.handle = *request;
        mpi_request_keep(*request, receive);
    } else {
        mpi_request_drop(&receive);
    }
    mpi_unlock();
    return mpi_end(span, NULL, result);
}
