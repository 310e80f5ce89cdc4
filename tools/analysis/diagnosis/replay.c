/* Replays the run: each worker takes the same steps in the same order, and each waits for the same
 * inputs, but for as long as those now take. Waiting that has no recorded releaser is left out, so
 * a replay of the run as it was shows how much of it the trace explains. */
#include "tools/analysis/diagnosis/diagnosis.h"

typedef struct {
    uint32_t step; /* its next */
    bool is_waiting;
    int64_t clock;
} runner_t;

typedef struct {
    model_t *model;
    repair_t repair;
    const graph_t *graph;
    int64_t *ready;                        /* by node */
    uint32_t *missing;                     /* the inputs that each node still lacks */
    runner_t *runners;                     /* by stream */
    PP_ARRAY(uint32_t) runnable, released; /* streams that can go on, and nodes that have no step */
    bool records_order;
    size_t nb_done;
} replay_t;

static bool is_removed(const replay_t *replay, uint32_t place)
{
    return replay->repair.treatments && place != NONE &&
           replay->repair.treatments[place] == TREAT_REMOVE;
}

static const step_t *step_of_node(const model_t *model, uint32_t node)
{
    uint32_t number = node < model->graph->contexts.count ? model->step_of[node] : 0;
    return number ? &model->steps.items[number - 1] : NULL;
}

static bool has_piece(const model_t *model, const step_t *step)
{
    return step->node != NONE && step->node < model->graph->contexts.count;
}

static bool holds(const replay_t *replay, const edge_t *edge, uint32_t at)
{
    if (edge->kind == EDGE_GUESS)
        return replay->graph->input[edge->to] == at;
    const step_t *step = edge->kind == EDGE_LOCK ? step_of_node(replay->model, edge->to) : NULL;
    return !step || !is_removed(replay, step->site);
}

static void wake(replay_t *replay, uint32_t stream)
{
    runner_t *runner = &replay->runners[stream];
    if (runner->is_waiting)
        allocated(&replay->model->error, pp_array_add(&replay->runnable, stream));
    runner->is_waiting = false;
}

/* `scale` is the node's length in the replay over that in the run. */
static void pass_on(replay_t *replay, uint32_t node, int64_t end, double scale)
{
    const graph_t *graph = replay->graph;
    for (uint32_t at = graph->first_edge.items[node]; at < graph->first_edge.items[node + 1];) {
        uint32_t start = at;
        edge_t edge = graph_edge(graph, node, &at);
        if (!holds(replay, &edge, start))
            continue;
        replay->ready[edge.to] =
            most(replay->ready[edge.to], end - (int64_t)(scale * (double)edge.early));
        if (--replay->missing[edge.to])
            continue;
        const step_t *step = step_of_node(replay->model, edge.to);
        if (step)
            wake(replay, step->stream);
        else
            allocated(&replay->model->error, pp_array_add(&replay->released, edge.to));
    }
}

/* A passage takes no time, and a task that occupies no worker takes its own. */
static void run_without_worker(replay_t *replay, uint32_t node)
{
    const graph_t *graph = replay->graph;
    bool is_kept =
        node < graph->contexts.count && !is_removed(replay, graph->contexts.items[node].place);
    int64_t length = is_kept ? node_length(graph, &graph->nodes.items[node]) : 0;
    pass_on(replay, node, replay->ready[node] + length, is_kept);
}

static int64_t kept(const replay_t *replay, const step_t *step, part_t part)
{
    bool is_gone = replay->repair.removed_losses >> loss_of_part(replay->model, step, part) & 1;
    return is_gone ? 0 : step->time[part];
}

static int64_t length_of(const replay_t *replay, const step_t *step)
{
    if (is_removed(replay, step->place))
        return 0;
    const uint8_t *treatments = replay->repair.treatments;
    int64_t level = treatments && step->place != NONE && treatments[step->place] == TREAT_LEVEL &&
                            step_length(step)
                        ? causes_level_length(replay->model, step->place, step->stream)
                        : -1;
    if (level >= 0)
        return level;
    return step->time[PART_OWN] + kept(replay, step, PART_STALLED) +
           kept(replay, step, PART_PROFILER);
}

static void take_step(replay_t *replay, runner_t *runner)
{
    model_t *model = replay->model;
    const step_t *step = &model->steps.items[runner->step];
    int64_t clock = runner->clock + kept(replay, step, PART_LEAD);
    /* A wait for a lock whose holder is not known takes as long as it did. */
    if (step->flags & STEP_LOCKED && step->releaser == NONE && !is_removed(replay, step->site))
        clock += step->time[PART_WAIT];
    if (has_piece(model, step))
        clock = most(clock, replay->ready[step->node]);
    int64_t length = length_of(replay, step);
    runner->clock =
        clock + kept(replay, step, PART_LAG) + kept(replay, step, PART_TRANSFER) + length;
    if (has_piece(model, step))
        pass_on(replay, step->node, runner->clock,
                ratio((double)length, (double)step_length(step)));
    if (replay->records_order)
        model->order[replay->nb_done++] = runner->step;
    runner->step = step->next;
}

/* The stream's next step that has a piece or ends the phase. The steps before it need no inputs,
 * but are taken with it, so that a join comes after all that it waited for. */
static const step_t *next_stop(const replay_t *replay, const runner_t *runner)
{
    const step_t *steps = replay->model->steps.items, *step = &steps[runner->step];
    while (!(step->flags & STEP_ENDS_PHASE) && !has_piece(replay->model, step))
        step = &steps[step->next];
    return step;
}

static void run_until(replay_t *replay, runner_t *runner, uint32_t step)
{
    while (runner->step != step)
        take_step(replay, runner);
}

static void run_stream(replay_t *replay, uint32_t stream)
{
    runner_t *runner = &replay->runners[stream];
    for (const step_t *stop; runner->step != NONE &&
                             !((stop = next_stop(replay, runner))->flags & STEP_ENDS_PHASE) &&
                             !(runner->is_waiting = replay->missing[stop->node]);)
        run_until(replay, runner, stop->next);
}

static void run_all_that_can(replay_t *replay)
{
    while (!replay->model->error && (replay->released.count || replay->runnable.count))
        if (replay->released.count)
            run_without_worker(replay, replay->released.items[--replay->released.count]);
        else
            run_stream(replay, replay->runnable.items[--replay->runnable.count]);
}

/* Returns the phase's length. Where the links contradict the order of the steps, some worker goes
 * on without its inputs. */
static int64_t run_phase(replay_t *replay, const phase_t *phase, int64_t begin)
{
    model_t *model = replay->model;
    uint32_t nb_streams = (uint32_t)model->analysis->workers.streams.count;
    for (uint32_t stream = 0; stream < nb_streams; stream++) {
        if (&model->result->phases.items[model->lives[stream].first_phase] == phase)
            replay->runners[stream].step = model->lives[stream].first_step;
        if (replay->runners[stream].step == NONE)
            continue;
        int64_t late = clamp(model->lives[stream].begin, phase->begin, phase->end) - phase->begin;
        replay->runners[stream].clock =
            begin + (model->lives[stream].begin < phase->end ? late : 0);
        replay->runners[stream].is_waiting = true;
        wake(replay, stream);
    }
    run_all_that_can(replay);
    for (uint32_t stream = 0, quiet = 0; quiet < nb_streams && !model->error;
         stream = (stream + 1) % nb_streams) {
        runner_t *runner = &replay->runners[stream];
        quiet = runner->is_waiting ? 0 : quiet + 1;
        if (!runner->is_waiting)
            continue;
        model->nb_forced += replay->records_order;
        run_until(replay, runner, next_stop(replay, runner)->next);
        wake(replay, stream);
        run_all_that_can(replay);
    }
    for (runner_t *runner = replay->runners; runner < replay->runners + nb_streams; runner++)
        if (runner->step != NONE && !model->error)
            run_until(replay, runner, (uint32_t)(next_stop(replay, runner) - model->steps.items));
    int64_t end = begin;
    for (runner_t *runner = replay->runners; runner < replay->runners + nb_streams; runner++)
        if (runner->step != NONE && !model->error) {
            take_step(replay, runner);
            end = most(end, runner->clock);
        }
    return end - begin;
}

static void count_inputs(replay_t *replay)
{
    const graph_t *graph = replay->graph;
    for (uint32_t node = 0, at = 0; node < graph->nodes.count; node++)
        while (at < graph->first_edge.items[node + 1]) {
            uint32_t start = at;
            edge_t edge = graph_edge(graph, node, &at);
            replay->missing[edge.to] += holds(replay, &edge, start);
        }
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (!replay->missing[node] && !step_of_node(replay->model, node))
            allocated(&replay->model->error, pp_array_add(&replay->released, node));
}

int64_t replay(model_t *model, repair_t repair)
{
    size_t nb_streams = model->analysis->workers.streams.count;
    replay_t state = {model, repair, model->graph,
                      .runners = allocate(&model->error, nb_streams, sizeof(runner_t)),
                      .records_order = !model->order};
    if (state.records_order)
        large_allocate(model, model->order, model->steps.count);
    if (model->graph && large_allocate(model, state.ready, model->graph->nodes.count) &&
        large_allocate(model, state.missing, model->graph->nodes.count))
        count_inputs(&state);
    for (size_t stream = 0; stream < nb_streams && !model->error; stream++)
        state.runners[stream].step = NONE;
    int64_t clock = 0, elapsed = model->tally->elapsed - model->counted;
    for (size_t i = 0; i < model->result->phases.count && !model->error; i++) {
        int64_t length = run_phase(&state, &model->result->phases.items[i], clock);
        elapsed += model->result->phases.items[i].matters ? length : 0;
        clock += length;
    }
    pp_paged_free(state.ready);
    pp_paged_free(state.missing);
    free(state.runners);
    pp_array_free(&state.runnable);
    pp_array_free(&state.released);
    return elapsed;
}
