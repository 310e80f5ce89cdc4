/* MPI gives the messages of one sender, communicator and tag to receives in the order in which
 * those were posted, whatever the order in which they complete. So both sides number such messages,
 * and the number is a part of the tag by which readers match the halves.
 *
 * A receive gets its number when it completes. Any earlier one that could have taken the same
 * message must by then have taken another, so those are numbered first. To find them without a
 * search, receives wait in a queue for each source and tag, in the order of posting. One with a
 * wildcard moves to another queue when its status shows what it took. Queues are kept apart by the
 * wildcards that were posted, so that it arrives at the end there. */
#include "mca/backends/mpi/messages.h"

enum { ANY_SOURCE = 1, ANY_TAG = 2, NB_WILDCARD_SETS = 4 };

static uint64_t nb_postings;

static bool is_unresolved(const mpi_queue_key_t *key)
{
    return key->source == MPI_ANY_SOURCE || key->tag == MPI_ANY_TAG;
}

static mpi_request_t *first_of(const mpi_comm_t *comm, mpi_queue_key_t key)
{
    const mpi_queue_t *queue = pp_map_find(&comm->queues, &key);
    return queue ? queue->first : NULL;
}

static void enqueue(mpi_request_t *receive, mpi_queue_key_t key)
{
    mpi_queue_t *queue = pp_map_put(&receive->comm->queues, &key, NULL);
    if (!queue) {
        mpi_lacks_memory();
        return;
    }
    mpi_request_t *earlier = queue->last;
    while (earlier && earlier->posting > receive->posting)
        earlier = earlier->earlier;
    receive->earlier = earlier;
    receive->later = earlier ? earlier->later : queue->first;
    *(earlier ? &earlier->later : &queue->first) = receive;
    *(receive->later ? &receive->later->earlier : &queue->last) = receive;
    receive->queue = key;
    receive->is_queued = true;
    receive->comm->nb_queued[key.wildcards]++;
}

void mpi_order_remove(mpi_request_t *receive)
{
    if (!receive->is_queued)
        return;
    mpi_queue_t *queue = pp_map_find(&receive->comm->queues, &receive->queue);
    *(receive->earlier ? &receive->earlier->later : &queue->first) = receive->later;
    *(receive->later ? &receive->later->earlier : &queue->last) = receive->earlier;
    if (!queue->first)
        pp_map_remove(&receive->comm->queues, queue);
    receive->is_queued = false;
    receive->comm->nb_queued[receive->queue.wildcards]--;
}

void mpi_order_post(mpi_request_t *receive)
{
    int wildcards = (receive->peer == MPI_ANY_SOURCE ? ANY_SOURCE : 0) |
                    (receive->tag == MPI_ANY_TAG ? ANY_TAG : 0);
    receive->posting = nb_postings++;
    enqueue(receive, (mpi_queue_key_t){receive->peer, receive->tag, wildcards});
}

/* Returns whether a receive is known to have taken a message, which `status` then describes. A
 * message that is still arriving gives no status. A cancelled receive leaves its queue. */
static bool has_taken(mpi_request_t *receive, MPI_Status *status)
{
    int is_done = 0, is_cancelled = 0;
    if (receive->handle && !receive->is_awaited)
        REAL(Request_get_status)(receive->handle, &is_done, status);
    if (is_done)
        REAL(Test_cancelled)(status, &is_cancelled);
    if (is_cancelled)
        mpi_order_remove(receive);
    return is_done && !is_cancelled;
}

/* Moves the wildcard receives of one queue that were posted before `posting`, and have a status. */
static void resolve(const mpi_comm_t *comm, mpi_queue_key_t key, uint64_t posting)
{
    for (mpi_request_t *next = first_of(comm, key); next && next->posting < posting;) {
        mpi_request_t *receive = next;
        next = next->later;
        MPI_Status status;
        if (!has_taken(receive, &status))
            continue;
        mpi_queue_key_t taken = {status.MPI_SOURCE, status.MPI_TAG, key.wildcards};
        mpi_order_remove(receive);
        if (!is_unresolved(&taken))
            enqueue(receive, taken);
    }
}

static void give_number(mpi_request_t *receive, int source, int tag)
{
    mpi_order_remove(receive);
    receive->number = mpi_count(receive->comm, MPI_RECEIVED, mpi_pair(source, tag));
    receive->has_number = true;
}

/* Takes the earliest of the queues' next receives, or returns NULL if none is before `posting`. */
static mpi_request_t *take_earliest(mpi_request_t *next[NB_WILDCARD_SETS], uint64_t posting)
{
    mpi_request_t *earliest = NULL;
    for (int i = 0; i < NB_WILDCARD_SETS; i++)
        if (next[i] && next[i]->posting < (earliest ? earliest->posting : posting))
            earliest = next[i];
    if (earliest)
        next[earliest->queue.wildcards] = earliest->later;
    return earliest;
}

void mpi_order_number(mpi_request_t *receive, int source, int tag)
{
    const mpi_comm_t *comm = receive->comm;
    if (!comm || !receive->is_active || receive->has_number)
        return;
    mpi_order_remove(receive);
    mpi_request_t *next[NB_WILDCARD_SETS] = {NULL}, *earlier;
    for (int wildcards = 0; wildcards < NB_WILDCARD_SETS; wildcards++) {
        if (!comm->nb_queued[wildcards])
            continue;
        mpi_queue_key_t posted = {wildcards & ANY_SOURCE ? MPI_ANY_SOURCE : source,
                                  wildcards & ANY_TAG ? MPI_ANY_TAG : tag, wildcards};
        if (wildcards)
            resolve(comm, posted, receive->posting);
        next[wildcards] = first_of(comm, (mpi_queue_key_t){source, tag, wildcards});
    }
    MPI_Status status;
    while ((earlier = take_earliest(next, receive->posting)))
        if (!earlier->may_be_cancelled || has_taken(earlier, &status))
            give_number(earlier, source, tag);
    give_number(receive, source, tag);
}
