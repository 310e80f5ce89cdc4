/* Finds who released a worker from the gap before a piece, and splits the gap's time into waiting,
 * transfer, the runtime's time and stalls. */
#include "tools/analysis/diagnosis/walk.h"

typedef struct {
    uint32_t node; /* NONE if the trace does not show it */
    int64_t time;
} origin_t;

/* The piece that a node's last input comes from, through any passages, and when it left. */
static origin_t origin_of(graph_t *graph, uint32_t node)
{
    enum { MAX_DEPTH = 64 };
    uint32_t first = graph->input[node] == NONE ? NONE : graph->source[node];
    origin_t origin = {NONE, 0};
    for (int depth = 0; depth < MAX_DEPTH && graph->input[node] != NONE; depth++) {
        uint32_t source = graph->source[node];
        const node_t *from = &graph->nodes.items[source];
        if (from->flags & NODE_RESOLVED) {
            origin = (origin_t){graph->source[source], graph->ready[source]};
            break;
        }
        if (!(from->flags & NODE_UNRECORDED)) {
            origin = (origin_t){source, node_end(graph, from) - graph_input(graph, node).early};
            break;
        }
        if (node_type(graph, from) == NONE)
            break;
        node = source;
    }
    if (origin.node != NONE && graph->nodes.items[first].flags & NODE_UNRECORDED) {
        graph->nodes.items[first].flags |= NODE_RESOLVED;
        graph->source[first] = origin.node;
        graph->ready[first] = origin.time;
    }
    return origin;
}

static void plan_join(model_t *model, gap_t *gap)
{
    graph_t *graph = model->graph;
    bool is_resolved = graph->nodes.items[gap->join].flags & NODE_RESOLVED;
    gap->step.releaser = is_resolved ? graph->source[gap->join] : origin_of(graph, gap->join).node;
    gap->step.release = gap->ready = graph_begin(graph, gap->join);
    gap->step.flags = STEP_AT_MEETING;
    gap->has_releaser = true;
    gap->kind = WAIT_BARRIER;
}

void gap_plan_release(model_t *model, gap_t *gap, uint32_t stream)
{
    graph_t *graph = model->graph;
    *gap = (gap_t){{.release = INT64_MAX, .releaser = NONE, .site = NONE, .stream = stream},
                   .ready = INT64_MAX,
                   .next = gap->next,
                   .join = NONE};
    if (!graph || gap->next == NONE)
        return;
    const node_t *next = &graph->nodes.items[gap->next];
    bool has_input = graph->input[gap->next] != NONE;
    edge_kind_t kind = has_input ? graph_input(graph, gap->next).kind : EDGE_SEQUENCE;
    origin_t origin = kind == EDGE_SEQUENCE ? (origin_t){NONE, 0} : origin_of(graph, gap->next);
    gap->has_releaser = origin.node != NONE;
    gap->is_remote = gap->has_releaser && next->flags & NODE_REMOTE;
    gap->is_dispatch = next->flags & NODE_READY_GIVEN ||
                       (gap->has_releaser && !(next->flags & NODE_READY_GUESSED));
    gap->is_guess = kind == EDGE_GUESS;
    gap->ready = gap->is_dispatch || gap->is_remote ? graph->ready[gap->next] : next->begin;
    gap->step.releaser = origin.node;
    gap->step.release = gap->has_releaser ? least(origin.time, next->begin) : INT64_MIN;
    gap->kind = kind == EDGE_OBSERVED ? WAIT_LATE_RECEIVER
                : gap->is_remote      ? WAIT_LATE_SENDER
                                      : WAIT_BARRIER;
    if (gap->has_releaser && !is_on_device(model, stream) &&
        is_on_device(model, node_stream(graph, &graph->nodes.items[origin.node])))
        gap->kind = WAIT_DEVICE;
}

static bool sends(const graph_t *graph, uint32_t node)
{
    for (uint32_t at = graph->first_edge.items[node]; at < graph->first_edge.items[node + 1];)
        if (graph_edge(graph, node, &at).kind == EDGE_REMOTE)
            return true;
    return false;
}

void gap_plan(model_t *model, gap_t *gap, uint32_t stream, uint32_t last)
{
    const graph_t *graph = model->graph;
    uint32_t hub = graph && last != NONE ? graph->contexts.items[last].meeting : NONE;
    gap_plan_release(model, gap, stream);
    gap->has_sent = graph && last != NONE && !gap->has_releaser && sends(graph, last);
    if (hub == NONE)
        return;
    if (gap->next == NONE || !(graph->nodes.items[gap->next].flags & NODE_CONTINUES)) {
        gap->join = hub;
        gap->is_remote = gap->is_guess = false;
        plan_join(model, gap);
        return;
    }
    /* The last to arrive waits for nobody, and can go on at once. */
    gap->step.flags = STEP_AT_MEETING;
    gap->step.release = most(gap->step.release, least(graph_begin(graph, hub), gap->ready));
    gap->is_dispatch |= !gap->has_releaser;
    gap->ready = gap->has_releaser ? gap->ready : gap->step.release;
}

/* Returns true if the rank has more workers than cores, and its pieces are long enough that waiting
 * for the other workers' turns can explain the delay. */
static bool is_crowded_out(const model_t *model, const gap_t *gap, uint32_t stream, int64_t delay)
{
    uint32_t index = stream_of(model, stream)->rank, cpus = model->result->cpus_by_rank[index];
    uint32_t workers = model->analysis->workers.ranks.items[index].workers;
    if (!cpus || workers <= cpus || gap->next == NONE)
        return false;
    int64_t length = node_length(model->graph, &model->graph->nodes.items[gap->next]);
    return length >= 5 * BRIEF_NS && length * workers >= delay;
}

/* A piece was ready, and its worker was free. A long delay is the kernel's doing or the runtime's,
 * which only the scheduler's figures can tell. */
static void add_dispatch(model_t *model, gap_t *gap, uint32_t stream, extent_t stretch)
{
    int64_t *time = gap->step.time, length = stretch.end - stretch.begin;
    if (length >= STALL_NS && !model->result->by_stream[stream].is_scheduled &&
        !is_on_device(model, stream)) {
        time[PART_UNKNOWN] += length;
        model->unclear += length;
        return;
    }
    int64_t stall = length >= STALL_NS || is_crowded_out(model, gap, stream, length)
                        ? scheduling_delay(model, stream, stretch.begin, stretch.end)
                        : 0;
    time[PART_STALLED] += stall;
    time[PART_LAG] += length - stall;
}

/* Where a backend records all that a thread can wait for, a thread that had nothing left to wait
 * for, and stood in the run queue, was stalled. */
static void add_unexplained(model_t *model, gap_t *gap, uint32_t stream, extent_t stretch,
                            bool is_known_wait)
{
    bool was_free = is_known_wait || model->tally->has_own_code;
    int64_t stall = was_free ? scheduling_delay(model, stream, stretch.begin, stretch.end) : 0;
    gap->step.time[PART_STALLED] += stall;
    gap->step.time[PART_UNKNOWN] += stretch.end - stretch.begin - stall;
}

static void add_idle(model_t *model, gap_t *gap, uint32_t stream, extent_t stretch,
                     const dbp_type_t *wait)
{
    int64_t *time = gap->step.time, length = stretch.end - stretch.begin;
    int64_t ready = clamp(gap->ready, stretch.begin, stretch.end);
    /* A wait that a backend records, and whose tasks had all ended, was the runtime's work. */
    bool is_known_wait = wait && wait->traits;
    int64_t brief = is_known_wait ? STALL_NS : BRIEF_NS;
    if (gap->is_remote)
        time[PART_TRANSFER] += ready - stretch.begin;
    else if ((gap->is_dispatch && gap->has_releaser) || length < brief)
        time[PART_LAG] += ready - stretch.begin;
    else
        add_unexplained(model, gap, stream, (extent_t){stretch.begin, ready}, is_known_wait);
    if (ready < stretch.end)
        add_dispatch(model, gap, stream, (extent_t){ready, stretch.end});
}

/* A call that lasts may have waited for a rank that the trace lacks, unless its message came. */
static bool may_await_untraced(const model_t *model, const gap_t *gap, const dbp_type_t *call,
                               int64_t length)
{
    return model->untraced_ranks && length >= 10 * BRIEF_NS &&
           (!gap->is_remote || (call && is_collective(call)));
}

static void add_runtime(model_t *model, gap_t *gap, uint32_t stream, extent_t stretch)
{
    int64_t *time = gap->step.time;
    int64_t release = clamp(gap->step.release, stretch.begin, stretch.end);
    int64_t stall = scheduling_stall(model, stream, release, stretch.end);
    time[PART_LEAD] += release - stretch.begin;
    time[PART_STALLED] += stall;
    time[PART_LAG] += stretch.end - release - stall;
}

/* The trace has no graph, or the worker no more pieces. Its idle time is waiting for the end of the
 * phase, but for brief gaps between tasks. So is the time in calls that nothing links. */
static void add_unplanned(const model_t *model, gap_t *gap, int64_t length, state_t state)
{
    part_t part = length < BRIEF_NS && !model->graph && !gap->ends_phase ? PART_LEAD : PART_WAIT;
    if (state == STATE_COMMUNICATION)
        part = model->tally->has_own_code && !model->graph ? PART_WAIT : PART_TRANSFER;
    gap->step.time[part] += length;
}

static void add_waiting(model_t *model, gap_t *gap, uint32_t stream, extent_t stretch,
                        state_t state, const dbp_type_t *type)
{
    int64_t *time = gap->step.time;
    if (gap->step.release == INT64_MAX) {
        add_unplanned(model, gap, stretch.end - stretch.begin, state);
        return;
    }
    int64_t release = clamp(gap->step.release, stretch.begin, stretch.end);
    time[gap->has_releaser ? PART_WAIT : PART_LEAD] += release - stretch.begin;
    model->guessed += gap->is_guess ? release - stretch.begin : 0;
    stretch.begin = release;
    int64_t rest = stretch.end - release;
    if (state == STATE_IDLE)
        add_idle(model, gap, stream, stretch, type);
    else if (state == STATE_RUNTIME)
        add_runtime(model, gap, stream, stretch);
    else
        time[may_await_untraced(model, gap, type, rest) ? PART_UNKNOWN : PART_TRANSFER] += rest;
}

static wait_kind_t kind_at(const gap_t *gap, const dbp_type_t *type, bool is_device)
{
    if (kind_of(type) == PARSEC_PROF_KIND_LOCK)
        return WAIT_LOCK;
    if (is_device)
        return WAIT_DEVICE;
    if (is_collective(type) ||
        type->traits & (PARSEC_PROF_TYPE_STARTUP | PARSEC_PROF_TYPE_SHUTDOWN))
        return WAIT_COLLECTIVE;
    if (type->role == PARSEC_PROF_ROLE_WAIT)
        return gap->kind == WAIT_DEVICE ? WAIT_DEVICE : WAIT_BARRIER;
    if (type->role == PARSEC_PROF_ROLE_TASK || kind_of(type) == PARSEC_PROF_KIND_THREAD)
        return gap->kind;
    if (gap->step.flags & STEP_AT_MEETING)
        return WAIT_COLLECTIVE;
    if (gap->has_releaser && gap->kind != WAIT_BARRIER)
        return gap->kind;
    return gap->has_sent ? WAIT_LATE_RECEIVER : WAIT_LATE_SENDER;
}

void gap_add(model_t *model, gap_t *gap, uint32_t stream, extent_t stretch, state_t state,
             uint32_t place, site_waits_t *sites)
{
    const dbp_type_t *type = place == NONE ? NULL : type_of_place(model->tally, place);
    int64_t *time = gap->step.time;
    int64_t waited = time[PART_WAIT] + time[PART_UNKNOWN], moved = time[PART_TRANSFER];
    if (state == STATE_RUNTIME &&
        !(type && (is_collective(type) || type->traits & PARSEC_PROF_TYPE_CALL ||
                   type->traits & PARSEC_PROF_TYPE_SHUTDOWN))) {
        add_runtime(model, gap, stream, stretch);
        return;
    }
    if (type && kind_of(type) == PARSEC_PROF_KIND_LOCK) {
        time[PART_WAIT] += stretch.end - stretch.begin;
        gap->step.flags |= STEP_LOCKED;
        gap->step.site = place;
    } else {
        add_waiting(model, gap, stream, stretch, state, type);
    }
    if (stretch.end - stretch.begin > gap->longest && !(gap->step.flags & STEP_LOCKED)) {
        gap->longest = stretch.end - stretch.begin;
        gap->step.site = place;
    }
    waited = time[PART_WAIT] + time[PART_UNKNOWN] - waited;
    /* A worker that is in no call or wait is idle before its next piece. */
    if (!type) {
        if (gap->next == NONE || !gap->has_releaser || waited + time[PART_TRANSFER] - moved == 0)
            return;
        place = model->graph->contexts.items[gap->next].place;
        type = type_of_place(model->tally, place);
        sites[place].idle_gaps += !gap->has_idled;
        gap->has_idled = true;
    }
    sites[place].wait += waited;
    sites[place].by_kind[kind_at(gap, type, is_on_device(model, stream))] += waited + 1;
    sites[place].transfer += time[PART_TRANSFER] - moved;
}
