/* Packs nodes, and moves to the list of wide ones what does not fit. */
#include "tools/analysis/graph.h"

static bool is_short(int64_t begin, int64_t end)
{
    return (uint64_t)(end - begin) < MAX_NODES;
}

node_t node_make(graph_t *graph, int64_t begin, wide_node_t rest, unsigned flags)
{
    node_t node = {.begin = begin, .flags = flags};
    if (is_short(begin, rest.end) && !(rest.lane >> LANE_BITS) && !(rest.type >> TYPE_BITS)) {
        node.length_or_index = (uint64_t)(rest.end - begin);
        node.narrow_lane = rest.lane;
        node.narrow_type = rest.type;
    } else if (allocated(graph->analysis, pp_array_add(&graph->wide, rest))) {
        node.is_wide = true;
        node.length_or_index = graph->wide.count - 1;
    }
    return node;
}

void node_set_end(graph_t *graph, node_t *node, int64_t end)
{
    if (node->is_wide)
        graph->wide.items[node->length_or_index].end = end;
    else
        *node = node_make(graph, node->begin,
                          (wide_node_t){end, node->narrow_lane, node->narrow_type}, node->flags);
}
