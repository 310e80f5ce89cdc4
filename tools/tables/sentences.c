/* The report's sentences: the verdict, the overview, the model, the recorder's cost and losses. */
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/information.h"
#include "tools/tables/report.h"

#include <inttypes.h>

/* A class is uneven if its tasks on the critical path take this many times its mean. */
#define UNEVEN 1.5

/* Handing out a task takes far less than this, so it cannot explain such an overhead for each task,
 * nor matter to a task so long. */
enum { LARGE_TASK_NS = 1000000 };

static const char *const bound_keys[] = {
    [BOUND_CRITICAL_PATH] = "critical_path", [BOUND_IMBALANCE] = "imbalance",
    [BOUND_RUNTIME] = "runtime_overhead",    [BOUND_COMMUNICATION] = "communication",
    [BOUND_UNEXPLAINED] = "unexplained",     [BOUND_WORK] = "work",
    [BOUND_STALLS] = "stalled_workers",      [BOUND_NO_TASKS] = "no_tasks",
};

static double capacity(const analysis_t *analysis)
{
    return (double)analysis->tally.elapsed * analysis->workers.count;
}

const char *verdict_key(const analysis_t *analysis)
{
    return bound_keys[analysis->verdict.bound];
}

/* The class with the most time on the critical path, or else with the most work. */
static const type_figures_t *main_class(const analysis_t *analysis, bool on_path)
{
    const path_share_t *shares = analysis->paths[ANALYSIS_CRITICAL_PATH].by_type;
    const type_figures_t *best = &analysis->tally.types.items[analysis->tally.type_order.items[0]];
    for (size_t i = 0; i < analysis->tally.types.count; i++) {
        const type_figures_t *figures = &analysis->tally.types.items[i];
        if (on_path ? shares[i].time > shares[best->type->index].time
                    : figures->running > best->running)
            best = figures;
    }
    return best;
}

word_t word_parallelism(const analysis_t *analysis)
{
    int64_t chain = analysis->paths[ANALYSIS_CRITICAL_PATH].total.time;
    double value = ratio((double)analysis->tally.work, (double)chain);
    return value < 999.5 ? word_number(value) : word_count((uint64_t)(value + 0.5));
}

static void say_critical_path(prose_t *prose, const analysis_t *analysis)
{
    const path_share_t *path = &analysis->paths[ANALYSIS_CRITICAL_PATH].total;
    const type_figures_t *worst = main_class(analysis, true);
    prose_add(prose,
              "The run is bound by its critical path: a chain of %s takes %s of the %s, for an "
              "average parallelism of %s on %s. More workers will hardly help: ",
              COUNTED(path->tasks, "task"), TIME(path->time), TIME(analysis->tally.elapsed),
              word_parallelism(analysis).text, COUNTED(analysis->workers.count, "worker"));
    const path_share_t *part = &analysis->paths[ANALYSIS_CRITICAL_PATH].by_type[worst->type->index];
    double on_path = ratio((double)part->time, (double)part->tasks);
    double mean = ratio((double)worst->running, (double)worst->durations.count);
    if (on_path > UNEVEN * mean)
        prose_add(prose,
                  "even out or split %s, which is %s of that chain and takes %s a task there, "
                  "against %s on average.",
                  NAME(worst->type->name), SHARE(part->time, path->time), TIME(on_path),
                  TIME(mean));
    else
        prose_add(prose, "speed up or split %s, which is %s of that chain.",
                  NAME(worst->type->name), SHARE(part->time, path->time));
}

static void say_imbalance(prose_t *prose, const analysis_t *analysis)
{
    const stream_figures_t *stream = &analysis->workers.streams.items[analysis->workers.busiest];
    bool between_ranks = analysis->workers.rank_imbalance > analysis->workers.imbalance / 2;
    double mean = ratio((double)busy_time(analysis->workers.time), analysis->workers.count);
    if ((double)busy_time(stream->time) - mean <
        (double)analysis->verdict.lost[BOUND_IMBALANCE] / 4) {
        prose_add(
            prose,
            "The run is bound by load imbalance, which costs %s of the %s. The workers have about "
            "the same load in all, but not at the same time, so each waits for the others in turn. "
            "Even out each phase, or look for barriers and locks that make them wait.",
            TIME(analysis->verdict.lost[BOUND_IMBALANCE]), TIME(analysis->tally.elapsed));
        return;
    }
    prose_add(prose,
              "The run is bound by load imbalance, which costs %s of the %s: the busiest worker "
              "(%s on rank %d) works for %s, and the average one for %s. ",
              TIME(analysis->verdict.lost[BOUND_IMBALANCE]), TIME(analysis->tally.elapsed),
              NAME(stream->definition->description),
              analysis->workers.ranks.items[stream->rank].node->rank, TIME(busy_time(stream->time)),
              TIME(mean));
    if (analysis->tally.has_only_calls)
        prose_add(prose, "The others wait for it in their calls: spread the work more evenly.");
    else if (!analysis->has_graph)
        prose_add(prose, "Spread the tasks more evenly, if their dependencies allow it: the trace "
                         "has no links to tell.");
    else if (between_ranks)
        prose_add(prose, "Spread the tasks more evenly over the ranks.");
    else
        prose_add(prose, "Tasks stood in line for one worker while others were idle: spread them "
                         "more evenly, or let idle workers take them.");
}

/* The type of the runtime or of waiting with the most time of its own, or NULL. */
static const type_figures_t *main_overhead(const analysis_t *analysis)
{
    const type_figures_t *best = NULL;
    for (size_t i = 0; i < analysis->tally.types.count; i++) {
        const type_figures_t *figures = &analysis->tally.types.items[i];
        bool counts =
            figures->role == PARSEC_PROF_ROLE_RUNTIME || figures->role == PARSEC_PROF_ROLE_WAIT;
        if (counts && !(figures->type->traits & PARSEC_PROF_TYPE_SHUTDOWN) &&
            figures->exclusive > (best ? best->exclusive : 0))
            best = figures;
    }
    return best;
}

static void say_runtime(prose_t *prose, const analysis_t *analysis)
{
    if (analysis->tally.has_only_calls) {
        prose_add(prose, "The run is bound by runtime overhead, which is %s of the %s.",
                  TIME(analysis->verdict.lost[BOUND_RUNTIME]), TIME(analysis->tally.elapsed));
        return;
    }
    double mean = ratio((double)analysis->tally.work, (double)analysis->tally.tasks);
    const type_figures_t *worst = main_overhead(analysis);
    prose_add(prose,
              "The run is bound by runtime overhead: %s of the %s goes by in the runtime or in "
              "handing out tasks, ",
              TIME(analysis->verdict.lost[BOUND_RUNTIME]), TIME(analysis->tally.elapsed));
    double each = ratio((double)analysis->verdict.lost[BOUND_RUNTIME] * analysis->workers.count,
                        (double)analysis->tally.tasks);
    if (mean < LARGE_TASK_NS && each < LARGE_TASK_NS) {
        prose_add(prose,
                  "and the average task runs for only %s. Use fewer and larger tasks, or make the "
                  "runtime do less for each.",
                  TIME(mean));
        return;
    }
    prose_add(prose, "which is %s for each task of %s on average.", TIME(each), TIME(mean));
    if (worst)
        prose_add(prose, " Look at %s, which takes %s in %s.", NAME(worst->type->name),
                  TIME(worst->exclusive), COUNTED(worst->spans, "span"));
}

static void say_communication(prose_t *prose, const analysis_t *analysis)
{
    prose_add(prose, "The run is bound by communication: ");
    if (analysis->has_graph)
        prose_add(prose, "on the path that it took, messages are %s of the %s, and tasks %s. ",
                  TIME(analysis->waits.delays[DELAY_MESSAGE]), TIME(analysis->tally.elapsed),
                  TIME(analysis->paths[ANALYSIS_REAL_PATH].total.time));
    else
        prose_add(prose,
                  "even the busiest worker spends %s of the %s in it, or idle while messages are "
                  "under way. ",
                  TIME(analysis->verdict.lost[BOUND_COMMUNICATION]), TIME(analysis->tally.elapsed));
    prose_add(prose, "Send fewer messages, keep dependent work on one rank, or give the workers "
                     "other work to do meanwhile.");
}

static void say_stalls(prose_t *prose, const analysis_t *analysis)
{
    int64_t time = analysis->waits.delays[DELAY_STALL];
    if (analysis->verdict.shares_core) {
        const stream_figures_t *stream =
            &analysis->workers.streams.items[analysis->workers.busiest];
        const rank_figures_t *rank = &analysis->workers.ranks.items[stream->rank];
        prose_add(prose,
                  "The run is bound by stalled workers, which cost %s of the %s. The %s of rank %d "
                  "all began on core %d, and together did no more than one core can. Check the "
                  "binding, and give each a core of its own.",
                  TIME(analysis->verdict.lost[BOUND_STALLS]), TIME(analysis->tally.elapsed),
                  COUNTED(rank->workers, "worker"), rank->node->rank, stream->definition->core);
        return;
    }
    prose_add(prose,
              "The run is bound by stalled workers: for %s of the %s, a task was ready and its "
              "worker did nothing, in %s of %s on average. That is too long for handing out a "
              "task, so the threads were probably off the CPU or asleep. Give each one a core of "
              "its own, on a machine with no other load.",
              TIME(time), TIME(analysis->tally.elapsed),
              COUNTED(analysis->waits.nb_stalls, "pause"),
              TIME(ratio((double)time, (double)analysis->waits.nb_stalls)));
}

static void say_unexplained(prose_t *prose, const analysis_t *analysis)
{
    prose_add(prose,
              "The trace does not show what limits the run: workers are in tasks for %s of the "
              "time, and %s of the %s has no recorded cause.",
              SHARE(analysis->workers.time[STATE_TASK], capacity(analysis)),
              TIME(analysis->verdict.lost[BOUND_UNEXPLAINED]), TIME(analysis->tally.elapsed));
    if (analysis->losses.hides_tasks)
        return;
    if (analysis->losses.unrecorded_tasks)
        prose_add(prose, " Links name %s with no span: check what was recorded and selected%s.",
                  COUNTED(analysis->losses.unrecorded_tasks, "task"),
                  analysis->workers.ranks.items[0].node->format_version
                      ? ""
                      : ", and that the DOT graphs are this run's");
    else if (analysis->tally.taskpools.count > 1)
        prose_add(prose, " That includes the time between taskpools: look at one with --taskpool.");
    else if (analysis->losses.lacks_links)
        prose_add(prose, " Look for tasks that are inserted late, or that write what others read.");
    else if (analysis->has_graph)
        prose_add(prose, " Look for serial code between the tasks, or dependencies without links.");
    else if (analysis->workers.ranks.items[0].node->format_version)
        prose_add(prose, " Record the links between tasks.");
    else
        prose_add(prose, " Give PaRSEC's graphs with --dot, or from release 3.0 on record with "
                         "parsec-prof run.");
}

static void say_work(prose_t *prose, const analysis_t *analysis)
{
    prose_add(prose,
              "The run has no bottleneck but its own work: workers are busy for %s of the %s. ",
              SHARE(busy_time(analysis->workers.time), capacity(analysis)),
              TIME(analysis->tally.elapsed));
    if (analysis->tally.has_only_calls) {
        prose_add(prose, "Speed up the code between the calls, which this trace does not show.");
        return;
    }
    const type_figures_t *worst = main_class(analysis, false);
    prose_add(prose, "Speed up %s, which is %s of the work, or add workers",
              NAME(worst->type->name), SHARE(worst->running, analysis->tally.work));
    if (analysis->has_graph)
        prose_add(prose, ": the average parallelism is %s", word_parallelism(analysis).text);
    prose_add(prose, ".");
}

static void say_no_tasks(prose_t *prose, const analysis_t *analysis)
{
    if (!analysis->tally.type_order.count) {
        prose_add(prose, "The trace has no finished spans, or none that the selection keeps.");
        return;
    }
    const type_figures_t *longest =
        &analysis->tally.types.items[analysis->tally.type_order.items[0]];
    prose_add(prose,
              "No worker ran a task in this trace, so it cannot show what limits the run. The type "
              "with the most time is %s, with %s.",
              NAME(longest->type->name), TIME(longest->durations.total));
}

void prose_add_verdict(prose_t *prose, const analysis_t *analysis)
{
    static void (*const say[])(prose_t *, const analysis_t *) = {
        [BOUND_CRITICAL_PATH] = say_critical_path,
        [BOUND_IMBALANCE] = say_imbalance,
        [BOUND_RUNTIME] = say_runtime,
        [BOUND_COMMUNICATION] = say_communication,
        [BOUND_STALLS] = say_stalls,
        [BOUND_UNEXPLAINED] = say_unexplained,
        [BOUND_WORK] = say_work,
        [BOUND_NO_TASKS] = say_no_tasks,
    };
    if (analysis->losses.incomplete_ranks && analysis->losses.nb_open_spans)
        prose_add(prose,
                  "The trace breaks off with %s open: look there for a hang or a crash. The rest "
                  "is only about the spans that ended. ",
                  COUNTED(analysis->losses.nb_open_spans, "span"));
    say[analysis->verdict.bound](prose, analysis);
    if (analysis->losses.hides_tasks)
        prose_add(prose, " The filter or the budget left tasks out, whose time cannot be told from "
                         "the runtime's: record all tasks for a sure verdict.");
    else if (analysis->losses.any && !analysis->losses.is_only_cut_off)
        prose_add(prose, " Events are missing from the trace, so take this with care.");
}

value_t taskpool_name(const analysis_t *analysis, const taskpool_t *taskpool)
{
    const dbp_type_t *type = analysis->tally.types.items[taskpool->type].type;
    size_t length = type->scope_length ? type->scope_length : strlen(type->name);
    return (value_t){.kind = VALUE_TEXT, .text = type->name, .length = length};
}

void prose_add_overview(prose_t *prose, const analysis_t *analysis)
{
    prose_add(prose, "Elapsed %s", TIME(analysis->tally.elapsed));
    prose_add(prose, " on %s", COUNTED(analysis->workers.count, "worker"));
    if (analysis->workers.ranks.count > 1)
        prose_add(prose, " in %s", COUNTED(analysis->workers.ranks.count, "rank"));
    if (analysis->tally.startup > analysis->tally.elapsed / 200)
        prose_add(prose, ", after %s of start-up", TIME(analysis->tally.startup));
    if (analysis->tally.shutdown > analysis->tally.elapsed / 20)
        prose_add(prose, ", then %s of shutdown", TIME(analysis->tally.shutdown));
    prose_add(prose, ".");
    if (analysis->tally.tasks)
        prose_add(prose, " Work: %s in %s.", TIME(analysis->tally.work),
                  COUNTED(analysis->tally.tasks, "task"));
    if (analysis->tally.taskpools.count < 2)
        return;
    value_t name = taskpool_name(analysis, analysis->tally.taskpools.items);
    prose_add(prose, " That mixes %s%s; --taskpool %u keeps %s, the one with the most work.",
              analysis->tally.taskpools_cut ? "over " : "",
              COUNTED(analysis->tally.taskpools.count, "taskpool"),
              (unsigned)analysis->tally.taskpools.items[0].id, word_value(&name).text);
}

void prose_add_assumptions(prose_t *prose, const analysis_t *analysis)
{
    prose_add(prose,
              "The model: tasks take as long as they did, with no more contention for memory or "
              "cores, and none is split. Each stays on its rank, and goes to the first free "
              "worker in the order of becoming ready. Starting or resuming one costs %s",
              TIME(analysis->waits.task_overhead));
    if (analysis->paths[ANALYSIS_REAL_PATH].rank_changes || analysis->waits.message_delay)
        prose_add(prose, ", and a message takes %s", TIME(analysis->waits.message_delay));
    prose_add(prose, ". Only recorded links hold tasks back.");
}

void prose_add_cost(prose_t *prose, const analysis_t *analysis)
{
    const recorder_cost_t *cost = &analysis->cost;
    prose_add(prose, "Recorder: %s", COUNTED(cost->events, "event"));
    if (!cost->known) {
        prose_add(prose, ", at a cost that the trace does not state.");
        return;
    }
    double whole =
        (double)(analysis->tally.startup + analysis->tally.elapsed + analysis->tally.shutdown);
    prose_add(prose, " cost an estimated %s", TIME(cost->in_threads));
    if (whole * analysis->workers.count > (double)cost->in_threads)
        prose_add(prose, " (%s of the workers' time)",
                  SHARE(cost->in_threads, whole * analysis->workers.count));
    if (cost->io_cpu)
        prose_add(prose, ", and %s in the I/O thread", TIME(cost->io_cpu));
    prose_add(prose, ". That leaves out the hooks and modules that made them.");
}

static void add_throttled(prose_t *prose, const analysis_t *analysis)
{
    enum { MOST_NAMED = 8 };
    size_t count = 0;
    for (size_t i = 0; i < analysis->tally.types.count; i++) {
        const type_figures_t *figures = &analysis->tally.types.items[i];
        const throttling_t *throttling = &analysis->losses.throttled[i];
        if (throttling->ranks && count++ < MOST_NAMED)
            prose_add(prose, "%s%s from %s on, %s more",
                      count == 1 ? " Throttled by profile_budget, and only counted: " : "; ",
                      NAME(figures->type->name), TIME(throttling->from),
                      word_count(throttling->spans).text);
    }
    if (count > MOST_NAMED)
        prose_add(prose, "; and %s", COUNTED(count - MOST_NAMED, "other type"));
    if (count)
        prose_add(prose, ". Their figures above cover only the time before.");
}

/* As the first rank has it. */
static void add_filter(prose_t *prose, const analysis_t *analysis)
{
    const dbp_node_t *node =
        analysis->workers.ranks.count ? analysis->workers.ranks.items[0].node : NULL;
    size_t count = 0;
    for (size_t i = 0; node && pp_filter_key(i); i++) {
        const char *value = PP_INFORMATION(node, pp_filter_key(i));
        if (value)
            prose_add(prose, "%s%s %s", count++ ? "; " : " Filtered by ", pp_filter_key(i),
                      NAME(value));
    }
    if (count)
        prose_add(prose, ".");
}

static void add_cut_off(prose_t *prose, const losses_t *losses)
{
    prose_add(prose,
              "%s did not finish, and every event up to then was recovered, with %s left open",
              COUNTED(losses->incomplete_ranks, "rank"), COUNTED(losses->nb_open_spans, "span"));
    if (losses->unfinished_tasks)
        prose_add(prose, " and %s without a finished span",
                  COUNTED(losses->unfinished_tasks, "linked task"));
    prose_add(prose, ".");
}

static void add_lost(prose_t *prose, const analysis_t *analysis)
{
    const losses_t *losses = &analysis->losses;
    const struct {
        uint64_t count;
        const char *noun, *fate;
    } kinds[] = {
        {losses->incomplete_ranks, "rank", "with an incomplete trace"},
        {losses->dropped, "event", "dropped"},
        {losses->nb_open_spans, "span", "left open"},
        {losses->errors, "error", "that `dbpreader check` lists"},
        {losses->unrecorded_tasks, "linked task", "not recorded or not selected"},
        {losses->broken_cycles, "link", "ignored for closing a cycle"},
    };
    const char *before = "Lost: ";
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (kinds[i].count) {
            prose_add(prose, "%s%s %s", before, COUNTED(kinds[i].count, kinds[i].noun),
                      kinds[i].fate);
            before = "; ";
        }
    if (*before == ';')
        prose_add(prose, ".");
    else if (losses->missed.count)
        prose_add(prose, "The trace is incomplete.");
    else if (losses->has_accidental_gap || !dbp_run_is_whole(analysis->run))
        prose_add(prose, "Part of the run is missing: `dbpreader check` says which.");
    else
        prose_add(prose, losses->any ? "Nothing was lost by accident." : "Nothing was lost.");
}

void prose_add_losses(prose_t *prose, const analysis_t *analysis)
{
    const losses_t *losses = &analysis->losses;
    if (losses->is_only_cut_off && !losses->unrecorded_tasks && !losses->broken_cycles)
        add_cut_off(prose, losses);
    else
        add_lost(prose, analysis);
    size_t listed = 0;
    for (size_t i = 0; i < losses->gaps.count; i++) {
        const gap_sum_t *gap = &losses->gaps.items[i];
        if (strcmp(gap->cause, "throttled") == 0)
            continue; /* they overlap, so their sum of times would mislead */
        prose_add(prose, "%s%s, %s for %s", listed++ ? "; " : " Gaps: ", NAME(gap->cause),
                  COUNTED(gap->gaps, "time"), TIME(gap->time));
        if (gap->events)
            prose_add(prose, " and %s", COUNTED(gap->events, "event"));
    }
    if (listed)
        prose_add(prose, ".");
    add_throttled(prose, analysis);
    add_filter(prose, analysis);
}

word_t word_value(const value_t *value)
{
    switch (value->kind) {
    case VALUE_INT:
        return word("%" PRId64, value->integer);
    case VALUE_UINT:
        return word("%" PRIu64, value->natural);
    case VALUE_FLOAT:
        return word("%g", value->real);
    case VALUE_TEXT:
        return word_name(word("%.*s", (int)value->length, value->text).text, 48);
    default:
        return word(value->kind == VALUE_ABSENT ? "(none)" : "(others)");
    }
}

void prose_add_parameters(prose_t *prose, const analysis_t *analysis, const instance_t *instance)
{
    const dbp_type_t *type = analysis->tally.types.items[instance->type].type;
    if (instance->name && !instance->payload)
        prose_add(prose, "%s", NAME(instance->name));
    for (uint32_t i = 0; instance->payload && i < type->nb_fields; i++) {
        const dbp_field_t *field = &type->fields[i];
        value_t value = value_of(analysis->run, field, instance->payload);
        if (field->role != DBP_FIELD_ROLE_INTERNAL)
            prose_add(prose, "%s%s=%s", prose->length ? " " : "", NAME(field->name),
                      word_value(&value).text);
    }
}
