/* Sums the diagnosis up: the parts of the elapsed time, the bound of each phase, the efficiencies,
 * and the reasons to doubt all that. */
#include "tools/analysis/diagnosis/diagnosis.h"

#include <math.h>

/* A doubt about this part of the workers' time could change the verdict. */
#define SERIOUS 0.10

static void split_elapsed(model_t *model)
{
    diagnosis_t *result = model->result;
    double lost[NB_LOSSES] = {0}, sum = (double)result->time[ACTIVITY_OWN];
    for (size_t i = 0; i < nb_accounts(model); i++)
        lost[model->accounts[i].cause] += model->accounts[i].lost;
    result->outside = model->tally->elapsed - model->counted;
    result->ideal = least(llround(as_elapsed(model, sum)), model->counted);
    /* Rounding the running sum makes the parts add up. */
    int64_t given = result->ideal;
    for (cause_t cause = 0; cause < NB_LOSSES; cause++) {
        int64_t upto = clamp(llround(as_elapsed(model, sum += lost[cause])), given, model->counted);
        result->lost[cause] = (cause == NB_LOSSES - 1 ? model->counted : upto) - given;
        given = upto;
    }
}

/* A phase that alone matters has the run's bound. Any other has its largest loss, if that is large
 * beside its work. */
static void bound_phases(model_t *model)
{
    diagnosis_t *result = model->result;
    double(*lost)[NB_LOSSES] = allocate(&model->error, result->phases.count, sizeof *lost);
    const double *share;
    for (size_t position = 0; lost && (share = pp_map_next(&model->by_phase, &position));) {
        const share_key_t *key = pp_map_key(&model->by_phase, share);
        lost[key->index][model->accounts[key->account].cause] += *share;
    }
    for (size_t i = 0; lost && i < result->phases.count; i++) {
        phase_t *phase = &result->phases.items[i];
        double all = (double)phase->work;
        cause_t worst = 0;
        for (cause_t cause = 0; cause < NB_LOSSES; cause++) {
            all += lost[i][cause];
            worst = lost[i][cause] > lost[i][worst] ? cause : worst;
        }
        phase->bound = lost[i][worst] > SERIOUS * all ? worst : CAUSE_WORK;
        if (phase->matters && phase->end - phase->begin == model->counted)
            phase->bound = result->bound;
    }
    free(lost);
}

/* A rank is outside MPI while the thread that makes most calls is. */
static double share_outside_calls(const model_t *model)
{
    const workers_t *workers = &model->analysis->workers;
    double sum = 0;
    for (size_t i = 0; i < workers->ranks.count; i++) {
        const rank_figures_t *rank = &workers->ranks.items[i];
        int64_t in_calls = 0;
        for (size_t k = 0; k < rank->node->nb_streams; k++)
            in_calls = most(in_calls, model->result->by_stream[rank->first_stream + k].in_calls);
        sum += model->ranks[i].capacity ? 1 - ratio((double)in_calls, (double)model->counted) : 0;
    }
    return ratio(sum, model->nb_working_ranks);
}

static void find_efficiency(model_t *model)
{
    diagnosis_t *result = model->result;
    const workers_t *workers = &model->analysis->workers;
    double elapsed = (double)model->counted;
    double mean = as_elapsed(model, (double)result->time[ACTIVITY_OWN]), longest = mean;
    for (size_t i = 0; i < workers->streams.count; i++)
        longest = fmax(longest, (double)result->by_stream[i].time[ACTIVITY_OWN]);
    double ideal = elapsed;
    if (result->time[ACTIVITY_TRANSFER])
        ideal -= (double)(result->replayed -
                          replay(model, (repair_t){.removed_losses = 1u << LOSS_TRANSFER |
                                                                     1u << LOSS_DEVICE_TRANSFER}));
    ideal = fmax(ideal, longest);
    efficiency_t *efficiency = &result->efficiency;
    *efficiency =
        (efficiency_t){ratio(mean, elapsed),  ratio(mean, longest),  ratio(longest, elapsed),
                       ratio(longest, ideal), ratio(ideal, elapsed), .mpi = 0};
    efficiency->is_hybrid = model->tally->has_own_code && workers->ranks.count > 1 &&
                            workers->count > workers->ranks.count;
    efficiency->mpi = fmax(share_outside_calls(model), efficiency->parallel);
    efficiency->threads = ratio(efficiency->parallel, efficiency->mpi);
}

/* ---- Caveats ---- */

void add_caveat(model_t *model, caveat_kind_t kind, int64_t amount, bool is_serious)
{
    allocated(&model->error,
              pp_array_add(&model->result->caveats, (caveat_t){kind, amount, is_serious}));
}

static bool is_large(const model_t *model, int64_t time)
{
    return (double)time >= SERIOUS * (double)model->result->capacity;
}

static void doubt_the_trace(model_t *model)
{
    const losses_t *losses = &model->analysis->losses;
    const dbp_options_t *selection = model->analysis->options.reader;
    bool leaves_much_open =
        (double)model->result->lost[CAUSE_UNEXPLAINED] >= SERIOUS * (double)model->counted;
    if (model->untraced_ranks)
        add_caveat(model, CAVEAT_UNTRACED_RANKS, model->untraced_ranks, true);
    if (losses->incomplete_ranks)
        add_caveat(model, CAVEAT_UNFINISHED, (int64_t)losses->incomplete_ranks, true);
    if (losses->hides_tasks)
        add_caveat(model, CAVEAT_HIDDEN_TASKS, 0, true);
    else if (losses->dropped || losses->has_gap_with_loss ||
             (losses->any && !losses->is_only_cut_off && !losses->missed.count))
        add_caveat(model, CAVEAT_LOST_EVENTS, 0, true);
    for (size_t i = 0; i < losses->missed.count; i++)
        add_caveat(model, CAVEAT_MISSED, (int64_t)i, i == 0);
    if (selection && (is_cut_in_time(selection) || selection->types || selection->ranks))
        add_caveat(model, CAVEAT_SELECTION, 0, selection->types || leaves_much_open);
    if (!model->graph && model->analysis->workers.count > 1)
        add_caveat(model, CAVEAT_NO_LINKS, 0, model->result->bound != CAUSE_WORK);
    if (losses->unrecorded_tasks || losses->lacks_links)
        add_caveat(model, CAVEAT_MISSING_LINKS, (int64_t)losses->unrecorded_tasks,
                   leaves_much_open);
}

static void doubt_the_model(model_t *model)
{
    const diagnosis_t *result = model->result;
    bool is_off = !is_trusted(model, result->replayed);
    uint64_t cycles = model->analysis->losses.broken_cycles + model->nb_forced;
    if (cycles)
        add_caveat(model, CAVEAT_CYCLES, (int64_t)cycles, is_off);
    if (model->links->nb_backward)
        add_caveat(model, CAVEAT_CLOCKS, (int64_t)model->links->nb_backward,
                   is_off || 10 * model->links->nb_backward > model->links->nb_messages);
    if (is_off)
        add_caveat(model, CAVEAT_REPLAY, result->replayed, true);
    if (100 * model->guessed > result->capacity)
        add_caveat(model, CAVEAT_INFERRED_WAITS, model->guessed, is_large(model, model->guessed));
    if (100 * model->unclear > result->capacity)
        add_caveat(model, CAVEAT_NO_SCHEDULING, model->unclear, is_large(model, model->unclear));
    if (100 * result->outside > model->tally->elapsed)
        add_caveat(model, CAVEAT_PHASES, result->outside, result->outside > model->counted / 2);
    if (model->tally->has_own_code && !model->tally->is_whole_run)
        add_caveat(model, CAVEAT_NO_START, 0, false);
    if (model->coordinator >= 0)
        add_caveat(model, CAVEAT_COORDINATOR, model->coordinator, true);
}

void summary_make(model_t *model)
{
    split_elapsed(model);
    bound_phases(model);
    find_efficiency(model);
    doubt_the_trace(model);
    doubt_the_model(model);
}
