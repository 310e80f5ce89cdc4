/* The creation of explicit tasks. */
#include "contrib/ompt/dependences.h"
#include "contrib/ompt/sites.h"

/* Enough code to pass three arguments and call, but not to set up another task. */
enum { NEXT_CALL_BYTES = 30 };

/* The address that OMPT gives is in the runtime for a taskloop, and in some caller when the
 * construct ends its function. The function that holds the task's body is a surer guide. libomp
 * keeps the tool's word at the end of its record of the task, and the compiler's record, whose
 * second word is that function, follows on the next cache line. */
static int class_of(thread_t *thread, const ompt_data_t *task, const void *address)
{
    if (pp_likely(pp_peek(&tool.reads_bodies))) {
        const void *const *record = (const void *const *)(((uintptr_t)task | 63) + 1);
        if (pp_unlikely(record[1] != pp_peek(&thread->body))) {
            pp_poke(&thread->body, record[1]);
            thread->body_class = site_type(SITE_TASK_BODY, record[1]);
        }
        if (pp_likely(thread->body_class))
            return thread->body_class;
        pp_poke(&tool.reads_bodies, false);
    }
    return site_type(SITE_TASK, address);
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
    if (pp_unlikely(thread->top->key & WORD_UNTIED)) /* or else it is the parent */
        thread_runs(thread, parent ? pp_peek(&parent->value) : 0);
    frame_t *frame = thread->top;
    if (pp_unlikely(flags & ompt_task_taskwait)) {
        frame->awaited_at = address;
        frame_begin_wait(frame, tool.types[TYPE_DEPEND]);
        dependences_await(thread);
        return;
    }
    uint64_t word = word_make(class_of(thread, task, address), thread_take_ids(thread, 1));
    task->value = word | (flags & ompt_task_untied ? WORD_UNTIED : 0);
    if (pp_unlikely(tool.has_modules))
        announce(word_identity(word));
    if (has_dependences)
        dependences_spawn(thread, task->value);
    else if (pp_unlikely(follows_its_wait(frame, flags, address)))
        dependences_spawn_awaited(thread, word);
    else
        frame_spawn(frame, word_identity(word));
    frame->awaited.count = 0;
}
