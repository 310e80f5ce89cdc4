/* Parallel regions, their implicit tasks, their loops, and the waits at barriers and for tasks. */
#include "contrib/ompt/sites.h"
#include "contrib/ompt/threads.h"
#include "contrib/ompt/tool.h"

/* Values that some versions of the header lack, and others mark as deprecated. */
enum { BARRIER_IMPLICIT = 2, BARRIER_OF_PARALLEL = 9, BARRIER_OF_TEAMS = 10 };
enum { FIRST_SCHEDULED_LOOP = 10, LAST_SCHEDULED_LOOP = 13 };

static const void *place_of(const frame_t *frame, const void *address)
{
    return site_is_unknown(address) ? frame->origin : address;
}

static parsec_prof_span_t member(const region_t *region, unsigned index)
{
    return (parsec_prof_span_t){region->first_id + index, region->task_class,
                                PARSEC_PROF_NO_TASKPOOL};
}

void on_parallel_begin(ompt_data_t *parent, const ompt_frame_t *parent_frame, ompt_data_t *parallel,
                       unsigned requested, int flags, const void *address)
{
    (void)parent_frame;
    ENTER_THREAD;
    thread_runs(thread, parent ? parent->value : 0);
    frame_t *frame = thread->top;
    const void *origin = place_of(frame, address);
    frame->forked = (region_t){
        .address = address,
        .origin = origin,
        .first_id = thread_take_ids(thread, requested ? requested : 1),
        .task_class = site_type(flags & ompt_parallel_league ? SITE_TEAMS : SITE_PARALLEL, origin),
        .fork = aside_make(frame, tool.types[TYPE_FORK])};
    parallel->ptr = &frame->forked;
    frame_suspend(frame);
    aside_open(&frame->forked.fork, PARSEC_PROF_BEGIN, NULL);
}

void on_parallel_end(ompt_data_t *parallel, ompt_data_t *parent, int flags, const void *address)
{
    (void)parallel, (void)parent, (void)flags, (void)address;
    ENTER_THREAD;
    frame_t *frame = thread->top;
    if (!frame->forked.task_class)
        return;
    aside_end(&frame->forked.fork);
    frame->forked.task_class = 0;
    frame_resume(frame, 0);
}

/* The size of the team is known only now. */
static void end_fork(frame_t *parent, unsigned team_size)
{
    for (unsigned i = 0; i < team_size; i++)
        parsec_prof_task_spawn(parent->task.identity, member(&parent->forked, i));
    aside_end(&parent->forked.fork);
}

static void begin_implicit_task(thread_t *thread, const region_t *region, unsigned team_size,
                                unsigned index)
{
    if (region == &thread->top->forked)
        end_fork(thread->top, team_size);
    parsec_prof_span_t identity =
        region ? member(region, index)
               : (parsec_prof_span_t){thread_take_ids(thread, 1), tool.types[TYPE_SERIAL],
                                      PARSEC_PROF_NO_TASKPOOL};
    frame_t *frame = thread_push(thread, 0, identity);
    if (!frame)
        return;
    frame->address = region ? region->address : NULL;
    frame->origin = region ? region->origin : NULL;
    parsec_prof_task_begin(&frame->task);
}

/* A team of one has no barrier, but it is by a wait that readers see its parent go on after it. */
static void end_implicit_task(thread_t *thread)
{
    if (!thread_runs(thread, 0) || thread->top == &thread->base)
        return;
    frame_t *frame = thread->top;
    bool lacks_join = !frame->has_ended && frame->outer->forked.task_class;
    frame_end(frame);
    if (lacks_join) {
        frame_begin_wait(frame, tool.types[TYPE_JOIN]);
        frame_end_wait(frame);
    }
    thread_pop(thread);
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel, ompt_data_t *task,
                      unsigned team_size, unsigned index, int flags)
{
    (void)task, (void)flags;
    ENTER_THREAD;
    if (endpoint == ompt_scope_begin)
        begin_implicit_task(thread, parallel ? parallel->ptr : NULL, team_size, index);
    else
        end_implicit_task(thread);
}

static bool is_loop(int kind)
{
    return kind == ompt_work_loop || (kind >= FIRST_SCHEDULED_LOOP && kind <= LAST_SCHEDULED_LOOP);
}

/* A loop that is cancelled may get no end, so the next one or a barrier ends it too. */
void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
             ompt_data_t *task, uint64_t count, const void *address)
{
    (void)parallel, (void)task;
    if (!is_loop(kind) && kind != ompt_work_sections)
        return;
    ENTER_THREAD;
    frame_t *frame = thread->top;
    aside_end(&frame->work);
    if (endpoint != ompt_scope_begin || !parsec_prof_is_on())
        return;
    int type = site_type(is_loop(kind) ? SITE_LOOP : SITE_SECTIONS, place_of(frame, address));
    frame->work = aside_make(frame, type);
    aside_open(&frame->work, PARSEC_PROF_BEGIN, &count);
}

/* Older runtimes have one kind for all implicit barriers. That of a region has the region's address
 * on the thread that forked it, and none on the others. */
static bool ends_region(const frame_t *frame, int kind, const void *address)
{
    return kind == BARRIER_OF_PARALLEL || kind == BARRIER_OF_TEAMS ||
           (kind == BARRIER_IMPLICIT && (!address || address == frame->address));
}

/* A worker learns that a region's last barrier is over only when the next region begins, so its
 * implicit task has to end on arrival. */
static void begin_barrier(frame_t *frame, int kind, const void *address)
{
    bool is_last = !frame->nb_waits && ends_region(frame, kind, address);
    aside_end(&frame->work);
    if (is_last)
        frame_end(frame);
    frame_begin_wait(frame, tool.types[is_last ? TYPE_JOIN : TYPE_BARRIER]);
}

void on_sync_region_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    ENTER_THREAD;
    thread_runs(thread, task ? task->value : 0);
    frame_t *frame = thread->top;
    if (endpoint != ompt_scope_begin) {
        if ((int)kind == BARRIER_IMPLICIT && frame->nb_waits == 1 && frame != &thread->base)
            frame->has_ended = !parallel; /* which settles what ends_region() guessed */
        if (kind != ompt_sync_region_taskgroup)
            history_note_wait(frame->history);
        frame_end_wait(frame);
    } else if (kind == ompt_sync_region_taskwait) {
        frame_begin_wait(frame, tool.types[TYPE_TASKWAIT]);
    } else if (kind == ompt_sync_region_taskgroup) {
        frame_begin_wait(frame, tool.types[TYPE_TASKGROUP]);
    } else {
        begin_barrier(frame, kind, address);
    }
}
