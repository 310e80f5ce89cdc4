/* Hands each item to the pass that wants it, and then runs the remaining passes in their order. */
#include "tools/analysis/diagnosis/diagnosis.h"
#include "tools/analysis/hang/hang.h"

#include "base/files/file.h"

#include <stdio.h>

/* What the passes hand on to one another, besides the results. */
typedef struct workspace {
    dbp_options_t reader;
    spans_t spans;
    timeline_t timeline;
    links_t links;
    calls_t calls;
    scheduling_t scheduling;
    watch_t watch;
    path_trace_t paths[NB_PATHS];
} workspace_t;

/* Sends the cause of a failure to the handler, and returns -1. */
static int fail(const dbp_options_t *reader, int status)
{
    char room[4096];
    const char *text = room;
    if (status == -ENOMEM)
        text = "out of memory: select less of the trace with --from, --to or --ranks";
    else if (status == -EOVERFLOW)
        text = "the trace has too many tasks or links: select fewer with --from, --to or --ranks";
    else
        snprintf(room, sizeof room, PP_TEMP_FAILURE(reader->spill_folder, status));
    if (reader->message)
        reader->message(DBP_LEVEL_FAILURE, text, reader->context);
    return -1;
}

/* Takes a pass's result. Returns -1 after a message if it failed, or if one of the stores has. */
static int check(const workspace_t *workspace, int status)
{
    const int errors[] = {status,
                          workspace->timeline.store.error,
                          workspace->links.store.error,
                          workspace->links.ready.error,
                          workspace->links.receipts.error,
                          workspace->calls.handovers.error,
                          workspace->scheduling.error,
                          workspace->paths[ANALYSIS_CRITICAL_PATH].steps.error};
    for (size_t i = 0; !status && i < sizeof errors / sizeof *errors; i++)
        status = errors[i];
    return status ? fail(&workspace->reader, status) : 0;
}

/* Allocates the results that have an entry for each type or rank. */
static int make_arrays(analysis_t *analysis)
{
    size_t nb_types = analysis->tally.types.count, nb_ranks = analysis->workers.ranks.count;
    int error = 0;
    for (path_t *path = analysis->paths; path < analysis->paths + NB_PATHS; path++) {
        path->by_type = allocate(&error, nb_types, sizeof *path->by_type);
        path->by_rank = allocate(&error, nb_ranks, sizeof *path->by_rank);
    }
    analysis->waits.by_type = allocate(&error, nb_types, sizeof(task_waits_t));
    analysis->waits.idle_by_rank = allocate(&error, nb_ranks, sizeof analysis->waits.idle);
    analysis->losses.throttled = allocate(&error, nb_types, sizeof(throttling_t));
    return error;
}

analysis_t *analysis_begin(dbp_run_t *run, const analysis_options_t *options)
{
    dbp_options_t reader = options && options->reader ? *options->reader : (dbp_options_t){0};
    analysis_t *analysis = calloc(1, sizeof *analysis);
    workspace_t *workspace = analysis ? calloc(1, sizeof *workspace) : NULL;
    if (!workspace) {
        fail(&reader, -ENOMEM);
        free(analysis);
        return NULL;
    }
    analysis->run = run;
    analysis->workspace = workspace;
    if (options)
        analysis->options = *options;
    workspace->reader = reader;
    workspace->spans = (spans_t){.run = run,
                                 .tally = &analysis->tally,
                                 .workers = &analysis->workers,
                                 .timeline = &workspace->timeline,
                                 .calls = &workspace->calls,
                                 .selection = &workspace->reader};
    workspace->timeline.store = workspace->calls.handovers = new_store(reader.spill_folder);
    workspace->timeline.tally = &analysis->tally;
    workspace->scheduling.folder = reader.spill_folder;
    workspace->watch = (watch_t){run, &analysis->tally, .workers = &analysis->workers};
    links_begin(&workspace->links, reader.spill_folder);
    for (int path = 0; path < NB_PATHS; path++)
        workspace->paths[path] = (path_trace_t){.figures = &analysis->paths[path],
                                                .lists_steps = path == ANALYSIS_CRITICAL_PATH,
                                                .steps = new_store(reader.spill_folder)};
    if (check(workspace, workers_list(run, &analysis->workers)) ||
        check(workspace, spans_begin(&workspace->spans, &analysis->options)) ||
        check(workspace, watch_begin(&workspace->watch)) ||
        check(workspace, make_arrays(analysis))) {
        analysis_free(analysis);
        return NULL;
    }
    return analysis;
}

static int add_item(analysis_t *analysis, const dbp_item_t *item)
{
    workspace_t *workspace = analysis->workspace;
    workers_t *workers = &analysis->workers;
    if (workspace->watch.streams)
        watch_add(&workspace->watch, item);
    switch (item->kind) {
    case DBP_ITEM_SPAN: {
        const dbp_type_t *type = analysis->tally.types.items[item->span.type].type;
        if (type->flags & DBP_TYPE_RECEIVES_OUTPUT)
            links_add_receipt(&workspace->links, item->rank, type, &item->span);
        return spans_add(&workspace->spans, item->rank, &item->span);
    }
    case DBP_ITEM_COUNTERS:
        return spans_add_counters(&workspace->spans, &item->counters);
    case DBP_ITEM_LINK:
        return links_add(&workspace->links, &item->link);
    case DBP_ITEM_READY:
        links_add_ready(&workspace->links, &item->ready);
        return 0;
    case DBP_ITEM_MARK:
        return spans_add_mark(&workspace->spans, item->rank, &item->mark);
    case DBP_ITEM_SCHEDULING: {
        uint32_t stream = workers_find_stream(workers, item->rank, item->scheduling.stream);
        if (stream != NONE)
            scheduling_add(&workspace->scheduling, workers->streams.count, stream,
                           &item->scheduling);
        return workspace->scheduling.error;
    }
    case DBP_ITEM_GAP: {
        uint32_t stream = workers_find_stream(workers, item->rank, item->gap.stream);
        if (stream != NONE && strcmp(item->gap.cause, "blocked") == 0)
            workers->streams.items[stream].blocked += item->gap.end - item->gap.begin;
        return losses_add_gap(&analysis->tally, &item->gap, &analysis->losses);
    }
    case DBP_ITEM_ERROR:
        return losses_add_error(&analysis->tally, item->rank, &item->error, &analysis->losses);
    default:
        return 0;
    }
}

int analysis_add(analysis_t *analysis, const dbp_item_t *item)
{
    const workspace_t *workspace = analysis->workspace;
    int status = add_item(analysis, item);
    /* The two stores that grow fastest stop the reading at once. The others wait for its end. */
    bool has_failed = status || workspace->timeline.store.error || workspace->links.store.error;
    return has_failed ? check(workspace, status) : 0;
}

static int analyse_graph(analysis_t *analysis, graph_t *graph)
{
    workspace_t *workspace = analysis->workspace;
    losses_t *losses = &analysis->losses;
    path_trace_t *paths = workspace->paths;
    if (check(workspace, graph_build(graph, losses)) ||
        (graph->has_paths &&
         check(workspace, critical_path_find(graph, losses, &paths[ANALYSIS_CRITICAL_PATH]))) ||
        (graph->has_ready &&
         check(workspace, waits_find(graph, &analysis->waits, &paths[ANALYSIS_REAL_PATH]))))
        return -1;
    analysis->has_graph = graph->has_paths;
    analysis->has_ready = graph->has_ready;
    analysis->paths[ANALYSIS_REAL_PATH].incomplete |= graph->has_paths && losses->any;
    return 0;
}

static int diagnose(analysis_t *analysis)
{
    workspace_t *workspace = analysis->workspace;
    const char *folder = workspace->reader.spill_folder;
    tally_t *tally = &analysis->tally;
    graph_t graph = {tally,
                     &analysis->workers,
                     &workspace->timeline,
                     &workspace->links,
                     &workspace->calls,
                     .folder = folder};
    pp_paged_expect_cursors(analysis->workers.streams.count);
    bool has_links = workspace->links.nb_links || workspace->links.nb_ready ||
                     workspace->calls.arrivals || pp_store_size(&workspace->calls.handovers);
    int status =
        (tally->tasks && has_links) || tally->has_own_code ? analyse_graph(analysis, &graph) : 0;
    bool has_work = (tally->tasks || tally->has_own_code) && analysis->workers.count;
    analysis->losses.hides_tasks =
        has_work && losses_hide_tasks(analysis->run, tally, &analysis->losses);
    model_t model = {analysis,
                     tally,
                     &workspace->timeline,
                     &workspace->links,
                     graph.has_paths ? &graph : NULL,
                     &workspace->scheduling,
                     folder,
                     .result = &analysis->diagnosis};
    if (!status)
        status = check(workspace, diagnosis_make(&model, &analysis->waits, &analysis->predictions));
    graph_free(&graph);
    return status;
}

int analysis_finish(analysis_t *analysis)
{
    workspace_t *workspace = analysis->workspace;
    tally_t *tally = &analysis->tally;
    losses_t *losses = &analysis->losses;
    if (check(workspace, spans_finish(&workspace->spans)) ||
        check(workspace, workers_measure(tally, &workspace->timeline, &analysis->workers)) ||
        check(workspace, losses_finish(analysis->run, tally, losses, &analysis->cost)) ||
        check(workspace, links_sum_traffic(&workspace->links, &analysis->traffic)))
        return -1;
    for (size_t i = 0; i < tally->types.count; i++)
        analysis->waits.by_type[i].blocked = tally->types.items[i].interrupted;
    if (diagnose(analysis))
        return -1;
    return check(workspace, hang_find(&workspace->watch, &analysis->hang, &analysis->diagnosis));
}

static int read_items(analysis_t *analysis)
{
    const dbp_item_t *item;
    int status;
    for (uint64_t count = 1; (status = dbp_run_next(analysis->run, &item)) > 0; count++) {
        if (analysis_add(analysis, item) < 0)
            return -1;
        if (count % 65536 == 0 && analysis->options.progress)
            analysis->options.progress(dbp_run_progress(analysis->run));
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
    if (options && options->progress)
        options->progress(-1);
    return analysis;
}

const int64_t *analysis_path_rows(const analysis_t *analysis, analysis_path_t path, size_t *count)
{
    workspace_t *workspace = analysis->workspace;
    path_trace_t *trace = &workspace->paths[path];
    if (trace->pieces && !trace->rows.count &&
        check(workspace, path_find_rows(trace, &workspace->timeline)))
        pp_array_free(&trace->rows);
    *count = trace->rows.count;
    return trace->rows.items;
}

int analysis_critical_pieces(const analysis_t *analysis, analysis_piece_t **pieces, size_t *count)
{
    workspace_t *workspace = analysis->workspace;
    path_trace_t *path = &workspace->paths[ANALYSIS_CRITICAL_PATH];
    return check(workspace, path_list_pieces(path, &workspace->timeline, pieces, count));
}

void analysis_free(analysis_t *analysis)
{
    if (!analysis)
        return;
    workspace_t *workspace = analysis->workspace;
    spans_free(&workspace->spans);
    links_free(&workspace->links);
    pp_store_free(&workspace->timeline.store);
    scheduling_free(&workspace->scheduling);
    diagnosis_free(&analysis->diagnosis);
    watch_free(&workspace->watch);
    hang_free(&analysis->hang);
    losses_free(&analysis->losses);
    for (int path = 0; path < NB_PATHS; path++) {
        free(workspace->paths[path].pieces);
        pp_store_free(&workspace->paths[path].steps);
        pp_array_free(&workspace->paths[path].rows);
        free(analysis->paths[path].by_type);
        free(analysis->paths[path].by_rank);
    }
    pp_array_free(&analysis->workers.streams);
    pp_array_free(&analysis->workers.ranks);
    free(analysis->waits.by_type);
    free(analysis->waits.idle_by_rank);
    pp_array_free(&analysis->traffic);
    pp_array_free(&analysis->predictions);
    free(workspace);
    free(analysis);
}
