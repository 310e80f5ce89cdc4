/* The spans and links of regions. */
#include "mca/backends/openmp/constructs.h"

static int type_of(const frame_t *frame, unsigned site_kind, const void *address)
{
    return site_is_unknown(address)
               ? site_type_within(site_kind & ~SITE_AT_ENTRY, frame->task.identity.type)
               : site_type(site_kind, address);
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
    frame->forked = (region_t){.address = address,
                               .first_id = thread_take_ids(thread, most_members ? most_members : 1),
                               .task_class = type_of(frame, site_kind, address),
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

static void begin_implicit_task(thread_t *thread, parsec_prof_span_t identity, member_t membership)
{
    frame_t *frame = thread_push(thread, 0, identity);
    if (!frame)
        return;
    frame->member = membership;
    parsec_prof_task_begin(&frame->task);
    thread->stream_id = parsec_prof_stream_id(NULL);
}

void region_begin_member(thread_t *thread, region_t *region, unsigned team_size, unsigned index)
{
    if (region == &thread->top->forked)
        end_fork(thread->top, team_size);
    begin_implicit_task(thread, member(region, index),
                        (member_t){.region = region,
                                   .address = region->address,
                                   .index = index,
                                   .team_size = team_size,
                                   .next.team = region->first_id});
}

void region_begin_serial(void)
{
    thread_begin(false);
    ENTER_THREAD;
    if (thread->top != &thread->base)
        return;
    parsec_prof_span_t identity = {thread_take_ids(thread, 1), backend.types[TYPE_SERIAL],
                                   PARSEC_PROF_NO_TASKPOOL};
    begin_implicit_task(thread, identity, (member_t){.team_size = 1, .next.team = identity.id});
}

static void begin_meeting(frame_t *frame, fixed_type_t type, parsec_prof_string_t site,
                          unsigned when)
{
    meeting_t *next = &frame->member.next;
    if (frame->nb_waits++)
        return;
    next->site = site;
    frame->wait = subspan_make(frame, backend.types[type]);
    subspan_open(&frame->wait, PARSEC_PROF_BEGIN | when, next);
    next->round++;
}

void region_begin_barrier(frame_t *frame, call_t call)
{
    subspan_end(&frame->work);
    parsec_prof_string_t site = frame_site(frame, call);
    begin_meeting(frame, TYPE_BARRIER, site, frame->nb_waits ? 0 : frame_suspend(frame));
}

void region_begin_last_barrier(frame_t *frame)
{
    begin_meeting(frame, TYPE_JOIN, site_of_class(frame->task.identity.type), frame_end(frame));
}

/* The runtime reports no barrier for a team of one, but every member has a join in the trace. */
void region_end_member(thread_t *thread)
{
    if (!thread_runs(thread, 0) || thread->top == &thread->base)
        return;
    frame_t *frame = thread->top;
    if (!frame->has_ended && frame->member.region)
        region_begin_last_barrier(frame);
    frame_end(frame);
    thread_pop(thread);
}

/* A loop that is cancelled may get no end, and libgomp tells of none for a `single`. So the next
 * such construct or a barrier ends them too. */
void region_begin_work(frame_t *frame, unsigned site_kind, const void *address,
                       const uint64_t *count)
{
    subspan_end(&frame->work);
    if (!parsec_prof_is_on())
        return;
    frame->is_work_single = site_kind == SITE_SINGLE || site_kind == SITE_MASKED;
    frame->work = subspan_make(frame, type_of(frame, site_kind, address));
    subspan_open(&frame->work, PARSEC_PROF_BEGIN, count);
}

/* Outside a region, all code is run by one thread. */
void region_begin_single(frame_t *frame, unsigned site_kind, const void *address)
{
    if (!frame->key && frame->member.region && !frame->has_ended)
        region_begin_work(frame, site_kind, address, NULL);
}
