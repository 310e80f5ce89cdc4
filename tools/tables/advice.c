/* What to do about a finding, in the words of the programming model that its place belongs to. */
#include "tools/tables/report.h"

/* Handing out a task takes far less than this, so the runtime cannot matter to one so long. */
enum { LARGE_TASK_NS = 1000000 };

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
        is_last_code(&analysis->tally, place))
        return;
    prose_add(prose, "That code starts after ");
    prose_add_place(prose, analysis, place->after);
    prose_add(prose, ". ");
}

static void say_loads(prose_t *prose, const finding_t *finding, programming_model_t model)
{
    const char *who = finding->is_between_ranks ? "rank"
                      : model == MODEL_TASKS    ? "worker"
                                                : "thread";
    int64_t excess = finding->longest - finding->mean;
    if (finding->takers)
        prose_add(prose, "That code runs on only %s, for up to %s. ",
                  COUNTED(finding->takers, "rank"), TIME(finding->longest));
    else if (10 * excess < finding->mean)
        prose_add(prose,
                  "Each %s spends about %s there in all, but not at the same time, so they wait "
                  "for one another in turn. ",
                  who, TIME(finding->mean));
    else
        prose_add(prose, "The slowest %s spends %s there, and the average one %s%s. ", who,
                  TIME(finding->longest), TIME(finding->mean),
                  finding->nb_places == 1 && finding->gain > excess * 3 / 2
                      ? ", and it is not always the same one that is late"
                      : "");
}

static const char *how_to_balance(const analysis_t *analysis, const finding_t *finding,
                                  programming_model_t model)
{
    if (finding->is_between_ranks)
        return model == MODEL_TASKS ? "Spread the tasks more evenly over the ranks: change the "
                                      "distribution of the data, or the process grid."
                                    : "Spread the work evenly over the ranks, in each step: change "
                                      "how it is divided, or rebalance it as the run goes.";
    if (model == MODEL_TASKS && finding->leaves_tasks_ready)
        return "Workers were idle while tasks were ready: let them take tasks from busy ones. In "
               "OpenMP, a thread in a taskwait may not, so nest fewer of those.";
    if (model == MODEL_TASKS)
        return "Split the longest tasks, or start them first.";
    if (kind_of(type_of_place(&analysis->tally, finding->places[0])) == PARSEC_PROF_KIND_SECTION)
        return "Make the sections equally long, or split the longest into tasks.";
    return "Give the threads equal shares: for a loop, use a dynamic schedule and smaller chunks, "
           "and split its longest iterations.";
}

static void advise_imbalance(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    say_start(prose, analysis, finding);
    say_loads(prose, finding, model_of(analysis, finding));
    prose_add(prose, "%s", how_to_balance(analysis, finding, model_of(analysis, finding)));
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
    for (size_t i = 0; i < rank->node->nb_streams; i++)
        if (rank->node->streams[i].role == PARSEC_PROF_STREAM_COMMUNICATION) {
            prose_add(prose, " The runtime's thread for communication needs a core too.");
            break;
        }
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
