/* Wraps partitioned communication. MPI pairs the n-th MPI_Psend_init of a peer, communicator and
 * tag with the n-th MPI_Precv_init, for good, so each pair is a channel of its own. Each round is
 * one message, which leaves with the call that marks its last partition as ready. */
#include "mca/backends/mpi/messages.h"

static int keep_partitioned(int result, const MPI_Request *handle, bool is_send, int nb_partitions,
                            uint64_t bytes, int peer, int tag, MPI_Comm comm)
{
    if (result != MPI_SUCCESS)
        return result;
    mpi_lock();
    mpi_request_t request;
    mpi_request_make(&request, comm, peer, tag, bytes * nb_partitions);
    request.handle = *handle;
    request.is_send = is_send;
    request.is_persistent = request.is_partitioned = true;
    request.nb_partitions = nb_partitions;
    if (request.comm) {
        mpi_counter_t counter = is_send ? MPI_PARTITIONED_SENDS : MPI_PARTITIONED_RECEIVES;
        uint64_t parts[] = {request.comm->id,
                            mpi_count(request.comm, counter, mpi_pair(peer, tag))};
        request.channel = pp_hash(parts, sizeof parts);
    }
    mpi_request_keep(*handle, request);
    mpi_unlock();
    return result;
}

#define ARGUMENTS buffer, nb_partitions, count, type, peer, tag, comm, info, request
#define PARTITIONED_INIT(name, buffer_type, is_send)                                               \
    WRAPPER(name,                                                                                  \
            (buffer_type buffer, int nb_partitions, MPI_Count count, MPI_Datatype type, int peer,  \
             int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request),                         \
            (ARGUMENTS))                                                                           \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(ARGUMENTS);                                                                \
        return keep_partitioned(INSIDE(next(ARGUMENTS)), request, is_send, nb_partitions,          \
                                mpi_bytes(count, type), peer, tag, comm);                          \
    }

PARTITIONED_INIT(Psend_init, const void *, true)
PARTITIONED_INIT(Precv_init, void *, false)

static parsec_prof_span_t begin_ready(pp_lazy_type_t *kind, MPI_Request handle, int64_t count)
{
    mpi_message_t message = {.envelope = {MPI_NO_PEER, -1, 0, 0}};
    bool is_last = false;
    mpi_lock();
    mpi_request_t *send = mpi_request_find(handle);
    if (send && send->is_send && send->nb_partitions > 0 && count > 0) {
        message = (mpi_message_t){mpi_request_envelope(send), send->channel, send->number, false};
        send->nb_ready += count;
        is_last = send->nb_ready == send->nb_partitions;
    }
    mpi_unlock();
    parsec_prof_span_t span = mpi_begin(kind, &message.envelope);
    if (is_last)
        mpi_send_record(&message, span);
    return span;
}

#define READY(name, parameters, arguments, count)                                                  \
    WRAPPER(name, (LIST parameters, MPI_Request request), (LIST arguments, request))               \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments, request);                                                  \
        parsec_prof_span_t span = begin_ready(KIND(name, NONBLOCKING), request, count);            \
        return mpi_end(span, NULL, next(LIST arguments, request));                                 \
    }

READY(Pready, (int partition), (partition), 1)
READY(Pready_range, (int low, int high), (low, high), (int64_t)high - low + 1)
READY(Pready_list, (int count, int partitions[]), (count, partitions), count)
