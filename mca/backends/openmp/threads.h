/* What is kept for each OpenMP thread, and how callbacks and the end of the process share it. */
#ifndef PP_BACKENDS_OPENMP_THREADS_H
#define PP_BACKENDS_OPENMP_THREADS_H

#include "base/threads/atomic.h"
#include "base/threads/thread.h"
#include "mca/backends/openmp/backend.h"
#include "mca/backends/openmp/frames.h"

enum { MAX_NEST_LOCKS = 8 };

/* It outlives its thread, and goes to the next one with its number, its count of ids and its
 * stream. libgomp starts new threads for every nested region. */
typedef struct thread {
    _Alignas(128) bool is_busy; /* in a callback */
    bool is_taken;
    bool uses_stream; /* it is a worker, and has bound `stream` */
    bool is_helper;   /* one of libomp's hidden helpers */
    bool is_trying_lock, is_awaiting_lock;
    unsigned nb_extra_serials; /* initial tasks that libomp began while it was in a task already */
    int number;
    uint32_t nb_ids;
    frame_t *top;
    const void *body; /* that of the last task that it created, and its class */
    int body_class;
    PP_ARRAY(parsec_prof_span_t) before; /* the predecessors of that task */
    parsec_prof_stream_t *stream;        /* NULL if we opened none for it */
    int32_t stream_id; /* of the stream that it writes; -1 until it has begun an implicit task */
    lock_wait_t lock_wait;
    uintptr_t nest_locks[MAX_NEST_LOCKS]; /* those of libomp that it holds; 0 in a free place */
    frame_t base;                         /* stands for no task */
    struct thread *next;
} thread_t;

extern PP_THREAD_LOCAL thread_t *this_thread;
extern bool threads_are_stopped __attribute__((visibility("hidden")));

void thread_begin(bool is_worker);
void thread_end(void);

/* Begins the thread if need be, and says in the trace that it is a hidden helper. */
void thread_begin_helper(void);

/* Makes callbacks do nothing from now on, and ends the open spans of every thread. */
void threads_stop(void);

/* The same but for the spans. The trace says so, with the cause, which is a clause. */
void threads_give_up(const char *cause) __attribute__((cold));

/* For a forked child, whose thread then begins anew at its next construct. */
void threads_forget_in_child(void);

/* Has each thread look up the class of the next task that it creates. */
void threads_forget_bodies(void);

static inline thread_t *thread_enter(void)
{
    thread_t *thread = this_thread;
    if (pp_unlikely(!thread))
        return NULL;
    pp_store_relaxed(&thread->is_busy, true);
    pp_compiler_fence(); /* threads_stop() supplies the processor's fence */
    if (pp_likely(!pp_load_relaxed(&threads_are_stopped)))
        return thread;
    pp_store_relaxed(&thread->is_busy, false);
    return NULL;
}

static inline void thread_leave(thread_t *const *thread)
{
    if (*thread)
        pp_store_release(&(*thread)->is_busy, false); /* to threads_stop() */
}

/* Opens a callback: declares `thread`, or returns if nothing is to be recorded. */
#define ENTER_THREAD ENTER_THREAD_OR_RETURN()
#define ENTER_THREAD_OR_RETURN(...)                                                                \
    thread_t *const thread __attribute__((cleanup(thread_leave))) = thread_enter();                \
    if (!thread)                                                                                   \
    return __VA_ARGS__

/* The first of `count` new ids. */
static inline uint64_t thread_take_ids(thread_t *thread, uint32_t count)
{
    if (pp_unlikely(thread->nb_ids > UINT32_MAX - count))
        thread->nb_ids = 0;
    thread->nb_ids += count;
    return (uint64_t)thread->number << 32 | (thread->nb_ids - count);
}

frame_t *thread_grow(thread_t *thread) __attribute__((cold));

/* Makes a new innermost frame, with nothing open. NULL without memory. */
static inline frame_t *thread_push(thread_t *thread, uint64_t key, parsec_prof_span_t identity)
{
    frame_t *outer = thread->top, *frame = outer->inner ? outer->inner : thread_grow(thread);
    if (pp_unlikely(!frame))
        return NULL;
    frame->key = key;
    frame->task.identity = identity;
    frame->task.state = 0;
    frame->has_ended = false;
    frame->may_wait_for = 0;
    frame->awaited.count = 0;
    return thread->top = frame;
}

/* Drops the innermost frame, which has nothing open. */
static inline void thread_pop(thread_t *thread)
{
    frame_t *frame = thread->top;
    if (frame->history) {
        history_free(frame->history);
        frame->history = NULL;
    }
    thread->top = frame->outer;
}

bool thread_unwind(thread_t *thread, uint64_t key);

/* Whether the task with this word is the one that the thread runs. If several threads ran parts of
 * an untied task, any of them may be told of its end, so the one that ran the last part may have to
 * conclude it from this. */
static inline bool thread_runs(thread_t *thread, uint64_t word)
{
    uint64_t key = word_key(word);
    return pp_likely(thread->top->key == key) ||
           (thread->top->key & WORD_UNTIED && thread_unwind(thread, key));
}

#endif
