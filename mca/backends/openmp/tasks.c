/* What explicit tasks need beyond one joint record. */
#include "mca/backends/openmp/tasks.h"

/* Only to the modules: in the trace, the spawn link says as much. */
void task_announce(uint64_t word)
{
    parsec_prof_span_t identity = word_identity(word);
    parsec_prof_task_t task =
        parsec_prof_task_make(identity.type, identity.taskpool, identity.id, NULL);
    parsec_prof_pins_observe(PARSEC_PROF_HOOK_CREATED, &task, NULL);
}

void task_begin_by_hooks(const thread_t *thread)
{
    frame_t *frame = thread->top;
    uint64_t word = frame->key;
    unsigned when = frame_suspend(frame->outer);
    if (word_creator(word) != thread->number)
        frame->task.stolen_from = word_creator(word);
    parsec_prof_task_hook(PARSEC_PROF_HOOK_EXEC_BEGIN | when, &frame->task);
    frame->task.stolen_from = PARSEC_PROF_NO_WORKER;
}

void task_end_by_hooks(thread_t *thread)
{
    bool has_history = thread->top->history; /* which takes time to free */
    unsigned when = frame_end(thread->top);
    thread_pop(thread);
    frame_resume(thread->top, has_history ? 0 : when);
}

void task_mark_fulfilled(uint64_t word)
{
    if (!pp_load_relaxed(&threads_are_stopped))
        parsec_prof_mark(NULL, backend.types[TYPE_FULFILL], PARSEC_PROF_NO_TASKPOOL,
                         word_identity(word).id, NULL);
}
