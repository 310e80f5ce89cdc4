/* Records OpenMP's constructs, as mca/backends/ompt and mca/backends/gomp report them. */
#ifndef PP_BACKENDS_OPENMP_CONSTRUCTS_H
#define PP_BACKENDS_OPENMP_CONSTRUCTS_H

#include "mca/backends/openmp/backend.h"
#include "mca/backends/openmp/threads.h"

#include <stdint.h>

/* ---- regions.c: parallel regions, their implicit tasks, and their loops and sections ---- */

/* The thread's task starts a team of at most `most_members`, and goes on at region_join(). */
region_t *region_fork(thread_t *thread, unsigned site_kind, const void *address,
                      unsigned most_members);
void region_join(thread_t *thread);

/* Around the implicit task of a team's member. The end does nothing if there is none. */
void region_begin_member(thread_t *thread, region_t *region, unsigned team_size, unsigned index);
void region_end_member(thread_t *thread);

/* Begins the implicit task of the calling thread, which is one of the program's, unless it is in a
 * task already. It ends like a member's. */
void region_begin_serial(void);

/* The member has reached a barrier inside its region, which frame_end_wait() ends. */
void region_begin_barrier(frame_t *frame, call_t call);

/* The member has reached the region's last barrier. A worker learns that this is over only when the
 * next region begins, so its implicit task has to end on arrival. */
void region_begin_last_barrier(frame_t *frame);

/* Begins the thread's share of a loop or of sections, which subspan_end() of the frame's `work`
 * ends. `count` is NULL if it is not known. */
void region_begin_work(frame_t *frame, unsigned site_kind, const void *address,
                       const uint64_t *count);

/* The same for a `single` or `masked` that this thread runs. */
void region_begin_single(frame_t *frame, unsigned site_kind, const void *address);

/* ---- tasks.c: the creation, begin and end of explicit tasks; the usual case is inline ---- */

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

/* ---- tasks.c: from a task's `depend` list to its links ---- */

/* These record the spawn of the task that has just been created, and the links that its list comes
 * to. The last is for a task whose list is the frame's `awaited`. */
void dependences_spawn_llvm(thread_t *thread, uint64_t word, const llvm_depend_list_t *list);
void dependences_spawn_gnu(thread_t *thread, uint64_t word, const gnu_depend_list_t *list);
void dependences_spawn_awaited(thread_t *thread, uint64_t word);

/* Copies the list of a wait into the frame's `awaited`. */
void dependences_await(frame_t *frame, const llvm_depend_list_t *list);

/* ---- locks.c: a lock is any number that stands for it, usually its address ---- */

/* Finds out whether malloc() takes OpenMP's locks. Call it once, before any thread has begun. */
void locks_inspect_allocator(void);

/* These count the threads that hold or want a lock. The first returns whether there were any. */
bool lock_add_user(uintptr_t lock);
void lock_remove_user(uintptr_t lock);

/* The calling thread has taken the lock. After a wait, this follows lock_end_wait(). */
void lock_note_holder(uintptr_t lock);

void lock_begin_wait(thread_t *thread, fixed_type_t type, uintptr_t lock, call_t call);
void lock_end_wait(thread_t *thread, uintptr_t lock);

#endif
