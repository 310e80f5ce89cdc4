/* The text report's tables of types and their instances. */
#include "tools/analysis/ratios.h"
#include "tools/parsec-prof/report/text.h"

#include <inttypes.h>

static void add_name(table_t *table, const type_figures_t *figures)
{
    table_add(table, word_name(figures->type->name, SCREEN_WIDTH).text);
}

static void add_percentiles(table_t *table, const distribution_t *durations)
{
    table_add(table, TIME(distribution_mean(durations)));
    table_add(table, TIME(durations->median));
    table_add(table, TIME(durations->p99));
    table_add(table, TIME(durations->max));
}

static size_t beyond(size_t count, size_t rows)
{
    return count > rows ? count - rows : 0;
}

static size_t count_task_classes(const analysis_t *analysis)
{
    size_t count = 0;
    while (count < analysis->type_order.count &&
           type_at(analysis, count)->role == PARSEC_PROF_ROLE_TASK)
        count++;
    return count;
}

void print_tasks(const analysis_t *analysis, size_t rows, FILE *out)
{
    table_t table = {.header = "Task class|count|total|exclusive|running|blocked|ready|mean|median|"
                               "p99|max"};
    size_t count = count_task_classes(analysis), shown = count - beyond(count, rows);
    bool has_regions = false, blocks = false;
    for (size_t i = 0; i < shown; i++) {
        has_regions |= type_at(analysis, i)->running != type_at(analysis, i)->exclusive;
        blocks |= type_at(analysis, i)->blocked != 0;
    }
    for (size_t i = 0; i < shown; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        add_name(&table, figures);
        table_add(&table, word_count(figures->durations.count).text);
        table_add(&table, TIME(figures->durations.total));
        table_add(&table, has_regions || !blocks ? TIME(figures->exclusive) : "");
        table_add(&table, blocks ? TIME(figures->running) : "");
        table_add(&table, blocks ? TIME(figures->blocked) : "");
        table_add(&table, analysis->has_ready ? TIME(figures->ready) : "");
        add_percentiles(&table, &figures->durations);
    }
    table_print(&table, count - shown, out);
}

value_t taskpool_name(const analysis_t *analysis, const taskpool_t *taskpool)
{
    const char *name = analysis->types.items[taskpool->type].type->name, *end = strstr(name, "::");
    return (value_t){
        .kind = VALUE_TEXT, .text = name, .length = end ? (size_t)(end - name) : strlen(name)};
}

void print_taskpools(const analysis_t *analysis, size_t rows, FILE *out)
{
    size_t count = analysis->taskpools.count;
    if (count < 2)
        return;
    table_t table = {.header = "Taskpool|<name|tasks|total|began at|elapsed"};
    for (size_t i = 0; i < count && i < rows; i++) {
        const taskpool_t *taskpool = &analysis->taskpools.items[i];
        value_t name = taskpool_name(analysis, taskpool);
        table_add(&table, word("%u", (unsigned)taskpool->id).text);
        table_add(&table, word_value(&name).text);
        table_add(&table, word_count(taskpool->tasks).text);
        table_add(&table, TIME(taskpool->time));
        table_add(&table, TIME(taskpool->begin));
        table_add(&table, TIME(taskpool->end - taskpool->begin));
    }
    table_print(&table, beyond(count, rows), out);
}

void print_other_types(const analysis_t *analysis, size_t rows, FILE *out)
{
    table_t table = {.header = "Other type|<role|count|total|exclusive|mean|median|p99|max"};
    size_t count = 0;
    for (size_t i = count_task_classes(analysis); i < analysis->type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        if (figures->role == PARSEC_PROF_ROLE_COUNTERS || count++ >= rows)
            continue;
        add_name(&table, figures);
        table_add(&table, figures->role == PARSEC_PROF_ROLE_COMMUNICATION
                              ? "comm."
                              : pp_role_name(figures->role));
        table_add(&table, word_count(figures->durations.count).text);
        table_add(&table, TIME(figures->durations.total));
        table_add(&table, TIME(figures->exclusive));
        add_percentiles(&table, &figures->durations);
    }
    table_print(&table, beyond(count, rows), out);
}

void print_groups(const analysis_t *analysis, size_t rows, FILE *out)
{
    table_t table = {.header = "Type|<group|count|total|mean|median|p99|max|GFLOP/s"};
    for (size_t i = 0; i < analysis->groups.count && i < rows; i++) {
        const group_t *group = &analysis->groups.items[i];
        const distribution_t *durations = &group->durations;
        const type_figures_t *figures = &analysis->types.items[group->type];
        double rate = flop_rate(figures, durations->count, durations->total);
        add_name(&table, figures);
        table_add(&table,
                  word("%s=%s", NAME(figures->group_by), word_value(&group->value).text).text);
        table_add(&table, word_count(durations->count).text);
        table_add(&table, TIME(durations->total));
        add_percentiles(&table, durations);
        table_add(&table, figures->flops ? word_number(rate).text : "");
    }
    table_print(&table, beyond(analysis->groups.count, rows), out);
}

void print_rates(const analysis_t *analysis, size_t rows, FILE *out)
{
    table_t table = {.header = "Rate of|operations|GFLOP/s while running|GFLOP/s of the whole run"};
    size_t count = 0;
    for (size_t i = 0; i < analysis->type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        uint64_t instances = figures->durations.count;
        if (!figures->flops || count++ >= rows)
            continue;
        add_name(&table, figures);
        table_add(&table, word_number(figures->flops * (double)instances).text);
        table_add(&table, word_number(flop_rate(figures, instances, own_time(figures))).text);
        table_add(&table, word_number(flop_rate(figures, instances, analysis->elapsed)).text);
    }
    table_print(&table, beyond(count, rows), out);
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
    for (size_t i = 0; i < analysis->nb_counters; i++) {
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
    for (size_t i = 0; i < analysis->type_order.count; i++) {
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
    table_print(&(table_t){0}, beyond(count, rows), out);
}

/* Keeps the first parameters, which are the ones that name a task. */
static void add_parameters(table_t *table, const analysis_t *analysis, const instance_t *instance)
{
    enum { ROOM = 36 };
    prose_t prose = {0};
    prose_add_parameters(&prose, analysis, instance);
    char *space;
    bool is_cut = false;
    for (; text_width(prose.text) > ROOM && (space = strrchr(prose.text, ' ')); is_cut = true)
        *space = '\0';
    table_add(table, word("%s%s", text_fit(prose.text, ROOM).text, is_cut ? " .." : "").text);
}

static void add_instance(table_t *table, const analysis_t *analysis, const instance_t *instance)
{
    add_name(table, &analysis->types.items[instance->type]);
    table_add(table, word(instance->id >> 32 ? "%#" PRIx64 : "%" PRIu64, instance->id).text);
    table_add(table, TIME(instance->duration));
    double begin = (double)instance->begin; /* exact enough to find it on a timeline */
    table_add(table,
              (begin < 1e9 ? word("%.3f ms", begin / 1e6) : word("%.6f s", begin / 1e9)).text);
    table_add(table, word("%d/%d", instance->rank, instance->stream).text);
    add_parameters(table, analysis, instance);
}

void print_slowest(const analysis_t *analysis, size_t rows, FILE *out)
{
    table_t table = {.header = "Slowest|id|took|began at|rank/stream|<parameters"};
    for (size_t i = 0; i < analysis->slowest.count && i < rows; i++)
        add_instance(&table, analysis, &analysis->slowest.items[i]);
    table_print(&table, 0, out);
}

/* Tasks come first: after a crash, they are what was running. */
void print_open_spans(const analysis_t *analysis, size_t rows, FILE *out)
{
    const instances_t *spans = &analysis->losses.open_spans;
    table_t table = {.header = "Never ended|id|open at least|began at|rank/stream|<parameters"};
    size_t count = 0;
    for (int tasks = 1; tasks >= 0; tasks--)
        for (size_t i = 0; i < spans->count && count < rows; i++)
            if ((analysis->types.items[spans->items[i].type].role == PARSEC_PROF_ROLE_TASK) ==
                tasks) {
                add_instance(&table, analysis, &spans->items[i]);
                count++;
            }
    table_print(&table, analysis->losses.nb_open_spans - count, out);
}

void print_regions(const analysis_t *analysis, size_t rows, FILE *out)
{
    enum { DEEPEST_INDENT = 16 };
    table_t table = {.header = "Region tree|count|total|exclusive|of parent"};
    size_t count = 0, nested = 0;
    for (size_t i = 0; i < analysis->regions.count; i++)
        nested += analysis->regions.items[i].depth > 0;
    for (uint32_t index = nested ? analysis->first_region : NONE; index != NONE && count < rows;
         index = region_after(analysis, index), count++) {
        const region_t *region = &analysis->regions.items[index];
        const char *name = analysis->types.items[region->type].type->name;
        table_add(
            &table,
            word("%*s%s", 2 * (int)least(region->depth, DEEPEST_INDENT), "", NAME(name)).text);
        table_add(&table, word_count(region->count).text);
        table_add(&table, TIME(region->total));
        table_add(&table, TIME(region->exclusive));
        table_add(&table,
                  region->parent == NONE
                      ? ""
                      : SHARE(region->total, analysis->regions.items[region->parent].total));
    }
    table_print(&table, nested ? analysis->regions.count - count : 0, out);
    if (analysis->regions_cut)
        fprintf(out, "(the tree stops at %d levels and %d places)\n", MAX_REGION_DEPTH,
                MAX_REGIONS);
}
