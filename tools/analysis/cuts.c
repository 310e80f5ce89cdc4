/* Cuts a piece in two where it received a message that was sent after it began. Every edge can then
 * lead to the begin of a node, and two tasks that talk to each other make no cycle. */
#include "tools/analysis/graph.h"

typedef struct {
    int64_t time;
    uint32_t piece, task;
} cut_t;

typedef PP_ARRAY(cut_t) cuts_t;

static void find_cuts(graph_t *graph, cuts_t *cuts)
{
    journal_reader_t reader = {.journal = &graph->analysis->workspace->links.journal};
    for (stored_link_t link = {0}; links_next(&reader, &link);) {
        if (link.kind != PARSEC_PROF_LINK_MESSAGE || pieces_task(graph, link.from.row) == NONE)
            continue;
        cut_t cut = {link.to.time, NONE, pieces_task(graph, link.to.row)};
        if (cut.task == NONE)
            continue;
        cut.piece = pieces_leaving(graph, cut.task, cut.time);
        const node_t *node = &graph->nodes.items[cut.piece];
        bool is_inside = cut.time < node_end(graph, node) ||
                         cut.piece == pieces_leaving(graph, cut.task, INT64_MAX);
        if (node->begin < cut.time && cut.time <= node_end(graph, node) && is_inside &&
            link.from.time > node->begin)
            allocated(graph->analysis, pp_array_add(cuts, cut));
    }
}

/* The latest first, so that each cut takes the tail off what is left. */
static int compare_cuts(const void *first, const void *second)
{
    const cut_t *a = first, *b = second;
    return a->piece != b->piece ? PP_COMPARE(a->piece, b->piece) : PP_COMPARE(b->time, a->time);
}

static bool cut_piece(graph_t *graph, const cut_t *cut)
{
    node_t *piece = &graph->nodes.items[cut->piece];
    wide_node_t rest = {node_end(graph, piece), node_lane(graph, piece), node_type(graph, piece)};
    node_t tail = node_make(graph, cut->time, rest, NODE_CONTINUES | NODE_CUT);
    node_set_end(graph, piece, cut->time);
    graph->nodes.items[cut->task].flags |= NODE_HAS_MORE;
    if (graph->lead)
        graph->lead[cut->piece] = 0;
    continuation_t continuation = {cut->task, (uint32_t)graph->nodes.count, NONE, NONE};
    return pp_array_add(&graph->nodes, tail) && pp_array_add(&graph->cut_from, cut->piece) &&
           pp_array_add(&graph->continuations, continuation);
}

void cuts_apply(graph_t *graph)
{
    cuts_t cuts = {0};
    if (graph->analysis->workspace->links.nb_messages)
        find_cuts(graph, &cuts);
    pp_array_sort(&cuts, compare_cuts);
    for (size_t i = 0; i < cuts.count; i++)
        if ((!i || compare_cuts(&cuts.items[i - 1], &cuts.items[i])) &&
            !allocated(graph->analysis, cut_piece(graph, &cuts.items[i])))
            break;
    if (cuts.count)
        pieces_sort(graph);
    pp_array_free(&cuts);
}
