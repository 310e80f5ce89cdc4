/* Pairs the types of two runs, and declares the tables of their comparison. */
#include "base/containers/names.h"
#include "tools/cli/axis.h"
#include "tools/dbpreader/labels.h"
#include "tools/tables/fail.h"
#include "tools/tables/report.h"

#include <math.h>

static int compare_pairs(const void *first, const void *second)
{
    const type_pair_t *a = first, *b = second;
    int order = PP_COMPARE(pair_is_task(b), pair_is_task(a));
    if (!order)
        order = PP_COMPARE(fabs(pair_change(b)), fabs(pair_change(a)));
    return order ? order : strcmp(pair_type(a)->type->name, pair_type(b)->type->name);
}

/* A name that has several definitions in a run has as many rows, the longest of each together. */
static void add_types(comparison_t *comparison, int side, pp_names_t *names)
{
    const analysis_t *analysis = comparison->runs[side];
    for (size_t i = 0; i < analysis->tally.type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        char key[PARSEC_PROF_MAX_NAME + 16];
        int64_t row;
        unsigned twin = 0;
        do {
            snprintf(key, sizeof key, "%u %s", twin++, figures->type->name);
            row = pp_names_add(names, key, strlen(key));
            need_memory(row >= 0 && pp_array_extend(&comparison->pairs, (size_t)row + 1));
        } while (comparison->pairs.items[row].sides[side]);
        comparison->pairs.items[row].sides[side] = figures;
    }
}

void comparison_pair_types(comparison_t *comparison)
{
    pp_names_t names = {0};
    add_types(comparison, 0, &names);
    add_types(comparison, 1, &names);
    pp_names_free(&names);
    pp_array_sort(&comparison->pairs, compare_pairs);
}

#define VERSION_COLUMNS(X) X("version", INT32, 1)

static void list_version(sink_t *sink, const void *subject)
{
    (void)subject;
    ONLY_ROW(sink, VERSION_COLUMNS);
}

/* A table's variant says which run it describes. */
static const analysis_t *run_of(const sink_t *sink, const void *subject)
{
    return ((const comparison_t *)subject)->runs[sink->table->variant];
}

#define RUN_COLUMNS(X)                                                                             \
    X("bound", TEXT, cause_key(run->diagnosis.bound))                                              \
    X("time_axis", TEXT, pp_axis_name(run->run))                                                   \
    X("workers", INT64, run->workers.count)                                                        \
    X("elapsed_ns", INT64, run->tally.elapsed)                                                     \
    X("startup_ns", INT64, run->tally.startup)                                                     \
    X("work_ns", INT64, run->tally.work)                                                           \
    X("critical_path_ns", NUMBER,                                                                  \
      VALUE_IF(run->has_graph, run->paths[ANALYSIS_CRITICAL_PATH].total.time))                     \
    X("runtime_ns", INT64, run->workers.time[STATE_RUNTIME])                                       \
    X("communication_ns", INT64, run->workers.time[STATE_COMMUNICATION])                           \
    X("idle_ns", INT64, run->workers.time[STATE_IDLE])                                             \
    X("lost_any", BOOLEAN, run->losses.any)                                                        \
    X("dropped_events", INT64, run->losses.dropped)

static void list_run(sink_t *sink, const void *subject)
{
    const analysis_t *run = run_of(sink, subject);
    ONLY_ROW(sink, RUN_COLUMNS);
}

/* "a.gaps" is the table "gaps" of the report of A. */
static void list_of_report(sink_t *sink, const void *subject)
{
    table_find(report_tables, strchr(sink->table->name, '.') + 1)
        ->list(sink, run_of(sink, subject));
}

#define FIGURE_COLUMNS(X)                                                                          \
    X("name", TEXT, figure->key) X("a", NUMBER, figure->values[0]) X("b", NUMBER, figure->values[1])

static void list_figures(sink_t *sink, const void *subject)
{
    figures_t figures = figures_collect(((const comparison_t *)subject)->runs, 2);
    BEGIN_TABLE(sink, FIGURE_COLUMNS);
    EACH (figure, figures)
        ADD_ROW(sink, FIGURE_COLUMNS);
    pp_array_free(&figures);
}

#define SIDE_COLUMNS(X, prefix, side)                                                              \
    X(prefix "count", INT64, (side) ? (side)->durations.count : 0)                                 \
    X(prefix "time_ns", INT64, compared_time(side))                                                \
    X(prefix "total_ns", INT64, (side) ? (side)->durations.total : 0)                              \
    X(prefix "mean_ns", REAL, VALUE_IF(side, distribution_mean(&(side)->durations)))               \
    X(prefix "median_ns", NUMBER, VALUE_IF(side, (side)->durations.median))                        \
    X(prefix "p99_ns", NUMBER, VALUE_IF(side, (side)->durations.p99))

#define PAIR_COLUMNS(X)                                                                            \
    X("name", TEXT, pair_type(pair)->type->name)                                                   \
    X("role", TEXT, pp_role_name(pair_type(pair)->role))                                           \
    X("change_ns", INT64, compared_time(pair->sides[1]) - compared_time(pair->sides[0]))           \
    SIDE_COLUMNS(X, "a_", pair->sides[0])                                                          \
    SIDE_COLUMNS(X, "b_", pair->sides[1])

static void list_pairs(sink_t *sink, const void *subject)
{
    const comparison_t *comparison = subject;
    BEGIN_TABLE(sink, PAIR_COLUMNS);
    EACH (pair, comparison->pairs)
        ADD_ROW(sink, PAIR_COLUMNS);
}

const table_def_t diff_tables[] = {
    {"summary", .list = list_version, FORM_RECORD},
    {"a", .list = list_run, FORM_RECORD},
    {"a.gaps", .list = list_of_report},
    {"a.missed", .list = list_of_report},
    {"b", .list = list_run, FORM_RECORD, .variant = 1},
    {"b.gaps", .list = list_of_report, .variant = 1},
    {"b.missed", .list = list_of_report, .variant = 1},
    {"figures", .list = list_figures},
    {"types", .list = list_pairs},
    {0},
};
