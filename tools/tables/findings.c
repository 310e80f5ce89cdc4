/* What the report says of the diagnosis: the verdict, each finding's place and advice, and the
 * caveats. Advice is in the words of the programming model that the place belongs to. */
#include "base/text/safe_text.h"
#include "tools/tables/report.h"

#include <inttypes.h>

/* Handing out a task takes far less than this, so the runtime cannot matter to one so long. */
enum { LARGE_TASK_NS = 1000000, RANKS_SHOWN = 6 };

static const struct {
    const char *key, *name, *bound;
} causes[] = {
    [CAUSE_CRITICAL_PATH] = {"critical_path", "critical path", "its critical path"},
    [CAUSE_IMBALANCE] = {"imbalance", "imbalance", "load imbalance"},
    [CAUSE_SERIAL] = {"serial", "serial code", "serial code"},
    [CAUSE_CONTENTION] = {"contention", "contention", "contention for a lock"},
    [CAUSE_RUNTIME] = {"runtime_overhead", "runtime overhead", "runtime overhead"},
    [CAUSE_COMMUNICATION] = {"communication", "communication", "communication"},
    [CAUSE_STALLS] = {"stalled_workers", "stalled workers", "stalled workers"},
    [CAUSE_DEVICE_STARVED] = {"device_starved", "starved device",
                              "host code that starves its device"},
    [CAUSE_DEVICE_TRANSFER] = {"device_transfer", "device transfer",
                               "copies to and from its device"},
    [CAUSE_PROFILER] = {"profiler", "profiler", "the profiler's own cost"},
    [CAUSE_UNEXPLAINED] = {"unexplained", "unexplained", NULL},
    [CAUSE_HANG] = {"hang", "hang", NULL},
    [CAUSE_DEADLOCK] = {"deadlock", "deadlock", NULL},
    [CAUSE_WORK] = {"work", "work", NULL},
    [CAUSE_NO_TASKS] = {"no_tasks", "no tasks", NULL},
};

const char *cause_key(cause_t cause)
{
    return causes[cause].key;
}

const char *cause_name(cause_t cause)
{
    return causes[cause].name;
}

const char *wait_kind_name(wait_kind_t kind)
{
    static const char *const names[] = {"late sender", "late receiver", "collective",
                                        "barrier",     "lock",          "device"};
    return names[kind];
}

/* ---- Places ---- */

static void add_name(prose_t *prose, const char *name)
{
    char safe[1024];
    prose_add(prose, "%s", prose->is_data ? name : pp_safe_text(safe, sizeof safe, name));
}

static const place_t *place_at(const analysis_t *analysis, uint32_t number)
{
    return &analysis->tally.places.items[number];
}

static bool is_last_code(const analysis_t *analysis, const place_t *place)
{
    return place->ending == NONE ||
           type_of_place(&analysis->tally, place->ending)->traits & PARSEC_PROF_TYPE_SHUTDOWN;
}

/* A type, and the site of its call. */
static void add_site(prose_t *prose, const analysis_t *analysis, uint32_t number)
{
    add_name(prose, type_of_place(&analysis->tally, number)->name);
    if (place_at(analysis, number)->site == NONE)
        return;
    prose_add(prose, " in ");
    add_name(prose, dbp_run_string(analysis->run, place_at(analysis, number)->site));
}

void prose_add_place(prose_t *prose, const analysis_t *analysis, uint32_t number)
{
    const place_t *place = place_at(analysis, number);
    bool is_own = place->type == own_code_type(&analysis->tally);
    bool follows = is_own && place->after != NONE && is_last_code(analysis, place);
    if (!is_own)
        add_site(prose, analysis, number);
    else
        prose_add(prose, follows || place->ending != NONE ? "the code" : "the program's own code");
    if (follows) {
        prose_add(prose, " after ");
        add_site(prose, analysis, place->after);
    }
    if (place->ending != NONE) {
        prose_add(prose, follows ? " and before " : is_own ? " before " : ", up to ");
        add_site(prose, analysis, place->ending);
    }
}

void prose_add_wait(prose_t *prose, const analysis_t *analysis, const site_waits_t *site)
{
    prose_add(prose, "%s", site->idle_gaps ? "idle before " : "");
    prose_add_place(prose, analysis, site->place);
}

void prose_add_where(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    for (uint32_t i = 0; i < finding->nb_places; i++) {
        prose_add(prose, "%s", i ? "; " : "");
        prose_add_place(prose, analysis, finding->places[i]);
    }
    if (10 * finding->unnamed > finding->lost)
        prose_add(prose, "; and smaller places");
}

void prose_add_ranks(prose_t *prose, const finding_t *finding, size_t most_runs)
{
    const int32_t *ranks = finding->ranks.items;
    size_t i = 0, count = finding->ranks.count;
    for (size_t runs = 0; i < count && runs < most_runs; runs++, i++) {
        size_t first = i;
        while (i + 1 < count && ranks[i + 1] == ranks[i] + 1)
            i++;
        prose_add(prose, "%s%d", first ? "," : "", ranks[first]);
        if (i > first)
            prose_add(prose, "%c%d", i > first + 1 ? '-' : ',', ranks[i]);
    }
    if (i < count)
        prose_add(prose, " and %s more", word_count(count - i).text);
}

/* ---- Advice ---- */

typedef enum { MODEL_RANKS, MODEL_THREADS, MODEL_TASKS } programming_model_t;

static programming_model_t model_of(const analysis_t *analysis, const finding_t *finding)
{
    const type_figures_t *code =
        &analysis->tally.types.items[place_at(analysis, finding->places[0])->type];
    if (!kind_of(code->type) && code->role == PARSEC_PROF_ROLE_TASK)
        return MODEL_TASKS;
    return finding->is_between_ranks || analysis->tally.has_only_calls ? MODEL_RANKS
                                                                       : MODEL_THREADS;
}

/* Code that is named after its end also has a start. */
static void say_start(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    const place_t *place = place_at(analysis, finding->places[0]);
    if (place->after == NONE || place->ending == NONE || place->after == place->ending ||
        is_last_code(analysis, place))
        return;
    prose_add(prose, "That code starts after ");
    add_site(prose, analysis, place->after);
    prose_add(prose, ". ");
}

static void advise_imbalance(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    programming_model_t model = model_of(analysis, finding);
    const char *who = finding->is_between_ranks ? "rank"
                      : model == MODEL_TASKS    ? "worker"
                                                : "thread";
    bool moves = (double)finding->longest < 1.1 * (double)finding->mean;
    say_start(prose, analysis, finding);
    if (moves)
        prose_add(prose,
                  "Each %s spends about %s there in all, but not at the same time, so they wait "
                  "for one another in turn. ",
                  who, TIME(finding->mean));
    else
        prose_add(prose, "The slowest %s spends %s there, and the average one %s. ", who,
                  TIME(finding->longest), TIME(finding->mean));
    if (finding->is_between_ranks && model == MODEL_TASKS)
        prose_add(prose, "Spread the tasks more evenly over the ranks: change the distribution of "
                         "the data, or the process grid.");
    else if (finding->is_between_ranks)
        prose_add(prose,
                  moves ? "Even out the ranks' work within each step, or let them meet less often."
                        : "Spread the work evenly over the ranks: change the decomposition, or "
                          "rebalance it as the run goes.");
    else if (model == MODEL_TASKS)
        prose_add(prose, "Split the longest tasks or start them first, and let idle workers take "
                         "tasks from busy ones.");
    else
        prose_add(
            prose,
            "Give the threads equal shares: for a loop, try schedule(dynamic) or smaller chunks.");
}

static void advise_serial(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    static const char *const advice[] = {
        [MODEL_RANKS] =
            "One rank runs it for %s while the others wait. Divide it among the ranks, with "
            "parallel I/O if it reads or writes, or let the others go on meanwhile.",
        [MODEL_THREADS] = "One thread runs it for %s while the others wait. Divide it among the "
                          "threads, as a parallel loop or as tasks, or make it shorter.",
        [MODEL_TASKS] = "It runs for %s while the other workers have nothing to do. Split it into "
                        "several tasks, or give them other work meanwhile."};
    say_start(prose, analysis, finding);
    prose_add(prose, advice[model_of(analysis, finding)],
              TIME(finding->is_between_ranks || analysis->workers.ranks.count > 1
                       ? finding->longest
                       : finding->total));
}

static void advise_critical_path(prose_t *prose, const analysis_t *analysis,
                                 const finding_t *finding)
{
    if (analysis->has_graph)
        prose_add(prose, "The longest chain takes %s, for an average parallelism of %s on %s. ",
                  TIME(analysis->paths[ANALYSIS_CRITICAL_PATH].total.time),
                  word_parallelism(analysis).text, COUNTED(analysis->workers.count, "worker"));
    if (model_of(analysis, finding) == MODEL_TASKS)
        prose_add(prose, "More workers will hardly help: speed up or split the tasks on it, with "
                         "smaller tiles, or remove dependencies between them.");
    else
        prose_add(
            prose,
            "Each rank waits for another's message before it can work, so a faster network will "
            "not help: send partial results earlier, or keep several items in the pipeline.");
}

static void advise_contention(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    prose_add(prose,
              "Only one worker at a time gets through, so more workers will not help. They had to "
              "wait %s. "
              "Do less while the lock is held, split it into several, or use %s.",
              COUNTED(place_at(analysis, finding->places[0])->count, "time"),
              analysis->tally.has_only_calls ? "atomic one-sided operations"
                                             : "a reduction, an atomic or private copies");
}

static void advise_communication(prose_t *prose, const analysis_t *analysis,
                                 const finding_t *finding)
{
    enum { SMALL_MESSAGE = 8192 };
    const place_t *place = place_at(analysis, finding->places[0]);
    double each = ratio((double)place->bytes, (double)place->count);
    prose_add(prose, "This is transfer, after both sides were ready");
    if (place->bytes)
        prose_add(prose, ": %s of %s on average", COUNTED(place->count, "call"),
                  word_bytes(each).text);
    if (!analysis->tally.has_own_code)
        prose_add(prose, ". Send fewer messages, keep dependent tasks on one rank, or give the "
                         "workers other tasks to do meanwhile.");
    else if (!place->bytes)
        prose_add(prose,
                  ". Send less data or fewer messages, or compute while they are under way.");
    else if (each < SMALL_MESSAGE)
        prose_add(prose, ". Send fewer messages, by combining the small ones.");
    else
        prose_add(prose,
                  ". Send less data, or compute while it is under way, with non-blocking calls.");
}

/* The type of the runtime or of waiting with the most time of its own, or NULL. */
static const type_figures_t *main_overhead(const analysis_t *analysis)
{
    const type_figures_t *best = NULL;
    EACH (figures, analysis->tally.types)
        if (figures->role == PARSEC_PROF_ROLE_RUNTIME &&
            !(figures->type->traits &
              (PARSEC_PROF_TYPE_SHUTDOWN | PARSEC_PROF_TYPE_STARTUP | PARSEC_PROF_TYPE_PROFILER)) &&
            figures->exclusive > (best ? best->exclusive : 0))
            best = figures;
    return best;
}

static bool has_teams(const analysis_t *analysis)
{
    EACH (figures, analysis->tally.types)
        if (kind_of(figures->type) == PARSEC_PROF_KIND_MEMBER)
            return true;
    return false;
}

static void advise_runtime(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    double each = ratio((double)finding->total, (double)finding->pieces);
    const type_figures_t *worst = main_overhead(analysis);
    if (finding->is_creation)
        prose_add(prose,
                  "The thread that creates the tasks cannot keep up: it makes %s, one every %s. "
                  "Use fewer and larger tasks, as with larger tiles, or create them from several "
                  "threads.",
                  word_count(finding->pieces).text, TIME(each));
    else if (each >= LARGE_TASK_NS ||
             (model_of(analysis, finding) != MODEL_TASKS && !has_teams(analysis)))
        prose_add(prose, "The runtime takes long to start or to finish that work.");
    else if (model_of(analysis, finding) == MODEL_TASKS)
        prose_add(prose,
                  "Its tasks run for only %s at a time. Use fewer and larger tasks, as with larger "
                  "tiles, a cut-off or a larger grain size.",
                  TIME(each));
    else
        prose_add(prose,
                  "The threads work for only %s between two calls of the runtime. Use fewer and "
                  "larger regions, "
                  "merge loops, or drop barriers with nowait.",
                  TIME(each));
    if (worst && 4 * worst->exclusive > finding->lost)
        prose_add(prose, " Look at %s, which takes %s in %s.", NAME(worst->type->name),
                  TIME(worst->exclusive), COUNTED(worst->spans, "span"));
}

static void advise_stalls(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    const rank_figures_t *rank = analysis->workers.ranks.items;
    while (finding->ranks.count && rank->node->rank != finding->ranks.items[0])
        rank++;
    uint32_t cpus = analysis->diagnosis.cpus_by_rank[rank_index(analysis, rank)];
    prose_add(prose, "The workers could have run, but were off the CPU");
    if (cpus && cpus < rank->workers)
        prose_add(prose,
                  ": %s share %s%s. Widen the binding that the launcher, taskset or OMP_PLACES "
                  "sets, or use fewer "
                  "threads.",
                  COUNTED(rank->workers, "thread"), COUNTED(cpus, "core"),
                  analysis->workers.ranks.count > 1 ? word(" on rank %d", rank->node->rank).text
                                                    : "");
    else
        prose_add(
            prose,
            ". Give each a core of its own: start no more threads and ranks than there are cores, "
            "bind no two to the same one, and keep other programs off the machine.");
}

static void advise_starved_device(prose_t *prose, const analysis_t *analysis,
                                  const finding_t *finding)
{
    say_start(prose, analysis, finding);
    prose_add(
        prose,
        "The device has nothing to do while the host spends %s there. Prepare the next work while "
        "it runs the last, or move that code to it.",
        TIME(finding->total));
}

static void advise_device_transfer(prose_t *prose, const analysis_t *analysis,
                                   const finding_t *finding)
{
    (void)analysis;
    prose_add(prose,
              "The device waits %s for copies. Keep the data on it, or copy in another queue while "
              "kernels run.",
              TIME(finding->lost));
}

static void advise_profiler(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    const type_figures_t *busiest = NULL;
    EACH (figures, analysis->tally.types)
        if (figures->role != PARSEC_PROF_ROLE_WAIT && !is_thread_code(figures->type) &&
            (!busiest || figures->spans > busiest->spans))
            busiest = figures;
    prose_add(prose, "This is our cost, and not the program's. ");
    if (type_of_place(&analysis->tally, finding->places[0])->traits & PARSEC_PROF_TYPE_PROFILER)
        prose_add(prose,
                  "It is paid once for each construct or call site, so it fades in a longer run.");
    /* A task that is left out still interrupts the one around it, at much the same cost. */
    else if (busiest && busiest->role == PARSEC_PROF_ROLE_TASK && has_teams(analysis))
        prose_add(prose,
                  "The %s tasks of %s are too short to record cheaply, even under a filter or a "
                  "budget: make them larger, as with a cut-off.",
                  word_count(busiest->durations.count).text, NAME(busiest->type->name));
    else if (busiest)
        prose_add(prose,
                  "The type with the most spans is %s, with %s: leave it out with --mca "
                  "profile_exclude, or set a limit with --mca profile_budget 2%%.",
                  NAME(busiest->type->name), word_count(busiest->spans).text);
}

static bool has_caveat(const analysis_t *analysis, caveat_kind_t kind)
{
    EACH (caveat, analysis->diagnosis.caveats)
        if (caveat->kind == kind)
            return true;
    return false;
}

static void advise_unexplained(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    prose_add(prose, "The workers wait for %s with no recorded cause. ", TIME(finding->lost));
    if (has_caveat(analysis, CAVEAT_UNTRACED_RANKS))
        prose_add(prose, "They may wait for ranks that were not traced: trace them all.");
    else if (analysis->losses.hides_tasks)
        prose_add(prose, "Record all tasks.");
    else if (analysis->losses.unrecorded_tasks)
        prose_add(prose, "Check what was recorded and selected%s.",
                  analysis->workers.ranks.items[0].node->format_version
                      ? ""
                      : ", and that the DOT graphs are this run's");
    else if (analysis->losses.lacks_links)
        prose_add(prose, "Look for tasks that are inserted late, or that write what others read.");
    else if (analysis->has_graph)
        prose_add(prose, "Look for serial code between the tasks, or dependencies without links.");
    else if (analysis->workers.ranks.items[0].node->format_version)
        prose_add(prose, "Record the links between tasks.");
    else
        prose_add(
            prose,
            "Give PaRSEC's graphs with --dot, or from release 3.0 on record with parsec-prof run.");
}

void prose_add_advice(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    static void (*const advise[])(prose_t *, const analysis_t *, const finding_t *) = {
        [CAUSE_CRITICAL_PATH] = advise_critical_path,
        [CAUSE_IMBALANCE] = advise_imbalance,
        [CAUSE_SERIAL] = advise_serial,
        [CAUSE_CONTENTION] = advise_contention,
        [CAUSE_RUNTIME] = advise_runtime,
        [CAUSE_COMMUNICATION] = advise_communication,
        [CAUSE_STALLS] = advise_stalls,
        [CAUSE_DEVICE_STARVED] = advise_starved_device,
        [CAUSE_DEVICE_TRANSFER] = advise_device_transfer,
        [CAUSE_PROFILER] = advise_profiler,
        [CAUSE_UNEXPLAINED] = advise_unexplained,
        [CAUSE_HANG] = advise_hang,
        [CAUSE_DEADLOCK] = advise_hang,
    };
    advise[finding->cause](prose, analysis, finding);
    if (finding->hides_more)
        prose_add(prose, " Other code is nearly as late, so the gain needs that spread as well.");
}

/* ---- The verdict ---- */

static void say_work(prose_t *prose, const analysis_t *analysis)
{
    const diagnosis_t *diagnosis = &analysis->diagnosis;
    int64_t own = diagnosis->time[ACTIVITY_OWN];
    prose_add(prose,
              "The run has no bottleneck but its own work: workers are busy for %s of the %s.",
              SHARE(own, diagnosis->capacity), TIME(analysis->tally.elapsed - diagnosis->outside));
    if (diagnosis->main_place == NONE)
        return;
    /* The user's own regions say more than the call that ends the code around them. */
    uint32_t place = diagnosis->main_place;
    int64_t time = diagnosis->main_time, region_time = time / 4;
    EACH (figures, analysis->tally.types)
        if (place_at(analysis, diagnosis->main_place)->type == own_code_type(&analysis->tally) &&
            figures->role == PARSEC_PROF_ROLE_REGION && !figures->type->traits &&
            figures->exclusive > region_time) {
            place = (uint32_t)figures->type->index;
            time = region_time = figures->exclusive;
        }
    prose_add(prose, " Speed up ");
    prose_add_place(prose, analysis, place);
    prose_add(prose, ", which is %s of the work", SHARE(least(time, own), own));
    if (analysis->tally.has_own_code)
        prose_add(prose, ".");
    else if (analysis->has_graph)
        prose_add(prose, ", or add workers: the average parallelism is %s.",
                  word_parallelism(analysis).text);
    else
        prose_add(prose, ", or add workers.");
    if (diagnosis->on_more.workers)
        prose_add(prose, " On %s it would take %s.", COUNTED(diagnosis->on_more.workers, "thread"),
                  TIME(diagnosis->on_more.elapsed));
}

static void say_no_tasks(prose_t *prose, const analysis_t *analysis)
{
    if (!analysis->tally.type_order.count) {
        prose_add(prose, "The trace has no finished spans, or none that the selection keeps.");
        return;
    }
    prose_add(prose,
              "No worker ran a task in this trace, so it cannot show what limits the run. The type "
              "with the most time is %s, with %s.",
              NAME(type_at(analysis, 0)->type->name), TIME(type_at(analysis, 0)->durations.total));
}

static void say_bound(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    int64_t elapsed = analysis->tally.elapsed - analysis->diagnosis.outside;
    if (finding->cause == CAUSE_UNEXPLAINED)
        prose_add(prose,
                  "The trace does not show what limits the run: %s of the workers' time has no "
                  "recorded cause.",
                  SHARE(finding->lost, analysis->diagnosis.capacity));
    else if (finding->gain == UNKNOWN_GAIN)
        prose_add(prose, "The run is bound by %s, which costs %s of the workers' time.",
                  causes[finding->cause].bound, SHARE(finding->lost, analysis->diagnosis.capacity));
    else
        prose_add(prose, "The run is bound by %s: repairing that would save %s of its %s.",
                  causes[finding->cause].bound, TIME(finding->gain), TIME(elapsed));
}

void prose_add_finding(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    prose_add_where(prose, analysis, finding);
    if (analysis->workers.ranks.count > 1 || analysis->workers.ranks.items->node->nb_ranks > 1) {
        prose_add(prose, ", on rank%s ", finding->ranks.count > 1 ? "s" : "");
        prose_add_ranks(prose, finding, RANKS_SHOWN);
    }
    prose_add(prose, ".");
}

void prose_add_verdict(prose_t *prose, const analysis_t *analysis, bool with_advice)
{
    const diagnosis_t *diagnosis = &analysis->diagnosis;
    prose_add_break_off(prose, analysis);
    if (has_hung(analysis))
        prose_add_hang(prose, analysis);
    else if (diagnosis->findings.count)
        say_bound(prose, analysis, diagnosis->findings.items);
    else
        (diagnosis->bound == CAUSE_WORK ? say_work : say_no_tasks)(prose, analysis);
    if (diagnosis->findings.count && with_advice) {
        prose_add(prose, " The place is ");
        prose_add_finding(prose, analysis, diagnosis->findings.items);
        prose_add(prose, " ");
        prose_add_advice(prose, analysis, diagnosis->findings.items);
    }
    EACH (caveat, diagnosis->caveats)
        if (caveat->is_serious) {
            prose_add(prose, " ");
            prose_add_caveat(prose, analysis, caveat);
        }
}

/* ---- Caveats ---- */

const char *caveat_key(caveat_kind_t kind)
{
    static const char *const keys[NB_CAVEATS] = {
        "untraced_ranks", "replay",    "predictions", "hidden_tasks",  "lost_events",  "unfinished",
        "missed",         "selection", "no_links",    "missing_links", "cyclic_links", "clocks",
        "inferred_waits", "phases",    "no_start",    "no_scheduling", "coordinator"};
    return keys[kind];
}

static int64_t time_left_open(const analysis_t *analysis)
{
    const tally_t *tally = &analysis->tally;
    int64_t end = tally->begin + tally->elapsed + tally->shutdown, longest = 0;
    end += tally->skipped[0].end - tally->skipped[0].begin;
    EACH (rank, analysis->workers.ranks)
        longest = most(longest, rank->node->is_complete ? 0 : rank->node->end - end);
    return longest;
}

void prose_add_caveat(prose_t *prose, const analysis_t *analysis, const caveat_t *caveat)
{
    int64_t amount = caveat->amount, elapsed = analysis->tally.elapsed;
    switch (caveat->kind) {
    case CAVEAT_UNTRACED_RANKS:
        prose_add(
            prose,
            "%s of the job %s not traced or not selected, and the others may have waited for %s.",
            COUNTED((uint64_t)amount, "rank"), amount > 1 ? "were" : "was",
            amount > 1 ? "them" : "it");
        break;
    case CAVEAT_REPLAY:
        prose_add(prose,
                  "A replay of the run as it was takes %s and not %s, since %s; so no gains or "
                  "predictions are given.",
                  TIME(amount), TIME(elapsed),
                  amount < elapsed ? "the trace does not show what the workers waited for"
                                   : "its links contradict its times");
        break;
    case CAVEAT_PREDICTIONS:
        prose_add(prose,
                  "Scheduling the tasks again with nothing changed gives %s and not %s, so the "
                  "model does "
                  "not fit this runtime, and no predictions are given.",
                  TIME(amount), TIME(elapsed));
        break;
    case CAVEAT_HIDDEN_TASKS:
        prose_add(prose, "The filter or the budget left tasks out, whose time cannot be told from "
                         "the runtime's: record all tasks for a sure verdict.");
        break;
    case CAVEAT_LOST_EVENTS:
        prose_add(prose, "Events are missing from the trace, so take this with care.");
        break;
    case CAVEAT_UNFINISHED:
        prose_add(prose, "%s did not finish.", COUNTED((uint64_t)amount, "rank"));
        if (time_left_open(analysis) > elapsed / 10)
            prose_add(prose, " The figures leave out the last %s, in which no span ended.",
                      TIME(time_left_open(analysis)));
        break;
    case CAVEAT_MISSED:
        prose_add(prose, "The recording missed something: ");
        add_name(prose, analysis->losses.missed.items[amount].reason);
        prose_add(prose, "%s", prose->text[prose->length - 1] == '.' ? "" : ".");
        break;
    case CAVEAT_SELECTION:
        prose_add(prose, "Only a selection was analysed, and what it leaves out counts as idle "
                         "time or as own code.");
        break;
    case CAVEAT_NO_LINKS:
        prose_add(prose,
                  "The trace has no links, so a chain of dependencies would look like imbalance.");
        break;
    case CAVEAT_MISSING_LINKS:
        if (amount)
            prose_add(prose, "Links name %s with no span.", COUNTED((uint64_t)amount, "task"));
        else
            prose_add(prose, "Tasks may have waited for more than their links show.");
        break;
    case CAVEAT_CYCLES:
        prose_add(prose, "The links form a cycle, which was broken %s.",
                  COUNTED((uint64_t)amount, "time"));
        break;
    case CAVEAT_CLOCKS:
        prose_add(prose, "%s arrived before leaving, so the ranks' clocks disagree: try --align.",
                  COUNTED((uint64_t)amount, "message"));
        break;
    case CAVEAT_INFERRED_WAITS:
        prose_add(prose,
                  "For %s of waiting, the trace names no releaser, and the task that stopped last "
                  "is taken for it.",
                  TIME(amount));
        break;
    case CAVEAT_PHASES:
        prose_add(prose,
                  "The verdict leaves out %s in which no taskpool or only a minor one ran, or no "
                  "worker existed.",
                  TIME(amount));
        break;
    case CAVEAT_NO_START:
        prose_add(prose, "The trace does not show the program's start, so code before its first "
                         "event is missing.");
        break;
    case CAVEAT_NO_SCHEDULING:
        prose_add(prose,
                  "For %s, tasks were ready and their workers did nothing. They may have been off "
                  "the CPU, "
                  "which this trace does not record.",
                  TIME(amount));
        break;
    default:
        prose_add(prose,
                  "Rank %" PRId64
                  " only deals out work or collects results, and does not count as a worker.",
                  amount);
    }
}
