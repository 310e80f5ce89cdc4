/* The tasks that a thread is inside, and their spans. Only the innermost frame has anything open:
 * either its task, perhaps with a loop, or its wait. So no span holds the time of another task. */
#ifndef PP_BACKENDS_OPENMP_FRAMES_H
#define PP_BACKENDS_OPENMP_FRAMES_H

#include "mca/backends/openmp/backend.h"
#include "mca/backends/openmp/depend_list.h"
#include "parsec_prof/hooks/shared.h"

#include <parsec_prof/pins.h>

/* A fork, loop, section or wait, which is suspended and resumed with its task. Its type is 0 if
 * there is none. Modules are not told of it, so it goes to no hook but those of frame_enter() and
 * frame_leave().
 */
typedef parsec_prof_task_t subspan_t;

/* What libgomp passes to a team's members in place of the program's data. */
typedef struct {
    void *reductions; /* the data's first word, where the runtime reads that */
    void (*body)(void *data);
    void *data;
    struct runtime *runtime;
    int work;       /* the kind of site of a loop or sections that are combined with the region */
    uint64_t count; /* of their iterations or sections */
    bool program_calls_body;
    /* Of the `single copyprivate` constructs: how many a member has claimed, and has entered. */
    uint32_t nb_copies_claimed, nb_copies_entered;
} team_t;

/* A parallel region, as the task that forks it describes it to the team. */
typedef struct {
    const void *address; /* as the runtime gave it */
    uint64_t first_id;
    int task_class;
    subspan_t fork;
    team_t team;
} region_t;

/* What an implicit task knows of its team. */
typedef struct {
    region_t *region;    /* NULL outside any; valid until the member's last barrier */
    const void *address; /* the region's */
    unsigned index, team_size;
    meeting_t next;     /* the meeting that the member comes to next */
    uint32_t nb_copies; /* the `single copyprivate` constructs that it has met */
} member_t;

/* Frames are reused and never move. */
typedef struct frame {
    struct frame *outer, *inner;
    uint64_t key;        /* of an explicit task; else 0 */
    unsigned nb_waits;   /* of waits inside one another, only the outermost is shown */
    unsigned depth;      /* how many frames are outside it */
    bool has_ended;      /* an implicit task ends at its last barrier, but its frame stays */
    bool is_work_single; /* `work` is a `single` or `masked` */
    /* The class of the task that it is creating, in a call of libgomp that may wait; or 0. */
    int may_wait_for;
    int wait_type; /* of that wait */
    history_t *history;
    PP_ARRAY(access_t) awaited; /* what it has waited for since it last created a task */
    parsec_prof_task_t task;
    subspan_t work, wait;
    const void *awaited_at;
    region_t forked;
    member_t member; /* of an implicit task */
} frame_t;

static inline subspan_t subspan_make(const frame_t *frame, int type)
{
    return parsec_prof_task_make(type, PARSEC_PROF_NO_TASKPOOL, frame->task.identity.id, NULL);
}

static inline bool subspan_record(const subspan_t *subspan, unsigned kind, const void *payload)
{
    const parsec_prof_span_t *span = &subspan->identity;
    return parsec_prof_emit(NULL, span->type, span->taskpool, span->id, payload, kind) == 0;
}

static inline void subspan_open(subspan_t *subspan, unsigned kind, const void *payload)
{
    if (subspan->identity.type && parsec_prof_is_on())
        pp_task_set_recorded(subspan, subspan_record(subspan, kind, payload));
}

/* When one span gives way to another, one reading of the clock does for both. So what closes a span
 * returns the `when` for what opens the next: PARSEC_PROF_SAME_TIME if it recorded, and else 0. */
static inline unsigned subspan_close(subspan_t *subspan, unsigned kind)
{
    bool is_recorded = pp_task_is_recorded(subspan) && subspan_record(subspan, kind, NULL);
    pp_task_set_recorded(subspan, false);
    return is_recorded ? PARSEC_PROF_SAME_TIME : 0;
}

static inline unsigned subspan_end(subspan_t *subspan)
{
    unsigned when = subspan_close(subspan, PARSEC_PROF_END);
    subspan->identity.type = 0;
    return when;
}

/* Modules run after the record. */
static inline unsigned frame_close_task(frame_t *frame, unsigned hook)
{
    bool is_last = pp_task_is_recorded(&frame->task) && !backend.has_modules;
    parsec_prof_task_hook(hook, &frame->task);
    return is_last ? PARSEC_PROF_SAME_TIME : 0;
}

/* Around a time in which the thread runs another task. */
static inline unsigned frame_suspend(frame_t *frame)
{
    if (frame->nb_waits)
        return subspan_close(&frame->wait, PARSEC_PROF_SUSPEND);
    if (frame->has_ended)
        return 0;
    subspan_close(&frame->work, PARSEC_PROF_SUSPEND);
    return frame_close_task(frame, PARSEC_PROF_HOOK_SUSPEND);
}

static inline void frame_resume(frame_t *frame, unsigned when)
{
    if (frame->nb_waits) {
        subspan_open(&frame->wait, PARSEC_PROF_RESUME | when, NULL);
    } else if (!frame->has_ended) {
        parsec_prof_task_hook(PARSEC_PROF_HOOK_RESUME | when, &frame->task);
        subspan_open(&frame->work, PARSEC_PROF_RESUME, NULL);
    }
}

/* The one span that frame_suspend() closes and frame_resume() opens; NULL for none, or two. */
static inline parsec_prof_task_t *frame_only_span(frame_t *frame)
{
    if (frame->nb_waits)
        return &frame->wait;
    return frame->has_ended || frame->work.identity.type ? NULL : &frame->task;
}

/* Whether it has its task open, and nothing else to close or free. */
static inline bool frame_is_bare(const frame_t *frame)
{
    return !((uintptr_t)frame->history | frame->nb_waits | frame->has_ended |
             (uint32_t)frame->work.identity.type);
}

/* These do in one record what frame_suspend() and the begin of `inner` do, or its end and
 * frame_resume(). False if they have done nothing. */
static inline bool frame_enter(frame_t *frame, parsec_prof_task_t *inner)
{
    parsec_prof_task_t *outer = frame_only_span(frame);
    return pp_likely(outer) && parsec_prof_pins_try_enter(inner, outer);
}

static inline bool frame_leave(frame_t *frame, parsec_prof_task_t *inner)
{
    parsec_prof_task_t *outer = frame_only_span(frame);
    return pp_likely(outer) && parsec_prof_pins_try_leave(inner, outer);
}

static inline void frame_spawn(const frame_t *frame, parsec_prof_span_t child)
{
    parsec_prof_pins_spawn_after(&frame->task.identity, child, NULL, 0);
}

/* Ends whatever the frame has open. */
static inline unsigned frame_end(frame_t *frame)
{
    unsigned when = 0;
    subspan_end(&frame->work);
    if (frame->nb_waits)
        when = subspan_end(&frame->wait);
    else if (!frame->has_ended)
        when = frame_close_task(frame, PARSEC_PROF_HOOK_EXEC_END);
    frame->nb_waits = 0;
    frame->has_ended = true;
    return when;
}

static inline parsec_prof_string_t frame_site(const frame_t *frame, call_t call)
{
    return parsec_prof_is_on() ? site_of_call(frame->task.identity.type, call) : 0;
}

static inline void frame_begin_wait(frame_t *frame, int type, const void *payload)
{
    if (!frame->nb_waits) {
        frame->wait = subspan_make(frame, type);
        subspan_open(&frame->wait, PARSEC_PROF_BEGIN | frame_suspend(frame), payload);
    }
    frame->nb_waits++;
}

/* Begins one of the waits for tasks. */
static inline void frame_await_tasks(frame_t *frame, fixed_type_t type, parsec_prof_string_t site)
{
    frame_begin_wait(frame, backend.types[type], &site);
}

/* The same for a wait that turns out to have begun with the last event of the thread's stream. */
static inline void frame_await_tasks_since_last_event(frame_t *frame, fixed_type_t type,
                                                      parsec_prof_string_t site)
{
    if (frame->nb_waits++)
        return;
    frame->wait = subspan_make(frame, backend.types[type]);
    if (!frame->has_ended) {
        subspan_close(&frame->work, PARSEC_PROF_SUSPEND | PARSEC_PROF_SAME_TIME);
        parsec_prof_task_hook(PARSEC_PROF_HOOK_SUSPEND | PARSEC_PROF_SAME_TIME, &frame->task);
    }
    subspan_open(&frame->wait, PARSEC_PROF_BEGIN | PARSEC_PROF_SAME_TIME, &site);
}

static inline void frame_end_wait(frame_t *frame)
{
    if (frame->nb_waits && --frame->nb_waits == 0 && !frame_leave(frame, &frame->wait))
        frame_resume(frame, subspan_end(&frame->wait));
}

/* The same for a wait whose end has a payload. */
static inline void frame_end_wait_with(frame_t *frame, const void *payload)
{
    if (!frame->nb_waits || --frame->nb_waits)
        return;
    subspan_t *wait = &frame->wait;
    bool is_recorded = pp_task_is_recorded(wait) && subspan_record(wait, PARSEC_PROF_END, payload);
    pp_task_set_recorded(wait, false);
    frame_resume(frame, is_recorded ? PARSEC_PROF_SAME_TIME : 0);
}

#endif
