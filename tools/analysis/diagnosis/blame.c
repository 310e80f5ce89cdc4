/* Charges each wait to its root, in one pass from the last step to the first.
 *
 * Take the interval since the waiting worker and the late one last met. As far as the late one
 * waited longer in it, the charge goes back to those waits, which come later in this pass. The rest
 * goes to the places in which the late one spent more time, in proportion to that excess. */
#include "tools/analysis/diagnosis/diagnosis.h"

#include <math.h>

/* To keep the pass linear, the search for an interval's begin is limited. It may walk back
 * FREE_STEPS, and any further steps come out of a credit to which each step of the run adds. */
enum { FREE_STEPS = 64, CREDIT_FOR_A_STEP = 16 };

typedef struct {
    model_t *model;
    double *charges;            /* by step: what later waits have passed on to its own */
    double *excess;             /* by account: of the late worker over the waiting one */
    PP_ARRAY(uint32_t) touched; /* the accounts with an excess */
    int64_t credit;
    size_t phase;
} blame_t;

typedef struct {
    double amount, direct;
    bool is_at_meeting;
} charge_t;

static void add_share(model_t *model, pp_map_t *map, share_key_t key, double amount)
{
    double *share = pp_map_put(map, &key, NULL);
    if (allocated(&model->error, share))
        *share += amount;
}

static void book(blame_t *pass, uint32_t number, uint32_t stream, charge_t charge)
{
    model_t *model = pass->model;
    if (model->result->phases.count > 1)
        add_share(model, &model->by_phase, (share_key_t){number, (uint32_t)pass->phase},
                  charge.amount);
    if (!model->result->phases.items[pass->phase].matters)
        return;
    account_t *account = &model->accounts[number];
    account->lost += charge.amount;
    account->direct += charge.direct;
    account->at_meetings += charge.is_at_meeting ? charge.amount : 0;
    add_share(model, &model->by_rank, (share_key_t){number, stream_of(model, stream)->rank},
              charge.amount);
}

/* Transfers and unexplained waits belong to their call, and all else to the piece. */
static uint32_t account_of_part(const model_t *model, const step_t *step, part_t part)
{
    bool is_of_call = part == PART_TRANSFER || part == PART_UNKNOWN;
    uint32_t place =
        (is_of_call && step->site != NONE) || step->place == NONE ? step->site : step->place;
    return account_of(place == NONE ? own_code_type(model->tally) : place,
                      part == PART_OWN ? LOSS_OF_THREADS : loss_of_part(model, step, part));
}

static uint32_t releasing_step(const model_t *model, const step_t *step)
{
    if (step->releaser == NONE || step->flags & STEP_ENDS_PHASE)
        return step->releaser;
    return model->step_of[step->releaser] - 1;
}

static uint32_t hub_of(const model_t *model, const step_t *step)
{
    const graph_t *graph = model->graph;
    if (!(step->flags & STEP_AT_MEETING) || step->node == NONE)
        return NONE;
    if (step->node >= graph->contexts.count)
        return step->node;
    return graph->contexts.items[graph->contexts.items[step->node].previous].meeting;
}

static bool waited_for(const model_t *model, const step_t *step, uint32_t stream)
{
    uint32_t releaser = step->time[PART_WAIT] ? releasing_step(model, step) : NONE;
    return releaser != NONE && model->steps.items[releaser].stream == stream;
}

/* A step that nobody released was free to go on from its begin. */
static int64_t free_at(const step_t *step)
{
    return step->release == INT64_MIN ? step->begin : step->release;
}

/* Walks back along both streams to where one waited for the other, or both were in one meeting. */
static int64_t last_met(blame_t *pass, const step_t *waiter, const step_t *late)
{
    const model_t *model = pass->model;
    const step_t *steps = model->steps.items;
    const step_t *sides[2] = {waiter->previous == NONE ? NULL : &steps[waiter->previous], late};
    uint32_t streams[2] = {waiter->stream, late->stream};
    int64_t start = model->result->phases.items[pass->phase].begin - 1;
    for (int64_t budget = FREE_STEPS + pass->credit;; budget--) {
        for (int side = 0; side < 2; side++)
            sides[side] = sides[side] && sides[side]->flags & STEP_ENDS_PHASE ? NULL : sides[side];
        int side = !sides[0] || (sides[1] && (free_at(sides[1]) != free_at(sides[0])
                                                  ? free_at(sides[1]) > free_at(sides[0])
                                                  : hub_of(model, sides[1]) == NONE));
        const step_t *step = sides[side], *other = sides[!side];
        pass->credit = least(pass->credit, budget);
        if (!step)
            return start;
        uint32_t hub = hub_of(model, step);
        if (!budget || waited_for(model, step, streams[!side]) ||
            (hub != NONE && other && hub == hub_of(model, other)))
            return free_at(step);
        sides[side] = step->previous == NONE ? NULL : &steps[step->previous];
    }
}

static void add_excess(blame_t *pass, uint32_t account, double time)
{
    if (time == 0)
        return;
    if (pass->excess[account] == 0)
        allocated(&pass->model->error, pp_array_add(&pass->touched, account));
    pass->excess[account] += time;
}

/* Adds what a step has inside the interval, times `sign`. Returns its waiting there. */
static int64_t add_step(blame_t *pass, const step_t *step, extent_t interval, int sign)
{
    int64_t length = step_length(step);
    double inside = !pass->model->graph
                        ? 1
                        : ratio((double)(clamp(interval.end - step->begin, 0, length) -
                                         clamp(interval.begin - step->begin, 0, length)),
                                (double)length);
    for (part_t part = 0; part < PART_WAIT; part++) {
        double share = part <= PART_PROFILER ? inside
                       : part == PART_LEAD   ? step->release > interval.begin
                                             : step->begin > interval.begin;
        if (step->time[part])
            add_excess(pass, account_of_part(pass->model, step, part),
                       sign * share * (double)step->time[part]);
    }
    return step->release > interval.begin ? step->time[PART_WAIT] : 0;
}

/* The step before one, if any of it lies after `time`. */
static const step_t *earlier(const model_t *model, const step_t *step, int64_t time)
{
    const step_t *before = step->previous == NONE ? NULL : &model->steps.items[step->previous];
    return before && step->begin > time && !(before->flags & STEP_ENDS_PHASE) ? before : NULL;
}

static void pass_back(blame_t *pass, const step_t *late, int64_t since, double factor)
{
    for (const step_t *step = late; step; step = earlier(pass->model, step, since))
        if (step->release > since && !(step->flags & STEP_BLAMED))
            pass->charges[step - pass->model->steps.items] +=
                factor * (double)step->time[PART_WAIT];
}

static loss_t loss_of_own_code(const model_t *model, uint32_t waiter, uint32_t late)
{
    if (is_on_device(model, waiter) && !is_on_device(model, late))
        return LOSS_OF_DEVICES;
    return stream_of(model, waiter)->rank == stream_of(model, late)->rank ? LOSS_OF_THREADS
                                                                          : LOSS_OF_RANKS;
}

/* A worker that is off the CPU for a part of the time also stalls longer where it has more to do.
 * That much of its stall goes with the work. */
static void join_stalls_to_work(blame_t *pass, uint32_t late)
{
    const int64_t *time = pass->model->result->by_stream[late].time;
    double rate = ratio((double)time[ACTIVITY_STALLED], (double)time[ACTIVITY_OWN]);
    for (size_t i = 0; i < pass->touched.count; i++) {
        double *own = &pass->excess[pass->touched.items[i]];
        if (loss_of(pass->touched.items[i]) != LOSS_OF_THREADS || *own <= 0)
            continue;
        double *stall = own + LOSS_STALL, moved = fmin(fmax(*stall, 0), rate * *own);
        *own += moved;
        *stall -= moved;
    }
}

static void charge_excess(blame_t *pass, const step_t *waiter, const step_t *late, charge_t charge)
{
    join_stalls_to_work(pass, late->stream);
    double total = 0;
    for (size_t i = 0; i < pass->touched.count; i++)
        total +=
            pass->excess[pass->touched.items[i]] > 0 ? pass->excess[pass->touched.items[i]] : 0;
    loss_t own = loss_of_own_code(pass->model, waiter->stream, late->stream);
    if (total <= 0 && charge.amount > 0)
        book(pass, account_of_part(pass->model, late, PART_OWN) + own, late->stream, charge);
    for (size_t i = 0; i < pass->touched.count; i++) {
        uint32_t account = pass->touched.items[i];
        double share = ratio(pass->excess[account], total);
        pass->excess[account] = 0;
        if (share > 0 && charge.amount > 0)
            book(pass, account + (loss_of(account) == LOSS_OF_THREADS ? own : 0), late->stream,
                 (charge_t){share * charge.amount, share * charge.direct, charge.is_at_meeting});
    }
    pass->touched.count = 0;
}

static void blame_late_worker(blame_t *pass, const step_t *waiter, const step_t *late,
                              charge_t charge)
{
    const model_t *model = pass->model;
    extent_t interval = {last_met(pass, waiter, late), waiter->release};
    int64_t late_waits = 0, open_waits = 0, own_waits = 0;
    for (const step_t *step = late; step; step = earlier(model, step, interval.begin)) {
        int64_t waited = add_step(pass, step, interval, 1);
        late_waits += waited;
        open_waits += step->flags & STEP_BLAMED ? 0 : waited;
    }
    for (const step_t *step = earlier(model, waiter, interval.begin); step;
         step = earlier(model, step, interval.begin))
        own_waits += add_step(pass, step, interval, -1);
    int64_t length = waiter->time[PART_WAIT];
    double indirect =
        open_waits ? (double)clamp(late_waits - own_waits, 0, length) / (double)length : 0;
    if (indirect > 0)
        pass_back(pass, late, interval.begin, indirect * charge.amount / (double)open_waits);
    charge.amount *= 1 - indirect;
    charge.direct *= 1 - indirect;
    charge_excess(pass, waiter, late, charge);
}

static void blame_wait(blame_t *pass, const step_t *step, charge_t charge)
{
    const model_t *model = pass->model;
    uint32_t releaser = releasing_step(model, step);
    const step_t *late = releaser == NONE ? NULL : &model->steps.items[releaser];
    if (step->flags & STEP_LOCKED) {
        book(pass, account_of(step->site, LOSS_LOCK), step->stream, charge);
    } else if (late && late->stream != step->stream) {
        blame_late_worker(pass, step, late, charge);
    } else if (!late && step->releaser != NONE) {
        /* The task that it waited for occupied no worker. */
        uint32_t stream = node_stream(model->graph, &model->graph->nodes.items[step->releaser]);
        book(pass,
             account_of(model->graph->contexts.items[step->releaser].place,
                        loss_of_own_code(model, step->stream, stream)),
             stream, charge);
    } else {
        book(pass, account_of_part(model, step, PART_UNKNOWN), step->stream, charge);
    }
}

static void blame_waits(blame_t *pass)
{
    model_t *model = pass->model;
    for (size_t i = model->steps.count; !model->error && i--;) {
        uint32_t number = model->order[i];
        step_t *step = &model->steps.items[number];
        double own = model->lives[step->stream].counts ? (double)step->time[PART_WAIT] : 0;
        step->flags |= STEP_BLAMED;
        pass->credit += CREDIT_FOR_A_STEP;
        if (own + pass->charges[number] <= 0)
            continue;
        pass->phase = (size_t)(phase_at(model->result, step->begin) - model->result->phases.items);
        blame_wait(pass, step,
                   (charge_t){own + pass->charges[number], own, step->flags & STEP_AT_MEETING});
    }
}

/* What a worker loses other than by waiting is its own loss. */
static void book_own_losses(blame_t *pass, uint32_t stream)
{
    model_t *model = pass->model;
    pass->phase = model->lives[stream].first_phase;
    for (uint32_t at = model->lives[stream].first_step; at != NONE;
         at = model->steps.items[at].next) {
        const step_t *step = &model->steps.items[at];
        for (part_t part = PART_OWN + 1; part < PART_WAIT; part++)
            if (step->time[part])
                add_excess(pass, account_of_part(model, step, part), (double)step->time[part]);
        if (!(step->flags & STEP_ENDS_PHASE))
            continue;
        while (pass->touched.count) {
            uint32_t account = pass->touched.items[--pass->touched.count];
            book(pass, account, stream, (charge_t){pass->excess[account], 0, false});
            pass->excess[account] = 0;
        }
        pass->phase++;
    }
}

void blame(model_t *model)
{
    blame_t pass = {model, .excess = allocate(&model->error, nb_accounts(model), sizeof(double)),
                    .credit = (int64_t)model->steps.count * CREDIT_FOR_A_STEP};
    model->accounts = allocate(&model->error, nb_accounts(model), sizeof *model->accounts);
    model->by_rank = model->by_phase = PP_MAP(share_key_t, double);
    if (large_allocate(model, pass.charges, model->steps.count) && !model->error)
        blame_waits(&pass);
    for (uint32_t stream = 0; stream < model->analysis->workers.streams.count; stream++)
        if (model->lives[stream].counts && !model->error)
            book_own_losses(&pass, stream);
    pp_paged_free(pass.charges);
    free(pass.excess);
    pp_array_free(&pass.touched);
}
