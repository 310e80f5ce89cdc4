/* Follows each stream of a rank through time. Every instant belongs to the open span that began
 * last, so nested and overlapping spans count once. This gives the timeline, the types' exclusive
 * times, and the tree of regions, which has one place for each chain of enclosing regions. */
#include "tools/analysis/passes.h"

/* ---- The tree of regions ---- */

typedef struct {
    uint32_t parent, type;
} region_key_t;

/* The place of `type` below `parent`, which may be NONE; NONE if the tree may not grow there. */
static uint32_t find_region(spans_t *pass, uint32_t parent, uint32_t type)
{
    pp_map_t *map = &pass->regions;
    if (!map->key_size)
        *map = PP_MAP(region_key_t, uint32_t);
    region_key_t place = {parent, type};
    uint32_t *index = pp_map_find(map, &place);
    if (index)
        return *index;
    uint32_t depth = parent == NONE ? 0 : pass->tally->regions.items[parent].depth + 1;
    uint32_t count = (uint32_t)pass->tally->regions.count;
    if (depth == MAX_REGION_DEPTH || count == MAX_REGIONS) {
        pass->tally->regions_cut = true;
        return NONE;
    }
    region_t region = {.type = type, .parent = parent, .depth = depth, .first_child = NONE};
    if (pp_array_add(&pass->tally->regions, region))
        index = pp_map_put(map, &place, NULL);
    if (!allocated(&pass->error, index))
        return NONE;
    return *index = count;
}

/* The root for a task class stands for all its tasks. */
static void fill_task_root(spans_t *pass, region_t *region)
{
    const type_figures_t *figures = &pass->tally->types.items[region->type];
    if (figures->role != PARSEC_PROF_ROLE_TASK)
        return;
    region->count = figures->durations.count;
    region->total = figures->durations.total;
    region->exclusive = figures->exclusive;
}

void sweep_finish(spans_t *pass)
{
    region_t *regions = pass->tally->regions.items;
    timed_heap_t shortest = {0};
    for (uint32_t i = 0; i < pass->tally->regions.count; i++) {
        fill_task_root(pass, &regions[i]);
        allocated(&pass->error, timed_push(&shortest, regions[i].total, i));
    }
    pass->tally->first_region = NONE;
    while (shortest.count) {
        uint32_t index = timed_pop(&shortest).number, parent = regions[index].parent;
        uint32_t *first =
            parent == NONE ? &pass->tally->first_region : &regions[parent].first_child;
        regions[index].next_sibling = *first;
        *first = index;
    }
    pp_array_free(&shortest);
}

uint32_t region_after(const analysis_t *analysis, uint32_t index)
{
    const region_t *regions = analysis->tally.regions.items;
    if (regions[index].first_child != NONE)
        return regions[index].first_child;
    while (index != NONE && regions[index].next_sibling == NONE)
        index = regions[index].parent;
    return index == NONE ? NONE : regions[index].next_sibling;
}

/* ---- Streams ---- */

typedef struct frame {
    int64_t end;
    int64_t task_row; /* the span of the task that it is, or is inside; else -1 */
    uint32_t task, task_type;
    uint32_t type;
    uint32_t region; /* the place in the tree of the innermost region, or NONE */
    uint32_t place;  /* as a change has it */
    state_t state;
    bool is_piece;
    bool is_in_program; /* it is, or is inside, the code that `task` runs outside any span */
    bool is_region, outside_tree, ends_wait;
} frame_t;

struct stack {
    PP_ARRAY(frame_t) frames;
    size_t buried; /* frames that have ended below the top */
    int64_t since;
    frame_t shown;  /* what the timeline has last */
    uint32_t piece; /* the last, or NONE */
    bool waited;    /* a wait has ended since the last piece began */
};

static const frame_t no_frame = {.end = INT64_MAX, .task_row = -1, .region = NONE, .place = NONE};

static inline const frame_t *top_of(const struct stack *stack)
{
    return stack->frames.count ? &stack->frames.items[stack->frames.count - 1] : &no_frame;
}

/* Turns a stream's position in the current rank into its position in the run. */
static inline uint32_t run_stream(const spans_t *pass, uint32_t position)
{
    return pass->workers->ranks.items[pass->rank].first_stream + position;
}

static inline void note_task_end(spans_t *pass, int64_t time)
{
    rank_figures_t *rank = &pass->workers->ranks.items[pass->rank];
    rank->last_task_end = most(rank->last_task_end, time);
}

/* Gives the time up to `time` to the top frame. */
static inline void charge(spans_t *pass, struct stack *stack, int64_t time)
{
    const frame_t *top = top_of(stack);
    int64_t length = time - stack->since;
    stack->since = time;
    if (top == &no_frame || top->type == own_code_type(pass->tally))
        return;
    pass->tally->types.items[top->type].exclusive += length;
    if (top->state == STATE_TASK)
        pass->tally->types.items[top->task_type].running += length;
    if (top->is_region && !top->outside_tree)
        pass->tally->regions.items[top->region].exclusive += length;
}

/* Puts the top frame on the timeline, unless it goes on with what is there. */
static inline void show(spans_t *pass, struct stack *stack, uint32_t position, uint32_t flags)
{
    const frame_t *top = top_of(stack);
    const frame_t *shown = &stack->shown;
    if (top->state == shown->state && top->place == shown->place &&
        top->is_piece == shown->is_piece && (!top->is_piece || top->task_row == shown->task_row))
        return;
    change_t change = {stack->since, run_stream(pass, position), top->state, top->place,
                       .is_piece = top->is_piece};
    if (top->is_piece) {
        stack->piece = pass->timeline->nb_pieces;
        pass->workers->streams.items[change.stream].pieces++;
        change.row = top->task_row;
        change.task = top->task;
        change.type = top->task_type;
        change.flags = flags | (stack->waited ? PIECE_AFTER_WAIT : 0);
        stack->waited = false;
    }
    if (shown->state == STATE_TASK)
        note_task_end(pass, stack->since);
    timeline_add(pass->timeline, &change);
    stack->shown = *top;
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

static void end_frames(spans_t *pass, uint32_t position, int64_t time)
{
    struct stack *stack = &pass->stacks.items[position];
    if (top_of(stack)->end > time) {
        if (++stack->buried > 16 + stack->frames.count / 2)
            drop_buried(stack, time);
        return;
    }
    charge(pass, stack, time);
    while (stack->frames.count && top_of(stack)->end <= time) {
        stack->waited |= top_of(stack)->ends_wait && top_of(stack)->end == time;
        stack->frames.count--;
        /* A task that ends together with a span inside it gets a last piece of no length. */
        if (top_of(stack)->end >= time)
            show(pass, stack, position, 0);
    }
}

void sweep_advance(spans_t *pass, int64_t time)
{
    timed_heap_t *ends = &pass->ends;
    while (ends->count && ends->items[0].time <= time) {
        timed_t end = timed_pop(ends);
        end_frames(pass, end.number, end.time);
    }
}

static void place_region(spans_t *pass, frame_t *frame, const dbp_span_t *span)
{
    uint32_t parent = frame->region;
    if (parent == NONE && frame->task_row >= 0 && !frame->outside_tree) {
        parent = find_region(pass, NONE, frame->task_type);
        frame->outside_tree = parent == NONE;
    }
    if (!frame->outside_tree)
        frame->region = find_region(pass, parent, frame->type);
    frame->outside_tree |= frame->region == NONE;
    if (frame->outside_tree)
        return;
    region_t *region = &pass->tally->regions.items[frame->region];
    region->count += !(span->state & DBP_SPAN_RESUMED);
    region->total += span->end - span->begin;
}

/* Turns a copy of the enclosing frame into the span's own. False if it occupies no stream. */
static bool fill_frame(spans_t *pass, frame_t *frame, const dbp_span_t *span, uint32_t task)
{
    bool outlasts = span->end > frame->end;
    frame->end = span->end;
    frame->type = (uint32_t)span->type;
    parsec_prof_role_t role = pass->tally->types.items[span->type].role;
    state_t state = state_of_role(role);
    frame->is_region = state == STATE_REGION;
    const dbp_type_t *type = pass->tally->types.items[span->type].type;
    /* A wait for a lock, or for what links name, is none for the task's descendants. */
    frame->ends_wait = role == PARSEC_PROF_ROLE_WAIT && !(span->state & DBP_SPAN_SUSPENDED) &&
                       kind_of(type) != PARSEC_PROF_KIND_LOCK &&
                       !(type->traits & PARSEC_PROF_TYPE_COMPLETES);
    if (state == STATE_TASK) {
        *frame = (frame_t){.end = span->end,
                           .task_row = span->row,
                           .task = task,
                           .task_type = frame->type,
                           .type = frame->type,
                           .region = NONE,
                           .place = NONE,
                           .state = STATE_TASK,
                           .is_piece = true};
    } else if (state == STATE_REGION) {
        /* One that outlasts the span around it stands for something in the background. */
        if (outlasts && frame->state != STATE_REGION)
            return false;
        frame->outside_tree |= outlasts;
        if (frame->state == STATE_IDLE)
            frame->place = frame->type;
        else if (kind_of(type) == PARSEC_PROF_KIND_LOOP ||
                 kind_of(type) == PARSEC_PROF_KIND_SECTION)
            frame->place = calls_add(pass, span);
        frame->state = frame->state == STATE_IDLE ? STATE_REGION : frame->state;
        place_region(pass, frame, span);
    } else if (state != NB_STATES) {
        frame->state = state;
        frame->is_piece = false;
        frame->place = calls_add(pass, span);
    }
    return state != NB_STATES;
}

static void add_detached(spans_t *pass, const dbp_span_t *span, uint32_t task)
{
    type_figures_t *figures = &pass->tally->types.items[span->type];
    figures->exclusive += span->end - span->begin;
    if (figures->role != PARSEC_PROF_ROLE_TASK)
        return;
    change_t change = {.time = span->begin,
                       .stream = run_stream(pass, (uint32_t)span->stream),
                       .kind = CHANGE_DETACHED,
                       .place = NONE,
                       .is_piece = true,
                       .row = span->row,
                       .length = span->end - span->begin,
                       .task = task,
                       .type = (uint32_t)span->type,
                       .flags = PIECE_BEGINS_SPAN};
    figures->running += change.length;
    note_task_end(pass, span->end);
    timeline_add(pass->timeline, &change);
}

/* A stream works if it runs tasks. So does a worker stream that is in the runtime or waits there;
 * in a run without tasks, workers_measure() takes any. */
static void note_work(spans_t *pass, stream_figures_t *stream, const dbp_span_t *span)
{
    parsec_prof_role_t role = pass->tally->types.items[span->type].role;
    if (role == PARSEC_PROF_ROLE_TASK) {
        if (!stream->tasks && !stream->runs_program) {
            stream->first_class = (uint32_t)span->type;
            stream->is_pooled =
                kind_of(pass->tally->types.items[span->type].type) == PARSEC_PROF_KIND_MEMBER;
        }
        stream->tasks += !(span->state & DBP_SPAN_RESUMED);
        stream->is_worker = stream->definition->role != PARSEC_PROF_STREAM_COMMUNICATION;
    } else if (role == PARSEC_PROF_ROLE_RUNTIME || role == PARSEC_PROF_ROLE_WAIT) {
        stream->is_worker |= stream->definition->role == PARSEC_PROF_STREAM_WORKER;
    }
}

/* A task that stands for the main program goes on while the runtime shuts down. Unless the trace
 * shows the program's exit, it does no more work. */
static void retire_tasks(struct stack *stack)
{
    for (frame_t *frame = stack->frames.items; frame < stack->frames.items + stack->frames.count;
         frame++)
        if (frame->state == STATE_TASK) {
            frame->state = STATE_REGION;
            frame->is_piece = false;
        }
}

/* NULL without memory. */
static struct stack *stack_at(spans_t *pass, uint32_t position)
{
    while (pass->stacks.count <= position)
        if (!allocated(&pass->error, pp_array_add(&pass->stacks, (struct stack){.shown = no_frame,
                                                                                .piece = NONE})))
            return NULL;
    return &pass->stacks.items[position];
}

uint32_t sweep_last_piece(const spans_t *pass, int64_t position)
{
    return (uint64_t)position < pass->stacks.count ? pass->stacks.items[position].piece : NONE;
}

/* ---- The program's code outside any span ---- */

/* Puts a frame under all that the stream will have, until its thread ends. */
static void begin_program(spans_t *pass, struct stack *stack, uint32_t position, int64_t time)
{
    stream_figures_t *stream = &pass->workers->streams.items[run_stream(pass, position)];
    const dbp_stream_t *thread = stream->definition;
    bool ends = !(thread->flags & DBP_STREAM_MAIN) && thread->thread_end > time;
    frame_t frame = no_frame;
    frame.end = ends ? thread->thread_end : INT64_MAX;
    frame.task = pass->timeline->nb_pieces;
    frame.task_type = frame.type = own_code_type(pass->tally);
    frame.state = STATE_REGION;
    frame.is_piece = frame.is_in_program = stream->runs_program = true;
    stack->since = time;
    pass->first_task = least(pass->first_task, time);
    if (allocated(&pass->error, pp_array_add(&stack->frames, frame) &&
                                    (!ends || timed_push(&pass->ends, frame.end, position))))
        show(pass, stack, position, 0);
}

/* Whether a span outside all others shows that its thread runs the program's code around it. The
 * waits of a thread that has tasks lie between those. */
static bool shows_program(const spans_t *pass, const stream_figures_t *stream,
                          const dbp_span_t *span)
{
    const type_figures_t *figures = &pass->tally->types.items[span->type];
    if (!pass->tally->has_own_code || stream->definition->role != PARSEC_PROF_STREAM_WORKER ||
        stream->definition->flags & DBP_STREAM_HELPER || stream->is_pooled)
        return false;
    return figures->role == PARSEC_PROF_ROLE_COMMUNICATION ||
           (!stream->tasks && (figures->type->traits & PARSEC_PROF_TYPE_CALL ||
                               figures->role == PARSEC_PROF_ROLE_REGION));
}

void sweep_begin_rank(spans_t *pass)
{
    const dbp_node_t *node = pass->workers->ranks.items[pass->rank].node;
    if (!pass->tally->has_own_code || node->program_begin == DBP_UNKNOWN_TIME ||
        is_cut_in_time(pass->selection))
        return;
    for (uint32_t position = 0; position < node->nb_streams; position++)
        if (node->streams[position].flags & DBP_STREAM_MAIN &&
            node->streams[position].role == PARSEC_PROF_STREAM_WORKER && stack_at(pass, position))
            begin_program(pass, &pass->stacks.items[position], position, node->program_begin);
}

void sweep_end_rank(spans_t *pass)
{
    const dbp_node_t *node = pass->workers->ranks.items[pass->rank].node;
    sweep_advance(pass, INT64_MAX);
    int64_t end = node->program_end != DBP_UNKNOWN_TIME ? node->program_end : node->end;
    for (size_t i = 0; i < pass->stacks.count; i++)
        end = most(end, pass->stacks.items[i].since);
    for (uint32_t position = 0; position < pass->stacks.count; position++) {
        struct stack *stack = &pass->stacks.items[position];
        stack->frames.count = 0;
        stack->since = end;
        show(pass, stack, position, 0);
        pp_array_free(&stack->frames);
    }
    pass->stacks.count = 0;
}

/* ---- Spans ---- */

void sweep_span(spans_t *pass, const dbp_span_t *span, uint32_t task)
{
    uint32_t position = (uint32_t)span->stream, number = run_stream(pass, position);
    stream_figures_t *stream = &pass->workers->streams.items[number];
    const dbp_type_t *type = pass->tally->types.items[span->type].type;
    struct stack *stack = stack_at(pass, position);
    if (!stack)
        return;
    if (!stack->frames.count && span->end_stream == span->stream &&
        shows_program(pass, stream, span))
        begin_program(pass, stack, position, span->begin);
    frame_t frame = *top_of(stack);
    note_work(pass, stream, span);
    if (span->end_stream != span->stream || !fill_frame(pass, &frame, span, task)) {
        add_detached(pass, span, task);
        return;
    }
    charge(pass, stack, span->begin);
    if (type->traits & PARSEC_PROF_TYPE_SHUTDOWN &&
        pass->workers->ranks.items[pass->rank].node->program_end == DBP_UNKNOWN_TIME)
        retire_tasks(stack);
    /* From here on, the tasks themselves stand for the thread's code. */
    if (is_thread_code(type) && stack->frames.count && stack->frames.items[0].is_in_program)
        stack->frames.items[0].end = span->begin;
    if (!allocated(&pass->error, pp_array_add(&stack->frames, frame) &&
                                     timed_push(&pass->ends, span->end, position)))
        return;
    if (frame.is_in_program || (frame.task_row >= 0 && frame.task_row != span->row)) {
        change_t nested = {span->begin, number,           CHANGE_NESTED,
                           NONE,        .row = span->row, .task = frame.task};
        timeline_add(pass->timeline, &nested);
        stream->nested++;
    }
    show(pass, stack, position, frame.task_row == span->row ? PIECE_BEGINS_SPAN : 0);
}

void sweep_free(spans_t *pass)
{
    for (size_t i = 0; i < pass->stacks.count; i++)
        pp_array_free(&pass->stacks.items[i].frames);
    pp_array_free(&pass->stacks);
    pp_array_free(&pass->ends);
    pp_map_free(&pass->regions);
    pp_array_free(&pass->tally->regions);
}
