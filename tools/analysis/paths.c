/* Sums a path up by class and rank, and finds the rows of its spans. */
#include "tools/analysis/graph.h"

static void add_share(path_share_t *share, path_share_t part)
{
    share->tasks += part.tasks;
    share->time += part.time;
}

static void mark(graph_t *graph, path_marks_t *marks, uint32_t piece)
{
    if (marks->pieces || (marks->pieces = allocate(graph->analysis, graph->nb_pieces / 8, 1)))
        marks->pieces[piece / 8] |= 1u << piece % 8;
}

void path_visit(graph_t *graph, analysis_path_t path, uint32_t node, int64_t time, uint32_t next,
                edge_kind_t kind)
{
    analysis_t *analysis = graph->analysis;
    path_t *figures = &analysis->paths[path];
    figures->rank_changes += next != NONE && kind == EDGE_REMOTE;
    if (graph->nodes.items[node].flags & NODE_UNRECORDED) {
        figures->incomplete |= node_type(graph, &graph->nodes.items[node]) == NONE;
        return;
    }
    path_share_t part = {next == NONE || kind != EDGE_SEQUENCE, time};
    add_share(&figures->total, part);
    add_share(&analysis->types.items[node_type(graph, &graph->nodes.items[node])].paths[path],
              part);
    add_share(&analysis->ranks.items[graph_rank(graph, node)].paths[path], part);
    uint32_t piece =
        node < graph->nb_pieces ? node : graph->cut_from.items[node - graph->nb_pieces];
    mark(graph, &analysis->workspace->marks[path], piece);
    if (path != ANALYSIS_CRITICAL_PATH)
        return;
    journal_t *steps = &analysis->workspace->critical_steps;
    uint8_t *at = pp_put_varint(journal_room(steps), piece);
    at = pp_put_varint(at, graph_rank(graph, node));
    at = pp_put_varint(at, (uint64_t)graph->nodes.items[node].begin);
    journal_commit(steps, pp_put_varint(at, (uint64_t)time));
}

static int compare_rows(const void *a, const void *b)
{
    return PP_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void find_rows(workspace_t *workspace, path_marks_t *marks)
{
    timeline_reader_t reader = timeline_read(&workspace->timeline);
    for (const change_t *change = &reader.change; timeline_next(&reader);)
        if (is_piece(change->kind) && marks->pieces[change->piece / 8] >> change->piece % 8 & 1 &&
            !pp_array_add(&marks->rows, change->row))
            workspace->error = -ENOMEM;
    pp_array_sort(&marks->rows, compare_rows);
    size_t kept = 0;
    for (size_t i = 0; i < marks->rows.count; i++)
        if (!kept || marks->rows.items[kept - 1] != marks->rows.items[i])
            marks->rows.items[kept++] = marks->rows.items[i];
    marks->rows.count = kept;
}

const int64_t *analysis_path_rows(const analysis_t *analysis, analysis_path_t path, size_t *count)
{
    path_marks_t *marks = &analysis->workspace->marks[path];
    if (marks->pieces && !marks->rows.count) {
        find_rows(analysis->workspace, marks);
        if (workspace_check(analysis) < 0)
            pp_array_free(&marks->rows);
    }
    *count = marks->rows.count;
    return marks->rows.items;
}

int analysis_critical_pieces(const analysis_t *analysis, analysis_piece_t **pieces, size_t *count)
{
    workspace_t *workspace = analysis->workspace;
    const uint8_t *marks = workspace->marks[ANALYSIS_CRITICAL_PATH].pieces;
    pp_map_t rows = PP_MAP(uint32_t, int64_t);
    timeline_reader_t timeline = timeline_read(&workspace->timeline);
    for (const change_t *change = &timeline.change; marks && timeline_next(&timeline);) {
        if (!is_piece(change->kind) || !(marks[change->piece / 8] >> change->piece % 8 & 1))
            continue;
        int64_t *row = pp_map_put(&rows, &change->piece, NULL);
        if (row)
            *row = change->row;
        else
            workspace->error = -ENOMEM;
    }
    PP_ARRAY(analysis_piece_t) list = {0};
    journal_reader_t steps = {.journal = &workspace->critical_steps};
    while (journal_more(&steps)) {
        uint32_t number = (uint32_t)journal_get(&steps);
        const int64_t *row = pp_map_find(&rows, &number);
        analysis_piece_t piece = {.row = row ? *row : -1};
        piece.rank = analysis->ranks.items[journal_get(&steps)].node->rank;
        piece.begin = (int64_t)journal_get(&steps);
        piece.end = piece.begin + (int64_t)journal_get(&steps);
        if (!pp_array_add(&list, piece))
            workspace->error = -ENOMEM;
    }
    pp_map_free(&rows);
    *pieces = list.items;
    *count = list.count;
    return workspace_check(analysis);
}
