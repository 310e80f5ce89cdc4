/* The report's tables of the diagnosis. report.c names them with the others. */
#include "tools/dbpreader/information.h"
#include "tools/tables/fail.h"
#include "tools/tables/report.h"

#define BREAKDOWN_COLUMNS(X)                                                                       \
    X("work_ns", INT64, diagnosis->ideal)                                                          \
    X("critical_path_ns", INT64, diagnosis->lost[CAUSE_CRITICAL_PATH])                             \
    X("imbalance_ns", INT64, diagnosis->lost[CAUSE_IMBALANCE])                                     \
    X("serial_ns", INT64, diagnosis->lost[CAUSE_SERIAL])                                           \
    X("contention_ns", INT64, diagnosis->lost[CAUSE_CONTENTION])                                   \
    X("runtime_overhead_ns", INT64, diagnosis->lost[CAUSE_RUNTIME])                                \
    X("communication_ns", INT64, diagnosis->lost[CAUSE_COMMUNICATION])                             \
    X("stalled_workers_ns", INT64, diagnosis->lost[CAUSE_STALLS])                                  \
    X("device_starved_ns", INT64, diagnosis->lost[CAUSE_DEVICE_STARVED])                           \
    X("device_transfer_ns", INT64, diagnosis->lost[CAUSE_DEVICE_TRANSFER])                         \
    X("profiler_ns", INT64, diagnosis->lost[CAUSE_PROFILER])                                       \
    X("unexplained_ns", INT64, diagnosis->lost[CAUSE_UNEXPLAINED])                                 \
    X("outside_phases_ns", INT64, diagnosis->outside)

void list_breakdown(sink_t *sink, const void *subject)
{
    const diagnosis_t *diagnosis = &((const analysis_t *)subject)->diagnosis;
    ONLY_ROW(sink, BREAKDOWN_COLUMNS);
}

#define FINDING_COLUMNS(X)                                                                         \
    X("cause", TEXT, cause_key(finding->cause))                                                    \
    X("where", TEXT, where.text)                                                                   \
    X("ranks", TEXT, sink->takes_objects ? list : text_value(ranks.text))                          \
    X("lost_ns", INT64, finding->lost)                                                             \
    X("gain_ns", NUMBER, VALUE_IF(finding->gain != UNKNOWN_GAIN, finding->gain))                   \
    X("advice", TEXT, advice.text)

/* The ranks are a list in JSON, and elsewhere text such as "0,4-7". */
void list_findings(sink_t *sink, const void *subject)
{
    enum { MOST_RUNS_OF_RANKS = 200 };
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, FINDING_COLUMNS);
    EACH (finding, analysis->diagnosis.findings) {
        prose_t where = {.is_data = true}, advice = {.is_data = true}, ranks = {0};
        prose_add_where(&where, analysis, finding);
        prose_add_advice(&advice, analysis, finding);
        prose_add_ranks(&ranks, finding, MOST_RUNS_OF_RANKS);
        value_t *numbers = allocate(finding->ranks.count, sizeof *numbers);
        value_t list = {.kind = VALUE_LIST, .items = numbers};
        EACH (rank, finding->ranks)
            numbers[list.length++] = int_value(*rank);
        ADD_ROW(sink, FINDING_COLUMNS);
        free(numbers);
    }
}

#define CAVEAT_COLUMNS(X)                                                                          \
    X("kind", TEXT, caveat_key(caveat->kind))                                                      \
    X("text", TEXT, text.text) X("in_verdict", BOOLEAN, caveat->is_serious)

void list_caveats(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, CAVEAT_COLUMNS);
    EACH (caveat, analysis->diagnosis.caveats) {
        prose_t text = {.is_data = true};
        prose_add_caveat(&text, analysis, caveat);
        ADD_ROW(sink, CAVEAT_COLUMNS);
    }
}

#define WAIT_COLUMNS(X)                                                                            \
    X("where", TEXT, where.text)                                                                   \
    X("kind", TEXT, wait_kind_name(site->kind))                                                    \
    X("count", INT64, count_waits(analysis, site))                                                 \
    X("wait_ns", INT64, site->wait)                                                                \
    X("transfer_ns", INT64, site->transfer)                                                        \
    X("bytes", UINT64, analysis->tally.places.items[site->place].bytes)

void list_waits(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, WAIT_COLUMNS);
    EACH (site, analysis->diagnosis.waits) {
        prose_t where = {.is_data = true};
        prose_add_wait(&where, analysis, site);
        ADD_ROW(sink, WAIT_COLUMNS);
    }
}

#define EFFICIENCY_COLUMNS(X)                                                                      \
    X("parallel", REAL, VALUE_IF(is_known, efficiency->parallel))                                  \
    X("load_balance", REAL, VALUE_IF(is_known, efficiency->load_balance))                          \
    X("communication", REAL, VALUE_IF(is_known, efficiency->communication))                        \
    X("serialisation", REAL, VALUE_IF(is_known, efficiency->serialisation))                        \
    X("transfer", REAL, VALUE_IF(is_known, efficiency->transfer))                                  \
    X("mpi", REAL, VALUE_IF(is_known && efficiency->is_hybrid, efficiency->mpi))                   \
    X("threads", REAL, VALUE_IF(is_known && efficiency->is_hybrid, efficiency->threads))

void list_efficiency(sink_t *sink, const void *subject)
{
    const efficiency_t *efficiency = &((const analysis_t *)subject)->diagnosis.efficiency;
    bool is_known = efficiency->parallel > 0;
    ONLY_ROW(sink, EFFICIENCY_COLUMNS);
}

#define PHASE_COLUMNS(X)                                                                           \
    X("taskpool", INT64, (uint32_t)taskpool->id)                                                   \
    X("classes", TEXT, sink->takes_objects ? list : text_value(classes.text))                      \
    X("begin_ns", INT64, taskpool->begin)                                                          \
    X("end_ns", INT64, taskpool->end)                                                              \
    X("tasks", INT64, taskpool->tasks)                                                             \
    X("work_ns", INT64, taskpool->time)                                                            \
    X("bound", TEXT, cause_key(phase ? phase->bound : analysis->diagnosis.bound))                  \
    X("matters", BOOLEAN, phase && phase->matters)

static int compare_begins(const void *first, const void *second)
{
    const taskpool_t *a = first, *b = second;
    return a->begin != b->begin ? PP_COMPARE(a->begin, b->begin) : PP_COMPARE(a->id, b->id);
}

static void add_phase(sink_t *sink, const analysis_t *analysis, const taskpool_t *taskpool)
{
    const phase_t *phase = phase_at(&analysis->diagnosis, taskpool->begin);
    value_t names[MAX_PHASE_CLASSES], list = {.kind = VALUE_LIST, .items = names};
    prose_t classes = {0};
    for (; list.length < taskpool->nb_classes; list.length++) {
        const char *name = analysis->tally.types.items[taskpool->classes[list.length]].type->name;
        names[list.length] = text_value(name);
        prose_add(&classes, "%s%s", list.length ? ", " : "", name);
    }
    ADD_ROW(sink, PHASE_COLUMNS);
}

void list_phases(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    size_t count = analysis->tally.taskpools.count;
    taskpool_t *taskpools = allocate(count, sizeof *taskpools);
    for (size_t i = 0; i < count; i++)
        taskpools[i] = analysis->tally.taskpools.items[i];
    qsort(taskpools, count, sizeof *taskpools, compare_begins);
    BEGIN_TABLE(sink, PHASE_COLUMNS);
    for (size_t i = 0; i < count; i++)
        add_phase(sink, analysis, &taskpools[i]);
    free(taskpools);
}

#define STATE_COLUMNS(X)                                                                           \
    X("rank", INT32, analysis->workers.ranks.items[stream->rank].node->rank)                       \
    X("stream", INT32, stream->definition->id)                                                     \
    X("own_ns", INT64, states->time[ACTIVITY_OWN])                                                 \
    X("runtime_ns", INT64, states->time[ACTIVITY_RUNTIME])                                         \
    X("waiting_ns", INT64, states->time[ACTIVITY_WAITING])                                         \
    X("transfer_ns", INT64, states->time[ACTIVITY_TRANSFER])                                       \
    X("profiler_ns", INT64, states->time[ACTIVITY_PROFILER])                                       \
    X("stalled_ns", INT64, states->time[ACTIVITY_STALLED])                                         \
    X("absent_ns", INT64, absent)                                                                  \
    X("asleep_ns", NUMBER, VALUE_IF(states->is_scheduled, states->asleep))                         \
    X("on_cpu_ns", NUMBER, VALUE_IF(states->is_scheduled, states->on_cpu))                         \
    X("in_queue_ns", NUMBER, VALUE_IF(states->is_scheduled, states->in_queue))                     \
    X("cpus", TEXT, PP_INFORMATION(stream->definition, "cpus"))

void list_states(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, STATE_COLUMNS);
    EACH (stream, analysis->workers.streams) {
        const worker_states_t *states =
            &analysis->diagnosis.by_stream[stream - analysis->workers.streams.items];
        int64_t absent = analysis->tally.elapsed;
        for (activity_t activity = 0; activity < NB_ACTIVITIES; activity++)
            absent -= states->time[activity];
        if (stream->is_worker)
            ADD_ROW(sink, STATE_COLUMNS);
    }
}
