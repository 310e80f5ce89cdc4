/* The list of threads. */
#include "mca/backends/openmp/threads.h"

#include "base/threads/atomic.h"
#include "parsec_prof/host/message.h"

#include <stdio.h>

enum { PATIENCE_MS = 1000 }; /* for a callback to return, at the end of the process */

PP_THREAD_LOCAL thread_t *this_thread;
bool threads_are_stopped;

static struct {
    pthread_mutex_t lock; /* for taking an entry; they are never removed */
    thread_t *first;
    bool was_forked_in_callback; /* so that any of the backend's locks may be taken for good */
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

void threads_give_up(const char *cause)
{
    backend_missed(&threads_are_stopped, "The recording of OpenMP stopped early, as %s.", cause);
}

void threads_forget_bodies(void)
{
    for (thread_t *at = pp_load_acquire(&threads.first); at; at = pp_load_acquire(&at->next))
        pp_store_relaxed(&at->body, NULL);
}

/* The entries stay allocated: the fork may have come from a signal handler that interrupted their
 * use. */
void threads_forget_in_child(void)
{
    for (const thread_t *at = threads.first; at; at = at->next)
        threads.was_forked_in_callback |= at->is_busy;
    pthread_mutex_init(&threads.lock, NULL);
    threads.first = this_thread = NULL;
}

static thread_t *take_entry(void)
{
    thread_t **link = &threads.first;
    int number = 0;
    for (; *link && pp_load_acquire(&(*link)->is_taken); link = &(*link)->next)
        number++;
    thread_t *thread = *link;
    if (!thread && number < WORD_MAX_THREADS &&
        (thread = aligned_alloc(_Alignof(thread_t), sizeof *thread))) {
        *thread = (thread_t){.number = number,
                             .top = &thread->base,
                             .base = {.has_ended = true, .member.next.team = UINT64_MAX}};
        pp_store_release(link, thread); /* to threads_stop() */
    }
    if (thread)
        pp_store_relaxed(&thread->is_taken, true);
    return thread;
}

/* A thread of the program keeps its own stream, which other backends may have used already, and a
 * program that has bound a stream has made a worker of the thread as it sees fit. */
static void make_worker(thread_t *thread, bool is_worker)
{
    parsec_prof_stream_t *bound = parsec_prof_stream_bind(NULL);
    thread->uses_stream = !bound && is_worker;
    if (thread->uses_stream && !thread->stream) {
        char name[32];
        snprintf(name, sizeof name, "OpenMP thread %d", thread->number);
        thread->stream = parsec_prof_stream_open(name, PARSEC_PROF_STREAM_WORKER, 0);
    }
    parsec_prof_stream_bind(thread->uses_stream ? thread->stream : bound);
    if (!bound)
        parsec_prof_worker_begin(thread->number, NULL);
}

void thread_begin(bool is_worker)
{
    PP_KEEP_ERRNO;
    if (threads.was_forked_in_callback)
        threads_give_up("the process was forked in the midst of recording");
    if (this_thread || pp_load_relaxed(&threads_are_stopped))
        return;
    pthread_mutex_lock(&threads.lock);
    this_thread = take_entry();
    pthread_mutex_unlock(&threads.lock);
    if (!this_thread)
        threads_give_up("there were too many threads, or no memory for one");
    ENTER_THREAD;
    thread->stream_id = -1;
    thread->is_helper = false;
    make_worker(thread, is_worker);
}

void thread_begin_helper(void)
{
    thread_begin(true);
    ENTER_THREAD;
    if (!thread->is_helper)
        parsec_prof_stream_add_information(NULL, "helper", "libomp");
    thread->is_helper = true;
}

static void release_thread(void)
{
    ENTER_THREAD;
    for (; thread->top != &thread->base; thread_pop(thread))
        frame_end(thread->top);
    thread->nb_extra_serials = 0;
    if (thread->uses_stream) {
        parsec_prof_worker_end();
        parsec_prof_stream_bind(NULL);
        thread->uses_stream = false;
    }
}

void thread_end(void)
{
    release_thread();
    if (this_thread)
        pp_store_release(&this_thread->is_taken, false); /* to the next thread that takes it */
    this_thread = NULL;
}

frame_t *thread_grow(thread_t *thread)
{
    PP_KEEP_ERRNO;
    frame_t *frame = thread->top->inner = calloc(1, sizeof *frame);
    if (!frame) {
        threads_give_up("there was no memory for a nested task");
        return NULL;
    }
    frame->outer = thread->top;
    frame->depth = frame->outer->depth + 1;
    frame->task = parsec_prof_task_make(0, PARSEC_PROF_NO_TASKPOOL, 0, NULL);
    return frame;
}

bool thread_unwind(thread_t *thread, uint64_t key)
{
    const frame_t *frame = thread->top;
    while (frame->key != key && frame->key & WORD_UNTIED && !frame->nb_waits)
        frame = frame->outer;
    if (frame->key != key)
        return false;
    while (thread->top != frame) {
        frame_end(thread->top);
        thread_pop(thread);
        frame_resume(thread->top, 0);
    }
    return true;
}

/* A worker that is between regions records nothing, so its last wait can end on its own stream.
 * Any other thread may be writing to its stream, and its spans end on ours. */
static void end_spans(thread_t *thread)
{
    frame_t *frame = thread->top;
    bool is_idle = thread->uses_stream && frame->has_ended && thread != this_thread;
    parsec_prof_stream_t *before = is_idle ? parsec_prof_stream_bind(thread->stream) : NULL;
    frame_end(frame);
    subspan_end(&frame->forked.fork);
    if (is_idle)
        parsec_prof_stream_bind(before);
}

void threads_stop(void)
{
    PP_KEEP_ERRNO;
    if (pp_exchange_acq_rel(&threads_are_stopped, true))
        return;
    pp_fence_others();
    int patience = PATIENCE_MS;
    for (thread_t *at = pp_load_acquire(&threads.first); at; at = pp_load_acquire(&at->next)) {
        while (at != this_thread && pp_load_acquire(&at->is_busy) && patience-- > 0)
            pp_sleep(PP_MILLISECOND);
        if (!pp_load_acquire(&at->is_busy))
            end_spans(at);
    }
}
