/* The creation of explicit tasks. */
#include "mca/backends/ompt/tool.h"
#include "mca/backends/openmp/constructs.h"

/* Enough code to pass three arguments and call, but not to set up another task. */
enum { NEXT_CALL_BYTES = 30 };

/* The address that OMPT gives is in the runtime for a taskloop, and in some caller when the
 * construct ends its function. The function that holds the task's body is a surer guide. libomp
 * keeps the tool's word at the end of its record of the task, and the compiler's record, whose
 * second word is that function, follows on the next cache line. */
static int class_of(thread_t *thread, const ompt_data_t *task, const void *address)
{
    if (pp_likely(pp_load_relaxed(&tool_reads_bodies))) {
        const void *const *record = (const void *const *)(((uintptr_t)task | 63) + 1);
        int task_class = task_class_of_body(thread, record[1]);
        if (pp_likely(task_class))
            return task_class;
        pp_store_relaxed(&tool_reads_bodies, false);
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

/* The list of the task or wait that the runtime is reporting. It is empty if the call has passed
 * our wrapper by. */
static inline const llvm_depend_list_t *take_list(void)
{
    static bool is_reported;
    if (pp_unlikely(!passed_list.is_known)) {
        passed_list.list.count = 0;
        if (backend.has_dependences)
            backend_missed(&is_reported,
                           "Links between OpenMP tasks are missing, as some depend clauses "
                           "reached the runtime unseen; preload the ompt backend, and link "
                           "the runtime dynamically.");
    }
    passed_list.is_known = false;
    return &passed_list.list;
}

void on_task_create(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *task,
                    int flags, int has_dependences, const void *address)
{
    (void)parent_frame;
    ENTER_THREAD;
    if (pp_unlikely(thread->top->key & WORD_UNTIED)) /* or else it is the parent */
        thread_runs(thread, parent ? pp_load_relaxed(&parent->value) : 0);
    frame_t *frame = thread->top;
    /* Older releases report a wait as a task, and newer ones may give it their own address. */
    const void *wait_caller = passed_list.is_known ? passed_list.wait_caller : NULL;
    if (pp_unlikely(flags & ompt_task_taskwait || (wait_caller && has_dependences))) {
        frame->awaited_at = site_is_unknown(address) ? wait_caller : address;
        call_t call = {
            frame->awaited_at,
            "__kmpc_omp_wait_deps __kmpc_omp_taskwait_deps_51 GOMP_task GOMP_taskwait_depend"};
        frame_await_tasks(frame, TYPE_DEPEND, frame_site(frame, call));
        dependences_await(frame, take_list());
        return;
    }
    int task_class = class_of(thread, task, address);
    uint64_t word = task_create(task_class, thread_take_ids(thread, 1));
    task->value = word | (flags & ompt_task_untied ? WORD_UNTIED : 0);
    if (has_dependences)
        dependences_spawn_llvm(thread, task->value, take_list());
    else if (pp_unlikely(follows_its_wait(frame, flags, address)))
        dependences_spawn_awaited(thread, word);
    else
        frame_spawn(frame, word_identity(word));
    frame->awaited.count = 0;
}
