/* Sums a path up by class and rank, and finds the spans of its pieces. */
#include "tools/analysis/graph/graph.h"

static void add_share(path_share_t *share, path_share_t part)
{
    share->tasks += part.tasks;
    share->time += part.time;
}

/* Undoes run_clock(). */
static int64_t recorded_time(const tally_t *tally, int64_t time)
{
    for (const extent_t *part = tally->skipped; part < tally->skipped + 2; part++)
        time += time >= part->begin ? part->end - part->begin : 0;
    return time;
}

void path_visit(graph_t *graph, path_trace_t *path, uint32_t number, int64_t time, uint32_t next,
                edge_kind_t kind)
{
    const node_t *node = &graph->nodes.items[number];
    path_t *figures = path->figures;
    bool crosses = next != NONE && kind == EDGE_REMOTE;
    figures->rank_changes += crosses;
    if (node->flags & NODE_UNRECORDED) {
        path->has_crossed |= crosses;
        figures->incomplete |= node_type(graph, node) == NONE;
        return;
    }
    path_share_t part = {next == NONE || kind != EDGE_SEQUENCE, time};
    uint32_t rank = graph_rank(graph, number);
    /* The edges of a meeting do not say whether they lead to another rank. */
    if (path->last_rank && path->last_rank != rank + 1)
        figures->rank_changes += !(path->has_crossed || (crosses && !path->lists_steps));
    path->last_rank = rank + 1;
    path->has_crossed = crosses && path->lists_steps;
    add_share(&figures->total, part);
    add_share(&figures->by_type[node_type(graph, node)], part);
    add_share(&figures->by_rank[rank], part);
    uint32_t piece =
        number < graph->nb_pieces ? number : graph->cut_from.items[number - graph->nb_pieces];
    if (path->pieces || (path->pieces = allocate(&graph->error, graph->nb_pieces / 8, 1)))
        path->pieces[piece / 8] |= 1u << piece % 8;
    if (!path->lists_steps)
        return;
    uint8_t *at = pp_put_varint(pp_store_room(&path->steps), piece);
    at = pp_put_varint(at, (uint64_t)graph->workers->ranks.items[rank].node->rank);
    at = pp_put_varint(at, (uint64_t)recorded_time(graph->tally, node->begin));
    pp_store_commit(&path->steps, pp_put_varint(at, (uint64_t)time));
}

/* Reads the timeline on to the path's next piece. False after the last. */
static bool next_piece(const path_trace_t *path, timeline_reader_t *reader)
{
    for (const change_t *change = &reader->change; path->pieces && timeline_next(reader);)
        if (change->is_piece && path->pieces[change->piece / 8] >> change->piece % 8 & 1)
            return true;
    return false;
}

static int compare_rows(const void *a, const void *b)
{
    return PP_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

int path_find_rows(path_trace_t *path, timeline_t *timeline)
{
    for (timeline_reader_t reader = timeline_read(timeline); next_piece(path, &reader);)
        if (reader.change.row >= 0 && !pp_array_add(&path->rows, reader.change.row))
            return -ENOMEM;
    pp_array_sort(&path->rows, compare_rows);
    size_t kept = 0;
    for (size_t i = 0; i < path->rows.count; i++)
        if (!kept || path->rows.items[kept - 1] != path->rows.items[i])
            path->rows.items[kept++] = path->rows.items[i];
    path->rows.count = kept;
    return 0;
}

int path_list_pieces(path_trace_t *path, timeline_t *timeline, analysis_piece_t **pieces,
                     size_t *count)
{
    int error = 0;
    pp_map_t rows = PP_MAP(uint32_t, int64_t);
    for (timeline_reader_t reader = timeline_read(timeline); next_piece(path, &reader);) {
        if (reader.change.row < 0)
            continue;
        int64_t *row = pp_map_put(&rows, &reader.change.piece, NULL);
        if (allocated(&error, row))
            *row = reader.change.row;
    }
    PP_ARRAY(analysis_piece_t) list = {0};
    for (pp_store_reader_t steps = {.store = &path->steps};
         pp_store_more(&steps, PP_STORE_RECORD);) {
        uint32_t number = (uint32_t)pp_next_varint(&steps.cursor.at);
        const int64_t *row = pp_map_find(&rows, &number);
        analysis_piece_t piece = {.row = row ? *row : -1};
        piece.rank = (int32_t)pp_next_varint(&steps.cursor.at);
        piece.begin = (int64_t)pp_next_varint(&steps.cursor.at);
        piece.end = piece.begin + (int64_t)pp_next_varint(&steps.cursor.at);
        allocated(&error, pp_array_add(&list, piece));
    }
    pp_map_free(&rows);
    *pieces = list.items;
    *count = list.count;
    return error;
}
