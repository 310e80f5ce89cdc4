/* Gets `depend` lists and records their links. A list comes from entries.c, or failing that from
 * the runtime's callback. That is registered only once it is needed, as libomp then allocates a
 * copy of every list, which takes longer than working the links out. */
#include "contrib/ompt/dependences.h"

#include "contrib/ompt/entries.h"

/* OpenMP 5.1's kinds of dependence, which older headers lack. */
enum { DEPEND_INOUTSET = 7, DEPEND_OUT_ALL_MEMORY = 34, DEPEND_INOUT_ALL_MEMORY = 35 };

static inline history_t *begin_task(frame_t *frame)
{
    if (pp_unlikely(!frame->history) && !(frame->history = history_new(tool.window)))
        return NULL;
    history_begin_task(frame->history);
    return frame->history;
}

__attribute__((cold, noinline)) static void warn_of_forgetting(void)
{
    static bool has_warned;
    if (pp_peek(&has_warned) || pp_swap(&has_warned, true))
        return;
    parsec_prof_warn("ompt: dependences on much earlier tasks may have no links, as only %zu "
                     "addresses and readers are remembered; raise pins_ompt_window to keep more",
                     tool.window);
    parsec_prof_add_information("openmp_dependences", "the oldest were forgotten");
}

/* `history` is NULL if memory ran out, and `parent` if the spawn has been recorded. */
static inline void end_task(thread_t *thread, history_t *history, const parsec_prof_span_t *parent,
                            uint64_t word)
{
    if (pp_likely(history))
        history_end_task(history);
    if (pp_unlikely(!history || !pp_array_reserve(&thread->before, history->found.count))) {
        threads_give_up("no memory for the dependences of tasks");
        return;
    }
    if (pp_unlikely(history->has_forgotten))
        warn_of_forgetting();
    size_t count = history->found.count;
    parsec_prof_span_t *before = thread->before.items;
    for (size_t i = 0; i < count; i++)
        before[i] = word_identity(history->found.items[i]);
    parsec_prof_pins_spawn_after(parent, word_identity(word), before, count);
}

/* A wait's list goes here, with room for it. NULL without memory. */
static access_t *room_for_awaited(frame_t *frame, size_t count)
{
    if (!pp_array_reserve(&frame->awaited, count)) {
        threads_give_up("no memory for the dependences of a task");
        return NULL;
    }
    frame->awaited.count = count;
    return frame->awaited.items;
}

/* In the runtime's own order, as its callers may leave the later flags undefined. */
static inline access_kind_t kind_of_entry(const entry_dependence_t *dependence)
{
    if (pp_unlikely(dependence->address == UINTPTR_MAX))
        return ACCESS_ALL_MEMORY;
    if (pp_likely(dependence->in || dependence->out))
        return dependence->out ? ACCESS_WRITE : ACCESS_READ;
    return dependence->mutex ? ACCESS_MUTEX
           : dependence->set ? ACCESS_SET
           : dependence->all ? ACCESS_ALL_MEMORY
                             : ACCESS_WRITE;
}

/* The list of a task, or of a wait if `word` is 0. It is empty if it is not wanted, or not known
 * before the next callback. */
static inline entry_list_t take_list(thread_t *thread, uint64_t word)
{
    entry_list_t list = entries_take_list();
    if (pp_unlikely(!tool.has_dependences))
        return (entry_list_t){0};
    thread->expects_list = !list.is_known;
    if (pp_likely(list.is_known))
        return list;
    thread->created = word;
    tool_ask_for_dependences();
    return (entry_list_t){0};
}

void dependences_spawn(thread_t *thread, uint64_t word)
{
    entry_list_t list = take_list(thread, word);
    if (pp_unlikely(!list.count)) {
        frame_spawn(thread->top, word_identity(word));
        return;
    }
    history_t *history = begin_task(thread->top);
    for (const entry_dependence_t *item = list.items; history && list.count--; item++)
        if (pp_unlikely(!history_access(history, word, item->address, kind_of_entry(item))))
            history = NULL;
    end_task(thread, history, &thread->top->task.identity, word);
}

void dependences_await(thread_t *thread)
{
    entry_list_t list = take_list(thread, 0);
    access_t *awaited = room_for_awaited(thread->top, list.count);
    for (size_t i = 0; awaited && i < list.count; i++)
        awaited[i] = (access_t){list.items[i].address, kind_of_entry(&list.items[i])};
}

void dependences_spawn_awaited(thread_t *thread, uint64_t word)
{
    frame_t *frame = thread->top;
    history_t *history = begin_task(frame);
    const access_t *awaited = frame->awaited.items;
    for (size_t i = 0; history && i < frame->awaited.count; i++)
        if (!history_access(history, word, awaited[i].address, awaited[i].kind))
            history = NULL;
    end_task(thread, history, &frame->task.identity, word);
}

static access_kind_t kind_of_report(const ompt_dependence_t *dependence)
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
    if (count <= 0 || !thread->expects_list || task->value != thread->created)
        return;
    thread->expects_list = false;
    if (!task->value) {
        access_t *awaited = room_for_awaited(thread->top, (size_t)count);
        for (int i = 0; awaited && i < count; i++)
            awaited[i] = (access_t){list[i].variable.value, kind_of_report(&list[i])};
        return;
    }
    history_t *history = begin_task(thread->top);
    for (int i = 0; history && i < count; i++)
        if (!history_access(history, task->value, list[i].variable.value, kind_of_report(&list[i])))
            history = NULL;
    end_task(thread, history, NULL, task->value);
}
