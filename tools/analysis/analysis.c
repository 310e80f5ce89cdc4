/* Sets an analysis up, hands each item to the part that wants it, and runs the final steps. */
#include "tools/analysis/workspace.h"

#include "base/files/file.h"
#include "tools/cli/console.h"

int workspace_check(const analysis_t *analysis)
{
    int error = analysis->workspace->error;
    if (error == -ENOMEM)
        pp_complain("out of memory: select less of the trace with --from, --to or --ranks");
    else if (error == -EOVERFLOW)
        pp_complain("the trace has too many tasks or links: select fewer with --from, --to or "
                    "--ranks");
    else if (error)
        pp_complain(PP_TEMP_FAILURE(analysis->options.spill_folder, error));
    return error ? -1 : 0;
}

static bool list_rank(analysis_t *analysis, const dbp_node_t *node)
{
    rank_figures_t rank = {
        .node = node, .first_lane = (uint32_t)analysis->lanes.count, .last_task_end = INT64_MIN};
    for (size_t i = 0; i < node->nb_streams; i++) {
        lane_t lane = {.stream = &node->streams[i], .rank = (uint32_t)analysis->ranks.count};
        if (!pp_array_add(&analysis->lanes, lane))
            return false;
    }
    return pp_array_add(&analysis->ranks, rank);
}

analysis_t *analysis_begin(dbp_run_t *run, const analysis_options_t *options)
{
    analysis_t *analysis = calloc(1, sizeof *analysis);
    workspace_t *workspace = analysis ? calloc(1, sizeof *workspace) : NULL;
    if (!workspace) {
        pp_out_of_memory();
        free(analysis);
        return NULL;
    }
    analysis->run = run;
    analysis->workspace = workspace;
    if (options)
        analysis->options = *options;
    journal_init(&workspace->timeline.journal, analysis->options.spill_folder, &workspace->error);
    journal_init(&workspace->critical_steps, analysis->options.spill_folder, &workspace->error);
    tally_begin(analysis);
    links_begin(analysis);
    const dbp_node_t *node;
    for (size_t i = 0; !workspace->error && (node = dbp_run_node(run, i)); i++)
        allocated(analysis, list_rank(analysis, node));
    if (workspace_check(analysis) < 0) {
        analysis_free(analysis);
        return NULL;
    }
    return analysis;
}

static void end_rank(analysis_t *analysis)
{
    sweep_advance(analysis, INT64_MAX);
    tally_end_rank(analysis);
    analysis->workspace->rank++;
}

static void add_span(analysis_t *analysis, int32_t rank, const dbp_span_t *span)
{
    workspace_t *workspace = analysis->workspace;
    while (analysis->ranks.items[workspace->rank].node->rank != rank)
        end_rank(analysis);
    workspace->nb_rows = span->row + 1;
    sweep_advance(analysis, span->begin);
    sweep_span(analysis, span, tally_span(analysis, span));
    if (analysis->types.items[span->type].role == PARSEC_PROF_ROLE_COMMUNICATION)
        links_add_receipt(analysis, rank, span);
}

int analysis_add(analysis_t *analysis, const dbp_item_t *item)
{
    switch (item->kind) {
    case DBP_ITEM_SPAN:
        add_span(analysis, item->rank, &item->span);
        break;
    case DBP_ITEM_COUNTERS:
        tally_counters(analysis, &item->counters);
        break;
    case DBP_ITEM_LINK:
        links_add(analysis, &item->link);
        break;
    case DBP_ITEM_READY:
        links_add_ready(analysis, &item->ready);
        break;
    case DBP_ITEM_GAP:
        losses_add_gap(analysis, &item->gap);
        break;
    case DBP_ITEM_ERROR:
        losses_add_error(analysis, item->rank, &item->error);
        break;
    default:
        break;
    }
    return analysis->workspace->error ? workspace_check(analysis) : 0;
}

int analysis_finish(analysis_t *analysis)
{
    static void (*const steps[])(analysis_t *) = {
        end_rank,     tally_finish,  taskpools_finish,  groups_finish, regions_finish,
        links_finish, losses_finish, occupancy_measure, graph_analyse, verdict_reach,
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !analysis->workspace->error; i++)
        steps[i](analysis);
    return workspace_check(analysis);
}

static int read_items(analysis_t *analysis)
{
    const dbp_item_t *item;
    int status;
    for (uint64_t count = 1; (status = dbp_run_next(analysis->run, &item)) > 0; count++) {
        if (analysis_add(analysis, item) < 0)
            return -1;
        if (count % 65536 == 0)
            pp_progress("reading", dbp_run_progress(analysis->run));
    }
    return status < 0 ? -1 : analysis_finish(analysis);
}

analysis_t *analysis_read(dbp_run_t *run, const analysis_options_t *options)
{
    analysis_t *analysis = analysis_begin(run, options);
    if (analysis && read_items(analysis) < 0) {
        analysis_free(analysis);
        analysis = NULL;
    }
    pp_progress_end();
    return analysis;
}

void analysis_free(analysis_t *analysis)
{
    if (!analysis)
        return;
    workspace_t *workspace = analysis->workspace;
    tally_free(analysis);
    sweep_free(&workspace->sweep);
    links_free(&workspace->links);
    journal_free(&workspace->timeline.journal);
    journal_free(&workspace->critical_steps);
    losses_free(&analysis->losses);
    for (int path = 0; path < NB_PATHS; path++) {
        free(workspace->marks[path].pieces);
        pp_array_free(&workspace->marks[path].rows);
    }
    pp_array_free(&analysis->regions);
    pp_array_free(&analysis->lanes);
    pp_array_free(&analysis->ranks);
    pp_array_free(&analysis->traffic);
    pp_array_free(&analysis->predictions);
    free(workspace);
    free(analysis);
}
