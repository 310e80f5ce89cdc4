/* Follows a request from the call that makes it to the one that completes it. */
#include "mca/backends/mpi/messages.h"

#include <stdlib.h>

static pp_map_t kept = {.key_size = sizeof(void *), .value_size = sizeof(mpi_request_t *)};

/* The members from `queue` on are set before they are read, and clearing them would be slow. */
void mpi_request_make(mpi_request_t *request, MPI_Comm comm, int peer, int tag, uint64_t bytes)
{
    memset(request, 0, offsetof(mpi_request_t, queue));
    request->peer = peer;
    request->tag = tag;
    request->bytes = peer == MPI_PROC_NULL ? 0 : bytes;
    if ((request->comm = mpi_comm(comm))) {
        request->comm->references++;
        request->channel = request->comm->id;
    }
}

mpi_envelope_t mpi_request_envelope(const mpi_request_t *request)
{
    return (mpi_envelope_t){mpi_world_rank(request->comm, request->peer), request->tag,
                            request->comm ? request->comm->id : 0, request->bytes};
}

static void check_job(const mpi_comm_t *comm, int peer)
{
    if (comm && peer >= 0 && peer < comm->nb_peers && mpi_world_rank(comm, peer) < 0)
        PP_MISSED_ONCE("MPI messages to or from another job, as after MPI_Comm_spawn, are not "
                       "linked.");
}

mpi_message_t mpi_send_next(mpi_comm_t *comm, int peer, int tag, uint64_t bytes)
{
    uint64_t id = comm ? comm->id : 0;
    mpi_message_t message = {
        {mpi_world_rank(comm, peer), tag, id, peer == MPI_PROC_NULL ? 0 : bytes}, .channel = id};
    if (message.envelope.peer >= 0 && tag >= 0)
        message.number = mpi_count(comm, MPI_SENT, mpi_pair(peer, tag));
    else if (tag >= 0)
        check_job(comm, peer);
    return message;
}

/* A partitioned message is recorded when its partitions are ready, and not here. */
mpi_message_t mpi_send_start(mpi_request_t *send)
{
    if (!send->is_partitioned)
        return mpi_send_next(send->comm, send->peer, send->tag, send->bytes);
    check_job(send->comm, send->peer);
    send->number++;
    send->nb_ready = 0;
    return (mpi_message_t){.envelope.peer = MPI_NO_PEER};
}

void mpi_receive_post(mpi_request_t *receive)
{
    if (!receive->comm || receive->is_active || receive->peer == MPI_PROC_NULL)
        return;
    receive->is_active = true;
    receive->may_be_cancelled = receive->was_seen = false;
    receive->has_number = receive->is_partitioned;
    if (receive->is_partitioned)
        receive->number++;
    else
        mpi_order_post(receive);
}

static void deactivate(mpi_request_t *receive)
{
    mpi_order_remove(receive);
    receive->is_active = false;
}

static bool has_message(const mpi_request_t *receive, const MPI_Status *status)
{
    int is_cancelled = 0;
    if (status && receive->may_be_cancelled)
        REAL(Test_cancelled)(status, &is_cancelled);
    return status && receive->is_active && !is_cancelled &&
           (receive->is_partitioned || status->MPI_SOURCE >= 0);
}

mpi_message_t mpi_receive_see(mpi_request_t *receive, const MPI_Status *status)
{
    mpi_envelope_t envelope = {MPI_NO_PEER, -1, receive->comm ? receive->comm->id : 0, 0};
    bool has_come = has_message(receive, status), was_seen = receive->was_seen;
    if (has_come && receive->is_partitioned) {
        envelope = mpi_request_envelope(receive);
    } else if (has_come) {
        MPI_Count bytes = 0;
        REAL(Get_elements_x)(status, MPI_BYTE, &bytes);
        envelope.peer = mpi_world_rank(receive->comm, status->MPI_SOURCE);
        envelope.tag = status->MPI_TAG;
        envelope.bytes = bytes > 0 ? bytes : 0;
        check_job(receive->comm, status->MPI_SOURCE);
        mpi_order_number(receive, status->MPI_SOURCE, status->MPI_TAG);
    }
    receive->was_seen = true;
    return (mpi_message_t){envelope, receive->channel, receive->number, was_seen};
}

mpi_message_t mpi_receive_finish(mpi_request_t *receive, const MPI_Status *status)
{
    mpi_message_t message = mpi_receive_see(receive, status);
    deactivate(receive);
    return message;
}

static void record(__typeof__(&parsec_prof_send) half, const mpi_message_t *message,
                   parsec_prof_span_t span)
{
    const mpi_envelope_t *envelope = &message->envelope;
    if (envelope->peer >= 0 && envelope->tag >= 0 && span.type > 0 && !message->is_recorded)
        half(NULL, span, envelope->peer, message->channel, mpi_pair(message->number, envelope->tag),
             envelope->bytes);
}

void mpi_send_record(const mpi_message_t *message, parsec_prof_span_t span)
{
    record(parsec_prof_send, message, span);
}

void mpi_receive_record(const mpi_message_t *message, parsec_prof_span_t span)
{
    record(parsec_prof_receive, message, span);
}

void mpi_request_drop(mpi_request_t *request)
{
    deactivate(request);
    mpi_comm_release(request->comm);
}

mpi_request_t *mpi_request_keep(const void *handle, mpi_request_t request)
{
    mpi_request_t *copy = malloc(sizeof *copy);
    mpi_request_t **slot = copy ? pp_map_put(&kept, &handle, NULL) : NULL;
    if (!slot) {
        free(copy);
        mpi_request_drop(&request);
        mpi_lacks_memory();
        return NULL;
    }
    *copy = request;
    return *slot = copy;
}

mpi_request_t *mpi_request_find(const void *handle)
{
    mpi_request_t **slot = pp_map_find(&kept, &handle);
    return slot && !(*slot)->is_awaited ? *slot : NULL;
}

void mpi_request_doubt(const void *handle)
{
    mpi_request_t **slot = pp_map_find(&kept, &handle);
    if (slot)
        (*slot)->may_be_cancelled = true;
}

void mpi_request_unlist(const void *handle, const mpi_request_t *request)
{
    mpi_request_t **slot = pp_map_find(&kept, &handle);
    if (slot && *slot == request)
        pp_map_remove(&kept, slot);
}

void mpi_request_free(const void *handle, mpi_request_t *request)
{
    mpi_request_unlist(handle, request);
    mpi_request_drop(request);
    free(request);
}
