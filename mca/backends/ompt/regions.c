/* Parallel regions, their implicit tasks, their loops, and the waits at barriers and for tasks. */
#include "mca/backends/ompt/tool.h"
#include "mca/backends/openmp/constructs.h"

/* Values that some versions of the header lack, and others mark as deprecated. */
enum { BARRIER_IMPLICIT = 2, BARRIER_OF_PARALLEL = 9, BARRIER_OF_TEAMS = 10 };
enum { FIRST_SCHEDULED_LOOP = 10, LAST_SCHEDULED_LOOP = 13 };

/* The initial task of a team in a league comes with the data of some earlier region, or with none.
 * So its league is taken from here, where threads of the program rarely have two at a time. */
static struct {
    region_t *latest;
    int count;
} leagues;

/* It stands for the region of the hidden helpers, which is not recorded. */
static region_t hidden_region;

static ompt_get_task_info_t get_task_info;

void regions_start(ompt_function_lookup_t lookup)
{
    get_task_info = (ompt_get_task_info_t)lookup("ompt_get_task_info");
}

static bool is_idle_helper(const thread_t *thread)
{
    return thread->is_helper && thread->top == &thread->base;
}

/* The thread may be in a task of another runtime already, which then goes on. */
static void begin_initial_task(void)
{
    if (this_thread && this_thread->top != &this_thread->base)
        this_thread->nb_extra_serials++;
    else if (helpers_are_led_by_caller())
        thread_begin_helper();
    else
        region_begin_serial();
}

void on_parallel_begin(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *parallel,
                       unsigned requested, int flags, const void *address)
{
    (void)parent_frame;
    const void *body = runtime_forked_body;
    runtime_forked_body = NULL;
    /* The runtime does not announce a forked child's thread, and may not announce a helper. */
    if (pp_unlikely(!this_thread))
        begin_initial_task();
    ENTER_THREAD;
    if (pp_unlikely(is_idle_helper(thread))) {
        parallel->ptr = &hidden_region;
        return;
    }
    thread_runs(thread, parent ? parent->value : 0);
    unsigned kind = flags & ompt_parallel_league ? SITE_TEAMS : SITE_PARALLEL;
    region_t *region = parallel->ptr =
        body ? region_fork(thread, kind | SITE_AT_ENTRY, body, requested)
             : region_fork(thread, kind, address, requested);
    region->address = address;
    if (kind == SITE_TEAMS) /* the runtime's barrier carries this to the teams */
        pp_store_relaxed(&leagues.latest, pp_add_relaxed(&leagues.count, 1) ? NULL : region);
}

void on_parallel_end(ompt_data_t *parallel, ompt_data_t *parent, int flags, const void *address)
{
    (void)parallel, (void)parent, (void)address;
    ENTER_THREAD;
    if (flags & ompt_parallel_league)
        pp_add_relaxed(&leagues.count, -1);
    region_join(thread);
}

static bool ends_extra_serial(const thread_t *thread, int flags)
{
    const frame_t *frame = thread->top;
    bool is_team_of_league =
        frame->outer && frame->outer->forked.task_class && !frame->outer->forked.team.body;
    return flags & ompt_task_initial && thread->nb_extra_serials && !is_team_of_league;
}

/* NULL for the initial task of one of the program's threads, which has the index 1 of 1. */
static region_t *region_of_task(const ompt_data_t *parallel, unsigned team_size, unsigned index,
                                int flags)
{
    if (!(flags & ompt_task_initial))
        return parallel ? parallel->ptr : NULL;
    if (index >= team_size || !this_thread)
        return NULL;
    region_t *own = &this_thread->top->forked;
    return index ? pp_load_relaxed(&leagues.latest) : own->task_class ? own : NULL;
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                      unsigned team_size, unsigned index, int flags)
{
    (void)task;
    region_t *region =
        endpoint == ompt_scope_begin ? region_of_task(parallel, team_size, index, flags) : NULL;
    if (endpoint == ompt_scope_begin && !region) {
        begin_initial_task();
        return;
    }
    if (pp_unlikely(region == &hidden_region)) {
        thread_begin_helper();
        return;
    }
    ENTER_THREAD;
    if (region)
        region_begin_member(thread, region, team_size, index);
    else if (ends_extra_serial(thread, flags))
        thread->nb_extra_serials--;
    else
        region_end_member(thread);
}

static bool is_loop(int kind)
{
    return kind == ompt_work_loop || (kind >= FIRST_SCHEDULED_LOOP && kind <= LAST_SCHEDULED_LOOP);
}

static void change_single(ompt_scope_endpoint_t endpoint, unsigned site_kind, const void *address)
{
    ENTER_THREAD;
    if (endpoint == ompt_scope_begin)
        region_begin_single(thread->top, site_kind, address);
    else if (thread->top->is_work_single)
        subspan_end(&thread->top->work);
}

void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
               const void *address)
{
    (void)parallel, (void)task;
    change_single(endpoint, SITE_MASKED, address);
}

void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
             ompt_data_t *task, uint64_t count, const void *address)
{
    (void)parallel, (void)task;
    if (kind == ompt_work_single_executor)
        change_single(endpoint, SITE_SINGLE, address);
    if (!is_loop(kind) && kind != ompt_work_sections)
        return;
    ENTER_THREAD;
    if (endpoint == ompt_scope_begin)
        region_begin_work(thread->top, is_loop(kind) ? SITE_LOOP : SITE_SECTIONS, address, &count);
    else
        subspan_end(&thread->top->work);
}

static bool has_left_body(void)
{
    ompt_frame_t *frame = NULL;
    return !get_task_info || get_task_info(0, NULL, NULL, &frame, NULL, NULL) != 2 || !frame ||
           !frame->exit_frame.ptr;
}

/* Older runtimes have one kind for all implicit barriers. That of a region has the region's address
 * on the thread that forked it, and none on the others. Tail calls can give a region and a barrier
 * inside it the same address in the runtime. */
static bool ends_region(const member_t *member, int kind, const void *address)
{
    if (kind != BARRIER_IMPLICIT)
        return kind == BARRIER_OF_PARALLEL || kind == BARRIER_OF_TEAMS;
    if (member->index)
        return !address;
    return site_is_unknown(address) ? has_left_body() : address == member->address;
}

static void begin_barrier(frame_t *frame, int kind, const void *address)
{
    static const char callees[] = "__kmpc_*barrier __kmpc_copyprivate __kmpc_end_reduce "
                                  "GOMP_barrier* GOMP_loop_end GOMP_sections_end GOMP_*_end_cancel "
                                  "GOMP_single_copy_end GOMP_workshare_task_reduction_unregister";
    const void *caller = runtime_barrier_caller;
    runtime_barrier_caller = NULL;
    if (!frame->nb_waits && ends_region(&frame->member, kind, address))
        region_begin_last_barrier(frame);
    else
        region_begin_barrier(frame, (call_t){caller ? caller : address, callees});
}

void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    ENTER_THREAD;
    thread_runs(thread, task ? task->value : 0);
    frame_t *frame = thread->top;
    if (endpoint != ompt_scope_begin) {
        if ((int)kind == BARRIER_IMPLICIT && frame->nb_waits == 1 && frame != &thread->base)
            frame->has_ended = !parallel; /* which corrects what ends_region() guessed */
        frame_end_wait(frame);
    } else if (kind == ompt_sync_region_taskwait) {
        call_t call = {address, "__kmpc_omp_taskwait GOMP_taskwait"};
        frame_await_tasks(frame, TYPE_TASKWAIT, frame_site(frame, call));
    } else if (kind == ompt_sync_region_taskgroup) {
        call_t call = {address, "__kmpc_end_taskgroup GOMP_taskgroup_end GOMP_taskloop*"};
        frame_await_tasks(frame, TYPE_TASKGROUP, frame_site(frame, call));
    } else if (!is_idle_helper(thread)) {
        begin_barrier(frame, kind, address);
    }
}
