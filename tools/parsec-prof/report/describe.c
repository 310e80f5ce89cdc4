/* The report's figures for scripts. docs/report.md lists every key: they may be added to, but none
 * may change its meaning. */
#include "tools/analysis/ratios.h"
#include "tools/cli/axis.h"
#include "tools/parsec-prof/report/document.h"
#include "tools/parsec-prof/report/figures.h"
#include "tools/parsec-prof/report/report.h"
#include "tools/parsec-prof/report/text.h"

#define DURATIONS "count,total_ns,mean_ns,median_ns,p99_ns,max_ns,percentiles_exact"
#define TIMES "task_ns,region_ns,runtime_ns,communication_ns,idle_ns"
#define INSTANCE "type,id,taskpool,rank,stream,begin_ns,duration_ns,parameters,name"

/* clang-format off */
const char *const report_tables[] = {
    "summary", "types", "groups", "counters", "ratios", "slowest", "regions", "ranks", "streams",
    "messages", "critical_path.classes", "critical_path.ranks", "real_path.classes",
    "real_path.ranks", "predictions", "gaps", "missed", "throttled", "open_spans",
    "taskpools", "figures", NULL};
/* clang-format on */

static void add_durations(document_t *document, const distribution_t *durations)
{
    document_uint(document, NULL, durations->count);
    document_int(document, NULL, durations->total);
    document_real_if(document, NULL, true, distribution_mean(durations));
    document_int(document, NULL, durations->median);
    document_int(document, NULL, durations->p99);
    document_int(document, NULL, durations->max);
    document_bool(document, NULL, durations->count <= DISTRIBUTION_EXACT);
}

static void describe_types(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "types",
                        "name,role," DURATIONS ",spans,exclusive_ns,running_ns,blocked_ns,ready_ns,"
                        "gflops,run_gflops");
    for (size_t i = 0; i < analysis->type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        bool is_task = figures->role == PARSEC_PROF_ROLE_TASK, has_rate = figures->flops > 0;
        uint64_t count = figures->durations.count;
        document_text(document, NULL, figures->type->name);
        document_text(document, NULL, pp_role_name(figures->role));
        add_durations(document, &figures->durations);
        document_uint(document, NULL, figures->spans);
        document_int(document, NULL, figures->exclusive);
        document_int_if(document, NULL, is_task, figures->running);
        document_int_if(document, NULL, is_task, figures->blocked);
        document_int_if(document, NULL, is_task && analysis->has_ready, figures->ready);
        document_real_if(document, NULL, has_rate, flop_rate(figures, count, own_time(figures)));
        document_real_if(document, NULL, has_rate, flop_rate(figures, count, analysis->elapsed));
    }
    document_close_table(document);
}

static void describe_taskpools(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "taskpools", "taskpool,name,tasks,total_ns,begin_ns,elapsed_ns");
    for (size_t i = 0; i < analysis->taskpools.count; i++) {
        const taskpool_t *taskpool = &analysis->taskpools.items[i];
        document_uint(document, NULL, (uint32_t)taskpool->id);
        document_value(document, NULL, taskpool_name(analysis, taskpool));
        document_uint(document, NULL, taskpool->tasks);
        document_int(document, NULL, taskpool->time);
        document_int(document, NULL, taskpool->begin);
        document_int(document, NULL, taskpool->end - taskpool->begin);
    }
    document_close_table(document);
}

static void describe_groups(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "groups", "type,field,value," DURATIONS ",gflops");
    for (size_t i = 0; i < analysis->groups.count; i++) {
        const group_t *group = &analysis->groups.items[i];
        const type_figures_t *figures = &analysis->types.items[group->type];
        document_text(document, NULL, figures->type->name);
        document_text(document, NULL, figures->group_by);
        document_value(document, NULL, group->value);
        add_durations(document, &group->durations);
        document_real_if(document, NULL, figures->flops > 0,
                         flop_rate(figures, group->durations.count, group->durations.total));
    }
    document_close_table(document);
}

static void describe_counters(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "counters", "type,counter,sum,spans");
    for (size_t i = 0; i < analysis->type_order.count; i++) {
        const type_figures_t *figures = type_at(analysis, i);
        for (size_t k = 0; figures->counters && k < analysis->nb_counters; k++) {
            if (!figures->counters[k].spans)
                continue;
            document_text(document, NULL, figures->type->name);
            document_text(document, NULL, dbp_run_counter(analysis->run, k));
            document_int(document, NULL, figures->counters[k].sum);
            document_uint(document, NULL, figures->counters[k].spans);
        }
    }
    document_close_table(document);
}

static void describe_ratios(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "ratios", "type,ratio,value");
    for (size_t i = 0; i < analysis->type_order.count; i++) {
        counter_ratio_t result;
        for (size_t position = 0;
             ratios_next(analysis, type_at(analysis, i), &position, &result);) {
            document_text(document, NULL, type_at(analysis, i)->type->name);
            document_text(document, NULL, result.key);
            document_real_if(document, NULL, true, result.value);
        }
    }
    document_close_table(document);
}

static void describe_instances(document_t *document, const analysis_t *analysis, const char *key,
                               const instances_t *instances)
{
    document_open_table(document, key, INSTANCE);
    for (size_t i = 0; i < instances->count; i++) {
        const instance_t *instance = &instances->items[i];
        document_text(document, NULL, analysis->types.items[instance->type].type->name);
        document_uint(document, NULL, instance->id);
        document_int(document, NULL, instance->taskpool);
        document_int(document, NULL, instance->rank);
        document_int(document, NULL, instance->stream);
        document_int(document, NULL, instance->begin);
        document_int(document, NULL, instance->duration);
        document_parameters(document, analysis, instance);
        if (instance->name)
            document_text(document, NULL, instance->name);
        else
            document_value(document, NULL, (value_t){.kind = VALUE_ABSENT});
    }
    document_close_table(document);
}

static void describe_regions(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "regions", "name,depth,count,total_ns,exclusive_ns");
    for (uint32_t i = analysis->first_region; i != NONE; i = region_after(analysis, i)) {
        const region_t *region = &analysis->regions.items[i];
        document_text(document, NULL, analysis->types.items[region->type].type->name);
        document_uint(document, NULL, region->depth);
        document_uint(document, NULL, region->count);
        document_int(document, NULL, region->total);
        document_int(document, NULL, region->exclusive);
    }
    document_close_table(document);
}

/* In a table, the keys are the columns'. */
static void add_times(document_t *document, const int64_t *time)
{
    document_int(document, "task_ns", time[STATE_TASK]);
    document_int(document, "region_ns", time[STATE_REGION]);
    document_int(document, "runtime_ns", time[STATE_RUNTIME]);
    document_int(document, "communication_ns", time[STATE_COMMUNICATION]);
    document_int(document, "idle_ns", time[STATE_IDLE]);
}

static void add_idle(document_t *document, const analysis_t *analysis, const int64_t *idle)
{
    document_int_if(document, "idle_ready_ns", analysis->has_ready, idle[IDLE_READY]);
    document_int_if(document, "idle_local_ns", analysis->has_ready, idle[IDLE_LOCAL]);
    document_int_if(document, "idle_remote_ns", analysis->has_ready, idle[IDLE_REMOTE]);
}

static void describe_ranks(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "ranks",
                        "rank,hostname,workers," TIMES ",idle_ready_ns,idle_local_ns,"
                        "idle_remote_ns,messaging_ns,clock_offset_ns,complete");
    for (size_t i = 0; i < analysis->ranks.count; i++) {
        const rank_figures_t *rank = &analysis->ranks.items[i];
        document_int(document, NULL, rank->node->rank);
        document_text(document, NULL, rank->node->hostname);
        document_uint(document, NULL, rank->workers);
        add_times(document, rank->time);
        add_idle(document, analysis, rank->idle);
        document_int(document, NULL, rank->messaging);
        document_int(document, NULL, rank->node->clock_offset);
        document_bool(document, NULL, rank->node->is_complete);
    }
    document_close_table(document);
}

static void describe_streams(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "streams", "rank,stream,name,role,is_worker,tasks," TIMES);
    for (size_t i = 0; i < analysis->lanes.count; i++) {
        const lane_t *lane = &analysis->lanes.items[i];
        document_int(document, NULL, analysis->ranks.items[lane->rank].node->rank);
        document_int(document, NULL, lane->stream->id);
        document_text(document, NULL, lane->stream->description);
        document_text(document, NULL, pp_stream_role_name(lane->stream->role));
        document_bool(document, NULL, lane->is_worker);
        document_uint(document, NULL, lane->tasks);
        add_times(document, lane->time);
    }
    document_close_table(document);
}

static void describe_traffic(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "messages", "from,to,count,bytes");
    for (size_t i = 0; i < analysis->traffic.count; i++) {
        const traffic_t *pair = &analysis->traffic.items[i];
        document_int(document, NULL, pair->from);
        document_int(document, NULL, pair->to);
        document_uint(document, NULL, pair->messages);
        document_uint(document, NULL, pair->bytes);
    }
    document_close_table(document);
}

static void add_share(document_t *document, const path_share_t *share)
{
    document_uint(document, NULL, share->tasks);
    document_int(document, NULL, share->time);
}

static void describe_path(document_t *document, const analysis_t *analysis, analysis_path_t index)
{
    const path_t *path = &analysis->paths[index];
    bool known = analysis->has_graph;
    document_open_object(document, index == ANALYSIS_REAL_PATH ? "real_path" : "critical_path");
    document_int_if(document, "tasks", known, (int64_t)path->total.tasks);
    document_int_if(document, "task_ns", known, path->total.time);
    if (index == ANALYSIS_REAL_PATH) {
        document_int_if(document, "runtime_ns", known, analysis->delays[DELAY_RUNTIME]);
        document_int_if(document, "queued_ns", known, queued_time(analysis));
        document_int_if(document, "message_ns", known, analysis->delays[DELAY_MESSAGE]);
    }
    document_int_if(document, "rank_changes", known, (int64_t)path->rank_changes);
    document_bool(document, "complete", known && !path->incomplete);
    document_open_table(document, "classes", "name,tasks,task_ns");
    for (size_t i = 0; i < analysis->type_order.count; i++)
        if (type_at(analysis, i)->paths[index].tasks) {
            document_text(document, NULL, type_at(analysis, i)->type->name);
            add_share(document, &type_at(analysis, i)->paths[index]);
        }
    document_close_table(document);
    document_open_table(document, "ranks", "rank,tasks,task_ns");
    for (size_t i = 0; i < analysis->ranks.count; i++)
        if (analysis->ranks.items[i].paths[index].tasks) {
            document_int(document, NULL, analysis->ranks.items[i].node->rank);
            add_share(document, &analysis->ranks.items[i].paths[index]);
        }
    document_close_table(document);
    document_close_object(document);
}

static void describe_predictions(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "predictions", "workers,sped_up,elapsed_ns");
    for (size_t i = 0; i < analysis->predictions.count; i++) {
        const prediction_t *prediction = &analysis->predictions.items[i];
        document_int_if(document, NULL, prediction->workers, prediction->workers);
        document_bool(document, NULL, prediction->sped_up);
        document_int(document, NULL, prediction->elapsed);
    }
    document_close_table(document);
    if (!analysis->predictions.count)
        return;
    prose_t prose = {0};
    prose_add_assumptions(&prose, analysis);
    document_open_object(document, "model");
    document_int(document, "task_overhead_ns", analysis->task_overhead);
    document_int(document, "message_ns", analysis->message_delay);
    document_text(document, "assumptions", prose.text);
    document_close_object(document);
}

static void describe_head(document_t *document, const analysis_t *analysis)
{
    int64_t chain = analysis->paths[ANALYSIS_CRITICAL_PATH].total.time;
    prose_t prose = {0};
    prose_add_verdict(&prose, analysis);
    document_int(document, "version", 1);
    document_text(document, "bound", verdict_key(analysis));
    document_text(document, "verdict", prose.text);
    document_int(document, "elapsed_ns", analysis->elapsed);
    document_text(document, "time_axis", pp_axis_name(analysis->run));
    document_int(document, "begin_ns", analysis->begin);
    document_int(document, "startup_ns", analysis->startup);
    document_int(document, "shutdown_ns", analysis->shutdown);
    document_uint(document, "tasks", analysis->tasks);
    document_int(document, "work_ns", analysis->work);
    document_int_if(document, "critical_path_ns", analysis->has_graph, chain);
    document_real_if(document, "parallelism", chain > 0,
                     ratio((double)analysis->work, (double)chain));

    document_open_object(document, "breakdown");
    document_int(document, "work_ns", analysis->ideal);
    for (int cause = 0; cause < NB_LOSSES; cause++)
        document_int(document, word("%s_ns", bound_keys[cause]).text, analysis->lost[cause]);
    document_close_object(document);

    document_open_object(document, "workers");
    document_uint(document, "count", analysis->workers);
    add_times(document, analysis->time);
    add_idle(document, analysis, analysis->idle);
    document_real_if(document, "imbalance", true, analysis->worker_imbalance);
    document_real_if(document, "rank_imbalance", true, analysis->rank_imbalance);
    document_close_object(document);
}

static void describe_throttled(document_t *document, const analysis_t *analysis)
{
    document_open_table(document, "throttled", "type,from_ns,counted,ranks");
    for (size_t i = 0; i < analysis->types.count; i++) {
        const type_figures_t *figures = &analysis->types.items[i];
        if (!figures->throttled_ranks)
            continue;
        document_text(document, NULL, figures->type->name);
        document_int(document, NULL, figures->throttled_from);
        document_uint(document, NULL, figures->throttled);
        document_uint(document, NULL, figures->throttled_ranks);
    }
    document_close_table(document);
}

void document_losses(document_t *document, const analysis_t *analysis)
{
    const losses_t *losses = &analysis->losses;
    document_open_table(document, "gaps", "cause,count,total_ns,events");
    for (size_t i = 0; i < losses->gaps.count; i++) {
        document_text(document, NULL, losses->gaps.items[i].cause);
        document_uint(document, NULL, losses->gaps.items[i].gaps);
        document_int(document, NULL, losses->gaps.items[i].time);
        document_uint(document, NULL, losses->gaps.items[i].events);
    }
    document_close_table(document);

    document_open_table(document, "missed", "reason,first_rank,ranks");
    for (size_t i = 0; i < losses->missed.count; i++) {
        document_text(document, NULL, losses->missed.items[i].reason);
        document_int(document, NULL, losses->missed.items[i].first_rank);
        document_uint(document, NULL, losses->missed.items[i].ranks);
    }
    document_close_table(document);
}

static void describe_recording(document_t *document, const analysis_t *analysis)
{
    const losses_t *losses = &analysis->losses;
    document_open_object(document, "recorder");
    document_uint(document, "events", analysis->cost.events);
    document_int_if(document, "estimated_ns", analysis->cost.known, analysis->cost.in_threads);
    document_int_if(document, "io_cpu_ns", analysis->cost.io_cpu, analysis->cost.io_cpu);
    document_close_object(document);

    document_open_object(document, "lost");
    document_bool(document, "any", losses->any);
    document_uint(document, "dropped_events", losses->dropped);
    document_uint(document, "open_spans", losses->nb_open_spans);
    document_uint(document, "errors", losses->errors);
    document_uint(document, "incomplete_ranks", losses->incomplete_ranks);
    document_uint(document, "unrecorded_tasks", losses->unrecorded_tasks);
    document_uint(document, "unfinished_tasks", losses->unfinished_tasks);
    document_uint(document, "untraced_tasks", losses->untraced_tasks);
    document_uint(document, "cyclic_links", losses->broken_cycles);
    document_uint(document, "missed", losses->missed.count);
    document_close_object(document);

    document_losses(document, analysis);
    describe_throttled(document, analysis);
    describe_instances(document, analysis, "open_spans", &losses->open_spans);
}

void report_describe(document_t *document, const void *subject)
{
    const analysis_t *analysis = subject;
    describe_head(document, analysis);
    describe_path(document, analysis, ANALYSIS_CRITICAL_PATH);
    describe_path(document, analysis, ANALYSIS_REAL_PATH);
    describe_predictions(document, analysis);
    describe_types(document, analysis);
    describe_taskpools(document, analysis);
    describe_figures(document, analysis);
    describe_groups(document, analysis);
    describe_counters(document, analysis);
    describe_ratios(document, analysis);
    describe_instances(document, analysis, "slowest", &analysis->slowest);
    describe_regions(document, analysis);
    describe_ranks(document, analysis);
    describe_streams(document, analysis);
    describe_traffic(document, analysis);
    describe_recording(document, analysis);
}

void report_json(const analysis_t *analysis, size_t max_rows, FILE *out)
{
    document_write_json(report_describe, analysis, max_rows, out);
}
