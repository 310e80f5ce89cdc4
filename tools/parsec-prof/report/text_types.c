/* The text report's tables of types and their instances. */
#include "tools/analysis/ratios.h"
#include "tools/parsec-prof/report/text.h"

#include <inttypes.h>

static void add_name(text_table_t *table, const type_figures_t *figures)
{
    text_cell(table, word_name(figures->type->name, LONGEST_NAME).text);
}

static void add_percentiles(text_table_t *table, const distribution_t *durations)
{
    text_cell(table, TIME(distribution_mean(durations)));
    text_cell(table, TIME(durations->median));
    text_cell(table, TIME(durations->p99));
    text_cell(table, TIME(durations->max));
}

static size_t count_task_classes(const analysis_t *analysis)
{
    size_t count = 0;
    while (count < analysis->tally.type_order.count &&
           type_at(analysis, count)->role == PARSEC_PROF_ROLE_TASK)
        count++;
    return count;
}

void print_tasks(const analysis_t *analysis, size_t rows, FILE *out)
{
    text_table_t table = {.header =
                              "Task class|count|total|exclusive|running|blocked|ready|mean|median|"
                              "p99|max"};
    size_t count = count_task_classes(analysis), shown = count - beyond(count, rows);
    bool has_regions = false, blocks = false;
    for (size_t i = 0; i < shown; i++) {
        has_regions |= type_at(analysis, i)->running != type_at(analysis, i)->exclusive;
        blocks |= waits_of(analysis, type_at(analysis, i))->blocked != 0;
    }
    for (size_t i = 0; i < shown; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        add_name(&table, figures);
        text_cell(&table, word_count(figures->durations.count).text);
        text_cell(&table, TIME(figures->durations.total));
        text_cell(&table, has_regions || !blocks ? TIME(figures->exclusive) : "");
        text_cell(&table, blocks ? TIME(figures->running) : "");
        text_cell(&table, blocks ? TIME(waits_of(analysis, figures)->blocked) : "");
        text_cell(&table, analysis->has_ready ? TIME(waits_of(analysis, figures)->ready) : "");
        add_percentiles(&table, &figures->durations);
    }
    text_print(&table, count - shown, out);
}

void print_taskpools(const analysis_t *analysis, size_t rows, FILE *out)
{
    size_t count = analysis->tally.taskpools.count;
    if (count < 2)
        return;
    text_table_t table = {.header = "Taskpool|<name|tasks|total|began at|elapsed"};
    for (size_t i = 0; i < count && i < rows; i++) {
        const taskpool_t *taskpool = &analysis->tally.taskpools.items[i];
        value_t name = taskpool_name(analysis, taskpool);
        text_cell(&table, word("%u", (unsigned)taskpool->id).text);
        text_cell(&table, word_value(&name).text);
        text_cell(&table, word_count(taskpool->tasks).text);
        text_cell(&table, TIME(taskpool->time));
        text_cell(&table, TIME(taskpool->begin));
        text_cell(&table, TIME(taskpool->end - taskpool->begin));
    }
    text_print(&table, beyond(count, rows), out);
}

void print_other_types(const analysis_t *analysis, size_t rows, FILE *out)
{
    text_table_t table = {.header = "Other type|<role|count|total|exclusive|mean|median|p99|max"};
    size_t count = 0;
    for (size_t i = count_task_classes(analysis); i < analysis->tally.type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        if (figures->role == PARSEC_PROF_ROLE_COUNTERS || count++ >= rows)
            continue;
        add_name(&table, figures);
        text_cell(&table, figures->role == PARSEC_PROF_ROLE_COMMUNICATION
                              ? "comm."
                              : pp_role_name(figures->role));
        text_cell(&table, word_count(figures->durations.count).text);
        text_cell(&table, TIME(figures->durations.total));
        text_cell(&table, TIME(figures->exclusive));
        add_percentiles(&table, &figures->durations);
    }
    text_print(&table, beyond(count, rows), out);
}

void print_groups(const analysis_t *analysis, size_t rows, FILE *out)
{
    text_table_t table = {.header = "Type|<group|count|total|mean|median|p99|max|GFLOP/s"};
    for (size_t i = 0; i < analysis->tally.groups.count && i < rows; i++) {
        const group_t *group = &analysis->tally.groups.items[i];
        const distribution_t *durations = &group->durations;
        const type_figures_t *figures = &analysis->tally.types.items[group->type];
        double rate = flop_rate(figures, durations->count, durations->total);
        add_name(&table, figures);
        text_cell(&table,
                  word("%s=%s", NAME(figures->group_by), word_value(&group->value).text).text);
        text_cell(&table, word_count(durations->count).text);
        text_cell(&table, TIME(durations->total));
        add_percentiles(&table, durations);
        text_cell(&table, figures->flops ? word_number(rate).text : "");
    }
    text_print(&table, beyond(analysis->tally.groups.count, rows), out);
}

void print_rates(const analysis_t *analysis, size_t rows, FILE *out)
{
    text_table_t table = {.header =
                              "Rate of|operations|GFLOP/s while running|GFLOP/s of the whole run"};
    size_t count = 0;
    for (size_t i = 0; i < analysis->tally.type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        uint64_t instances = figures->durations.count;
        if (!figures->flops || count++ >= rows)
            continue;
        add_name(&table, figures);
        text_cell(&table, word_number(figures->flops * (double)instances).text);
        text_cell(&table, word_number(flop_rate(figures, instances, own_time(figures))).text);
        text_cell(&table, word_number(flop_rate(figures, instances, analysis->tally.elapsed)).text);
    }
    text_print(&table, beyond(count, rows), out);
}

static void describe_counters(prose_t *prose, const analysis_t *analysis,
                              const type_figures_t *figures)
{
    const char *before = " ";
    counter_ratio_t result;
    for (size_t position = 0; ratios_next(analysis, figures, &position, &result); before = ", ")
        prose_add(prose, "%s%s %s", before,
                  (result.is_share ? word_percent(result.value) : word_number(result.value)).text,
                  result.label);
    before = *before == ',' ? "; on average " : " on average ";
    for (size_t i = 0; i < analysis->tally.nb_counters; i++) {
        const counter_sum_t *counter = &figures->counters[i];
        if (!counter->spans)
            continue;
        prose_add(prose, "%s%s %s", before,
                  word_number((double)counter->sum / (double)counter->spans).text,
                  NAME(dbp_run_counter(analysis->run, i)));
        before = ", ";
    }
}

void print_counters(const analysis_t *analysis, size_t rows, FILE *out)
{
    size_t count = 0;
    for (size_t i = 0; i < analysis->tally.type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        if (!figures->counters || count++ >= rows)
            continue;
        if (count == 1)
            putc('\n', out);
        prose_t prose = {0};
        prose_add(&prose, "Counters of %s:", NAME(figures->type->name));
        describe_counters(&prose, analysis, figures);
        prose_print(&prose, out);
    }
    text_print(&(text_table_t){0}, beyond(count, rows), out);
}

/* Keeps the first parameters, which are the ones that name a task. */
static void add_parameters(text_table_t *table, const analysis_t *analysis,
                           const instance_t *instance)
{
    enum { ROOM = 36 };
    prose_t prose = {0};
    prose_add_parameters(&prose, analysis, instance);
    char *space;
    bool is_cut = false;
    for (; text_width(prose.text) > ROOM && (space = strrchr(prose.text, ' ')); is_cut = true)
        *space = '\0';
    text_cell(table, word("%s%s", text_fit(prose.text, ROOM).text, is_cut ? " .." : "").text);
}

static void add_instance(text_table_t *table, const analysis_t *analysis,
                         const instance_t *instance)
{
    add_name(table, &analysis->tally.types.items[instance->type]);
    text_cell(table, word(instance->id >> 32 ? "%#" PRIx64 : "%" PRIu64, instance->id).text);
    text_cell(table, TIME(instance->duration));
    double begin = (double)instance->begin; /* exact enough to find it on a timeline */
    text_cell(table,
              (begin < 1e9 ? word("%.3f ms", begin / 1e6) : word("%.6f s", begin / 1e9)).text);
    text_cell(table, word("%d/%d", instance->rank, instance->stream).text);
    add_parameters(table, analysis, instance);
}

void print_slowest(const analysis_t *analysis, size_t rows, FILE *out)
{
    text_table_t table = {.header = "Slowest|id|took|began at|rank/stream|<parameters"};
    for (size_t i = 0; i < analysis->tally.slowest.count && i < rows; i++)
        add_instance(&table, analysis, &analysis->tally.slowest.items[i]);
    text_print(&table, 0, out);
}

/* Tasks come first: after a crash, they are what was running. */
void print_open_spans(const analysis_t *analysis, size_t rows, FILE *out)
{
    const instances_t *spans = &analysis->losses.open_spans;
    text_table_t table = {.header =
                              "Never ended|id|open at least|began at|rank/stream|<parameters"};
    size_t count = 0;
    for (int tasks = 1; tasks >= 0; tasks--)
        for (size_t i = 0; i < spans->count && count < rows; i++)
            if ((analysis->tally.types.items[spans->items[i].type].role == PARSEC_PROF_ROLE_TASK) ==
                tasks) {
                add_instance(&table, analysis, &spans->items[i]);
                count++;
            }
    text_print(&table, analysis->losses.nb_open_spans - count, out);
}

void print_regions(const analysis_t *analysis, size_t rows, FILE *out)
{
    enum { DEEPEST_INDENT = 16 };
    text_table_t table = {.header = "Region tree|count|total|exclusive|of parent"};
    size_t count = 0, nested = 0;
    for (size_t i = 0; i < analysis->tally.regions.count; i++)
        nested += analysis->tally.regions.items[i].depth > 0;
    for (uint32_t index = nested ? analysis->tally.first_region : NONE;
         index != NONE && count < rows; index = region_after(analysis, index), count++) {
        const region_t *region = &analysis->tally.regions.items[index];
        const char *name = analysis->tally.types.items[region->type].type->name;
        text_cell(
            &table,
            word("%*s%s", 2 * (int)least(region->depth, DEEPEST_INDENT), "", NAME(name)).text);
        text_cell(&table, word_count(region->count).text);
        text_cell(&table, TIME(region->total));
        text_cell(&table, TIME(region->exclusive));
        text_cell(&table,
                  region->parent == NONE
                      ? ""
                      : SHARE(region->total, analysis->tally.regions.items[region->parent].total));
    }
    text_print(&table, nested ? analysis->tally.regions.count - count : 0, out);
    if (analysis->tally.regions_cut)
        fprintf(out, "(the tree stops at %d levels and %d places)\n", MAX_REGION_DEPTH,
                MAX_REGIONS);
}
