/* Builds the graph, takes it through the steps that need it, and frees what each leaves behind. */
#include "tools/analysis/graph.h"

static void forget_inputs(graph_t *graph)
{
    free(graph->input);
    free(graph->lead);
    graph->input = graph->lead = NULL;
}

static void forget_ready(graph_t *graph)
{
    free(graph->ready);
    graph->ready = NULL;
}

static void graph_free(graph_t *graph)
{
    pieces_forget_rows(graph);
    forget_inputs(graph);
    forget_ready(graph);
    if (graph->ready_nodes)
        journal_free(graph->ready_nodes);
    free(graph->ready_nodes);
    pp_array_free(&graph->nodes);
    pp_array_free(&graph->cut_from);
    pp_array_free(&graph->first_edge);
    pp_array_free(&graph->wide);
    free(graph->code);
}

void graph_analyse(analysis_t *analysis)
{
    static const struct {
        void (*run)(graph_t *);
        bool needs_edges;
    } steps[] = {
        {pieces_load, false},       {cuts_apply, false},  {edges_build, false},
        {critical_path_find, true}, {inputs_find, false}, {real_path_find, true},
        {forget_inputs, false},     {idle_split, false},  {forget_ready, false},
        {replay_predict, true},
    };
    workspace_t *workspace = analysis->workspace;
    if (!analysis->tasks || !(workspace->links.nb_links || workspace->links.nb_ready))
        return;
    graph_t graph = {.analysis = analysis};
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !workspace->error; i++)
        if (analysis->has_graph || !steps[i].needs_edges)
            steps[i].run(&graph);
    graph_free(&graph);
}
