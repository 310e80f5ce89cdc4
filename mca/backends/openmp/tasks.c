/* Explicit tasks and their links. */
#include "mca/backends/openmp/constructs.h"

/* ---- What a task needs beyond one joint record ---- */

/* Only to the modules: in the trace, the spawn link says as much. */
void task_announce(uint64_t word)
{
    parsec_prof_span_t identity = word_identity(word);
    parsec_prof_task_t task =
        parsec_prof_task_make(identity.type, identity.taskpool, identity.id, NULL);
    parsec_prof_pins_observe(PARSEC_PROF_HOOK_CREATED, &task, NULL);
}

/* A `single` or `masked` ends here. Were it suspended and resumed around each task that it creates
 * and runs at once, those tasks could not have joint records. */
void task_begin_by_hooks(const thread_t *thread)
{
    frame_t *frame = thread->top;
    uint64_t word = frame->key;
    if (frame->outer->is_work_single && !frame->outer->nb_waits)
        subspan_end(&frame->outer->work);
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

/* ---- Dependences: a `depend` list goes through the history of the creating task ---- */

__attribute__((cold, noinline)) static void report_window_exceeded(void)
{
    static bool is_reported;
    backend_missed(&is_reported,
                   "Links from much earlier OpenMP tasks may be missing, as only %zu addresses and "
                   "readers are remembered; raise pins_ompt_window to keep more.",
                   backend.window);
}

typedef access_t access_at_t(const void *list, size_t index);

/* Leaves the task's predecessors in the history's `found`. NULL without memory. */
__attribute__((always_inline)) static inline history_t *
add_task(frame_t *frame, uint64_t word, const void *list, size_t count, access_at_t *access_at)
{
    if (pp_unlikely(!frame->history) && !(frame->history = history_new(backend.window)))
        return NULL;
    history_t *history = frame->history;
    history_begin_task(history);
    for (size_t i = 0; i < count; i++) {
        access_t access = access_at(list, i);
        if (pp_unlikely(!history_access(history, word, access.address, access.kind)))
            return NULL;
    }
    history_end_task(history);
    return history;
}

__attribute__((always_inline)) static inline void
spawn(thread_t *thread, uint64_t word, const void *list, size_t nb_items, access_at_t *access_at)
{
    frame_t *frame = thread->top;
    if (pp_unlikely(!nb_items || !backend.has_dependences)) {
        frame_spawn(frame, word_identity(word));
        return;
    }
    const history_t *history = add_task(frame, word, list, nb_items, access_at);
    if (pp_unlikely(!history || !pp_array_reserve(&thread->before, history->found.count))) {
        threads_give_up("there was no memory for the dependences of tasks");
        return;
    }
    if (pp_unlikely(history->has_forgotten))
        report_window_exceeded();
    size_t count = history->found.count;
    parsec_prof_span_t *before = thread->before.items;
    for (size_t i = 0; i < count; i++)
        before[i] = word_identity(history->found.items[i]);
    parsec_prof_pins_spawn_after(&frame->task.identity, word_identity(word), before, count);
}

void dependences_spawn_llvm(thread_t *thread, uint64_t word, const llvm_depend_list_t *list)
{
    spawn(thread, word, list, list->count, llvm_depend_at);
}

void dependences_spawn_gnu(thread_t *thread, uint64_t word, const gnu_depend_list_t *list)
{
    spawn(thread, word, list, list->count, gnu_depend_at);
}

static inline access_t awaited_at(const void *list, size_t index)
{
    return ((const access_t *)list)[index];
}

void dependences_spawn_awaited(thread_t *thread, uint64_t word)
{
    spawn(thread, word, thread->top->awaited.items, thread->top->awaited.count, awaited_at);
}

void dependences_await(frame_t *frame, const llvm_depend_list_t *list)
{
    if (!pp_array_reserve(&frame->awaited, list->count)) {
        threads_give_up("there was no memory for the dependences of a task");
        return;
    }
    frame->awaited.count = list->count;
    for (size_t i = 0; i < list->count; i++)
        frame->awaited.items[i] = llvm_depend_at(list, i);
}
