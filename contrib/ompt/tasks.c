/* Explicit tasks: their creation, their links, and the switches between them. */
#include "contrib/ompt/sites.h"
#include "contrib/ompt/threads.h"
#include "contrib/ompt/tool.h"

/* OpenMP 5.1's kinds of dependence, which older headers lack. */
enum { DEPEND_INOUTSET = 7, DEPEND_OUT_ALL_MEMORY = 34, DEPEND_INOUT_ALL_MEMORY = 35 };

/* Enough code to pass three arguments and call, but not to set up another task. */
enum { NEXT_CALL_BYTES = 30 };

/* The histories of untied tasks that are between threads, by key. */
static struct {
    pthread_mutex_t lock;
    pp_map_t histories;
} parked = {PTHREAD_MUTEX_INITIALIZER,
            {.key_size = sizeof(uint64_t), .value_size = sizeof(history_t *)}};

/* The address that OMPT gives is in the runtime for a taskloop, and in some caller when the
 * construct ends its function. The function that holds the task's body is a surer guide. libomp
 * keeps the tool's word at the end of its record of the task, and the compiler's record, whose
 * second word is that function, follows on the next cache line. */
static int class_of(const ompt_data_t *task, const void *address)
{
    if (pp_likely(pp_peek(&tool.reads_bodies))) {
        const void *const *record = (const void *const *)(((uintptr_t)task | 63) + 1);
        int type = site_type(SITE_TASK_BODY, record[1]);
        if (pp_likely(type))
            return type;
        pp_poke(&tool.reads_bodies, false);
    }
    return site_type(SITE_TASK, address);
}

static void link_predecessors(thread_t *thread, uint64_t word, accesses_t *accesses)
{
    static bool has_warned;
    frame_t *frame = thread->top;
    if ((!frame->history && !(frame->history = history_new(tool.window))) ||
        !history_add(frame->history, word, accesses, &thread->predecessors)) {
        threads_give_up("no memory for the dependences of tasks");
        return;
    }
    /* The spawn link has just been recorded, and tells when the task was created. */
    unsigned when = parsec_prof_pins_wants(PARSEC_PROF_HOOK_SPAWN) ? PARSEC_PROF_SAME_TIME : 0;
    for (size_t i = 0; i < thread->predecessors.count; i++)
        parsec_prof_pins_link(PARSEC_PROF_HOOK_DEPENDENCY | when,
                              word_identity(thread->predecessors.items[i]), PARSEC_PROF_THIS_RANK,
                              word_identity(word), PARSEC_PROF_THIS_RANK, 0);
    if (pp_unlikely(frame->history->has_forgotten) && !pp_peek(&has_warned) &&
        !pp_swap(&has_warned, true)) {
        parsec_prof_warn(
            "ompt: dependences on much earlier tasks may have no links, as only %zu "
            "addresses and readers are remembered; raise pins_ompt_window to keep more",
            tool.window);
        parsec_prof_add_information("openmp_dependences", "the oldest were forgotten");
    }
}

/* An if(0) task with dependences is reported as a wait for them, then as a task without any. The
 * two come from one call into the runtime (GCC), or from two in a row (Clang). Where the addresses
 * do not tell, a `taskwait depend` is taken for such a wait: the links are true even then. */
static bool follows_its_wait(const frame_t *frame, int flags, const void *address)
{
    return frame->awaited.count && flags & ompt_task_undeferred &&
           (site_is_unknown(address) || site_is_unknown(frame->awaited_at) ||
            (uintptr_t)address - (uintptr_t)frame->awaited_at <= NEXT_CALL_BYTES);
}

/* Only to the modules: in the trace, the spawn link says as much. */
static void announce(parsec_prof_span_t identity)
{
    parsec_prof_task_t task =
        parsec_prof_task_make(identity.type, identity.taskpool, identity.id, NULL);
    parsec_prof_pins_observe(PARSEC_PROF_HOOK_CREATED, &task, NULL);
}

void on_task_create(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *task,
                    int flags, int has_dependences, const void *address)
{
    (void)parent_frame;
    ENTER_THREAD;
    thread_runs(thread, parent ? pp_peek(&parent->value) : 0);
    frame_t *frame = thread->top;
    if (pp_unlikely(flags & ompt_task_taskwait)) {
        thread->created = frame->awaited.count = 0;
        frame->awaited_at = address;
        frame_begin_wait(frame, tool.types[TYPE_DEPEND]);
        return;
    }
    uint64_t word = word_make(class_of(task, address), thread_take_ids(thread, 1));
    thread->created = task->value = word | (flags & ompt_task_untied ? WORD_UNTIED : 0);
    if (pp_unlikely(tool.has_modules))
        announce(word_identity(word));
    parsec_prof_task_spawn(frame->task.identity, word_identity(word));
    if (pp_unlikely(follows_its_wait(frame, flags, address)) && !has_dependences)
        link_predecessors(thread, word, &frame->awaited);
    frame->awaited.count = 0;
}

static access_kind_t access_of(const ompt_dependence_t *dependence)
{
    switch ((int)dependence->dependence_type) {
    case ompt_dependence_type_in:
        return ACCESS_READ;
    case ompt_dependence_type_mutexinoutset:
        return ACCESS_MUTEX;
    case DEPEND_INOUTSET:
        return ACCESS_SET;
    case DEPEND_OUT_ALL_MEMORY:
    case DEPEND_INOUT_ALL_MEMORY:
        return ACCESS_ALL_MEMORY;
    default:
        return ACCESS_WRITE;
    }
}

void on_dependences(ompt_data_t *task, const ompt_dependence_t *list, int count)
{
    ENTER_THREAD;
    /* Those between the iterations of a loop come with the task that is running. */
    if (count <= 0 || task->value != thread->created || (!task->value && !thread->top->nb_waits))
        return;
    accesses_t *accesses = task->value ? &thread->accesses : &thread->top->awaited;
    if (!pp_array_reserve(accesses, (size_t)count)) {
        threads_give_up("no memory for the dependences of a task");
        return;
    }
    for (accesses->count = 0; accesses->count < (size_t)count; list++)
        accesses->items[accesses->count++] = (access_t){list->variable.value, access_of(list)};
    if (task->value)
        link_predecessors(thread, task->value, accesses);
}

static void park_history(frame_t *frame, ompt_data_t *task)
{
    pthread_mutex_lock(&parked.lock);
    history_t **place = pp_map_put(&parked.histories, &frame->key, NULL);
    if (place)
        *place = frame->history;
    pthread_mutex_unlock(&parked.lock);
    if (!place) {
        threads_give_up("no memory for an untied task");
        return;
    }
    frame->history = NULL;
    pp_poke(&task->value, task->value | WORD_PARKED);
}

static history_t *take_history(ompt_data_t *task)
{
    uint64_t key = word_key(task->value);
    pthread_mutex_lock(&parked.lock);
    history_t **place = pp_map_find(&parked.histories, &key), *history = place ? *place : NULL;
    if (place)
        pp_map_remove(&parked.histories, place);
    pthread_mutex_unlock(&parked.lock);
    pp_poke(&task->value, task->value & ~(uint64_t)WORD_PARKED);
    return history;
}

static void enter_task(thread_t *thread, ompt_data_t *task)
{
    uint64_t word = task->value;
    unsigned when = frame_suspend(thread->top);
    frame_t *frame = thread_push(thread, word_key(word), word_identity(word));
    if (pp_unlikely(!frame))
        return;
    if (pp_unlikely(word & WORD_BEGUN)) {
        frame->history = word & WORD_PARKED ? take_history(task) : NULL;
        parsec_prof_task_hook(PARSEC_PROF_HOOK_RESUME | when, &frame->task);
        return;
    }
    if (word & WORD_UNTIED) /* no other task is entered twice */
        pp_poke(&task->value, word | WORD_BEGUN);
    if (word_creator(word) != thread->number)
        frame->task.stolen_from = word_creator(word);
    parsec_prof_task_hook(PARSEC_PROF_HOOK_EXEC_BEGIN | when, &frame->task);
    frame->task.stolen_from = PARSEC_PROF_NO_WORKER;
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
static void end_task(thread_t *thread, ompt_data_t *task)
{
    if (pp_likely(task->value && thread_runs(thread, task->value))) {
        bool has_history = thread->top->history; /* which takes time to free */
        unsigned when = frame_end(thread->top);
        thread_pop(thread);
        frame_resume(thread->top, has_history ? 0 : when);
    } else if (task->value & WORD_PARKED) {
        history_free(take_history(task));
    }
}

static void end_wait_for_dependences(thread_t *thread)
{
    const frame_t *waiting = thread->top;
    while (waiting->key & WORD_UNTIED && !waiting->nb_waits)
        waiting = waiting->outer;
    thread_runs(thread, waiting->key);
    frame_end_wait(thread->top);
}

void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    /* Any thread may fulfil an event. In a cancelled taskgroup, the status does not show it. */
    if (pp_unlikely(!next) && status != ompt_taskwait_complete) {
        if (prior && !pp_peek(&threads_are_stopped))
            parsec_prof_mark(NULL, tool.types[TYPE_FULFILL], PARSEC_PROF_NO_TASKPOOL,
                             word_identity(pp_peek(&prior->value)).id, NULL);
        return;
    }
    ENTER_THREAD;
    if (status == ompt_task_switch || status == ompt_task_yield)
        switch_tasks(thread, prior, next);
    else if (status == ompt_taskwait_complete)
        end_wait_for_dependences(thread);
    else
        end_task(thread, prior);
}
