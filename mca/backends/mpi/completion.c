/* Wraps the calls that complete, cancel and free requests. A message arrives in the span that
 * completes its receive. Any other request links the span that started it to that span. */
#include "base/containers/array.h"
#include "mca/backends/mpi/messages.h"

enum { FEW = 16 };

typedef struct {
    mpi_request_t *request; /* NULL unless it is under way */
    const MPI_Status *status;
} slot_t;

/* One call. Its arrays have an entry for each request. */
typedef struct {
    int count;
    const MPI_Request *handles;
    MPI_Request *given; /* the handles as they were before the call */
    slot_t *slots;
    MPI_Status *statuses;
    bool is_claimed;
    bool is_idle; /* every request is null, or known to be inactive */
    mpi_requests_t payload;
    parsec_prof_span_t span;
    void *memory;
    slot_t few_slots[FEW];
    MPI_Request few_given[FEW];
    MPI_Status few_statuses[FEW];
} batch_t;

/* Without memory, nothing can be learnt of the requests any more. */
static void forget_requests(int count, const MPI_Request *handles)
{
    mpi_lock();
    for (int i = 0; i < count; i++) {
        mpi_request_t *request = mpi_request_find(handles[i]);
        if (request)
            mpi_request_free(handles[i], request);
    }
    mpi_unlock();
    mpi_lacks_memory();
}

static void prepare_batch(batch_t *batch, int count, const MPI_Request *handles,
                          MPI_Status *statuses)
{
    batch->payload = (mpi_requests_t){count, MPI_NO_PEER, .site = mpi_site};
    batch->count = count = handles && count > 0 ? count : 0;
    batch->handles = handles;
    batch->slots = batch->few_slots;
    batch->given = batch->few_given;
    batch->statuses = statuses;
    batch->memory = NULL;
    batch->is_claimed = false;
    batch->is_idle = true;
    MPI_Status *spare = batch->few_statuses;
    if (count > FEW) {
        batch->memory = malloc(count * (sizeof(slot_t) + sizeof(MPI_Request) + sizeof *spare));
        if (!batch->memory) {
            forget_requests(count, handles);
            batch->count = 0;
            return;
        }
        batch->slots = batch->memory;
        batch->given = (MPI_Request *)(batch->slots + count);
        spare = (MPI_Status *)(batch->given + count);
    }
    for (int i = 0; i < count; i++)
        batch->is_idle &= (batch->given[i] = handles[i]) == MPI_REQUEST_NULL;
    if (statuses == MPI_STATUSES_IGNORE)
        batch->statuses = spare;
}

/* Says whom the call waits for: the peer that its receives have in common, or without any receive,
 * that of its other requests. To ask MPI which are complete would let it work outside the span. */
static void name_peer(batch_t *batch)
{
    mpi_requests_t *payload = &batch->payload;
    bool has_receive = false;
    for (int i = 0; i < batch->count; i++) {
        const mpi_request_t *request = batch->slots[i].request;
        if (!request || (has_receive && request->is_send))
            continue;
        mpi_envelope_t envelope =
            request->is_send ? request->meeting.envelope : mpi_request_envelope(request);
        int peer = request->is_send && envelope.tag < 0 ? MPI_ANY_PEER : envelope.peer;
        if (payload->peer == MPI_NO_PEER || has_receive == request->is_send) {
            payload->peer = peer;
            payload->communicator = envelope.communicator;
        } else if (payload->peer != peer) {
            payload->peer = MPI_ANY_PEER;
        }
        has_receive = !request->is_send;
    }
}

/* Finds the requests that are under way, and keeps other threads from looking at their handles. */
static void claim_requests(batch_t *batch)
{
    if (batch->is_claimed)
        return;
    batch->is_claimed = batch->is_idle = true;
    mpi_lock();
    for (int i = 0; i < batch->count; i++) {
        bool is_null = batch->given[i] == MPI_REQUEST_NULL;
        mpi_request_t *request = is_null ? NULL : mpi_request_find(batch->given[i]);
        bool is_under_way = request && (request->is_active || request->is_started);
        batch->is_idle &= is_null || (request && !is_under_way);
        batch->slots[i] = (slot_t){is_under_way ? request : NULL, NULL};
        if (is_under_way)
            request->is_awaited = true;
    }
    mpi_unlock();
    name_peer(batch);
}

static int by_posting(const void *left, const void *right)
{
    const slot_t *a = left, *b = right;
    return PP_COMPARE(a->request->posting, b->request->posting);
}

static void finish_request(const slot_t *slot)
{
    mpi_request_t *request = slot->request;
    if (!request->is_send)
        request->received = mpi_receive_finish(request, slot->status);
    request->is_awaited = request->is_started = false;
    if (!request->is_persistent) {
        mpi_request_unlist(request->handle, request);
        mpi_request_drop(request);
    }
}

static void link_to_start(parsec_prof_span_t start, parsec_prof_span_t span)
{
    if (start.type > 0 && span.type > 0)
        parsec_prof_link(NULL, PARSEC_PROF_LINK_DEPENDENCY | PARSEC_PROF_SAME_TIME, start,
                         PARSEC_PROF_THIS_RANK, span, PARSEC_PROF_THIS_RANK, 0);
}

/* No other thread can reach the request any more, so this needs no lock. */
static void record_request(mpi_request_t *request, parsec_prof_span_t span)
{
    const mpi_envelope_t *came = &request->received.envelope;
    if (!request->is_send)
        mpi_receive_record(&request->received, span);
    else if (!request->was_seen)
        link_to_start(request->start, span);
    /* No span has said what a wildcard stood for. */
    if (!request->is_send && (request->peer == MPI_ANY_SOURCE || request->tag == MPI_ANY_TAG) &&
        came->tag >= 0)
        parsec_prof_mark(NULL, pp_lazy_type_key(KIND_WITH(matched, NONE, MPI_ENVELOPE_FIELDS, 0)),
                         span.taskpool, span.id, came);
    if (!request->is_persistent)
        free(request);
}

/* Gives up the claims. A request that failed is gone too, with no message. */
static void finish_requests(batch_t *batch)
{
    int nb_over = 0;
    uint64_t latest = 0; /* of the postings; a receive that is out of order makes it UINT64_MAX */
    mpi_lock();
    for (int i = 0; i < batch->count; i++) {
        slot_t slot = batch->slots[i];
        if (slot.request && (slot.status || batch->handles[i] == MPI_REQUEST_NULL)) {
            if (!slot.request->is_send)
                latest = slot.request->posting >= latest ? slot.request->posting : UINT64_MAX;
            batch->slots[nb_over++] = slot;
        } else if (slot.request) {
            slot.request->is_awaited = false;
        }
    }
    if (latest == UINT64_MAX)
        qsort(batch->slots, nb_over, sizeof(slot_t), by_posting);
    for (int i = 0; i < nb_over; i++)
        finish_request(&batch->slots[i]);
    mpi_unlock();
    for (int i = 0; i < nb_over; i++)
        record_request(batch->slots[i].request, batch->span);
}

/* The statuses are those of the requests at `indices`; without, of the first `nb_done`. */
static void finish_batch(batch_t *batch, int nb_done, const int *indices, int result)
{
    for (int i = 0; batch->count && i < nb_done; i++) {
        int index = indices ? indices[i] : i;
        const MPI_Status *status = &batch->statuses[i];
        if (index >= 0 && index < batch->count &&
            mpi_has_received(result == MPI_ERR_IN_STATUS ? status->MPI_ERROR : result))
            batch->slots[index].status = status;
    }
    if (batch->is_claimed)
        finish_requests(batch);
    free(batch->memory);
    batch->payload.requests = nb_done;
}

static void begin_wait(batch_t *batch, pp_lazy_type_t *kind, int count, const MPI_Request *handles,
                       MPI_Status *statuses)
{
    mpi_name_site(kind);
    prepare_batch(batch, count, handles, statuses);
    claim_requests(batch);
    batch->span = mpi_begin_with(kind, &batch->payload);
}

static int end_wait(batch_t *batch, int nb_done, const int *indices, int result)
{
    finish_batch(batch, nb_done, indices, result);
    return mpi_end_with(batch->span, &batch->payload, result);
}

/* Most polls fail, so their requests are looked up afterwards, unless another thread could have
 * been given the handle of a completed one by then. */
static void begin_test(batch_t *batch, pp_lazy_type_t *kind, int count, const MPI_Request *handles,
                       MPI_Status *statuses)
{
    mpi_poll_enter(kind);
    prepare_batch(batch, count, handles, statuses);
    if (pp_load_relaxed(&mpi_has_threads))
        claim_requests(batch);
}

static int end_test(batch_t *batch, int nb_done, const int *indices, int result)
{
    bool has_news = nb_done > 0 || result != MPI_SUCCESS;
    if (has_news)
        claim_requests(batch);
    if (has_news && !batch->is_idle) {
        batch->span = mpi_poll_succeed(&batch->payload);
        finish_batch(batch, nb_done, indices, result);
        return mpi_poll_end(&batch->payload, result);
    }
    if (batch->is_idle) {
        mpi_poll_pass();
    } else if (mpi_poll_fail()) {
        claim_requests(batch);
        mpi_poll_show(&batch->payload);
    }
    batch->span = (parsec_prof_span_t){0};
    finish_batch(batch, 0, NULL, result);
    return result;
}

/* `form` is wait or test. The parameters must have `requests`, and give `count`. The last two
 * arguments are those of finish_batch(), and are only read if the call has set them. */
#define COMPLETION(name, form, parameters, arguments, count, nb_done, indices)                     \
    WRAPPER(name, (LIST parameters, MPI_Status * statuses), (LIST arguments, statuses))            \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments, statuses);                                                 \
        batch_t batch;                                                                             \
        begin_##form(&batch, REQUESTS_KIND(name, COMPLETING), count, requests, statuses);          \
        int result = next(LIST arguments, batch.statuses);                                         \
        int answer = mpi_has_received(result) || result == MPI_ERR_IN_STATUS ? (nb_done) : 0;      \
        return end_##form(&batch, answer == MPI_UNDEFINED ? 0 : answer, indices, result);          \
    }

// clang-format off
COMPLETION(Wait, wait, (MPI_Request *requests), (requests), 1, 1, NULL)
COMPLETION(Waitall, wait, (int count, MPI_Request requests[]), (count, requests), count, count, NULL)
COMPLETION(Waitany, wait, (int count, MPI_Request requests[], int *index),
           (count, requests, index), count, *index != MPI_UNDEFINED, index)
COMPLETION(Waitsome, wait, (int count, MPI_Request requests[], int *nb_done, int indices[]),
           (count, requests, nb_done, indices), count, *nb_done, indices)
COMPLETION(Test, test, (MPI_Request *requests, int *is_done), (requests, is_done), 1,
           *is_done != 0, NULL)
COMPLETION(Testall, test, (int count, MPI_Request requests[], int *is_done),
           (count, requests, is_done), count, *is_done ? count : 0, NULL)
COMPLETION(Testany, test, (int count, MPI_Request requests[], int *index, int *is_done),
           (count, requests, index, is_done), count, *is_done && *index != MPI_UNDEFINED, index)
COMPLETION(Testsome, test, (int count, MPI_Request requests[], int *nb_done, int indices[]),
           (count, requests, nb_done, indices), count, *nb_done, indices)
// clang-format on

/* The request stays for another call to complete, but the wait for it has ended here. */
static void see_request(batch_t *batch)
{
    mpi_request_t *request = batch->slots[0].request;
    parsec_prof_span_t span = mpi_poll_succeed(&batch->payload);
    if (!request || span.type <= 0)
        return;
    if (request->is_send) {
        request->was_seen = true;
        link_to_start(request->start, span);
        return;
    }
    mpi_lock();
    mpi_message_t message = mpi_receive_see(request, batch->statuses);
    mpi_unlock();
    mpi_receive_record(&message, span);
}

WRAPPER(Request_get_status, (MPI_Request handle, int *is_done, MPI_Status *status),
        (handle, is_done, status))
{
    if (!mpi_is_traced())
        return next(handle, is_done, status);
    batch_t batch;
    begin_test(&batch, REQUESTS_KIND(Request_get_status, COMPLETING), 1, &handle, status);
    int result = next(handle, is_done, batch.statuses);
    if (result != MPI_SUCCESS || !*is_done)
        return end_test(&batch, 0, NULL, result);
    claim_requests(&batch);
    const mpi_request_t *request = batch.slots[0].request;
    batch.is_idle |= !mpi_poll_has_waited() || (request && request->was_seen);
    if (batch.is_idle)
        return end_test(&batch, 0, NULL, result);
    see_request(&batch);
    finish_requests(&batch);
    return mpi_poll_end(&batch.payload, result);
}

WRAPPER(Cancel, (MPI_Request * request), (request))
{
    if (mpi_is_traced() && request) {
        mpi_lock();
        mpi_request_doubt(*request);
        mpi_unlock();
    }
    return next(request);
}

/* A receive that is freed while it is active still takes a message, which we never see. */
static void abandon(mpi_request_t *receive)
{
    MPI_Status status = {.MPI_SOURCE = receive->peer, .MPI_TAG = receive->tag};
    int is_done = 0, is_cancelled = receive->may_be_cancelled;
    REAL(Request_get_status)(receive->handle, &is_done, &status);
    if (is_done)
        REAL(Test_cancelled)(&status, &is_cancelled);
    if (is_cancelled)
        return;
    if (status.MPI_SOURCE < 0 || status.MPI_TAG < 0) {
        PP_MISSED_ONCE("An MPI receive with a wildcard was freed before its message came, so later "
                       "messages of that sender and tag may be linked to the wrong receives.");
        return;
    }
    mpi_order_number(receive, status.MPI_SOURCE, status.MPI_TAG);
    PP_MISSED_ONCE("The arrival of an MPI message is unknown, as its receive was freed instead of "
                   "completed.");
}

WRAPPER(Request_free, (MPI_Request * handle), (handle))
{
    if (!mpi_is_traced() || !handle)
        return next(handle);
    mpi_is_inside = true; /* asking for a status lets the library make progress */
    mpi_lock();
    mpi_request_t *request = mpi_request_find(*handle);
    if (request && request->is_active && !request->was_seen)
        abandon(request);
    if (request)
        mpi_request_free(*handle, request);
    mpi_unlock();
    mpi_is_inside = false;
    return next(handle);
}
