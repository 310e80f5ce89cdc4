/* MPI gives the messages of one sender, communicator and tag to receives in the order in which
 * those were posted, whatever the order in which they complete. So both sides number such messages,
 * and the number is a part of the tag by which readers match the halves.
 *
 * A receive gets its number when it completes. Any earlier one that could have taken the same
 * message must by then have taken another, so those are numbered first. */
#include "contrib/mpi/messages.h"

#include <stdlib.h>

static pp_map_t kept = {.key_size = sizeof(void *), .value_size = sizeof(mpi_request_t *)};
static uint64_t nb_postings;

static uint64_t pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

mpi_request_t mpi_request_make(MPI_Comm comm, int peer, int tag, uint64_t bytes)
{
    mpi_request_t request = {.comm = mpi_comm(comm), .peer = peer, .tag = tag};
    request.bytes = peer == MPI_PROC_NULL ? 0 : bytes;
    if (request.comm)
        request.comm->references++;
    return request;
}

mpi_envelope_t mpi_request_envelope(const mpi_request_t *request)
{
    return (mpi_envelope_t){mpi_world_rank(request->comm, request->peer), request->tag,
                            request->comm ? request->comm->id : 0, request->bytes};
}

void mpi_send_record(const mpi_request_t *send, parsec_prof_span_t span)
{
    int peer = mpi_world_rank(send->comm, send->peer);
    if (peer < 0 || send->tag < 0)
        return;
    uint32_t number = mpi_count(send->comm, MPI_SENT, pair(send->peer, send->tag));
    if (span.type > 0)
        parsec_prof_send(NULL, span, peer, send->comm->id, pair(number, send->tag), send->bytes);
}

void mpi_receive_post(mpi_request_t *receive)
{
    mpi_comm_t *comm = receive->comm;
    if (!comm || receive->is_active || receive->peer == MPI_PROC_NULL)
        return;
    receive->is_active = true;
    receive->has_number = receive->may_be_cancelled = false;
    receive->posting = nb_postings++;
    receive->earlier = comm->last;
    receive->later = NULL;
    *(comm->last ? &comm->last->later : &comm->first) = receive;
    comm->last = receive;
}

static void take_from_list(mpi_comm_t *comm, mpi_request_t *receive)
{
    *(receive->earlier ? &receive->earlier->later : &comm->first) = receive->later;
    *(receive->later ? &receive->later->earlier : &comm->last) = receive->earlier;
}

/* For one that has matched something. Only its status can tell what a wildcard took, and a message
 * that is still arriving has none: that is taken to be another. */
static bool has_matched(const mpi_request_t *receive, int source, int tag)
{
    if ((receive->peer != source && receive->peer != MPI_ANY_SOURCE) ||
        (receive->tag != tag && receive->tag != MPI_ANY_TAG))
        return false;
    if (receive->peer == source && receive->tag == tag && !receive->may_be_cancelled)
        return true;
    MPI_Status status;
    int is_done = 0, is_cancelled = 0;
    if (receive->handle && !receive->is_awaited)
        REAL(Request_get_status)(receive->handle, &is_done, &status);
    if (is_done)
        REAL(Test_cancelled)(&status, &is_cancelled);
    return is_done && !is_cancelled && status.MPI_SOURCE == source && status.MPI_TAG == tag;
}

void mpi_receive_number(mpi_request_t *receive, int source, int tag)
{
    if (!receive->comm || !receive->is_active || receive->has_number)
        return;
    for (mpi_request_t *next = receive->comm->first; !receive->has_number; next = next->later) {
        if (next != receive && !has_matched(next, source, tag))
            continue;
        next->number = mpi_count(next->comm, MPI_RECEIVED, pair(source, tag));
        next->has_number = true;
        take_from_list(receive->comm, next);
    }
}

static void deactivate(mpi_request_t *receive)
{
    if (receive->comm && receive->is_active && !receive->has_number)
        take_from_list(receive->comm, receive);
    receive->is_active = false;
}

mpi_envelope_t mpi_receive_record(mpi_request_t *receive, const MPI_Status *status,
                                  parsec_prof_span_t span)
{
    mpi_envelope_t envelope = {MPI_NO_PEER, -1, receive->comm ? receive->comm->id : 0, 0};
    int is_cancelled = 0;
    if (status && receive->may_be_cancelled)
        REAL(Test_cancelled)(status, &is_cancelled);
    if (status && receive->is_active && !is_cancelled && status->MPI_SOURCE >= 0) {
        MPI_Count bytes = 0;
        REAL(Get_elements_x)(status, MPI_BYTE, &bytes);
        envelope.peer = mpi_world_rank(receive->comm, status->MPI_SOURCE);
        envelope.tag = status->MPI_TAG;
        envelope.bytes = bytes > 0 ? bytes : 0;
        mpi_receive_number(receive, status->MPI_SOURCE, status->MPI_TAG);
    }
    if (envelope.peer >= 0 && span.type > 0)
        parsec_prof_receive(NULL, span, envelope.peer, envelope.communicator,
                            pair(receive->number, envelope.tag), envelope.bytes);
    deactivate(receive);
    return envelope;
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
