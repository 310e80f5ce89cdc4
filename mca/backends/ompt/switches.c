/* A thread's switches between tasks: an explicit task begins, yields, resumes or ends. */
#include "base/containers/map.h"
#include "mca/backends/ompt/tool.h"
#include "mca/backends/openmp/constructs.h"

/* The histories of untied tasks that are between threads, by key. */
static struct {
    pthread_mutex_t lock;
    pp_map_t histories;
} parked = {PTHREAD_MUTEX_INITIALIZER,
            {.key_size = sizeof(uint64_t), .value_size = sizeof(history_t *)}};

static void park_history(frame_t *frame, ompt_data_t *task)
{
    pthread_mutex_lock(&parked.lock);
    history_t **place = pp_map_put(&parked.histories, &frame->key, NULL);
    if (place)
        *place = frame->history;
    pthread_mutex_unlock(&parked.lock);
    if (!place) {
        threads_give_up("there was no memory for an untied task");
        return;
    }
    frame->history = NULL;
    pp_store_relaxed(&task->value, task->value | WORD_PARKED);
}

static history_t *take_history(ompt_data_t *task)
{
    uint64_t key = word_key(task->value);
    pthread_mutex_lock(&parked.lock);
    history_t **place = pp_map_find(&parked.histories, &key), *history = place ? *place : NULL;
    if (place)
        pp_map_remove(&parked.histories, place);
    pthread_mutex_unlock(&parked.lock);
    pp_store_relaxed(&task->value, task->value & ~(uint64_t)WORD_PARKED);
    return history;
}

static void enter_task(thread_t *thread, ompt_data_t *task)
{
    uint64_t word = task->value;
    if (!(word & WORD_BEGUN)) {
        if (word & WORD_UNTIED) /* no other task is entered twice */
            pp_store_relaxed(&task->value, word | WORD_BEGUN);
        task_begin(thread, word);
        return;
    }
    unsigned when = frame_suspend(thread->top);
    frame_t *frame = thread_push(thread, word_key(word), word_identity(word));
    if (!frame)
        return;
    frame->history = word & WORD_PARKED ? take_history(task) : NULL;
    parsec_prof_task_hook(PARSEC_PROF_HOOK_RESUME | when, &frame->task);
}

/* An untied task gives its thread up between two of its parts. The runtime then names the task that
 * it had interrupted, which is the task itself if one part ran right inside another. */
static void switch_tasks(thread_t *thread, ompt_data_t *prior, ompt_data_t *next)
{
    uint64_t from = word_key(prior->value), to = word_key(next->value);
    bool is_running = from == to ? thread->top->key == from : thread_runs(thread, from);
    frame_t *frame = thread->top;
    if (pp_unlikely(from & WORD_UNTIED) && is_running && (to == from || to == frame->outer->key)) {
        frame_suspend(frame);
        if (frame->history)
            park_history(frame, prior);
        thread_pop(thread);
        frame_resume(thread->top, 0);
    } else if (to) {
        enter_task(thread, next);
    }
}

/* The task is not running if it was cancelled before it began, or is untied and ended elsewhere. */
static void complete_task(thread_t *thread, ompt_data_t *task)
{
    if (task->value && thread_runs(thread, task->value))
        task_end(thread);
    else if (task->value & WORD_PARKED)
        history_free(take_history(task));
}

static void end_wait_for_dependences(thread_t *thread)
{
    const frame_t *waiting = thread->top;
    while (waiting->key & WORD_UNTIED && !waiting->nb_waits)
        waiting = waiting->outer;
    thread_runs(thread, waiting->key);
    frame_end_wait(thread->top);
}

__attribute__((noinline)) static void schedule(ompt_data_t *prior, ompt_task_status_t status,
                                               ompt_data_t *next)
{
    /* Any thread may fulfil an event. In a cancelled taskgroup, the status does not show it. */
    if (!next && status != ompt_taskwait_complete) {
        if (prior)
            task_mark_fulfilled(pp_load_relaxed(&prior->value));
        return;
    }
    ENTER_THREAD;
    if (status == ompt_task_switch || status == ompt_task_yield)
        switch_tasks(thread, prior, next);
    else if (status == ompt_taskwait_complete || !prior->value) /* a wait has no word */
        end_wait_for_dependences(thread);
    else
        complete_task(thread, prior);
}

/* What schedule() comes to when a tied task begins or completes on a thread that runs no untied
 * one. False, with nothing done, in any other case. */
static inline bool schedule_tied(const ompt_data_t *prior, ompt_task_status_t status,
                                 const ompt_data_t *next)
{
    thread_t *const thread __attribute__((cleanup(thread_leave))) = thread_enter();
    if (pp_unlikely(!thread) || pp_unlikely(!next) || pp_unlikely(thread->top->key & WORD_UNTIED))
        return false;
    if (status == ompt_task_switch && pp_likely(next->value && !(next->value & WORD_UNTIED)) &&
        pp_likely(thread->top->inner))
        task_begin(thread, next->value);
    else if (status == ompt_task_complete && prior->value && prior->value == thread->top->key)
        task_end(thread);
    else
        return false;
    return true;
}

void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    if (pp_unlikely(!schedule_tied(prior, status, next)))
        schedule(prior, status, next);
}
