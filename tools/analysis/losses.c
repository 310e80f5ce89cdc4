/* What the trace lacks, and what recording it cost. */
#include "tools/analysis/workspace.h"
#include "tools/cli/information.h"

/* An estimate: the true cost depends on the payload and on the caches. */
#define CLOCK_READS_PER_EVENT 1.3

static void add_throttling(type_figures_t *figures, const dbp_gap_t *gap)
{
    if (figures->throttled_ranks++ == 0 || gap->begin < figures->throttled_from)
        figures->throttled_from = gap->begin;
    figures->throttled += gap->count;
}

void losses_add_gap(analysis_t *analysis, const dbp_gap_t *gap)
{
    losses_t *losses = &analysis->losses;
    if ((size_t)gap->type < analysis->types.count && strcmp(gap->cause, "throttled") == 0)
        add_throttling(&analysis->types.items[gap->type], gap);
    size_t i = 0;
    while (i < losses->gaps.count && strcmp(losses->gaps.items[i].cause, gap->cause) != 0)
        i++;
    if (i == losses->gaps.count &&
        !allocated(analysis, pp_array_add(&losses->gaps, (gap_sum_t){.cause = gap->cause})))
        return;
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
}

void losses_add_error(analysis_t *analysis, int32_t rank, const dbp_error_t *error)
{
    losses_t *losses = &analysis->losses;
    losses->any = true;
    if (!error->is_open_span || error->type < 0) {
        losses->errors++;
        return;
    }
    if (losses->nb_open_spans++ >= MAX_OPEN_SPANS)
        return;
    instance_t *span = pp_array_push(&losses->open_spans);
    if (!allocated(analysis, span))
        return;
    *span = (instance_t){.begin = error->time,
                         .duration = error->end - error->time,
                         .id = error->id,
                         .rank = rank,
                         .stream = error->stream,
                         .taskpool = error->taskpool,
                         .type = error->type,
                         .name = error->task_name};
    instance_keep_payload(analysis, span, error->payload);
}

/* The newest value of a key as a number, or -1. */
static double information(const dbp_node_t *node, const char *key)
{
    const char *text = PP_INFORMATION(node, key);
    double value = text ? strtod(text, NULL) : -1;
    return value >= 0 && value < 1e18 ? value : -1;
}

static void add_cost(recorder_cost_t *cost, const dbp_node_t *node)
{
    uint64_t events = 0;
    for (size_t i = 0; i < node->nb_streams; i++)
        events += node->streams[i].nb_events;
    cost->events += events;
    double clock = information(node, "recorder_clock_ns");
    double io = information(node, "recorder_io_cpu_ns");
    cost->known |= clock >= 0;
    if (clock >= 0)
        cost->in_threads += (int64_t)((double)events * CLOCK_READS_PER_EVENT * clock);
    if (io >= 0)
        cost->io_cpu += (int64_t)io;
}

/* Equal sentences have one address in a run. */
static void list_missed(analysis_t *analysis)
{
    losses_t *losses = &analysis->losses;
    pp_map_t rows = PP_MAP(const char *, size_t);
    for (size_t i = 0; i < analysis->ranks.count; i++) {
        const dbp_node_t *node = analysis->ranks.items[i].node;
        for (size_t j = 0; j < node->nb_missed && !analysis->workspace->error; j++) {
            bool is_new;
            size_t *row = pp_map_put(&rows, &node->missed[j], &is_new);
            missed_t first = {node->missed[j], node->rank, 0};
            if (!allocated(analysis, row && (!is_new || pp_array_add(&losses->missed, first))))
                break;
            if (is_new)
                *row = losses->missed.count - 1;
            losses->missed.items[*row].ranks++;
        }
    }
    pp_map_free(&rows);
}

void losses_finish(analysis_t *analysis)
{
    losses_t *losses = &analysis->losses;
    uint64_t recovered_ranks = 0;
    for (size_t i = 0; i < analysis->ranks.count; i++) {
        const dbp_node_t *node = analysis->ranks.items[i].node;
        recovered_ranks += node->is_recovered != 0;
        losses->dropped += node->nb_dropped;
        losses->incomplete_ranks += !node->is_complete;
        add_cost(&analysis->cost, node);
    }
    for (size_t i = 0; i < analysis->types.count; i++) {
        const type_figures_t *figures = &analysis->types.items[i];
        losses->lacks_links |= figures->spans && figures->type->flags & DBP_TYPE_PARTLY_LINKED;
    }
    list_missed(analysis);
    losses->any |= losses->dropped || !dbp_run_is_whole(analysis->run);
    /* Each of those ranks has one error, which says that it was cut off. */
    losses->is_only_cut_off = recovered_ranks && recovered_ranks == losses->incomplete_ranks &&
                              recovered_ranks == losses->errors && !losses->dropped &&
                              !losses->missed.count && !losses->has_gap_with_loss;
}

void losses_free(losses_t *losses)
{
    pp_array_free(&losses->gaps);
    pp_array_free(&losses->missed);
    instances_free(&losses->open_spans);
}
