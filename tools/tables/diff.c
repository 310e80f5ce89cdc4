/* Declares the tables of the comparison of two runs. */
#include "tools/cli/axis.h"
#include "tools/dbpreader/labels.h"
#include "tools/tables/report.h"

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
    SIDE_COLUMNS(X, "b_", pair->sides[1])                                                          \
    X("a_name", TEXT, pair->sides[0] ? pair->sides[0]->type->name : NULL)                          \
    X("b_name", TEXT, pair->sides[1] ? pair->sides[1]->type->name : NULL)

static void list_pairs(sink_t *sink, const void *subject)
{
    const comparison_t *comparison = subject;
    BEGIN_TABLE(sink, PAIR_COLUMNS);
    EACH (pair, comparison->pairs)
        ADD_ROW(sink, PAIR_COLUMNS);
}

const char *finding_change_name(finding_change_t change)
{
    static const char *const names[] = {"gone", "smaller", "unchanged", "larger", "new"};
    return names[change];
}

int64_t promised_gain(const finding_pair_t *pair)
{
    const finding_t *a = pair->sides[0], *b = pair->sides[1];
    if (!a || pair->change > FINDING_SMALLER || a->gain == UNKNOWN_GAIN ||
        (b && b->gain == UNKNOWN_GAIN))
        return UNKNOWN_GAIN;
    return a->gain - (b ? b->gain : 0);
}

bool has_whole_runs(const comparison_t *comparison)
{
    return !comparison->runs[0]->losses.incomplete_ranks &&
           !comparison->runs[1]->losses.incomplete_ranks;
}

#define FINDING_SIDE_COLUMNS(X, prefix, side, where)                                               \
    X(prefix "cause", TEXT, (side) ? cause_key((side)->cause) : NULL)                              \
    X(prefix "where", TEXT, (side) ? (where).text : NULL)                                          \
    X(prefix "lost_ns", NUMBER, VALUE_IF(side, (side)->lost))                                      \
    X(prefix "gain_ns", NUMBER, VALUE_IF((side) && (side)->gain != UNKNOWN_GAIN, (side)->gain))

#define FINDING_COLUMNS(X)                                                                         \
    X("cause", TEXT, cause_key(pair->cause))                                                       \
    X("where", TEXT, where[!pair->sides[0]].text)                                                  \
    X("change", TEXT, finding_change_name(pair->change))                                           \
    X("promised_ns", NUMBER, VALUE_IF(promised != UNKNOWN_GAIN, promised))                         \
    X("gained_ns", NUMBER,                                                                         \
      VALUE_IF(pair->change <= FINDING_SMALLER && has_whole_runs(comparison), gained))             \
    FINDING_SIDE_COLUMNS(X, "a_", pair->sides[0], where[0])                                        \
    FINDING_SIDE_COLUMNS(X, "b_", pair->sides[1], where[1])

static void list_finding_pairs(sink_t *sink, const void *subject)
{
    const comparison_t *comparison = subject;
    int64_t gained = comparison->runs[0]->tally.elapsed - comparison->runs[1]->tally.elapsed;
    BEGIN_TABLE(sink, FINDING_COLUMNS);
    EACH (pair, comparison->findings) {
        prose_t where[2] = {{.is_data = true}, {.is_data = true}};
        for (int side = 0; side < 2; side++)
            if (pair->sides[side])
                prose_add_where(&where[side], comparison->runs[side], pair->sides[side]);
        int64_t promised = promised_gain(pair);
        ADD_ROW(sink, FINDING_COLUMNS);
    }
}

#define WAIT_SIDE_COLUMNS(X, prefix, side, where)                                                  \
    X(prefix "where", TEXT, (side) ? (where).text : NULL)                                          \
    X(prefix "wait_ns", INT64, (side) ? (side)->wait : 0)                                          \
    X(prefix "transfer_ns", INT64, (side) ? (side)->transfer : 0)

#define WAIT_COLUMNS(X)                                                                            \
    X("where", TEXT, where[!pair->sides[0]].text)                                                  \
    X("change_ns", INT64, wait_change(pair))                                                       \
    WAIT_SIDE_COLUMNS(X, "a_", pair->sides[0], where[0])                                           \
    WAIT_SIDE_COLUMNS(X, "b_", pair->sides[1], where[1])

static void list_wait_pairs(sink_t *sink, const void *subject)
{
    const comparison_t *comparison = subject;
    BEGIN_TABLE(sink, WAIT_COLUMNS);
    EACH (pair, comparison->waits) {
        prose_t where[2] = {{.is_data = true}, {.is_data = true}};
        for (int side = 0; side < 2; side++)
            if (pair->sides[side])
                prose_add_place(&where[side], comparison->runs[side], pair->sides[side]->place);
        ADD_ROW(sink, WAIT_COLUMNS);
    }
}

const table_def_t diff_tables[] = {
    {"summary", .list = list_version, FORM_RECORD},
    {"a", .list = list_run, FORM_RECORD},
    {"a.gaps", .list = list_of_report},
    {"a.missed", .list = list_of_report},
    {"b", .list = list_run, FORM_RECORD, .variant = 1},
    {"b.gaps", .list = list_of_report, .variant = 1},
    {"b.missed", .list = list_of_report, .variant = 1},
    {"findings", .list = list_finding_pairs},
    {"waits", .list = list_wait_pairs},
    {"figures", .list = list_figures},
    {"types", .list = list_pairs},
    {0},
};
