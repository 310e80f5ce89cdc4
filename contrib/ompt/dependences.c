/* Gets `depend` lists and records their links. A list comes from entries.c, or failing that from
 * the runtime's callback. That is registered only once it is needed, as libomp then allocates a
 * copy of every list, which takes longer than working the links out. */
#include "contrib/ompt/dependences.h"

#include "contrib/ompt/entries.h"

/* OpenMP 5.1's kinds of dependence, which older headers lack. */
enum { DEPEND_INOUTSET = 7, DEPEND_OUT_ALL_MEMORY = 34, DEPEND_INOUT_ALL_MEMORY = 35 };

void dependences_link(thread_t *thread, uint64_t word, accesses_t *accesses)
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

/* Where a list goes, with room for it. NULL without memory. */
static accesses_t *room_for(thread_t *thread, uint64_t word, size_t count)
{
    accesses_t *accesses = word ? &thread->accesses : &thread->top->awaited;
    if (pp_unlikely(!pp_array_reserve(accesses, count))) {
        threads_give_up("no memory for the dependences of a task");
        return NULL;
    }
    accesses->count = count;
    return accesses;
}

/* In the runtime's own order, as its callers may leave the later flags undefined. */
static access_kind_t kind_of_entry(const entry_dependence_t *dependence)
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

void dependences_take(thread_t *thread, uint64_t word)
{
    entry_list_t list = entries_take_list();
    if (!tool.has_dependences)
        return;
    thread->expects_list = !list.is_known;
    if (pp_unlikely(!list.is_known)) {
        thread->created = word;
        tool_ask_for_dependences();
        return;
    }
    accesses_t *accesses = list.count ? room_for(thread, word, list.count) : NULL;
    if (!accesses)
        return;
    for (size_t i = 0; i < list.count; i++)
        accesses->items[i] = (access_t){list.items[i].address, kind_of_entry(&list.items[i])};
    if (word)
        dependences_link(thread, word, accesses);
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
    accesses_t *accesses = room_for(thread, task->value, (size_t)count);
    if (!accesses)
        return;
    for (int i = 0; i < count; i++)
        accesses->items[i] = (access_t){list[i].variable.value, kind_of_report(&list[i])};
    if (task->value)
        dependences_link(thread, task->value, accesses);
}
