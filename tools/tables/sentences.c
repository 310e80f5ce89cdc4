/* The report's sentences besides the diagnosis: the overview, the model, the cost and the losses.
 */
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/information.h"
#include "tools/tables/report.h"

#include <inttypes.h>

word_t word_parallelism(const analysis_t *analysis)
{
    int64_t chain = analysis->paths[ANALYSIS_CRITICAL_PATH].total.time;
    double value = ratio((double)analysis->tally.work, (double)chain);
    return value < 999.5 ? word_number(value) : word_count((uint64_t)(value + 0.5));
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
    const diagnosis_t *diagnosis = &analysis->diagnosis;
    double mean =
        ratio((double)diagnosis->capacity, (double)(analysis->tally.elapsed - diagnosis->outside));
    if (mean > 0 && mean < 0.9 * analysis->workers.count)
        prose_add(prose, " (%s at a time)", word_number(mean).text);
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
    if (5 * diagnosis->asleep > diagnosis->time[ACTIVITY_OWN])
        prose_add(prose, " Sleep or I/O is %s of the own code.",
                  SHARE(diagnosis->asleep, diagnosis->time[ACTIVITY_OWN]));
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
              "cores. A team's code is divided among all threads, but no task is split. Each stays "
              "on its rank, and goes to the first free "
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
