/* What the trace lacks, and what recording it cost. */
#include "tools/analysis/passes.h"
#include "tools/dbpreader/information.h"

/* An estimate: the true cost depends on the payload and on the caches. */
#define CLOCK_READS_PER_EVENT 1.3

static void add_throttling(throttling_t *throttling, const dbp_gap_t *gap)
{
    if (throttling->ranks++ == 0 || gap->begin < throttling->from)
        throttling->from = gap->begin;
    throttling->spans += gap->count;
}

int losses_add_gap(const tally_t *tally, const dbp_gap_t *gap, losses_t *losses)
{
    if ((size_t)gap->type < tally->types.count && strcmp(gap->cause, "throttled") == 0)
        add_throttling(&losses->throttled[gap->type], gap);
    size_t i = 0;
    while (i < losses->gaps.count && strcmp(losses->gaps.items[i].cause, gap->cause) != 0)
        i++;
    if (i == losses->gaps.count && !pp_array_add(&losses->gaps, (gap_sum_t){.cause = gap->cause}))
        return -ENOMEM;
    gap_sum_t *sum = &losses->gaps.items[i];
    sum->gaps++;
    sum->events += gap->count;
    sum->time += gap->end - gap->begin;
    /* A wait for the recorder loses nothing, and neither does a type that was stopped and then did
     * not occur. Any other gap hides events, whether or not they could be counted. */
    bool is_chosen = strcmp(gap->cause, "paused") == 0 || strcmp(gap->cause, "throttled") == 0;
    losses->has_accidental_gap |= !is_chosen && strcmp(gap->cause, "blocked") != 0;
    losses->has_gap_with_loss |=
        losses->has_accidental_gap || gap->count || strcmp(gap->cause, "paused") == 0;
    losses->any |= losses->has_gap_with_loss;
    return 0;
}

int losses_add_error(const tally_t *tally, int32_t rank, const dbp_error_t *error, losses_t *losses)
{
    losses->any = true;
    if (!error->is_open_span || error->type < 0) {
        losses->errors++;
        return 0;
    }
    if (losses->nb_open_spans++ >= MAX_OPEN_SPANS)
        return 0;
    instance_t *span = pp_array_push(&losses->open_spans);
    if (!span)
        return -ENOMEM;
    *span = (instance_t){.begin = error->time,
                         .duration = error->end - error->time,
                         .id = error->id,
                         .rank = rank,
                         .stream = error->stream,
                         .taskpool = error->taskpool,
                         .type = error->type,
                         .name = error->task_name};
    return instance_keep_payload(tally, span, error->payload) ? 0 : -ENOMEM;
}

/* The newest value of a key as a number, or -1. */
static double information(const dbp_node_t *node, const char *key)
{
    const char *text = PP_INFORMATION(node, key);
    double value = text ? strtod(text, NULL) : -1;
    return value >= 0 && value < 1e18 ? value : -1;
}

int64_t losses_cost_of_events(const dbp_node_t *node, uint64_t events)
{
    double clock = information(node, "recorder_clock_ns");
    return clock < 0 ? 0 : (int64_t)((double)events * CLOCK_READS_PER_EVENT * clock);
}

int64_t losses_io_time(const dbp_node_t *node)
{
    return most((int64_t)information(node, "recorder_io_cpu_ns"), 0);
}

static void add_cost(recorder_cost_t *cost, const dbp_node_t *node)
{
    uint64_t events = 0;
    for (size_t i = 0; i < node->nb_streams; i++)
        events += node->streams[i].nb_events;
    cost->events += events;
    cost->known |= information(node, "recorder_clock_ns") >= 0;
    cost->in_threads += losses_cost_of_events(node, events);
    cost->io_cpu += losses_io_time(node);
}

/* Equal sentences have one address in a run. */
static int list_missed(const dbp_run_t *run, losses_t *losses)
{
    int error = 0;
    pp_map_t rows = PP_MAP(const char *, size_t);
    for (size_t i = 0; i < dbp_run_nb_nodes(run); i++) {
        const dbp_node_t *node = dbp_run_node(run, i);
        for (size_t j = 0; j < node->nb_missed && !error; j++) {
            bool is_new;
            size_t *row = pp_map_put(&rows, &node->missed[j], &is_new);
            missed_t first = {node->missed[j], node->rank, 0};
            if (!allocated(&error, row && (!is_new || pp_array_add(&losses->missed, first))))
                break;
            if (is_new)
                *row = losses->missed.count - 1;
            losses->missed.items[*row].ranks++;
        }
    }
    pp_map_free(&rows);
    return error;
}

int losses_finish(const dbp_run_t *run, const tally_t *tally, losses_t *losses,
                  recorder_cost_t *cost)
{
    uint64_t recovered_ranks = 0;
    for (size_t i = 0; i < dbp_run_nb_nodes(run); i++) {
        const dbp_node_t *node = dbp_run_node(run, i);
        recovered_ranks += node->is_recovered != 0;
        losses->dropped += node->nb_dropped;
        losses->incomplete_ranks += !node->is_complete;
        add_cost(cost, node);
    }
    for (size_t i = 0; i < tally->types.count; i++) {
        const type_figures_t *figures = &tally->types.items[i];
        losses->lacks_links |= figures->spans && figures->type->flags & DBP_TYPE_PARTLY_LINKED;
    }
    int status = list_missed(run, losses);
    losses->any |= losses->dropped || !dbp_run_is_whole(run);
    /* Each of those ranks has one error, which says that it was cut off. */
    losses->is_only_cut_off = recovered_ranks && recovered_ranks == losses->incomplete_ranks &&
                              recovered_ranks == losses->errors && !losses->dropped &&
                              !losses->missed.count && !losses->has_gap_with_loss;
    return status;
}

static bool is_filtered(const dbp_node_t *node)
{
    for (size_t i = 0; pp_filter_key(i); i++)
        if (PP_INFORMATION(node, pp_filter_key(i)))
            return true;
    return false;
}

bool losses_hide_tasks(const dbp_run_t *run, const tally_t *tally, const losses_t *losses)
{
    bool is_throttled = false, is_absent = losses->unrecorded_tasks > 0;
    for (size_t i = 0; i < tally->types.count; i++) {
        const type_figures_t *figures = &tally->types.items[i];
        is_throttled |= figures->role == PARSEC_PROF_ROLE_TASK && losses->throttled[i].spans;
        is_absent |= figures->role == PARSEC_PROF_ROLE_TASK && !figures->spans;
    }
    return is_throttled || (is_absent && is_filtered(dbp_run_node(run, 0)));
}

void losses_free(losses_t *losses)
{
    free(losses->throttled);
    pp_array_free(&losses->gaps);
    pp_array_free(&losses->missed);
    instances_free(&losses->open_spans);
}
