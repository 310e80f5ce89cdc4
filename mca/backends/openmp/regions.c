/* The spans and links of regions. */
#include "mca/backends/openmp/constructs.h"

static const void *place_of(const frame_t *frame, const void *address)
{
    return site_is_unknown(address) ? frame->origin : address;
}

static parsec_prof_span_t member(const region_t *region, unsigned index)
{
    return (parsec_prof_span_t){region->first_id + index, region->task_class,
                                PARSEC_PROF_NO_TASKPOOL};
}

region_t *region_fork(thread_t *thread, unsigned site_kind, const void *address,
                      unsigned most_members)
{
    frame_t *frame = thread->top;
    const void *origin = place_of(frame, address);
    frame->forked = (region_t){.address = address,
                               .origin = origin,
                               .first_id = thread_take_ids(thread, most_members ? most_members : 1),
                               .task_class = site_type(site_kind, origin),
                               .fork = subspan_make(frame, backend.types[TYPE_FORK])};
    frame_suspend(frame);
    subspan_open(&frame->forked.fork, PARSEC_PROF_BEGIN, NULL);
    return &frame->forked;
}

void region_join(thread_t *thread)
{
    frame_t *frame = thread->top;
    if (!frame->forked.task_class)
        return;
    subspan_end(&frame->forked.fork);
    frame->forked.task_class = 0;
    frame_resume(frame, 0);
}

/* The size of the team is known only now. Workers may have begun already, so the links are dated
 * back to the fork. */
static void end_fork(frame_t *parent, unsigned team_size)
{
    unsigned when = pp_task_is_recorded(&parent->forked.fork) ? PARSEC_PROF_SAME_TIME : 0;
    for (unsigned i = 0; i < team_size && backend.has_spawns; i++)
        parsec_prof_pins_link(PARSEC_PROF_HOOK_SPAWN | when, parent->task.identity,
                              PARSEC_PROF_THIS_RANK, member(&parent->forked, i),
                              PARSEC_PROF_THIS_RANK, 0);
    subspan_end(&parent->forked.fork);
}

static void begin_implicit_task(thread_t *thread, parsec_prof_span_t identity, const void *address,
                                const void *origin)
{
    frame_t *frame = thread_push(thread, 0, identity);
    if (!frame)
        return;
    frame->address = address;
    frame->origin = origin;
    parsec_prof_task_begin(&frame->task);
}

void region_begin_member(thread_t *thread, const region_t *region, unsigned team_size,
                         unsigned index)
{
    if (region == &thread->top->forked)
        end_fork(thread->top, team_size);
    begin_implicit_task(thread, member(region, index), region->address, region->origin);
}

void region_begin_serial(void)
{
    thread_begin(false);
    ENTER_THREAD;
    if (thread->top != &thread->base)
        return;
    parsec_prof_span_t identity = {thread_take_ids(thread, 1), backend.types[TYPE_SERIAL],
                                   PARSEC_PROF_NO_TASKPOOL};
    begin_implicit_task(thread, identity, NULL, NULL);
}

/* A team of one has no barrier, but it is by a wait that readers see its parent go on after it. */
void region_end_member(thread_t *thread)
{
    if (!thread_runs(thread, 0) || thread->top == &thread->base)
        return;
    frame_t *frame = thread->top;
    bool lacks_join = !frame->has_ended && frame->outer->forked.task_class;
    frame_end(frame);
    if (lacks_join) {
        frame_begin_wait(frame, backend.types[TYPE_JOIN]);
        frame_end_wait(frame);
    }
    thread_pop(thread);
}

void region_begin_last_barrier(frame_t *frame)
{
    frame_end(frame);
    frame_begin_wait(frame, backend.types[TYPE_JOIN]);
}

/* A loop that is cancelled may get no end, so the next one or a barrier ends it too. */
void region_begin_work(frame_t *frame, unsigned site_kind, const void *address,
                       const uint64_t *count)
{
    subspan_end(&frame->work);
    if (!parsec_prof_is_on())
        return;
    frame->work = subspan_make(frame, site_type(site_kind, place_of(frame, address)));
    subspan_open(&frame->work, PARSEC_PROF_BEGIN, count);
}
