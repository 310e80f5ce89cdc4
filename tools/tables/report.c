/* The report's tables. docs/report.md lists every column: they may be added to, but none may change
 * its meaning. To add a table, write its columns and its function, and name it at the end. */
#include "tools/tables/report.h"

#include "tools/analysis/ratios.h"
#include "tools/cli/axis.h"
#include "tools/dbpreader/labels.h"
#include "tools/tables/fail.h"

/* These define a table's function for the two usual cases: one row, and a row for each `item` of an
 * array. The columns can also use `analysis`. */
#define LIST_RECORD(function, columns)                                                             \
    static void function(sink_t *sink, const void *subject)                                        \
    {                                                                                              \
        const analysis_t *analysis = subject;                                                      \
        ONLY_ROW(sink, columns);                                                                   \
    }

#define LIST_ARRAY(function, columns, item, array)                                                 \
    static void function(sink_t *sink, const void *subject)                                        \
    {                                                                                              \
        const analysis_t *analysis = subject;                                                      \
        BEGIN_TABLE(sink, columns);                                                                \
        EACH (item, array)                                                                         \
            ADD_ROW(sink, columns);                                                                \
    }

/* ---- Columns that several tables have ---- */

#define DURATION_COLUMNS(X, durations)                                                             \
    X("count", INT64, (durations).count)                                                           \
    X("total_ns", INT64, (durations).total)                                                        \
    X("mean_ns", REAL, distribution_mean(&(durations)))                                            \
    X("median_ns", INT64, (durations).median)                                                      \
    X("p99_ns", INT64, (durations).p99)                                                            \
    X("max_ns", INT64, (durations).max)                                                            \
    X("percentiles_exact", BOOLEAN, (durations).count <= DISTRIBUTION_EXACT)

#define TIME_COLUMNS(X, time)                                                                      \
    X("task_ns", INT64, (time)[STATE_TASK])                                                        \
    X("region_ns", INT64, (time)[STATE_REGION])                                                    \
    X("runtime_ns", INT64, (time)[STATE_RUNTIME])                                                  \
    X("communication_ns", INT64, (time)[STATE_COMMUNICATION])                                      \
    X("idle_ns", INT64, (time)[STATE_IDLE])

#define IDLE_COLUMNS(X, idle)                                                                      \
    X("idle_ready_ns", NUMBER, VALUE_IF(analysis->has_ready, (idle)[IDLE_READY]))                  \
    X("idle_local_ns", NUMBER, VALUE_IF(analysis->has_ready, (idle)[IDLE_LOCAL]))                  \
    X("idle_remote_ns", NUMBER, VALUE_IF(analysis->has_ready, (idle)[IDLE_REMOTE]))

/* ---- The whole run ---- */

#define RUN_COLUMNS(X)                                                                             \
    X("version", INT32, 1)                                                                         \
    X("bound", TEXT, cause_key(analysis->diagnosis.bound))                                         \
    X("verdict", TEXT, verdict.text)                                                               \
    X("elapsed_ns", INT64, analysis->tally.elapsed)                                                \
    X("time_axis", TEXT, pp_axis_name(analysis->run))                                              \
    X("begin_ns", INT64, analysis->tally.begin)                                                    \
    X("startup_ns", INT64, analysis->tally.startup)                                                \
    X("shutdown_ns", INT64, analysis->tally.shutdown)                                              \
    X("tasks", INT64, analysis->tally.tasks)                                                       \
    X("work_ns", INT64, analysis->tally.work)                                                      \
    X("critical_path_ns", NUMBER, VALUE_IF(analysis->has_graph, chain))                            \
    X("parallelism", REAL, VALUE_IF(chain > 0, ratio((double)analysis->tally.work, (double)chain)))

static void list_run(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    int64_t chain = analysis->paths[ANALYSIS_CRITICAL_PATH].total.time;
    prose_t verdict = {0};
    prose_add_verdict(&verdict, analysis, true);
    ONLY_ROW(sink, RUN_COLUMNS);
}

#define WORKER_COLUMNS(X)                                                                          \
    X("count", INT64, analysis->workers.count)                                                     \
    TIME_COLUMNS(X, analysis->workers.time)                                                        \
    IDLE_COLUMNS(X, analysis->waits.idle)                                                          \
    X("imbalance", REAL, analysis->workers.imbalance)                                              \
    X("rank_imbalance", REAL, analysis->workers.rank_imbalance)
LIST_RECORD(list_workers, WORKER_COLUMNS)

#define FIGURE_COLUMNS(X) X("name", TEXT, figure->key) X("value", NUMBER, figure->values[0])

static void list_figures(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    figures_t figures = figures_collect(&analysis, 1);
    BEGIN_TABLE(sink, FIGURE_COLUMNS);
    EACH (figure, figures)
        ADD_ROW(sink, FIGURE_COLUMNS);
    pp_array_free(&figures);
}

/* ---- Paths and predictions. A table's variant says which path it describes. ---- */

#define PATH_LENGTH_COLUMNS(X)                                                                     \
    X("tasks", NUMBER, VALUE_IF(known, path->total.tasks))                                         \
    X("task_ns", NUMBER, VALUE_IF(known, path->total.time))

#define PATH_SHAPE_COLUMNS(X)                                                                      \
    X("rank_changes", NUMBER, VALUE_IF(known, path->rank_changes))                                 \
    X("complete", BOOLEAN, known && !path->incomplete)

#define CRITICAL_PATH_COLUMNS(X) PATH_LENGTH_COLUMNS(X) PATH_SHAPE_COLUMNS(X)

#define REAL_PATH_COLUMNS(X)                                                                       \
    PATH_LENGTH_COLUMNS(X)                                                                         \
    X("runtime_ns", NUMBER, VALUE_IF(known, analysis->waits.delays[DELAY_RUNTIME]))                \
    X("queued_ns", NUMBER, VALUE_IF(known, analysis->waits.delays[DELAY_QUEUED]))                  \
    X("message_ns", NUMBER, VALUE_IF(known, analysis->waits.delays[DELAY_MESSAGE]))                \
    PATH_SHAPE_COLUMNS(X)

static void list_path(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    const path_t *path = &analysis->paths[sink->table->variant];
    bool known = analysis->has_graph;
    if (sink->table->variant == ANALYSIS_REAL_PATH)
        ONLY_ROW(sink, REAL_PATH_COLUMNS);
    else
        ONLY_ROW(sink, CRITICAL_PATH_COLUMNS);
}

#define SHARE_COLUMNS(X) X("tasks", INT64, share->tasks) X("task_ns", INT64, share->time)
#define PATH_CLASS_COLUMNS(X)                                                                      \
    X("name", TEXT, analysis->tally.types.items[type].type->name) SHARE_COLUMNS(X)
#define PATH_RANK_COLUMNS(X) X("rank", INT32, rank->node->rank) SHARE_COLUMNS(X)

static void list_path_classes(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    const path_t *path = &analysis->paths[sink->table->variant];
    BEGIN_TABLE(sink, PATH_CLASS_COLUMNS);
    for (size_t i = 0; i <= analysis->tally.type_order.count; i++) {
        uint32_t type = i < analysis->tally.type_order.count ? analysis->tally.type_order.items[i]
                                                             : own_code_type(&analysis->tally);
        const path_share_t *share = &path->by_type[type];
        if (share->tasks)
            ADD_ROW(sink, PATH_CLASS_COLUMNS);
    }
}

static void list_path_ranks(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, PATH_RANK_COLUMNS);
    EACH (rank, analysis->workers.ranks) {
        const path_share_t *share =
            &analysis->paths[sink->table->variant].by_rank[rank_index(analysis, rank)];
        if (share->tasks)
            ADD_ROW(sink, PATH_RANK_COLUMNS);
    }
}

#define PIECE_COLUMNS(X)                                                                           \
    X("event", INT64, pieces[i].row)                                                               \
    X("node_id", INT32, pieces[i].rank)                                                            \
    X("begin", INT64, pieces[i].begin)                                                             \
    X("end", INT64, pieces[i].end)

static void list_pieces(sink_t *sink, const void *subject)
{
    analysis_piece_t *pieces;
    size_t count;
    if (analysis_critical_pieces(subject, &pieces, &count) < 0)
        fail("the pieces of the critical path cannot be listed");
    BEGIN_TABLE(sink, PIECE_COLUMNS);
    for (size_t i = 0; i < count; i++)
        ADD_ROW(sink, PIECE_COLUMNS);
    free(pieces);
}

#define PREDICTION_COLUMNS(X)                                                                      \
    X("workers", NUMBER, VALUE_IF(prediction->workers, prediction->workers))                       \
    X("sped_up", BOOLEAN, prediction->sped_up)                                                     \
    X("elapsed_ns", INT64, prediction->elapsed)
LIST_ARRAY(list_predictions, PREDICTION_COLUMNS, prediction, analysis->predictions)

#define MODEL_COLUMNS(X)                                                                           \
    X("task_overhead_ns", INT64, analysis->waits.task_overhead)                                    \
    X("message_ns", INT64, analysis->waits.message_delay)                                          \
    X("assumptions", TEXT, assumptions.text)

static void list_model(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    if (!analysis->predictions.count)
        return;
    prose_t assumptions = {0};
    prose_add_assumptions(&assumptions, analysis);
    ONLY_ROW(sink, MODEL_COLUMNS);
}

/* ---- Types and their instances ---- */

static value_t gflops(const type_figures_t *figures, uint64_t count, int64_t time)
{
    return VALUE_IF(figures->flops > 0, flop_rate(figures, count, time));
}

#define TYPE_COLUMNS(X)                                                                            \
    X("name", TEXT, figures->type->name)                                                           \
    X("role", TEXT, pp_role_name(figures->role))                                                   \
    DURATION_COLUMNS(X, figures->durations)                                                        \
    X("spans", INT64, figures->spans)                                                              \
    X("exclusive_ns", INT64, figures->exclusive)                                                   \
    X("running_ns", NUMBER, VALUE_IF(is_task, figures->running))                                   \
    X("blocked_ns", NUMBER, VALUE_IF(is_task, waits->blocked))                                     \
    X("ready_ns", NUMBER, VALUE_IF(is_task && analysis->has_ready, waits->ready))                  \
    X("gflops", REAL, gflops(figures, figures->durations.count, own_time(figures)))                \
    X("run_gflops", REAL, gflops(figures, figures->durations.count, analysis->tally.elapsed))

static void list_types(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, TYPE_COLUMNS);
    for (size_t i = 0; i < analysis->tally.type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        const task_waits_t *waits = waits_of(analysis, figures);
        bool is_task = figures->role == PARSEC_PROF_ROLE_TASK;
        ADD_ROW(sink, TYPE_COLUMNS);
    }
}

#define TASKPOOL_COLUMNS(X)                                                                        \
    X("taskpool", INT64, (uint32_t)taskpool->id)                                                   \
    X("name", TEXT, taskpool_name(analysis, taskpool))                                             \
    X("tasks", INT64, taskpool->tasks)                                                             \
    X("total_ns", INT64, taskpool->time)                                                           \
    X("begin_ns", INT64, taskpool->begin)                                                          \
    X("elapsed_ns", INT64, taskpool->end - taskpool->begin)
LIST_ARRAY(list_taskpools, TASKPOOL_COLUMNS, taskpool, analysis->tally.taskpools)

#define GROUP_COLUMNS(X)                                                                           \
    X("type", TEXT, figures->type->name)                                                           \
    X("field", TEXT, figures->group_by)                                                            \
    X("value", ANY, group->value.kind == VALUE_OTHERS ? text_value("(others)") : group->value)     \
    DURATION_COLUMNS(X, group->durations)                                                          \
    X("gflops", REAL, gflops(figures, group->durations.count, group->durations.total))

static void list_groups(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, GROUP_COLUMNS);
    EACH (group, analysis->tally.groups) {
        const type_figures_t *figures = &analysis->tally.types.items[group->type];
        ADD_ROW(sink, GROUP_COLUMNS);
    }
}

#define COUNTER_COLUMNS(X)                                                                         \
    X("type", TEXT, figures->type->name)                                                           \
    X("counter", TEXT, dbp_run_counter(analysis->run, k))                                          \
    X("sum", INT64, figures->counters[k].sum)                                                      \
    X("spans", INT64, figures->counters[k].spans)

static void list_counters(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, COUNTER_COLUMNS);
    for (size_t i = 0; i < analysis->tally.type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        for (size_t k = 0; figures->counters && k < analysis->tally.nb_counters; k++)
            if (figures->counters[k].spans)
                ADD_ROW(sink, COUNTER_COLUMNS);
    }
}

#define RATIO_COLUMNS(X)                                                                           \
    X("type", TEXT, figures->type->name) X("ratio", TEXT, found.key) X("value", REAL, found.value)

static void list_ratios(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, RATIO_COLUMNS);
    for (size_t i = 0; i < analysis->tally.type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        counter_ratio_t found;
        for (size_t position = 0; ratios_next(analysis, figures, &position, &found);)
            ADD_ROW(sink, RATIO_COLUMNS);
    }
}

#define INSTANCE_COLUMNS(X)                                                                        \
    X("type", TEXT, type->name)                                                                    \
    X("id", UINT64, instance->id)                                                                  \
    X("taskpool", INT32, instance->taskpool)                                                       \
    X("rank", INT32, instance->rank)                                                               \
    X("stream", INT32, instance->stream)                                                           \
    X("begin_ns", INT64, instance->begin)                                                          \
    X("duration_ns", INT64, instance->duration)                                                    \
    X("parameters", TEXT, sink->takes_objects ? object : text_value(words.text))                   \
    X("name", TEXT, instance->name)

/* The parameters are an object in JSON, and elsewhere text such as "k=1 m=2". */
static void add_instance(sink_t *sink, const analysis_t *analysis, const instance_t *instance)
{
    const dbp_type_t *type = analysis->tally.types.items[instance->type].type;
    value_t *members = allocate(2 * type->nb_fields, sizeof *members);
    value_t object = {.kind = VALUE_OBJECT, .items = members};
    for (uint32_t i = 0; instance->payload && i < type->nb_fields; i++) {
        members[object.length++] = text_value(type->fields[i].name);
        members[object.length++] = value_of(analysis->run, &type->fields[i], instance->payload);
    }
    prose_t words = {0};
    prose_add_parameters(&words, analysis, instance);
    ADD_ROW(sink, INSTANCE_COLUMNS);
    free(members);
}

enum { SLOWEST, NEVER_ENDED };

static void list_instances(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    const instances_t *instances =
        sink->table->variant == SLOWEST ? &analysis->tally.slowest : &analysis->losses.open_spans;
    BEGIN_TABLE(sink, INSTANCE_COLUMNS);
    EACH (instance, *instances)
        add_instance(sink, analysis, instance);
}

#define REGION_COLUMNS(X)                                                                          \
    X("name", TEXT, analysis->tally.types.items[region->type].type->name)                          \
    X("depth", INT32, region->depth)                                                               \
    X("count", INT64, region->count)                                                               \
    X("total_ns", INT64, region->total)                                                            \
    X("exclusive_ns", INT64, region->exclusive)

static void list_regions(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, REGION_COLUMNS);
    for (uint32_t i = analysis->tally.first_region; i != NONE; i = region_after(analysis, i)) {
        const region_t *region = &analysis->tally.regions.items[i];
        ADD_ROW(sink, REGION_COLUMNS);
    }
}

/* ---- Ranks, streams and messages ---- */

#define RANK_COLUMNS(X)                                                                            \
    X("rank", INT32, rank->node->rank)                                                             \
    X("hostname", TEXT, rank->node->hostname)                                                      \
    X("workers", INT64, rank->workers)                                                             \
    TIME_COLUMNS(X, rank->time)                                                                    \
    IDLE_COLUMNS(X, analysis->waits.idle_by_rank[rank_index(analysis, rank)])                      \
    X("messaging_ns", INT64, rank->messaging)                                                      \
    X("clock_offset_ns", INT64, rank->node->clock_offset)                                          \
    X("complete", BOOLEAN, rank->node->is_complete != 0)
LIST_ARRAY(list_ranks, RANK_COLUMNS, rank, analysis->workers.ranks)

#define STREAM_COLUMNS(X)                                                                          \
    X("rank", INT32, analysis->workers.ranks.items[stream->rank].node->rank)                       \
    X("stream", INT32, stream->definition->id)                                                     \
    X("name", TEXT, stream->definition->description)                                               \
    X("role", TEXT, pp_stream_role_name(stream->definition->role))                                 \
    X("is_worker", BOOLEAN, stream->is_worker)                                                     \
    X("tasks", INT64, stream->tasks)                                                               \
    TIME_COLUMNS(X, stream->time)
LIST_ARRAY(list_streams, STREAM_COLUMNS, stream, analysis->workers.streams)

#define MESSAGE_COLUMNS(X)                                                                         \
    X("from", INT32, pair->from)                                                                   \
    X("to", INT32, pair->to)                                                                       \
    X("count", INT64, pair->messages)                                                              \
    X("bytes", UINT64, pair->bytes)
LIST_ARRAY(list_messages, MESSAGE_COLUMNS, pair, analysis->traffic)

/* ---- What the recording cost, and what it lacks ---- */

#define RECORDER_COLUMNS(X)                                                                        \
    X("events", INT64, analysis->cost.events)                                                      \
    X("estimated_ns", NUMBER, VALUE_IF(analysis->cost.known, analysis->cost.in_threads))           \
    X("io_cpu_ns", NUMBER, VALUE_IF(analysis->cost.io_cpu, analysis->cost.io_cpu))
LIST_RECORD(list_recorder, RECORDER_COLUMNS)

#define LOST_COLUMNS(X)                                                                            \
    X("any", BOOLEAN, analysis->losses.any)                                                        \
    X("dropped_events", INT64, analysis->losses.dropped)                                           \
    X("open_spans", INT64, analysis->losses.nb_open_spans)                                         \
    X("errors", INT64, analysis->losses.errors)                                                    \
    X("incomplete_ranks", INT64, analysis->losses.incomplete_ranks)                                \
    X("unrecorded_tasks", INT64, analysis->losses.unrecorded_tasks)                                \
    X("unfinished_tasks", INT64, analysis->losses.unfinished_tasks)                                \
    X("untraced_tasks", INT64, analysis->losses.untraced_tasks)                                    \
    X("cyclic_links", INT64, analysis->losses.broken_cycles)                                       \
    X("missed", INT64, analysis->losses.missed.count)
LIST_RECORD(list_lost, LOST_COLUMNS)

#define GAP_COLUMNS(X)                                                                             \
    X("cause", TEXT, sum->cause)                                                                   \
    X("count", INT64, sum->gaps)                                                                   \
    X("total_ns", INT64, sum->time)                                                                \
    X("events", INT64, sum->events)
LIST_ARRAY(list_gaps, GAP_COLUMNS, sum, analysis->losses.gaps)

#define MISSED_COLUMNS(X)                                                                          \
    X("reason", TEXT, missed->reason)                                                              \
    X("first_rank", INT32, missed->first_rank)                                                     \
    X("ranks", INT64, missed->ranks)
LIST_ARRAY(list_missed, MISSED_COLUMNS, missed, analysis->losses.missed)

#define THROTTLED_COLUMNS(X)                                                                       \
    X("type", TEXT, figures->type->name)                                                           \
    X("from_ns", INT64, throttling->from)                                                          \
    X("counted", INT64, throttling->spans)                                                         \
    X("ranks", INT64, throttling->ranks)

static void list_throttled(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, THROTTLED_COLUMNS);
    EACH (figures, analysis->tally.types) {
        const throttling_t *throttling = &analysis->losses.throttled[figures->type->index];
        if (throttling->ranks)
            ADD_ROW(sink, THROTTLED_COLUMNS);
    }
}

/* In the order of the JSON. */
const table_def_t report_tables[] = {
    {"summary", .list = list_run, FORM_RECORD},
    {"breakdown", .list = list_breakdown, FORM_RECORD},
    {"findings", .list = list_findings},
    {"caveats", .list = list_caveats},
    {"blocked", .list = list_blocked},
    {"waits", .list = list_waits},
    {"efficiency", .list = list_efficiency, FORM_RECORD},
    {"phases", .list = list_phases},
    {"workers", .list = list_workers, FORM_RECORD},
    {"critical_path", .list = list_path, FORM_RECORD, ANALYSIS_CRITICAL_PATH},
    {"critical_path.classes", .list = list_path_classes, .variant = ANALYSIS_CRITICAL_PATH},
    {"critical_path.ranks", .list = list_path_ranks, .variant = ANALYSIS_CRITICAL_PATH},
    {"critical_path", .list = list_pieces, FORM_LONG_LIST},
    {"real_path", .list = list_path, FORM_RECORD, ANALYSIS_REAL_PATH},
    {"real_path.classes", .list = list_path_classes, .variant = ANALYSIS_REAL_PATH},
    {"real_path.ranks", .list = list_path_ranks, .variant = ANALYSIS_REAL_PATH},
    {"predictions", .list = list_predictions},
    {"model", .list = list_model, FORM_RECORD},
    {"types", .list = list_types},
    {"taskpools", .list = list_taskpools},
    {"figures", .list = list_figures},
    {"groups", .list = list_groups},
    {"counters", .list = list_counters},
    {"ratios", .list = list_ratios},
    {"slowest", .list = list_instances, .variant = SLOWEST},
    {"regions", .list = list_regions},
    {"ranks", .list = list_ranks},
    {"streams", .list = list_streams},
    {"states", .list = list_states},
    {"messages", .list = list_messages},
    {"recorder", .list = list_recorder, FORM_RECORD},
    {"lost", .list = list_lost, FORM_RECORD},
    {"gaps", .list = list_gaps},
    {"missed", .list = list_missed},
    {"throttled", .list = list_throttled},
    {"open_spans", .list = list_instances, .variant = NEVER_ENDED},
    {0},
};
