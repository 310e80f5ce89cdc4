/* Opens and closes the regions of a thread. */
#include "parsec_prof/filter/scope.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/regions/regions.h"

#include <stdlib.h>

/* A region's id tells its spans from those of another when it is suspended. Each thread counts
 * from a start of its own. */
enum { THREAD_ID_SHIFT = 40, FIRST_CAPACITY = 64 };

static pp_region_frame_t no_region = {.flags = PP_FRAME_WARNED};

PP_THREAD_LOCAL pp_region_stack_t pp_regions = {&no_region, &no_region, &no_region, 0};

static struct {
    pthread_once_t once;
    pthread_key_t key;
    bool has_key;
    uint64_t count;
} threads = {.once = PTHREAD_ONCE_INIT};

/* A thread that ends inside regions is no longer in them. */
static void end_thread(void *unused)
{
    (void)unused;
    for (; pp_regions.top > pp_regions.bottom; pp_regions.top--)
        pp_scopes_step(pp_regions.top->flags, -1);
    free(pp_regions.bottom);
    pp_regions.top = pp_regions.bottom = pp_regions.limit = &no_region;
}

static void make_key(void)
{
    threads.has_key = pthread_key_create(&threads.key, end_thread) == 0;
}

static bool grow(void)
{
    PP_KEEP_ERRNO;
    pp_region_stack_t *stack = &pp_regions;
    size_t depth = pp_regions_depth(), capacity = depth ? 2 * depth : FIRST_CAPACITY;
    pp_region_frame_t *old = depth ? stack->bottom : NULL;
    pp_region_frame_t *frames = capacity > PARSEC_PROF_MAX_REGION_DEPTH
                                    ? NULL
                                    : realloc(old, (capacity + 2) * sizeof *frames);
    if (!frames)
        return false;
    if (!old) {
        pthread_once(&threads.once, make_key);
        if (threads.has_key)
            pthread_setspecific(threads.key, stack);
        stack->next_id = pp_add_relaxed(&threads.count, 1) << THREAD_ID_SHIFT;
    }
    frames[0] = no_region;
    *stack = (pp_region_stack_t){frames + depth, frames, frames + capacity, stack->next_id};
    return true;
}

static int overflow(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&warned))
        parsec_prof_warn("%u regions are open on one thread, and there is no room for deeper ones; "
                         "is an end missing?",
                         pp_regions_depth());
    PP_MISSED_ONCE("Regions that were nested too deeply were not recorded.");
    if (pp_regions.top->flags & PP_FRAME_OVERFLOW)
        pp_regions.top->id++;
    else if (pp_regions.top != &no_region)
        *++pp_regions.top = (pp_region_frame_t){.flags = PP_FRAME_OVERFLOW, .id = 1};
    return -ENOMEM;
}

static bool has_room(void)
{
    return pp_regions.top < pp_regions.limit || (pp_regions.top == pp_regions.limit && grow());
}

static void notify_modules(const pp_region_frame_t *frame, bool ends, bool is_recorded)
{
    unsigned hook = ends + (frame->flags & PP_TYPE_EXCLUDED ? PARSEC_PROF_HOOK_EXCLUDED_BEGIN
                                                            : PARSEC_PROF_HOOK_REGION_BEGIN);
    if (!pp_modules_want(hook))
        return;
    parsec_prof_task_t region =
        parsec_prof_task_make(frame->type, PARSEC_PROF_NO_TASKPOOL, frame->id, NULL);
    pp_modules_call(&(parsec_prof_hook_event_t){
        .hook = hook, .task = &region, .recorded = is_recorded, .name = pp_type_name(frame->type)});
}

static uint32_t flag_of(int status)
{
    return status == 0 ? PP_FRAME_RECORDED : status == -ENOBUFS ? PP_FRAME_DROPPED : 0;
}

int pp_region_open(int region, uint32_t decision, uint64_t id, unsigned kind)
{
    if (!has_room())
        return overflow();
    pp_region_frame_t frame = {region, decision, id, pp_load_relaxed(&pp_gate.trace), 0};
    if ((decision & PP_TYPE_LEFT_OUT) != PP_TYPE_UNLISTED) {
        frame.flags |= PP_FRAME_SHOWN;
        notify_modules(&frame, false, false);
    }
    pp_scopes_step(decision, 1);
    int status =
        decision & PP_TYPE_LEFT_OUT
            ? PARSEC_PROF_SKIPPED
            : pp_emit_kept(pp_type_state(region), region, PARSEC_PROF_NO_TASKPOOL, id, NULL, kind);
    frame.flags |= flag_of(status);
    *++pp_regions.top = frame;
    return status;
}

static inline bool is_of_this_trace(const pp_region_frame_t *frame)
{
    return frame->trace == pp_load_relaxed(&pp_gate.trace);
}

int pp_region_close(unsigned kind)
{
    pp_region_frame_t frame = *pp_regions.top--;
    int status = PARSEC_PROF_SKIPPED;
    if (frame.flags & (PP_FRAME_RECORDED | PP_FRAME_DROPPED) && is_of_this_trace(&frame))
        status = pp_emit_anyway(NULL, frame.flags & PP_FRAME_RECORDED ? frame.type : -ENOBUFS,
                                PARSEC_PROF_NO_TASKPOOL, frame.id, NULL, kind);
    pp_scopes_step(frame.flags, -1);
    if (frame.flags & PP_FRAME_SHOWN)
        notify_modules(&frame, true, status == 0);
    return status;
}

void pp_regions_forget_begins(void)
{
    for (pp_region_frame_t *frame = pp_regions.top; frame > pp_regions.bottom; frame--)
        frame->flags &= ~(uint32_t)(PP_FRAME_RECORDED | PP_FRAME_DROPPED | PP_FRAME_SHOWN);
}

/* A negative handle is the error of a definition that failed. */
static int refuse(int region)
{
    return region < 0 ? region : pp_fail(EINVAL, "%d is not the handle of a region", region);
}

int pp_region_begin_general(int region)
{
    uint32_t state = pp_type_state(region);
    if (!state)
        return refuse(region);
    /* The first region can find that regions are off, and its end is then never seen. */
    if (!parsec_prof_regions_are_on())
        return PARSEC_PROF_SKIPPED;
    if (!has_room())
        return overflow();
    return pp_region_open(region, pp_filter_decision(state), pp_regions.next_id++, PP_BEGIN);
}

int pp_region_end_general(int region)
{
    pp_region_frame_t *top = pp_regions.top;
    if (!pp_type_state(region))
        return refuse(region);
    if (!parsec_prof_regions_are_on())
        return PARSEC_PROF_SKIPPED;
    if (top->flags & PP_FRAME_OVERFLOW) {
        pp_regions.top -= --top->id == 0;
        return PARSEC_PROF_SKIPPED;
    }
    return top->type == region ? pp_region_close(PP_END) : pp_region_mismatch(region);
}

__attribute__((noinline)) static int begin_slowly(int region, uint64_t id)
{
    int status = pp_emit_anyway(NULL, region, PARSEC_PROF_NO_TASKPOOL, id, NULL, PP_BEGIN);
    pp_regions.top->flags = flag_of(status);
    return status;
}

int pp_region_begin_recorded(int region)
{
    uint64_t id = pp_regions.next_id++;
    pp_region_frame_t *frame = ++pp_regions.top;
    frame->type = region;
    frame->flags = PP_FRAME_RECORDED;
    frame->id = id;
    frame->trace = pp_load_relaxed(&pp_gate.trace);
    pp_event_t event = {PP_BEGIN, region, PARSEC_PROF_NO_TASKPOOL, 0, id, NULL, NULL};
    return pp_likely(pp_record_quickly(pp_bound_stream, event, true)) ? 0
                                                                      : begin_slowly(region, id);
}

int pp_region_end_recorded(const pp_region_frame_t *frame)
{
    if (pp_unlikely(!is_of_this_trace(frame)))
        return PARSEC_PROF_SKIPPED;
    int region = frame->type;
    uint64_t id = frame->id;
    pp_event_t event = {PP_END, region, PARSEC_PROF_NO_TASKPOOL, 0, id, NULL, NULL};
    if (pp_likely(pp_record_quickly(pp_bound_stream, event, true)))
        return 0;
    return pp_emit_anyway(NULL, region, PARSEC_PROF_NO_TASKPOOL, id, NULL, PP_END);
}

int parsec_prof_region_is_ignored(int region)
{
    uint32_t state = pp_type_state(region);
    return pp_type_is_never_kept(state) && !(state & PP_TYPE_OPENS) &&
           !(state & PP_TYPE_EXCLUDED && pp_modules_want(PARSEC_PROF_HOOK_EXCLUDED_BEGIN));
}

PP_OPAQUE int parsec_prof_region_push(int region)
{
    return pp_region_push(region);
}

__attribute__((noinline)) static int push_scope(int region)
{
    pp_region_push(region);
    return region;
}

_Static_assert(sizeof(pp_tally_t) == sizeof(parsec_prof_scope_tally_t) &&
                   offsetof(pp_tally_t, throttled) == offsetof(parsec_prof_scope_tally_t, count) &&
                   offsetof(pp_tally_t, epoch) == offsetof(parsec_prof_scope_tally_t, epoch),
               "callers count in the streams' tallies");

/* Counts a throttled scope, and lets its next ones on this stream count themselves. All that allows
 * it is read after the epoch, which moves on after any change. */
__attribute__((noinline)) static int count_scope(int region)
{
    int epoch = pp_load_acquire(&parsec_prof_regions_on);
    pp_count_throttled(pp_bound_stream, region);
    pp_tally_t *tallies = pp_bound_stream ? pp_bound_stream->tallies : NULL;
    if (tallies && pp_load_relaxed(&pp_gate.kinds) & 1 << PP_BEGIN && !pp_regions_are_watched() &&
        pp_type_state(region) & PP_TYPE_THROTTLED) {
        tallies[region].epoch = epoch;
        parsec_prof_scope_tallies = (parsec_prof_scope_tally_t *)tallies;
    }
    return 0;
}

PP_OPAQUE int parsec_prof_region_push_scope(int region)
{
    uint32_t state = pp_type_state(region);
    if ((state & (PP_TYPE_SPECIAL | PP_TYPE_SCOPED)) != PP_TYPE_SPECIAL || pp_regions_are_watched())
        return push_scope(region);
    return state & PP_TYPE_LEFT_OUT ? 0 : count_scope(region);
}

PP_OPAQUE int parsec_prof_region_pop(int region)
{
    return pp_region_pop(region);
}
