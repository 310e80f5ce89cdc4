/* Finds when each stream counts as a worker, and splits the run into phases. The threads that only
 * join teams, and the streams of a device, come and go with the work; steps.c follows those. */
#include "tools/analysis/diagnosis/diagnosis.h"
#include "tools/dbpreader/information.h"

#include <sched.h>

/* The smallest phases do not matter while they have at most this part of the work together. */
#define MINOR_WORK 0.10

/* A rank with less than this part of the others' own code has none to speak of. */
#define NO_WORK 0.05

/* ---- Threads ---- */

static bool comes_and_goes(const model_t *model, uint32_t stream)
{
    const stream_figures_t *figures = stream_of(model, stream);
    return !figures->is_pooled && !(figures->definition->flags & DBP_STREAM_MAIN) &&
           figures->definition->role == PARSEC_PROF_STREAM_WORKER;
}

static life_t life_of(const model_t *model, uint32_t stream)
{
    const tally_t *tally = model->tally;
    const dbp_stream_t *thread = stream_of(model, stream)->definition;
    life_t life = {.begin = tally->begin,
                   .end = tally->begin + tally->elapsed,
                   .counts = stream_of(model, stream)->is_worker,
                   .device = NONE,
                   .first_step = NONE,
                   .last_step = NONE};
    if (!comes_and_goes(model, stream))
        return life;
    if (thread->thread_begin != DBP_UNKNOWN_TIME)
        life.begin = clamp(run_clock(tally, thread->thread_begin), life.begin, life.end);
    if (thread->thread_end != DBP_UNKNOWN_TIME)
        life.end = clamp(run_clock(tally, thread->thread_end), life.begin, life.end);
    return life;
}

/* Threads that ran side by side in the same code shared one job, which the first to end could have
 * had more of. So they count until the last of them has ended, or until new threads take over.
 * Returns the first stream of the next such generation. */
static uint32_t extend_generation(model_t *model, uint32_t first, uint32_t end)
{
    life_t *lives = model->lives;
    uint32_t next = first, last = first;
    for (int64_t first_end = INT64_MAX; next < end; next++) {
        if (!lives[next].counts)
            continue;
        if (lives[next].begin > first_end)
            break;
        first_end = least(first_end, lives[next].end);
        if (!lives[last].counts || lives[next].end > lives[last].end)
            last = next;
    }
    int64_t until = least(lives[last].end, next < end ? lives[next].begin : INT64_MAX);
    for (uint32_t i = first; i < next; i++)
        if (!stream_of(model, i)->tasks ||
            stream_of(model, i)->first_class == stream_of(model, last)->first_class)
            lives[i].end = most(lives[i].end, until);
    return next;
}

/* ---- Devices and bindings ---- */

static uint32_t first_of_device(const model_t *model, const rank_figures_t *rank, uint32_t stream)
{
    const dbp_stream_t *queue = stream_of(model, stream)->definition;
    const char *device = PP_INFORMATION(queue, "device");
    if (queue->role != PARSEC_PROF_STREAM_DEVICE)
        return NONE;
    for (uint32_t other = rank->first_stream; device && other < stream; other++)
        if (model->lives[other].device == other &&
            PP_INFORMATION(stream_of(model, other)->definition, "device") == device)
            return other;
    return stream;
}

/* `list` is as "0-3,8". */
static void add_cpus(cpu_set_t *cpus, const char *list)
{
    for (char *at = (char *)list; at && *at >= '0' && *at <= '9'; at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, cpus);
    }
}

static void find_rank_lives(model_t *model, size_t index)
{
    const rank_figures_t *rank = &model->analysis->workers.ranks.items[index];
    uint32_t end = rank->first_stream + (uint32_t)rank->node->nb_streams;
    cpu_set_t cpus = {0};
    for (uint32_t stream = rank->first_stream; stream < end; stream++) {
        life_t *life = &model->lives[stream];
        *life = life_of(model, stream);
        life->device = first_of_device(model, rank, stream);
        life->counts &= rank->node->rank != model->coordinator;
        model->ranks[index].has_teams |= stream_of(model, stream)->is_pooled;
        if (life->counts)
            add_cpus(&cpus, PP_INFORMATION(stream_of(model, stream)->definition, "cpus"));
    }
    model->result->cpus_by_rank[index] = (uint32_t)CPU_COUNT(&cpus);
    for (uint32_t stream = rank->first_stream; stream < end;)
        stream = extend_generation(model, stream, end);
}

/* ---- Ranks ---- */

/* The rank that only deals out work or collects results, or -1: it has next to no own code, and
 * nearly all messages are between it and the others. */
static int32_t find_coordinator(const analysis_t *analysis)
{
    const workers_t *workers = &analysis->workers;
    const rank_figures_t *idlest = workers->ranks.items;
    for (const rank_figures_t *rank = idlest; rank < workers->ranks.items + workers->ranks.count;
         rank++)
        idlest = busy_time(rank->time) < busy_time(idlest->time) ? rank : idlest;
    if (workers->ranks.count < 3 || idlest->workers != 1 ||
        (double)busy_time(idlest->time) >
            NO_WORK * (double)busy_time(workers->time) / (double)workers->ranks.count)
        return -1;
    uint64_t all = 0, its_own = 0;
    for (size_t i = 0; i < analysis->traffic.count; i++) {
        const traffic_t *pair = &analysis->traffic.items[i];
        all += pair->messages;
        its_own +=
            pair->from == idlest->node->rank || pair->to == idlest->node->rank ? pair->messages : 0;
    }
    return all >= workers->ranks.count - 1 && its_own >= all - all / 10 ? idlest->node->rank : -1;
}

/* ---- Phases ---- */

static int compare_begins(const void *a, const void *b)
{
    return PP_COMPARE(((const phase_t *)a)->begin, ((const phase_t *)b)->begin);
}

static void merge_phases(diagnosis_t *result)
{
    pp_array_sort(&result->phases, compare_begins);
    phase_t *phases = result->phases.items;
    size_t kept = 0;
    for (size_t i = 0; i < result->phases.count; i++)
        if (kept && phases[i].begin <= phases[kept - 1].end) {
            phases[kept - 1].end = most(phases[kept - 1].end, phases[i].end);
            phases[kept - 1].work += phases[i].work;
        } else {
            phases[kept++] = phases[i];
        }
    result->phases.count = kept;
}

/* The longest phase matters in any case, as it is where the time went. */
static void leave_out_minor_phases(model_t *model)
{
    phase_t *phases = model->result->phases.items;
    timed_heap_t smallest = {0};
    uint32_t longest = 0;
    for (uint32_t i = 0; i < model->result->phases.count; i++) {
        allocated(&model->error, timed_push(&smallest, phases[i].work, i));
        if (phases[i].end - phases[i].begin > phases[longest].end - phases[longest].begin)
            longest = i;
    }
    double left = MINOR_WORK * (double)model->tally->work;
    while (smallest.count) {
        timed_t phase = timed_pop(&smallest);
        int64_t length = phases[phase.number].end - phases[phase.number].begin;
        bool is_minor = (left -= (double)phase.time) >= 0 && phase.number != longest &&
                        2 * length < phases[longest].end - phases[longest].begin;
        phases[phase.number].matters = !is_minor;
    }
    pp_array_free(&smallest);
}

static void add_phase(model_t *model, int64_t begin, int64_t end, int64_t work)
{
    phase_t phase = {begin, end, work, true, CAUSE_WORK};
    allocated(&model->error, pp_array_add(&model->result->phases, phase));
}

/* Where the trace knows nothing of the time around its taskpools, those are the phases. Otherwise
 * one ends where all workers have. */
static void find_phases(model_t *model)
{
    const tally_t *tally = model->tally;
    diagnosis_t *result = model->result;
    bool by_taskpool =
        !tally->has_own_code && !tally->has_task_without_pool && tally->taskpools.count > 1;
    for (size_t i = 0; by_taskpool && i < tally->taskpools.count; i++) {
        const taskpool_t *taskpool = &tally->taskpools.items[i];
        add_phase(model, taskpool->begin, least(taskpool->end, tally->begin + tally->elapsed),
                  taskpool->time);
    }
    for (uint32_t i = 0; !by_taskpool && i < model->analysis->workers.streams.count; i++)
        if (stream_of(model, i)->pieces && !stream_of(model, i)->is_pooled)
            add_phase(model, model->lives[i].begin, model->lives[i].end, 0);
    if (!result->phases.count)
        add_phase(model, tally->begin, tally->begin + tally->elapsed, 0);
    merge_phases(result);
    if (by_taskpool)
        leave_out_minor_phases(model);
    for (size_t i = 0; i < result->phases.count; i++)
        if (result->phases.items[i].matters)
            model->counted += result->phases.items[i].end - result->phases.items[i].begin;
}

const phase_t *phase_at(const diagnosis_t *diagnosis, int64_t time)
{
    size_t low = 1, high = diagnosis->phases.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (diagnosis->phases.items[middle].begin <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return diagnosis->phases.count ? &diagnosis->phases.items[low - 1] : NULL;
}

void lives_find(model_t *model)
{
    const workers_t *workers = &model->analysis->workers;
    model->lives = allocate(&model->error, workers->streams.count, sizeof *model->lives);
    model->ranks = allocate(&model->error, workers->ranks.count, sizeof *model->ranks);
    if (model->error)
        return;
    model->coordinator = model->tally->has_own_code ? find_coordinator(model->analysis) : -1;
    for (size_t i = 0; i < workers->ranks.count; i++) {
        find_rank_lives(model, i);
        int64_t untraced = workers->ranks.items[i].node->nb_ranks - (int64_t)workers->ranks.count;
        model->untraced_ranks = most(model->untraced_ranks, untraced);
    }
    find_phases(model);
    const phase_t *phases = model->result->phases.items;
    for (size_t i = 0; i < workers->streams.count && !model->error; i++) {
        life_t *life = &model->lives[i];
        life->first_phase = (uint32_t)(phase_at(model->result, life->begin) - phases);
        life->last_phase = (uint32_t)(phase_at(model->result, life->end) - phases);
    }
}
