/* Follows each stream through the timeline, and cuts its time into steps. It leaves out the time in
 * which a stream does not count, and sums the rest up by state, by call site and by place. */
#include "tools/analysis/diagnosis/walk.h"

typedef struct {
    bool is_followed;
    change_t change; /* the stretch that it is in */
    gap_t gap;
    size_t phase;
    int64_t from;            /* no earlier time counts */
    int64_t cost, span_cost; /* the recorder's, for each piece and each span nested in one */
    int64_t unbooked_cost;   /* the part of those that the pieces so far were too short for */
    uint32_t last_piece;     /* or NONE */
    uint32_t primary;        /* the stream whose team it was in last, or NONE */
    uint32_t last_join;      /* a hub, or NONE */
    int64_t joined, entered; /* when it last left a team, and began its part in one */
    uint32_t running;        /* of a device's first stream: how many of them are busy */
    int64_t busy_until;      /* and when the last one was */
    uint32_t last_busy;
    load_t *load; /* the last that it added to, until the map grows */
    size_t nb_loads;
} cursor_t;

typedef struct {
    int64_t time;
    uint32_t step;
} latest_t;

typedef struct {
    model_t *model;
    cursor_t *cursors;
    site_waits_t *sites; /* by place */
    latest_t *latest;    /* by phase: the piece that ended last */
    pp_map_t merged;     /* without a graph, a stream has one step for each place and phase */
} walk_t;

/* NULL after the stream's last phase. */
static const phase_t *phase_of(const walk_t *walk, const cursor_t *cursor)
{
    const model_t *model = walk->model;
    bool is_over = cursor->phase > model->lives[cursor - walk->cursors].last_phase;
    return is_over ? NULL : &model->result->phases.items[cursor->phase];
}

static uint32_t add_step(walk_t *walk, uint32_t stream, const step_t *step)
{
    model_t *model = walk->model;
    life_t *life = &model->lives[stream];
    uint32_t number = (uint32_t)model->steps.count;
    if (!large_add(model, &model->steps, *step))
        return NONE;
    step_t *added = &model->steps.items[number];
    added->stream = stream;
    added->previous = life->last_step;
    added->next = NONE;
    added->release = least(added->release, added->begin);
    *(life->last_step == NONE ? &life->first_step : &model->steps.items[life->last_step].next) =
        number;
    return life->last_step = number;
}

static uint32_t merge_step(walk_t *walk, uint32_t stream, const step_t *step)
{
    uint32_t key[] = {stream, step->place, (uint32_t)walk->cursors[stream].phase};
    bool is_new;
    uint32_t *number = pp_map_put(&walk->merged, key, &is_new);
    if (!allocated(&walk->model->error, number))
        return NONE;
    if (is_new)
        return *number = add_step(walk, stream, step);
    for (part_t part = 0; *number != NONE && part < NB_PARTS; part++)
        walk->model->steps.items[*number].time[part] += step->time[part];
    return *number;
}

/* ---- Pieces ---- */

static uint64_t count_spawns(const graph_t *graph, uint32_t node)
{
    uint64_t count = 0;
    for (uint32_t at = graph->first_edge.items[node]; at < graph->first_edge.items[node + 1];) {
        edge_t edge = graph_edge(graph, node, &at);
        count +=
            edge.kind == EDGE_SPAWN && edge.to < graph->nb_pieces &&
            !is_thread_code(
                graph->tally->types.items[node_type(graph, &graph->nodes.items[edge.to])].type);
    }
    return count;
}

static void add_load(walk_t *walk, uint32_t stream, const step_t *step)
{
    model_t *model = walk->model;
    cursor_t *cursor = &walk->cursors[stream];
    if (!model->lives[stream].counts && !stream_of(model, stream)->runs_program)
        return;
    if (!cursor->load || cursor->nb_loads != model->loads.count ||
        cursor->load->place != step->place) {
        cursor->load = pp_map_put(&model->loads, (uint32_t[]){step->place, stream}, NULL);
        cursor->nb_loads = model->loads.count;
        if (!allocated(&model->error, cursor->load))
            return;
    }
    load_t *load = cursor->load;
    load->place = step->place;
    load->stream = stream;
    load->time += step_length(step);
    load->longest = most(load->longest, step_length(step));
    load->pieces++;
    load->spawns += step->node == NONE ? 0 : count_spawns(model->graph, step->node);
}

/* The recorder's cost lies in the piece, and where that is too short, in the runtime around it. */
static void take_cost(cursor_t *cursor, step_t *step)
{
    static const part_t parts[] = {PART_OWN, PART_LAG, PART_LEAD};
    cursor->unbooked_cost += cursor->cost;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        int64_t taken = least(cursor->unbooked_cost, step->time[parts[i]]);
        step->time[parts[i]] -= taken;
        step->time[PART_PROFILER] += taken;
        cursor->unbooked_cost -= taken;
    }
}

static void add_piece(walk_t *walk, uint32_t stream, step_t *step, int64_t end)
{
    model_t *model = walk->model;
    cursor_t *cursor = &walk->cursors[stream];
    const phase_t *phase = phase_of(walk, cursor);
    if (!phase)
        return;
    int64_t begin = clamp(step->begin, phase->begin, phase->end);
    end = clamp(end, begin, phase->end);
    int64_t stall = scheduling_stall(model, stream, begin, end);
    step->time[PART_OWN] += end - begin - stall;
    step->time[PART_STALLED] += stall;
    double io_share = model->ranks[stream_of(model, stream)->rank].io_share;
    int64_t ours = (int64_t)(io_share * (double)step->time[PART_STALLED]);
    step->time[PART_STALLED] -= ours;
    step->time[PART_PROFILER] += ours;
    take_cost(cursor, step);
    uint32_t number = (model->graph ? add_step : merge_step)(walk, stream, step);
    if (step->node != NONE)
        model->step_of[step->node] = number + 1;
    if (phase->matters)
        add_load(walk, stream, step);
    if (end >= walk->latest[cursor->phase].time)
        walk->latest[cursor->phase] = (latest_t){end, number};
}

static step_t bare_step(int64_t begin, uint32_t place)
{
    return (step_t){begin, begin, .node = NONE, .releaser = NONE, .place = place, .site = NONE};
}

static void plan_gap(walk_t *walk, uint32_t stream, uint32_t last)
{
    cursor_t *cursor = &walk->cursors[stream];
    const graph_t *graph = walk->model->graph;
    const phase_t *phase = phase_of(walk, cursor);
    uint32_t next = !graph ? NONE
                    : cursor->last_piece == NONE
                        ? graph->first_piece[stream]
                        : graph->contexts.items[cursor->last_piece].following;
    cursor->gap.next =
        next != NONE && phase && graph_begin(graph, next) <= phase->end ? next : NONE;
    gap_plan(walk->model, &cursor->gap, stream, last);
}

static void end_piece(walk_t *walk, uint32_t stream, int64_t end)
{
    cursor_t *cursor = &walk->cursors[stream];
    const graph_t *graph = walk->model->graph;
    step_t step = cursor->gap.step;
    step.begin = cursor->change.time;
    if (!graph) {
        /* Its waiting goes on to the end of the phase, where finish_without_graph() judges it. */
        int64_t waited = step.time[PART_WAIT];
        step.time[PART_WAIT] = 0;
        step.node = NONE;
        step.place = cursor->change.type;
        add_piece(walk, stream, &step, end);
        plan_gap(walk, stream, NONE);
        cursor->gap.step.time[PART_WAIT] = waited;
        return;
    }
    uint32_t last = pieces_last_part(graph, cursor->change.piece);
    for (uint32_t node = cursor->change.piece;; node = graph->contexts.items[node].following) {
        step.node = node;
        step.begin = graph_begin(graph, node);
        step.place = graph->contexts.items[node].place;
        add_piece(walk, stream, &step, graph_end(graph, node));
        if (node == last)
            break;
        step = bare_step(INT64_MAX, NONE);
    }
    cursor->last_piece = last;
    plan_gap(walk, stream, last);
}

/* ---- Who counts when ---- */

/* Takes the time before `time` off a gap that ends at `end`. */
static void count_from(gap_t *gap, int64_t time, int64_t end)
{
    static const part_t parts[] = {PART_LAG, PART_TRANSFER, PART_LEAD, PART_UNKNOWN, PART_WAIT};
    int64_t room = most(end - time, 0) - gap->step.time[PART_STALLED];
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        gap->step.time[parts[i]] = clamp(room, 0, gap->step.time[parts[i]]);
        room -= gap->step.time[parts[i]];
    }
}

/* A thread counts for a team from when the one that makes it has left its previous team, so serial
 * code idles the team that follows it. */
static void join_team(walk_t *walk, uint32_t stream, int64_t time)
{
    const graph_t *graph = walk->model->graph;
    cursor_t *cursor = &walk->cursors[stream];
    uint32_t maker = cursor->gap.step.releaser;
    cursor->entered = time;
    if (!stream_of(walk->model, stream)->is_pooled || maker == NONE)
        return;
    const node_t *node = &graph->nodes.items[maker];
    if (node_stream(graph, node) == stream)
        return;
    cursor->primary = node_stream(graph, node);
    const cursor_t *primary = &walk->cursors[cursor->primary];
    bool is_nested =
        kind_of(graph->tally->types.items[node_type(graph, node)].type) != PARSEC_PROF_KIND_THREAD;
    int64_t since = most(primary->joined, walk->model->lives[cursor->primary].begin);
    count_from(&cursor->gap, is_nested ? most(since, primary->entered) : since, time);
}

/* A device is one worker. It only waits while none of its streams is busy, and that time goes to
 * the stream that is busy next. */
static void share_device(walk_t *walk, uint32_t stream, const change_t *change)
{
    cursor_t *cursor = &walk->cursors[stream];
    cursor_t *device = &walk->cursors[walk->model->lives[stream].device];
    bool was_busy = cursor->change.kind != STATE_IDLE, is_busy = change->kind != STATE_IDLE;
    if (!was_busy && is_busy)
        cursor->from = most(cursor->from, device->running ? change->time : device->busy_until);
    device->running += (uint32_t)(is_busy - was_busy);
    if (was_busy) {
        device->busy_until = change->time;
        device->last_busy = stream;
    }
}

/* Where the worker's last gap of a phase stops counting. */
static int64_t counts_until(const walk_t *walk, uint32_t stream)
{
    const cursor_t *cursor = &walk->cursors[stream];
    const life_t *life = &walk->model->lives[stream];
    if (life->device != NONE)
        return walk->cursors[life->device].last_busy == stream ? life->end : INT64_MIN;
    if (cursor->primary == NONE || cursor->gap.next != NONE || cursor->gap.join != NONE)
        return life->end;
    bool was_in_last_team = walk->cursors[cursor->primary].last_join == cursor->last_join;
    return was_in_last_team ? walk->model->lives[cursor->primary].end : INT64_MIN;
}

/* ---- Gaps ---- */

static void add_stretch(walk_t *walk, uint32_t stream, int64_t end, int64_t until)
{
    model_t *model = walk->model;
    cursor_t *cursor = &walk->cursors[stream];
    const change_t *change = &cursor->change;
    extent_t stretch = {most(change->time, cursor->from), least(end, until)};
    cursor->from = most(cursor->from, end);
    if (stretch.begin >= stretch.end)
        return;
    const dbp_type_t *type =
        change->place == NONE ? NULL : type_of_place(model->tally, change->place);
    bool is_ours = type && type->traits & PARSEC_PROF_TYPE_PROFILER;
    if (is_ours || change->kind == STATE_REGION) {
        step_t step = bare_step(stretch.begin, type ? change->place : own_code_type(model->tally));
        step.time[is_ours ? PART_PROFILER : PART_OWN] = stretch.end - stretch.begin;
        (model->graph ? add_step : merge_step)(walk, stream, &step);
        if (!is_ours)
            add_load(walk, stream, &step);
        return;
    }
    /* After its join, a worker is idle, although its runtime may not have told it yet. */
    bool has_joined = type && kind_of(type) == PARSEC_PROF_KIND_JOIN && cursor->gap.join == NONE &&
                      cursor->last_join != NONE && !(cursor->gap.step.flags & STEP_AT_MEETING) &&
                      stream_of(model, stream)->is_pooled;
    gap_add(model, &cursor->gap, stream, stretch, change->kind, has_joined ? NONE : change->place,
            walk->sites);
    if (change->kind == STATE_COMMUNICATION || (type && is_collective(type)))
        model->result->by_stream[stream].in_calls += stretch.end - stretch.begin;
}

static void end_join(walk_t *walk, uint32_t stream)
{
    cursor_t *cursor = &walk->cursors[stream];
    step_t step = cursor->gap.step;
    step.node = cursor->last_join = cursor->gap.join;
    step.begin = step.release;
    step.place = walk->model->graph->contexts.items[cursor->last_piece].place;
    add_step(walk, stream, &step);
    cursor->joined = step.begin;
    gap_plan_release(walk->model, &cursor->gap, stream);
}

static void end_phase(walk_t *walk, uint32_t stream)
{
    cursor_t *cursor = &walk->cursors[stream];
    /* Only now is it known whether a pooled thread was in the last team. */
    if (counts_until(walk, stream) == INT64_MIN && cursor->primary != NONE)
        count_from(&cursor->gap, 0, 0);
    step_t step = cursor->gap.step;
    step.begin = step.release = phase_of(walk, cursor)->end;
    step.node = step.place = step.releaser = NONE;
    step.flags = STEP_ENDS_PHASE | STEP_AT_MEETING;
    add_step(walk, stream, &step);
    cursor->phase++;
    if (phase_of(walk, cursor))
        cursor->from = most(cursor->from, phase_of(walk, cursor)->begin);
    plan_gap(walk, stream, NONE);
}

/* Takes the stream's gap on to `time`. `is_last` if it has no more changes. */
static void advance_gap(walk_t *walk, uint32_t stream, int64_t time, bool is_last)
{
    cursor_t *cursor = &walk->cursors[stream];
    int64_t life_end = walk->model->lives[stream].end;
    for (const phase_t *phase; (phase = phase_of(walk, cursor));) {
        if (cursor->gap.join != NONE && time >= cursor->gap.step.release) {
            add_stretch(walk, stream, least(cursor->gap.step.release, phase->end), life_end);
            end_join(walk, stream);
        }
        bool is_over = is_last || time > phase->end;
        cursor->gap.ends_phase = time >= phase->end;
        add_stretch(walk, stream, least(time, phase->end),
                    is_over ? counts_until(walk, stream) : life_end);
        if (!is_over)
            return;
        end_phase(walk, stream);
    }
}

static void note_piece_begin(walk_t *walk, uint32_t stream, const change_t *change)
{
    const graph_t *graph = walk->model->graph;
    cursor_t *cursor = &walk->cursors[stream];
    if (!graph)
        return;
    if (cursor->gap.join != NONE && phase_of(walk, cursor))
        end_join(walk, stream);
    if (change->task == change->piece &&
        kind_of(graph->tally->types.items[change->type].type) == PARSEC_PROF_KIND_MEMBER)
        join_team(walk, stream, change->time);
    uint32_t last = cursor->last_piece,
             hub = last == NONE ? NONE : graph->contexts.items[last].meeting;
    if (hub != NONE &&
        (traits_after(graph, last) & PARSEC_PROF_KIND_MASK) == PARSEC_PROF_KIND_JOIN) {
        cursor->last_join = hub;
        cursor->joined = graph_begin(graph, hub);
    }
}

static void take_change(walk_t *walk, const change_t *change)
{
    uint32_t stream = change->stream;
    cursor_t *cursor = &walk->cursors[stream];
    if (change->kind == CHANGE_NESTED)
        cursor->unbooked_cost += cursor->span_cost;
    if (change->kind >= NB_STATES || !cursor->is_followed)
        return;
    if (is_on_device(walk->model, stream))
        share_device(walk, stream, change);
    if (cursor->change.is_piece)
        end_piece(walk, stream, change->time);
    else
        advance_gap(walk, stream, change->time, false);
    if (change->is_piece)
        note_piece_begin(walk, stream, change);
    cursor->change = *change;
}

/* ---- The whole walk ---- */

static void begin_stream(walk_t *walk, uint32_t stream)
{
    model_t *model = walk->model;
    const stream_figures_t *figures = stream_of(model, stream);
    cursor_t *cursor = &walk->cursors[stream];
    const dbp_node_t *node = model->analysis->workers.ranks.items[figures->rank].node;
    bool is_timed = figures->definition->thread_begin != DBP_UNKNOWN_TIME;
    int64_t events = is_timed ? losses_cost_of_events(node, figures->definition->nb_events) : 0;
    int64_t span_cost = is_timed ? losses_cost_of_events(node, 2) : 0;
    span_cost +=
        figures->nested > figures->pieces ? figures->blocked / (int64_t)figures->nested : 0;
    int64_t cost = most(events + figures->blocked - span_cost * (int64_t)figures->nested, 0);
    const life_t *life = &model->lives[stream];
    *cursor =
        (cursor_t){.is_followed = figures->is_worker || figures->pieces,
                   .change = {.time = model->tally->begin, .place = NONE},
                   .phase = life->first_phase,
                   .from = most(life->begin, model->result->phases.items[life->first_phase].begin),
                   .cost = cost / most((int64_t)figures->pieces, 1),
                   .span_cost = span_cost,
                   .last_piece = NONE,
                   .primary = NONE,
                   .last_join = NONE,
                   .joined = INT64_MIN,
                   .entered = INT64_MIN,
                   .busy_until = INT64_MIN,
                   .last_busy = stream};
    plan_gap(walk, stream, NONE);
}

/* Without links, a worker is taken to have waited for the busiest one for as long as that had more
 * to do. The rest of its idle time is transfer while it or another stream of its rank communicated.
 */
static void finish_without_graph(walk_t *walk)
{
    model_t *model = walk->model;
    size_t nb_streams = model->analysis->workers.streams.count;
    for (int round = 0; round < 2; round++)
        for (uint32_t stream = 0; stream < nb_streams; stream++) {
            int64_t busy = 0;
            int64_t messaging =
                model->tally->has_own_code ? INT64_MAX : stream_of(model, stream)->message_idle;
            latest_t *busiest = &walk->latest[model->lives[stream].first_phase];
            for (uint32_t at = model->lives[stream].first_step; at != NONE;) {
                step_t *step = &model->steps.items[at];
                at = step->next;
                for (part_t part = 0; part < PART_UNKNOWN; part++)
                    busy += step->time[part];
                if (!(step->flags & STEP_ENDS_PHASE))
                    continue;
                if (!round && model->lives[stream].counts && step->previous != NONE &&
                    busy > busiest->time)
                    *busiest = (latest_t){busy, step->previous};
                int64_t rest =
                    round ? most(step->time[PART_WAIT] - most(busiest->time - busy, 0), 0) : 0;
                step->time[PART_WAIT] -= rest;
                step->time[PART_TRANSFER] += least(rest, messaging);
                step->time[PART_UNKNOWN] += rest - least(rest, messaging);
                messaging -= least(rest, messaging);
                busy = 0;
                busiest++;
            }
        }
}

static void sum_stream(walk_t *walk, uint32_t stream)
{
    static const activity_t activities[NB_PARTS] = {
        ACTIVITY_OWN,     ACTIVITY_STALLED,  ACTIVITY_PROFILER, ACTIVITY_RUNTIME,
        ACTIVITY_RUNTIME, ACTIVITY_TRANSFER, ACTIVITY_WAITING,  ACTIVITY_WAITING};
    model_t *model = walk->model;
    diagnosis_t *result = model->result;
    worker_states_t *states = &result->by_stream[stream];
    size_t phase = model->lives[stream].first_phase;
    for (uint32_t at = model->lives[stream].first_step; at != NONE;
         at = model->steps.items[at].next) {
        step_t *step = &model->steps.items[at];
        for (part_t part = 0;
             part < NB_PARTS && model->lives[stream].counts && result->phases.items[phase].matters;
             part++)
            states->time[activities[part]] += step->time[part];
        if (step->flags & STEP_ENDS_PHASE)
            step->releaser = walk->latest[phase++].step;
    }
    rank_life_t *rank = &model->ranks[stream_of(model, stream)->rank];
    for (activity_t activity = 0; activity < NB_ACTIVITIES; activity++) {
        result->time[activity] += states->time[activity];
        result->capacity += states->time[activity];
        rank->capacity += states->time[activity];
    }
    rank->own += states->time[ACTIVITY_OWN] + states->time[ACTIVITY_STALLED];
    states->asleep =
        clamp(states->asleep - stream_of(model, stream)->blocked, 0, states->time[ACTIVITY_OWN]);
    result->asleep += states->asleep;
}

static int compare_sites(const void *first, const void *second)
{
    const site_waits_t *a = first, *b = second;
    int order = PP_COMPARE(b->wait + b->transfer, a->wait + a->transfer);
    return order ? order : PP_COMPARE(a->place, b->place);
}

static void list_sites(walk_t *walk)
{
    model_t *model = walk->model;
    for (uint32_t place = 0; place < model->tally->places.count; place++) {
        site_waits_t *site = &walk->sites[place];
        site->place = place;
        for (wait_kind_t kind = 0; kind < NB_WAIT_KINDS; kind++)
            site->kind = site->by_kind[kind] > site->by_kind[site->kind] ? kind : site->kind;
        if (site->wait || site->transfer)
            allocated(&model->error, pp_array_add(&model->result->waits, *site));
    }
    pp_array_sort(&model->result->waits, compare_sites);
}

static void walk_timeline(walk_t *walk)
{
    model_t *model = walk->model;
    uint32_t nb_streams = (uint32_t)model->analysis->workers.streams.count;
    for (size_t i = 0; i < model->result->phases.count; i++)
        walk->latest[i] = (latest_t){INT64_MIN, NONE};
    for (uint32_t stream = 0; stream < nb_streams; stream++)
        begin_stream(walk, stream);
    timeline_reader_t reader = timeline_read(model->timeline);
    while (!model->error && timeline_next(&reader))
        take_change(walk, &reader.change);
    for (uint32_t stream = 0; stream < nb_streams && !model->error; stream++)
        if (walk->cursors[stream].is_followed)
            advance_gap(walk, stream, INT64_MAX, true);
    for (size_t i = 0; !model->graph && i < model->result->phases.count; i++)
        walk->latest[i].time = -1;
    if (!model->graph && !model->error)
        finish_without_graph(walk);
    for (uint32_t stream = 0; stream < nb_streams && !model->error; stream++)
        sum_stream(walk, stream);
    for (size_t i = 0; i < model->analysis->workers.ranks.count; i++)
        model->nb_working_ranks += model->ranks[i].capacity > 0;
    list_sites(walk);
}

void steps_build(model_t *model)
{
    walk_t walk = {
        model, allocate(&model->error, model->analysis->workers.streams.count, sizeof(cursor_t)),
        allocate(&model->error, model->tally->places.count, sizeof(site_waits_t)),
        allocate(&model->error, model->result->phases.count, sizeof(latest_t)),
        PP_MAP(uint32_t[3], uint32_t)};
    model->loads = PP_MAP(uint32_t[2], load_t);
    if (model->graph && large_allocate(model, model->step_of, model->graph->contexts.count))
        (void)large_reserve(model, &model->steps, model->graph->contexts.count);
    if (!model->error)
        walk_timeline(&walk);
    free(walk.cursors);
    free(walk.sites);
    free(walk.latest);
    pp_map_free(&walk.merged);
}
