/* Groups the losses into findings, one for each repair, and replays the run with that repair made.
 *
 * Code that is to be spread evenly is taken out of every worker's steps. If all workers run it, its
 * time is then added in equal parts. Other code goes to whoever is idle, which the replay need not
 * show: no such repair can gain more than the loss that it is blamed for, and that is its limit. */
#include "tools/analysis/diagnosis/diagnosis.h"

#include <math.h>

/* As parts of the elapsed time: what a place must lose to be a finding by itself, and a finding
 * must gain to be listed. There are none unless one cause gains NOTABLE, or all lose UNHEALTHY. */
#define SEPARATE 0.05
#define LISTED 0.03
#define NOTABLE 0.10
#define UNHEALTHY 0.25

/* A rank is at fault if it has this part of the blame of the worst. */
#define AT_FAULT 0.25

enum { MAX_REPLAYED = 8 };

/* What the accounts of one finding have in common. */
typedef struct {
    uint32_t cause, is_between_ranks;
    uint32_t rank, account; /* NONE where it is not that */
} group_key_t;

typedef struct {
    model_t *model;
    PP_ARRAY(uint32_t) accounts; /* those with a loss, the largest first */
    uint32_t *worst_ranks;       /* by account: the rank with most of its blame, plus 1; or 0 */
    uint8_t *treatments;
    double *spread; /* by rank: how long the code that was taken out takes on its workers */
} grouping_t;

static double share_of(const model_t *model, double lost)
{
    return ratio(lost, (double)model->result->capacity);
}

static bool is_movable(const model_t *model, uint32_t place)
{
    const dbp_type_t *type = type_of_place(model->tally, place);
    return model->tally->types.items[type->index].role == PARSEC_PROF_ROLE_TASK &&
           !is_thread_code(type);
}

static bool is_of_own_code(cause_t cause)
{
    return cause == CAUSE_CRITICAL_PATH || cause == CAUSE_IMBALANCE || cause == CAUSE_SERIAL;
}

/* ---- Groups ---- */

static int compare_accounts(const void *first, const void *second, void *accounts)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = PP_COMPARE(((account_t *)accounts)[b].lost, ((account_t *)accounts)[a].lost);
    return order ? order : PP_COMPARE(a, b);
}

/* The places in which one rank is slow have one repair. So have tasks that are spread badly, and a
 * cause that is not own code or a lock. Small places go together. */
static group_key_t key_of(const grouping_t *grouping, uint32_t number)
{
    const account_t *account = &grouping->model->accounts[number];
    group_key_t key = {account->cause, false, NONE, NONE};
    if (key.cause != CAUSE_IMBALANCE && key.cause != CAUSE_SERIAL && key.cause != CAUSE_CONTENTION)
        return key;
    key.is_between_ranks = loss_of(number) == LOSS_OF_RANKS;
    if (key.cause == CAUSE_IMBALANCE && key.is_between_ranks && grouping->worst_ranks[number])
        key.rank = grouping->worst_ranks[number];
    else if (key.cause == CAUSE_IMBALANCE && is_movable(grouping->model, place_of(number)))
        key.rank = 0;
    else if (share_of(grouping->model, account->lost) >= SEPARATE)
        key.account = number;
    return key;
}

static void describe_first_place(const model_t *model, finding_t *finding, uint32_t place)
{
    const usage_t *usage = &model->usages[place];
    int64_t in_rank = kind_of(type_of_place(model->tally, place))
                          ? usage->most_present
                          : model->analysis->workers.count / model->nb_working_ranks;
    in_rank = most(in_rank, 1);
    finding->pieces = finding->is_creation ? usage->spawns : usage->pieces;
    finding->total = usage->total;
    finding->takers =
        finding->is_between_ranks && usage->ranks < model->nb_working_ranks ? usage->ranks : 0;
    finding->leaves_tasks_ready = model->leaves_tasks_ready;
    finding->mean = usage->total / model->nb_working_ranks / in_rank;
    finding->longest =
        finding->is_between_ranks ? usage->longest_rank / in_rank : usage->longest_stream;
}

static void add_to_finding(const model_t *model, finding_t *finding, uint32_t number)
{
    const account_t *account = &model->accounts[number];
    uint32_t place = place_of(number), position = 0;
    if (!finding->lost) {
        finding->cause = account->cause;
        finding->is_between_ranks = loss_of(number) == LOSS_OF_RANKS;
    }
    finding->lost += most(llround(account->lost), 1);
    bool is_large = 10 * account->lost >= (double)finding->lost;
    bool is_creator = account->cause == CAUSE_RUNTIME && loss_of(number) == LOSS_OF_THREADS &&
                      model->usages[place].only_creates && !finding->is_creation &&
                      50 * account->lost >= (double)finding->lost;
    while (position < finding->nb_places && finding->places[position] != place)
        position++;
    if (position == finding->nb_places && position < NAMED_PLACES &&
        (is_large || is_creator || !position))
        finding->places[finding->nb_places++] = place;
    if (position == finding->nb_places) {
        finding->unnamed += llround(account->lost);
        return;
    }
    /* A creator comes first, since it is what the others wait for. */
    if (is_creator) {
        finding->is_creation = true;
        finding->places[position] = finding->places[0];
        finding->places[0] = place;
    }
    describe_first_place(model, finding, finding->places[0]);
}

static int64_t time_on_path(const model_t *model, uint32_t place)
{
    const path_t *path = &model->analysis->paths[ANALYSIS_CRITICAL_PATH];
    return path->by_type[model->tally->places.items[place].type].time;
}

/* Idle workers also wait for tasks that merely hang off a chain. Its own classes come first. */
static void put_chain_first(const model_t *model, finding_t *finding)
{
    for (uint32_t i = 1; i < finding->nb_places; i++)
        for (uint32_t *at = &finding->places[i];
             at > finding->places && time_on_path(model, at[0]) > time_on_path(model, at[-1]);
             at--) {
            uint32_t place = at[0];
            at[0] = at[-1];
            at[-1] = place;
        }
    describe_first_place(model, finding, finding->places[0]);
}

static void make_groups(grouping_t *grouping)
{
    model_t *model = grouping->model;
    diagnosis_t *result = model->result;
    const double *share;
    for (size_t position = 0; (share = pp_map_next(&model->by_rank, &position));) {
        const share_key_t *key = pp_map_key(&model->by_rank, share);
        if (*share >= 0.6 * model->accounts[key->account].lost)
            grouping->worst_ranks[key->account] = key->index + 1;
    }
    for (uint32_t i = 0; i < nb_accounts(model); i++)
        if (model->accounts[i].lost > 0)
            allocated(&model->error, pp_array_add(&grouping->accounts, i));
    if (grouping->accounts.count)
        qsort_r(grouping->accounts.items, grouping->accounts.count, sizeof(uint32_t),
                compare_accounts, model->accounts);
    pp_map_t groups = PP_MAP(group_key_t, uint32_t);
    for (size_t i = 0; i < grouping->accounts.count; i++) {
        uint32_t number = grouping->accounts.items[i];
        group_key_t key = key_of(grouping, number);
        bool is_new;
        uint32_t *index = pp_map_put(&groups, &key, &is_new);
        if (!allocated(&model->error, index && (!is_new || pp_array_push(&result->findings))))
            break;
        *index = is_new ? (uint32_t)result->findings.count - 1 : *index;
        model->accounts[number].finding = *index;
        add_to_finding(model, &result->findings.items[*index], number);
    }
    for (size_t i = 0; i < result->findings.count; i++)
        if (result->findings.items[i].cause == CAUSE_CRITICAL_PATH)
            put_chain_first(model, &result->findings.items[i]);
    pp_map_free(&groups);
}

static void find_ranks(grouping_t *grouping, uint32_t index)
{
    model_t *model = grouping->model;
    const workers_t *workers = &model->analysis->workers;
    double *blame = memset(grouping->spread, 0, workers->ranks.count * sizeof *blame), worst = 0;
    const double *share;
    for (size_t position = 0; (share = pp_map_next(&model->by_rank, &position));) {
        const share_key_t *key = pp_map_key(&model->by_rank, share);
        if (*share > 0 && model->accounts[key->account].finding == index)
            worst = fmax(worst, blame[key->index] += *share);
    }
    /* A chain is blamed where it starts, but all who run its code are on it. */
    const finding_t *finding = &model->result->findings.items[index];
    const usage_t *usage = &model->usages[finding->places[0]];
    for (uint32_t i = 0; finding->cause == CAUSE_CRITICAL_PATH && i < usage->nb_loads; i++)
        if ((double)usage->loads[i].time >= AT_FAULT * (double)usage->longest_stream)
            blame[stream_of(model, usage->loads[i].stream)->rank] = worst;
    for (size_t i = 0; i < workers->ranks.count; i++)
        if (blame[i] >= AT_FAULT * worst)
            allocated(&model->error, pp_array_add(&model->result->findings.items[index].ranks,
                                                  workers->ranks.items[i].node->rank));
}

/* ---- Gains ---- */

/* How many of a rank's workers could share a place's code. Teams differ in size, so for a thread's
 * code it is those that ran it or waited for it. */
static double width_in_rank(const model_t *model, uint32_t place, uint32_t rank)
{
    const usage_t *usage = &model->usages[place];
    double mean = ratio((double)model->ranks[rank].capacity, (double)model->counted);
    uint32_t workers = model->analysis->workers.ranks.items[rank].workers;
    if (!model->ranks[rank].has_teams || is_movable(model, place))
        return fmax(mean, 1);
    double waiting =
        ratio(model->accounts[account_of(place, LOSS_OF_THREADS)].direct, (double)usage->total);
    double least_width = usage->most_present > 1 ? usage->most_present : round(mean);
    return fmin(fmax(ceil(0.9 + waiting), least_width), workers);
}

/* Takes a place's code out. It is spread over the workers of each rank, or else over the ranks. */
static double take_out(grouping_t *grouping, uint32_t place, bool over_ranks)
{
    const model_t *model = grouping->model;
    const usage_t *usage = &model->usages[place];
    if (grouping->treatments[place] == TREAT_REMOVE)
        return 0;
    grouping->treatments[place] = TREAT_REMOVE;
    if (over_ranks)
        return is_movable(model, place)
                   ? as_elapsed(model, (double)usage->total)
                   : ratio((double)usage->total,
                           (double)model->nb_working_ranks * usage->most_in_rank);
    for (const load_t *load = usage->loads; load < usage->loads + usage->nb_loads; load++) {
        uint32_t rank = stream_of(model, load->stream)->rank;
        grouping->spread[rank] += (double)load->time / width_in_rank(model, place, rank);
    }
    return 0;
}

typedef enum {
    REACH_FINDING,
    REACH_TASKS, /* and what the runtime hands out, which it would then hand out otherwise */
    REACH_ALL_CODE
} reach_t;

static bool is_handed_out(const model_t *model, uint32_t place, cause_t cause)
{
    return is_movable(model, place) ||
           (cause == CAUSE_CONTENTION &&
            kind_of(type_of_place(model->tally, place)) == PARSEC_PROF_KIND_LOOP);
}

static double replay_repair(grouping_t *grouping, uint32_t index, reach_t reach)
{
    model_t *model = grouping->model;
    const finding_t *finding = &model->result->findings.items[index];
    size_t nb_ranks = model->analysis->workers.ranks.count;
    memset(grouping->treatments, 0, model->tally->places.count);
    memset(grouping->spread, 0, nb_ranks * sizeof *grouping->spread);
    repair_t repair = {grouping->treatments, 0};
    double added = 0, floor = 0;
    for (size_t i = 0; i < grouping->accounts.count; i++) {
        uint32_t number = grouping->accounts.items[i], place = place_of(number);
        if (model->accounts[number].finding != index)
            continue;
        if (loss_of(number) > LOSS_LOCK)
            repair.removed_losses |= 1u << loss_of(number);
        else if (finding->cause == CAUSE_RUNTIME && !model->usages[place].only_creates)
            added += take_out(grouping, place, false);
        else if (finding->cause == CAUSE_IMBALANCE &&
                 (!finding->is_between_ranks ||
                  model->usages[place].ranks == model->nb_working_ranks))
            added += take_out(grouping, place, finding->is_between_ranks);
        else
            grouping->treatments[place] = TREAT_REMOVE;
        floor +=
            loss_of(number) == LOSS_OF_DEVICES ? (double)model->usages[place].longest_stream : 0;
    }
    for (uint32_t place = 0; reach != REACH_FINDING && place < model->tally->places.count; place++)
        if (model->usages[place].nb_loads &&
            (reach == REACH_ALL_CODE || is_handed_out(model, place, finding->cause)))
            added += take_out(grouping, place, finding->is_between_ranks);
    if (reach == REACH_TASKS && !is_of_own_code(finding->cause) && !finding->is_creation)
        floor = (double)model->analysis->paths[ANALYSIS_CRITICAL_PATH].total.time;
    double longest = 0;
    for (size_t rank = 0; rank < nb_ranks; rank++)
        longest = fmax(longest, grouping->spread[rank]);
    return (double)model->result->replayed -
           fmax((double)replay(model, repair) + added + longest, floor);
}

/* The elapsed time that the finding's loss stands for, on the workers that it kept waiting. */
static double most_gain(const grouping_t *grouping, const finding_t *finding)
{
    const model_t *model = grouping->model;
    const usage_t *usage = &model->usages[finding->places[0]];
    double gain = as_elapsed(model, (double)finding->lost);
    if (finding->is_creation)
        return gain + as_elapsed(model, (double)usage->total);
    if (!is_of_own_code(finding->cause) || finding->is_between_ranks || !usage->nb_loads)
        return gain;
    double width =
        width_in_rank(model, finding->places[0], stream_of(model, usage->loads->stream)->rank);
    return fmax(gain, ratio((double)finding->lost, width * model->nb_working_ranks));
}

static bool has_handed_out_code(const model_t *model, cause_t cause)
{
    for (uint32_t place = 0; place < model->tally->places.count; place++)
        if (model->usages[place].nb_loads && is_handed_out(model, place, cause))
            return true;
    return false;
}

static int64_t find_gain(grouping_t *grouping, uint32_t index)
{
    const model_t *model = grouping->model;
    finding_t *finding = &model->result->findings.items[index];
    double limit = most_gain(grouping, finding),
           gain = replay_repair(grouping, index, REACH_FINDING);
    bool is_own_code = is_of_own_code(finding->cause);
    bool is_of_device =
        finding->cause == CAUSE_DEVICE_STARVED || finding->cause == CAUSE_DEVICE_TRANSFER;
    if (gain < 0.9 * limit && !is_of_device && has_handed_out_code(model, finding->cause))
        gain = fmax(gain, fmin(replay_repair(grouping, index, REACH_TASKS), limit));
    if (gain < limit / 2 && is_own_code) {
        double wider = fmin(replay_repair(grouping, index, REACH_ALL_CODE), limit);
        finding->hides_more = wider > 2 * gain;
        gain = finding->hides_more ? wider : gain;
    }
    bool has_limit = is_own_code || finding->is_creation || finding->cause == CAUSE_DEVICE_STARVED;
    /* The replay of the run as it was can be a little longer than the run. */
    return clamp(llround(has_limit ? fmin(gain, limit) : gain), 0, model->counted);
}

/* ---- The list ---- */

/* Where the gain is not known, the loss stands in for it. Every run leaves a little unexplained. */
static double weight_of(const model_t *model, const finding_t *finding)
{
    if (finding->cause == CAUSE_UNEXPLAINED && share_of(model, (double)finding->lost) < NOTABLE)
        return 0;
    return finding->gain == UNKNOWN_GAIN ? share_of(model, (double)finding->lost)
                                         : ratio((double)finding->gain, (double)model->counted);
}

static int compare_findings(const void *first, const void *second, void *model)
{
    const finding_t *a = first, *b = second;
    int order = PP_COMPARE(weight_of(model, b), weight_of(model, a));
    order = order ? order : PP_COMPARE(b->lost, a->lost);
    return order ? order : PP_COMPARE(a->places[0], b->places[0]);
}

static void keep_notable(model_t *model)
{
    diagnosis_t *result = model->result;
    double by_cause[NB_LOSSES] = {0};
    bool is_notable =
        share_of(model, (double)(result->capacity - result->time[ACTIVITY_OWN])) >= UNHEALTHY;
    /* If a run loses much and no repair gains anything, the replay has missed something. */
    bool has_gain = false;
    for (size_t i = 0; i < result->findings.count; i++)
        has_gain |= weight_of(model, &result->findings.items[i]) >= LISTED;
    for (size_t i = 0; is_notable && !has_gain && i < result->findings.count; i++)
        result->findings.items[i].gain = UNKNOWN_GAIN;
    if (result->findings.count)
        qsort_r(result->findings.items, result->findings.count, sizeof(finding_t), compare_findings,
                model);
    size_t kept = 0;
    for (;
         kept < result->findings.count && weight_of(model, &result->findings.items[kept]) >= LISTED;
         kept++) {
        const finding_t *finding = &result->findings.items[kept];
        is_notable |= (by_cause[finding->cause] += weight_of(model, finding)) >= NOTABLE;
    }
    while (result->findings.count > (is_notable ? kept : 0)) {
        finding_t *dropped = &result->findings.items[--result->findings.count];
        pp_array_free(&dropped->ranks);
    }
    result->bound = result->findings.count ? result->findings.items[0].cause : CAUSE_WORK;
}

static void weigh_findings(grouping_t *grouping)
{
    model_t *model = grouping->model;
    bool gives_gains = is_trusted(model, model->result->replayed);
    for (uint32_t i = 0, replayed = 0; !model->error && i < model->result->findings.count; i++) {
        finding_t *finding = &model->result->findings.items[i];
        bool is_large = share_of(model, (double)finding->lost) >= LISTED / 2;
        finding->gain = UNKNOWN_GAIN;
        if (is_large)
            find_ranks(grouping, i);
        if (is_large && gives_gains && finding->cause != CAUSE_UNEXPLAINED &&
            replayed++ < MAX_REPLAYED)
            finding->gain = find_gain(grouping, i);
    }
}

void findings_list(model_t *model)
{
    grouping_t grouping = {
        model, .worst_ranks = allocate(&model->error, nb_accounts(model), sizeof(uint32_t)),
        .treatments = allocate(&model->error, model->tally->places.count, 1),
        .spread = allocate(&model->error, model->analysis->workers.ranks.count, sizeof(double))};
    /* If all the losses together are less than one cause must gain, there is no finding. */
    int64_t lost = model->result->capacity - model->result->time[ACTIVITY_OWN];
    if (!model->error && share_of(model, (double)lost) >= NOTABLE) {
        make_groups(&grouping);
        weigh_findings(&grouping);
    }
    keep_notable(model);
    pp_array_free(&grouping.accounts);
    free(grouping.worst_ranks);
    free(grouping.treatments);
    free(grouping.spread);
}
