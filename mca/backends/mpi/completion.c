/* Wraps the calls that complete, cancel and free requests. Programs poll with the MPI_Test family,
 * so those calls only leave a span, after they return, when they have completed something. */
#include "base/containers/array.h"
#include "mca/backends/mpi/messages.h"

enum { FEW = 16 };

typedef struct {
    mpi_request_t *receive; /* NULL unless it is an active one */
    const MPI_Status *status;
} slot_t;

/* One call. `slots` has one entry for each request, or is NULL if none is an active receive. */
typedef struct {
    pp_lazy_type_t *kind;
    bool waits;
    int count;
    const MPI_Request *handles;
    parsec_prof_span_t span;
    slot_t *slots;
    MPI_Status *statuses;
    void *memory;
    slot_t few_slots[FEW];
    MPI_Status few_statuses[FEW];
} batch_t;

static bool make_slots(batch_t *batch)
{
    batch->slots = batch->few_slots;
    MPI_Status *spare = batch->few_statuses;
    if (batch->count > FEW) {
        batch->slots = batch->memory = malloc(batch->count * (sizeof(slot_t) + sizeof *spare));
        if (!batch->slots)
            return false;
        spare = (MPI_Status *)(batch->slots + batch->count);
    }
    memset(batch->slots, 0, batch->count * sizeof(slot_t));
    if (batch->statuses == MPI_STATUSES_IGNORE)
        batch->statuses = spare;
    return true;
}

/* Returns the statuses to pass on. */
static MPI_Status *begin_batch(batch_t *batch, pp_lazy_type_t *kind, bool waits, int count,
                               const MPI_Request *handles, MPI_Status *statuses)
{
    memset(batch, 0, offsetof(batch_t, few_slots));
    batch->kind = kind;
    batch->waits = waits;
    batch->count = handles ? count : 0;
    batch->handles = handles;
    batch->statuses = statuses;
    if (waits)
        batch->span = mpi_begin(kind, &count);
    mpi_is_inside = true;
    mpi_lock();
    for (int i = 0; i < batch->count; i++) {
        mpi_request_t *request = mpi_request_find(handles[i]);
        if (!request || !request->is_active)
            continue;
        if (!batch->slots && !make_slots(batch)) {
            mpi_request_free(handles[i], request);
            mpi_lacks_memory();
            continue;
        }
        request->is_awaited = true;
        batch->slots[i].receive = request;
    }
    mpi_unlock();
    return batch->statuses;
}

static int by_posting(const void *left, const void *right)
{
    const slot_t *a = left, *b = right;
    return PP_COMPARE(a->receive->posting, b->receive->posting);
}

static void finish_receive(const slot_t *slot)
{
    mpi_request_t *receive = slot->receive;
    receive->received = mpi_receive_finish(receive, slot->status);
    receive->is_awaited = false;
    if (!receive->is_persistent) {
        mpi_request_unlist(receive->handle, receive);
        mpi_request_drop(receive);
    }
}

/* No other thread can reach the receive any more, so this needs no lock. */
static void record_receive(mpi_request_t *receive, parsec_prof_span_t span)
{
    const mpi_envelope_t *came = &receive->received.envelope;
    mpi_receive_record(&receive->received, span);
    /* No span has said what a wildcard stood for. */
    if ((receive->peer == MPI_ANY_SOURCE || receive->tag == MPI_ANY_TAG) && came->tag >= 0)
        parsec_prof_mark(NULL, pp_lazy_type_key(KIND(matched, NONE)), span.taskpool, span.id, came);
    if (!receive->is_persistent)
        free(receive);
}

/* A request that failed is gone too, with no message. */
static void finish_receives(batch_t *batch)
{
    int nb_over = 0;
    mpi_lock();
    for (int i = 0; i < batch->count; i++) {
        slot_t slot = batch->slots[i];
        if (slot.receive && (slot.status || batch->handles[i] == MPI_REQUEST_NULL))
            batch->slots[nb_over++] = slot;
        else if (slot.receive)
            slot.receive->is_awaited = false;
    }
    qsort(batch->slots, nb_over, sizeof(slot_t), by_posting);
    for (int i = 0; i < nb_over; i++)
        finish_receive(&batch->slots[i]);
    mpi_unlock();
    for (int i = 0; i < nb_over; i++)
        record_receive(batch->slots[i].receive, batch->span);
}

/* The statuses are those of the requests at `indices`; without, of the first `nb_done`. */
static int end_batch(batch_t *batch, int nb_done, const int *indices, int result)
{
    nb_done = nb_done == MPI_UNDEFINED ? 0 : nb_done;
    if (!batch->waits && nb_done > 0)
        batch->span = mpi_begin(batch->kind, &batch->count);
    for (int i = 0; batch->slots && i < nb_done; i++) {
        int index = indices ? indices[i] : i;
        const MPI_Status *status = &batch->statuses[i];
        if (index >= 0 && index < batch->count &&
            mpi_has_received(result == MPI_ERR_IN_STATUS ? status->MPI_ERROR : result))
            batch->slots[index].status = status;
    }
    if (batch->slots)
        finish_receives(batch);
    free(batch->memory);
    return mpi_end(batch->span, &nb_done, result);
}

/* The parameters must have `requests` and `statuses`, and give `count`. The last two arguments are
 * those of end_batch(), and are only read if the call has set them. */
#define COMPLETION(name, waits, parameters, arguments, count, nb_done, indices)                    \
    WRAPPER(name, (LIST parameters, MPI_Status * statuses), (LIST arguments, statuses))            \
    {                                                                                              \
        if (!mpi_is_traced())                                                                      \
            return next(LIST arguments, statuses);                                                 \
        batch_t batch;                                                                             \
        statuses = begin_batch(&batch, KIND_WITH(name, COMMUNICATION, MPI_REQUESTS_FIELDS), waits, \
                               count, requests, statuses);                                         \
        bool is_idle = !(waits) && are_all_null(count, requests);                                  \
        int result = next(LIST arguments, statuses);                                               \
        bool has_answered = mpi_has_received(result) || result == MPI_ERR_IN_STATUS;               \
        return end_batch(&batch, has_answered && !is_idle ? (nb_done) : 0, indices, result);       \
    }

static bool are_all_null(int count, const MPI_Request *handles)
{
    for (int i = 0; handles && i < count; i++)
        if (handles[i] != MPI_REQUEST_NULL)
            return false;
    return true;
}

// clang-format off
COMPLETION(Wait, true, (MPI_Request *requests), (requests), 1, 1, NULL)
COMPLETION(Waitall, true, (int count, MPI_Request requests[]), (count, requests), count, count, NULL)
COMPLETION(Waitany, true, (int count, MPI_Request requests[], int *index),
           (count, requests, index), count, *index != MPI_UNDEFINED, index)
COMPLETION(Waitsome, true, (int count, MPI_Request requests[], int *nb_done, int indices[]),
           (count, requests, nb_done, indices), count, *nb_done, indices)
COMPLETION(Test, false, (MPI_Request *requests, int *is_done), (requests, is_done), 1,
           *is_done != 0, NULL)
COMPLETION(Testall, false, (int count, MPI_Request requests[], int *is_done),
           (count, requests, is_done), count, *is_done ? count : 0, NULL)
COMPLETION(Testany, false, (int count, MPI_Request requests[], int *index, int *is_done),
           (count, requests, index, is_done), count, *is_done && *index != MPI_UNDEFINED, index)
COMPLETION(Testsome, false, (int count, MPI_Request requests[], int *nb_done, int indices[]),
           (count, requests, nb_done, indices), count, *nb_done, indices)
// clang-format on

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
    if (request && request->is_active)
        abandon(request);
    if (request)
        mpi_request_free(*handle, request);
    mpi_unlock();
    mpi_is_inside = false;
    return next(handle);
}
