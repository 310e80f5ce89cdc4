/* The creation, begin and end of explicit tasks. What most tasks come to is inline. */
#ifndef PP_BACKENDS_OPENMP_TASKS_H
#define PP_BACKENDS_OPENMP_TASKS_H

#include "mca/backends/openmp/sites.h"
#include "mca/backends/openmp/threads.h"

/* For the functions below. */
void task_announce(uint64_t word);
void task_begin_by_hooks(const thread_t *thread);
void task_end_by_hooks(thread_t *thread);

/* The class of the tasks that run this function, or 0 if it is in no object's code. */
static inline int task_class_of_body(thread_t *thread, const void *body)
{
    if (pp_unlikely(body != pp_load_relaxed(&thread->body))) {
        pp_store_relaxed(&thread->body, body);
        thread->body_class = site_type(SITE_TASK | SITE_AT_ENTRY, body);
    }
    return thread->body_class;
}

/* Returns the word of a new task. The caller records its spawn. */
static inline uint64_t task_create(int task_class, uint64_t id)
{
    uint64_t word = word_make(task_class, id);
    if (pp_unlikely(backend.has_modules))
        task_announce(word);
    return word;
}

static inline void task_begin(thread_t *thread, uint64_t word)
{
    frame_t *frame = thread_push(thread, word_key(word), word_identity(word));
    if (pp_likely(frame) && pp_unlikely(!frame_enter(frame->outer, &frame->task)))
        task_begin_by_hooks(thread);
}

/* Ends the innermost task. */
static inline void task_end(thread_t *thread)
{
    frame_t *frame = thread->top;
    if (pp_likely(frame_is_bare(frame)) && pp_likely(frame_leave(frame->outer, &frame->task)))
        thread->top = thread->top->outer;
    else
        task_end_by_hooks(thread);
}

/* Records that the event of a detached task is fulfilled. Any thread may call it. */
void task_mark_fulfilled(uint64_t word);

#endif
