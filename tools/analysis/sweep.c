/* Follows each stream of a rank through time. Every instant belongs to the open span that began
 * last, so nested and overlapping spans count once. */
#include "tools/analysis/workspace.h"

typedef struct frame {
    int64_t end;
    int64_t task_row; /* the span of the task that it is, or is inside; else -1 */
    uint32_t task, task_type;
    uint32_t type;
    uint32_t region; /* the place in the tree of the innermost region, or NONE */
    state_t state;
    bool is_region, outside_tree, ends_wait;
} frame_t;

struct stack {
    PP_ARRAY(frame_t) frames;
    size_t buried; /* frames that have ended below the top */
    int64_t since;
    state_t state;
    int64_t task_row;
    bool waited; /* a wait has ended since the last piece began */
};

static const frame_t no_frame = {.end = INT64_MAX, .task_row = -1, .region = NONE};

static inline const frame_t *top_of(const struct stack *stack)
{
    return stack->frames.count ? &stack->frames.items[stack->frames.count - 1] : &no_frame;
}

static inline uint32_t lane_of(const analysis_t *analysis, uint32_t stream)
{
    return analysis->ranks.items[analysis->workspace->rank].first_lane + stream;
}

static inline void note_task_end(analysis_t *analysis, int64_t time)
{
    rank_figures_t *rank = &analysis->ranks.items[analysis->workspace->rank];
    rank->last_task_end = most(rank->last_task_end, time);
}

/* Gives the time up to `time` to the top frame. */
static inline void charge(analysis_t *analysis, struct stack *stack, int64_t time)
{
    const frame_t *top = top_of(stack);
    int64_t length = time - stack->since;
    stack->since = time;
    if (top == &no_frame)
        return;
    analysis->types.items[top->type].exclusive += length;
    if (top->state == STATE_TASK)
        analysis->types.items[top->task_type].running += length;
    if (top->is_region && !top->outside_tree)
        analysis->regions.items[top->region].exclusive += length;
}

/* Puts the top frame on the timeline, unless it goes on with what is there. */
static inline void show(analysis_t *analysis, struct stack *stack, uint32_t stream, uint32_t flags)
{
    const frame_t *top = top_of(stack);
    if (top->state == stack->state &&
        (top->state != STATE_TASK || top->task_row == stack->task_row))
        return;
    change_t change = {.time = stack->since, .lane = lane_of(analysis, stream), .kind = top->state};
    if (top->state == STATE_TASK) {
        change.row = top->task_row;
        change.task = top->task;
        change.type = top->task_type;
        change.flags = flags | (stack->waited ? PIECE_AFTER_WAIT : 0);
        stack->waited = false;
    }
    if (stack->state == STATE_TASK)
        note_task_end(analysis, stack->since);
    timeline_add(&analysis->workspace->timeline, &change);
    stack->state = top->state;
    stack->task_row = top->task_row;
}

static void drop_buried(struct stack *stack, int64_t time)
{
    size_t kept = 0;
    for (size_t i = 0; i < stack->frames.count; i++)
        if (stack->frames.items[i].end >= time)
            stack->frames.items[kept++] = stack->frames.items[i];
    stack->frames.count = kept;
    stack->buried = 0;
}

static void end_frames(analysis_t *analysis, uint32_t stream, int64_t time)
{
    struct stack *stack = &analysis->workspace->sweep.stacks.items[stream];
    if (top_of(stack)->end > time) {
        if (++stack->buried > 16 + stack->frames.count / 2)
            drop_buried(stack, time);
        return;
    }
    charge(analysis, stack, time);
    while (stack->frames.count && top_of(stack)->end <= time) {
        stack->waited |= top_of(stack)->ends_wait && top_of(stack)->end == time;
        stack->frames.count--;
        /* A task that ends together with a span inside it gets a last piece of no length. */
        if (top_of(stack)->end >= time)
            show(analysis, stack, stream, 0);
    }
}

void sweep_advance(analysis_t *analysis, int64_t time)
{
    timed_heap_t *ends = &analysis->workspace->sweep.ends;
    while (ends->count && ends->items[0].time <= time) {
        timed_t end = timed_pop(ends);
        end_frames(analysis, end.number, end.time);
    }
}

static void place_region(analysis_t *analysis, frame_t *frame, const dbp_span_t *span)
{
    uint32_t parent = frame->region;
    if (parent == NONE && frame->task_row >= 0 && !frame->outside_tree) {
        parent = regions_find(analysis, NONE, frame->task_type);
        frame->outside_tree = parent == NONE;
    }
    if (!frame->outside_tree)
        frame->region = regions_find(analysis, parent, frame->type);
    frame->outside_tree |= frame->region == NONE;
    if (frame->outside_tree)
        return;
    region_t *region = &analysis->regions.items[frame->region];
    region->count += !(span->state & DBP_SPAN_RESUMED);
    region->total += span->end - span->begin;
}

/* Turns a copy of the enclosing frame into the span's own. False if it occupies no stream. */
static bool fill_frame(analysis_t *analysis, frame_t *frame, const dbp_span_t *span, uint32_t task)
{
    bool outlasts = span->end > frame->end;
    frame->end = span->end;
    frame->type = (uint32_t)span->type;
    frame->is_region = frame->ends_wait = false;
    switch (analysis->types.items[span->type].role) {
    case PARSEC_PROF_ROLE_TASK:
        *frame = (frame_t){.end = span->end,
                           .task_row = span->row,
                           .task = task,
                           .task_type = frame->type,
                           .type = frame->type,
                           .region = NONE,
                           .state = STATE_TASK};
        return true;
    case PARSEC_PROF_ROLE_REGION:
        /* One that outlasts the span around it stands for something in the background. */
        if (outlasts && frame->state != STATE_REGION)
            return false;
        frame->outside_tree |= outlasts;
        frame->is_region = true;
        frame->state = frame->state == STATE_IDLE ? STATE_REGION : frame->state;
        place_region(analysis, frame, span);
        return true;
    case PARSEC_PROF_ROLE_RUNTIME:
        frame->state = STATE_RUNTIME;
        return true;
    case PARSEC_PROF_ROLE_WAIT:
        frame->state = STATE_IDLE;
        frame->ends_wait = !(span->state & DBP_SPAN_SUSPENDED);
        return true;
    case PARSEC_PROF_ROLE_COMMUNICATION:
    case PARSEC_PROF_ROLE_TRANSFER:
        frame->state = STATE_COMMUNICATION;
        return true;
    default:
        return false;
    }
}

static void add_detached(analysis_t *analysis, const dbp_span_t *span, uint32_t task)
{
    type_figures_t *figures = &analysis->types.items[span->type];
    figures->exclusive += span->end - span->begin;
    if (figures->role != PARSEC_PROF_ROLE_TASK)
        return;
    change_t change = {.time = span->begin,
                       .lane = lane_of(analysis, (uint32_t)span->stream),
                       .kind = CHANGE_DETACHED,
                       .row = span->row,
                       .length = span->end - span->begin,
                       .task = task,
                       .type = (uint32_t)span->type,
                       .flags = PIECE_BEGINS_SPAN};
    figures->running += change.length;
    note_task_end(analysis, span->end);
    timeline_add(&analysis->workspace->timeline, &change);
}

/* A stream works if it runs tasks. So does a worker stream that is in the runtime or waits there;
 * in a run without tasks, occupancy_measure() takes any. */
static void note_work(analysis_t *analysis, lane_t *lane, const dbp_span_t *span)
{
    parsec_prof_role_t role = analysis->types.items[span->type].role;
    if (role == PARSEC_PROF_ROLE_TASK) {
        lane->tasks += !(span->state & DBP_SPAN_RESUMED);
        lane->is_worker = lane->stream->role != PARSEC_PROF_STREAM_COMMUNICATION;
    } else if (role == PARSEC_PROF_ROLE_RUNTIME || role == PARSEC_PROF_ROLE_WAIT) {
        lane->is_worker |= lane->stream->role == PARSEC_PROF_STREAM_WORKER;
    }
}

/* A task that stands for the main program goes on while the runtime shuts down, but does no
 * more work. */
static void retire_tasks(struct stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        frame_t *frame = &stack->frames.items[i];
        frame->state = frame->state == STATE_TASK ? STATE_REGION : frame->state;
    }
}

void sweep_span(analysis_t *analysis, const dbp_span_t *span, uint32_t task)
{
    sweep_t *sweep = &analysis->workspace->sweep;
    uint32_t stream = (uint32_t)span->stream, lane = lane_of(analysis, stream);
    if (!allocated(analysis, pp_array_extend(&sweep->stacks, (size_t)stream + 1)))
        return;
    struct stack *stack = &sweep->stacks.items[stream];
    frame_t frame = *top_of(stack);
    note_work(analysis, &analysis->lanes.items[lane], span);
    if (span->end_stream != span->stream || !fill_frame(analysis, &frame, span, task)) {
        add_detached(analysis, span, task);
        return;
    }
    charge(analysis, stack, span->begin);
    if (analysis->types.items[span->type].type->flags & DBP_TYPE_SHUTDOWN)
        retire_tasks(stack);
    if (!allocated(analysis, pp_array_add(&stack->frames, frame) &&
                                 timed_push(&sweep->ends, span->end, stream)))
        return;
    if (frame.task_row >= 0 && frame.task_row != span->row) {
        change_t nested = {span->begin, lane, CHANGE_NESTED, span->row, .task = frame.task};
        timeline_add(&analysis->workspace->timeline, &nested);
    }
    show(analysis, stack, stream, frame.task_row == span->row ? PIECE_BEGINS_SPAN : 0);
}

void sweep_free(sweep_t *sweep)
{
    for (size_t i = 0; i < sweep->stacks.count; i++)
        pp_array_free(&sweep->stacks.items[i].frames);
    pp_array_free(&sweep->stacks);
    pp_array_free(&sweep->ends);
    pp_map_free(&sweep->regions);
}
