/* Names the cause of each account's loss. That of own code depends on who else runs the code, and
 * on whether an even share of it would help. */
#include "tools/analysis/diagnosis/diagnosis.h"

#include <math.h>

/* A worker or rank takes part in a place if it spends this part of the longest time there. */
#define TAKES_PART 0.01

/* Creating a task costs a runtime some microseconds. Code that spawns many tasks, and takes less
 * than this for each, does nothing else to speak of. */
enum { CREATION_NS = 25000, MANY_TASKS = 100, HANDING_OUT_NS = 2000 };

/* ---- Who runs what ---- */

static int compare_loads(const void *first, const void *second)
{
    const load_t *a = first, *b = second;
    return a->place != b->place ? PP_COMPARE(a->place, b->place) : PP_COMPARE(a->stream, b->stream);
}

static bool takes_part(int64_t time, int64_t longest)
{
    return (double)time >= TAKES_PART * (double)longest;
}

static uint32_t rank_of(const model_t *model, const load_t *load)
{
    return stream_of(model, load->stream)->rank;
}

/* The first round finds the longest times, and the second who takes part. */
static void sum_ranks(const model_t *model, usage_t *usage, bool is_second_round)
{
    const load_t *end = usage->loads + usage->nb_loads;
    for (const load_t *load = usage->loads; load < end;) {
        uint32_t rank = rank_of(model, load), present = 0, streams = 0;
        int64_t time = 0;
        for (; load < end && rank_of(model, load) == rank; load++, present++) {
            time += load->time;
            streams += is_second_round && takes_part(load->time, usage->longest_stream);
        }
        usage->longest_rank = most(usage->longest_rank, time);
        usage->most_present = (uint32_t)most(usage->most_present, present);
        usage->most_in_rank = (uint32_t)most(usage->most_in_rank, streams);
        usage->streams += streams;
        usage->ranks += is_second_round && takes_part(time, usage->longest_rank);
    }
}

static void sum_loads(model_t *model)
{
    const load_t *load;
    for (size_t position = 0; (load = pp_map_next(&model->loads, &position));)
        allocated(&model->error, pp_array_add(&model->sorted_loads, *load));
    pp_array_sort(&model->sorted_loads, compare_loads);
    model->usages = allocate(&model->error, model->tally->places.count, sizeof *model->usages);
    for (size_t i = 0; !model->error && i < model->sorted_loads.count; i++) {
        load = &model->sorted_loads.items[i];
        usage_t *usage = &model->usages[load->place];
        usage->loads = usage->nb_loads++ ? usage->loads : load;
        usage->total += load->time;
        usage->pieces += load->pieces;
        usage->spawns += load->spawns;
        usage->longest_stream = most(usage->longest_stream, load->time);
        usage->longest_piece = most(usage->longest_piece, load->longest);
    }
    diagnosis_t *result = model->result;
    for (uint32_t place = 0; !model->error && place < model->tally->places.count; place++) {
        usage_t *usage = &model->usages[place];
        if (!usage->nb_loads)
            continue;
        sum_ranks(model, usage, false);
        sum_ranks(model, usage, true);
        usage->only_creates =
            usage->spawns >= (uint64_t)MANY_TASKS * usage->most_in_rank &&
            usage->total < (int64_t)usage->spawns * CREATION_NS &&
            (usage->most_in_rank == 1 ||
             kind_of(type_of_place(model->tally, place)) == PARSEC_PROF_KIND_SECTION);
        if (usage->total > result->main_time &&
            model->lives[usage->loads[usage->nb_loads - 1].stream].counts) {
            result->main_place = place;
            result->main_time = usage->total;
        }
    }
}

int64_t causes_level_length(const model_t *model, uint32_t place, uint32_t stream)
{
    const usage_t *usage = &model->usages[place];
    const load_t *load = pp_map_find(&model->loads, (uint32_t[]){place, stream});
    if (!load || !takes_part(load->time, usage->longest_stream))
        return -1;
    return usage->total / usage->streams / (int64_t)load->pieces;
}

/* ---- Teams inside ranks ---- */

/* One rank's time at a place: of its first thread, which makes the calls, and of the average one.
 */
typedef struct {
    double first, mean;
} team_time_t;

static team_time_t next_team(const model_t *model, const usage_t *usage, const load_t **load)
{
    const load_t *first = *load;
    double sum = 0;
    for (; *load < usage->loads + usage->nb_loads && rank_of(model, *load) == rank_of(model, first);
         ++*load)
        sum += (double)(*load)->time;
    return (team_time_t){(double)first->time, sum / (double)(*load - first)};
}

static void move_to_threads(model_t *model, uint32_t place, uint32_t rank, double part)
{
    share_key_t from = {account_of(place, LOSS_OF_RANKS), rank},
                to = {account_of(place, LOSS_OF_THREADS), rank};
    double *share = pp_map_find(&model->by_rank, &from);
    if (!share || part <= 0)
        return;
    double moved = fmin(part, 1) * *share;
    account_t *account = &model->accounts[from.account];
    *share -= moved;
    account->at_meetings *= 1 - ratio(moved, account->lost);
    account->lost -= moved;
    model->accounts[to.account].lost += moved;
    share = pp_map_put(&model->by_rank, &to, NULL);
    if (allocated(&model->error, share))
        *share += moved;
}

/* Other ranks see only the thread that makes the calls. As far as that is late because it has more
 * than its share of its team's work, the imbalance is one of threads. */
static void find_uneven_teams(model_t *model, uint32_t place)
{
    const usage_t *usage = &model->usages[place];
    const load_t *end = usage->loads + usage->nb_loads;
    team_time_t all = {0, 0};
    double others = -1;
    for (const load_t *load = usage->loads; load < end; others++) {
        team_time_t team = next_team(model, usage, &load);
        all = (team_time_t){all.first + team.first, all.mean + team.mean};
    }
    for (const load_t *load = usage->loads; others > 0 && load < end;) {
        uint32_t rank = rank_of(model, load);
        team_time_t team = next_team(model, usage, &load);
        double late = team.first - (all.first - team.first) / others;
        double heavier = team.mean - (all.mean - team.mean) / others;
        if (late > team.first / 10)
            move_to_threads(model, place, rank, 1 - heavier / late);
    }
}

/* ---- What the run as a whole shows ---- */

typedef struct {
    model_t *model;
    double mean_load;        /* a worker's own code */
    double between_ranks;    /* the loss to the own code of other ranks */
    bool has_message_chains; /* much of that was not lost at meetings */
    bool has_late_creator;   /* workers waited for code that only creates tasks */
    double *overloads;       /* by place: its loss between ranks, times the late rank's overload */
    int64_t *solo;           /* by rank: its time in places that no other rank takes part in */
    int64_t *apart;          /* and in those that no other rank comes to */
} survey_t;

static double load_of(const model_t *model, uint32_t rank)
{
    return ratio((double)model->ranks[rank].own * (double)model->counted,
                 (double)model->ranks[rank].capacity);
}

static const load_t *longest_load(const usage_t *usage)
{
    const load_t *load = usage->loads;
    while (load->time != usage->longest_stream)
        load++;
    return load;
}

/* Whether it is the own code of one rank, which no other rank even passes through. */
static bool is_apart(const model_t *model, const usage_t *usage)
{
    return usage->nb_loads && usage->nb_loads == usage->most_present &&
           is_thread_code(type_of_place(model->tally, usage->loads->place));
}

static void take_survey(survey_t *survey)
{
    const model_t *model = survey->model;
    const int64_t *time = model->result->time;
    survey->mean_load = as_elapsed(model, (double)(time[ACTIVITY_OWN] + time[ACTIVITY_STALLED]));
    double at_meetings = 0;
    for (uint32_t place = 0; place < model->tally->places.count; place++) {
        const usage_t *usage = &model->usages[place];
        survey->between_ranks += model->accounts[account_of(place, LOSS_OF_RANKS)].lost;
        at_meetings += model->accounts[account_of(place, LOSS_OF_RANKS)].at_meetings;
        survey->has_late_creator |=
            usage->only_creates && 50 * model->accounts[account_of(place, LOSS_OF_THREADS)].lost >
                                       (double)time[ACTIVITY_WAITING];
        if (is_apart(model, usage))
            survey->apart[rank_of(model, usage->loads)] += usage->total;
        if (usage->ranks == 1)
            survey->solo[rank_of(model, longest_load(usage))] += usage->total;
    }
    survey->has_message_chains = at_meetings < 0.75 * survey->between_ranks;
    const double *share;
    for (size_t position = 0; (share = pp_map_next(&model->by_rank, &position));) {
        const share_key_t *key = pp_map_key(&model->by_rank, share);
        if (loss_of(key->account) == LOSS_OF_RANKS)
            survey->overloads[place_of(key->account)] +=
                *share * (load_of(model, key->index) - survey->mean_load);
    }
    int64_t passed_over =
        model->analysis->waits.idle[IDLE_READY] - time[ACTIVITY_RUNTIME] - time[ACTIVITY_STALLED];
    survey->model->leaves_tasks_ready = 2 * passed_over > time[ACTIVITY_WAITING];
}

/* ---- The cause of a place ---- */

static bool is_chained(const model_t *model, uint32_t place)
{
    const dbp_type_t *type = type_of_place(model->tally, place);
    return model->graph && !is_thread_code(type) && model->graph->is_chained[type->index];
}

/* Whether all the other threads of a rank waited for as long as the code ran. */
static bool runs_alone(const model_t *model, const usage_t *usage, const account_t *account)
{
    const rank_figures_t *rank =
        &model->analysis->workers.ranks.items[rank_of(model, usage->loads)];
    uint32_t team = usage->most_present > 1 ? usage->most_present : rank->workers;
    return account->direct >= (1 - 3 * TAKES_PART) * (team - 1) * (double)usage->total;
}

static cause_t cause_among_threads(const survey_t *survey, uint32_t place, const account_t *account)
{
    const model_t *model = survey->model;
    const usage_t *usage = &model->usages[place];
    const dbp_type_t *type = type_of_place(model->tally, place);
    /* A creator that falls behind, or that the runtime holds back, runs tasks itself. */
    bool is_tiny = !kind_of(type) && usage->total < (int64_t)usage->pieces * CREATION_NS;
    if (usage->only_creates || (is_tiny && survey->has_late_creator))
        return CAUSE_RUNTIME;
    /* Tasks that take as long as handing them out were not spread badly, but too slowly. */
    if (is_tiny && survey->model->leaves_tasks_ready && usage->pieces >= MANY_TASKS &&
        usage->total < (int64_t)usage->pieces * HANDING_OUT_NS)
        return CAUSE_RUNTIME;
    if (!usage->nb_loads || is_chained(model, place))
        return survey->model->leaves_tasks_ready ? CAUSE_IMBALANCE : CAUSE_CRITICAL_PATH;
    if (kind_of(type) == PARSEC_PROF_KIND_LOOP)
        return CAUSE_IMBALANCE;
    if (kind_of(type) == PARSEC_PROF_KIND_SECTION &&
        !model->tally->types.items[type->index].iterations)
        return CAUSE_SERIAL;
    if (type->role == PARSEC_PROF_ROLE_TASK && !is_thread_code(type)) {
        bool is_even = usage->longest_piece < 4 * usage->total / (int64_t)usage->pieces;
        bool could_share = !model->graph || survey->model->leaves_tasks_ready;
        return usage->pieces == 1 || (is_even && !could_share && runs_alone(model, usage, account))
                   ? CAUSE_SERIAL
                   : CAUSE_IMBALANCE;
    }
    return usage->most_in_rank == 1 || runs_alone(model, usage, account) ? CAUSE_SERIAL
                                                                         : CAUSE_IMBALANCE;
}

/* Code that only one rank comes to is serial, unless that rank has too much of the rest too. Where
 * all pass through it, a rank that has nothing to do looks like one that has no part in it; then
 * the ranks must share the rest of the work. */
static bool is_serial_among_ranks(const survey_t *survey, const usage_t *usage)
{
    const model_t *model = survey->model;
    if (usage->ranks != 1 || model->nb_working_ranks < 2)
        return false;
    uint32_t rank = rank_of(model, longest_load(usage));
    double load = load_of(model, rank);
    double others =
        (survey->mean_load * model->nb_working_ranks - load) / (model->nb_working_ranks - 1);
    double rest = load * (1 - ratio((double)survey->solo[rank], (double)model->ranks[rank].own));
    double shared = load * (1 - ratio((double)survey->apart[rank], (double)model->ranks[rank].own));
    if (is_apart(model, usage) && shared <= 1.5 * others + 0.05 * (double)model->counted)
        return true;
    return others >= 0.05 * (double)model->counted && rest <= 1.5 * others && 4 * rest >= others;
}

static bool place_ends_at_meeting(const tally_t *tally, uint32_t place)
{
    uint32_t ending = tally->places.items[place].ending;
    unsigned kind = ending == NONE ? 0 : kind_of(type_of_place(tally, ending));
    return kind >= PARSEC_PROF_KIND_ALL_TO_ALL && kind <= PARSEC_PROF_KIND_TO_ROOT;
}

static cause_t cause_among_ranks(const survey_t *survey, uint32_t place, const account_t *account)
{
    const model_t *model = survey->model;
    const usage_t *usage = &model->usages[place];
    bool is_overloaded = ratio(survey->overloads[place], account->lost) >=
                         as_elapsed(model, survey->between_ranks) / 2;
    bool is_shared_out = usage->ranks == model->nb_working_ranks && !is_chained(model, place) &&
                         account->at_meetings >= account->lost / 2;
    /* Code between two meetings is no link of a chain of messages. */
    uint32_t after = model->tally->places.items[place].after;
    bool follows_message =
        after != NONE &&
        type_of_place(model->tally, after)->role == PARSEC_PROF_ROLE_COMMUNICATION &&
        !is_collective(type_of_place(model->tally, after));
    bool is_between_meetings = place_ends_at_meeting(model->tally, place) && !follows_message;
    bool may_be_chain =
        (survey->has_message_chains && !is_between_meetings) || is_chained(model, place);
    if (may_be_chain && !is_overloaded && !is_shared_out)
        return CAUSE_CRITICAL_PATH;
    return is_serial_among_ranks(survey, usage) ? CAUSE_SERIAL : CAUSE_IMBALANCE;
}

/* What looks like a chain is imbalance if pieces of equal length would do away with most of it. */
static void test_chains(model_t *model)
{
    uint8_t *treatments = allocate(&model->error, model->tally->places.count, 1);
    double lost = 0;
    for (size_t i = 0; treatments && i < nb_accounts(model); i++)
        if (model->accounts[i].cause == CAUSE_CRITICAL_PATH && model->accounts[i].lost > 0) {
            treatments[place_of((uint32_t)i)] = TREAT_LEVEL;
            lost += model->accounts[i].lost;
        }
    bool is_uneven =
        lost > 0.02 * (double)model->result->capacity &&
        (double)(model->result->replayed - replay(model, (repair_t){.treatments = treatments})) >=
            as_elapsed(model, lost) / 2;
    for (size_t i = 0; is_uneven && i < nb_accounts(model); i++)
        if (model->accounts[i].cause == CAUSE_CRITICAL_PATH)
            model->accounts[i].cause = CAUSE_IMBALANCE;
    free(treatments);
}

static cause_t cause_of(const survey_t *survey, uint32_t place, loss_t loss)
{
    static const cause_t causes[] = {
        [LOSS_OF_DEVICES] = CAUSE_DEVICE_STARVED, [LOSS_LOCK] = CAUSE_CONTENTION,
        [LOSS_TRANSFER] = CAUSE_COMMUNICATION,    [LOSS_DEVICE_TRANSFER] = CAUSE_DEVICE_TRANSFER,
        [LOSS_RUNTIME] = CAUSE_RUNTIME,           [LOSS_STALL] = CAUSE_STALLS,
        [LOSS_PROFILER] = CAUSE_PROFILER,         [LOSS_UNKNOWN] = CAUSE_UNEXPLAINED};
    const account_t *account = &survey->model->accounts[account_of(place, loss)];
    /* A worker in a task that was left out looks free. */
    if (survey->model->analysis->losses.hides_tasks && (loss == LOSS_RUNTIME || loss == LOSS_STALL))
        return CAUSE_UNEXPLAINED;
    if (loss == LOSS_OF_THREADS)
        return cause_among_threads(survey, place, account);
    return loss == LOSS_OF_RANKS ? cause_among_ranks(survey, place, account) : causes[loss];
}

void causes_name(model_t *model)
{
    sum_loads(model);
    for (uint32_t place = 0; !model->error && place < model->tally->places.count; place++)
        if (model->usages[place].most_present > 1 && kind_of(type_of_place(model->tally, place)))
            find_uneven_teams(model, place);
    survey_t survey = {
        model, .overloads = allocate(&model->error, model->tally->places.count, sizeof(double)),
        .solo = allocate(&model->error, model->analysis->workers.ranks.count, sizeof(int64_t)),
        .apart = allocate(&model->error, model->analysis->workers.ranks.count, sizeof(int64_t))};
    if (!model->error)
        take_survey(&survey);
    for (uint32_t i = 0; !model->error && i < nb_accounts(model); i++)
        model->accounts[i].cause = cause_of(&survey, place_of(i), loss_of(i));
    if (!model->error && model->graph)
        test_chains(model);
    free(survey.overloads);
    free(survey.solo);
    free(survey.apart);
}
