/* The critical path: the chain of nodes with the most running time. Messages and the runtime count
 * for nothing on it, so no schedule on any number of workers can be shorter. */
#include "tools/analysis/graph/graph.h"

typedef struct {
    uint32_t node, at;
} visit_t;

typedef struct {
    graph_t *graph;
    losses_t *losses;
    int64_t *tail; /* the longest chain from each node's begin */
    PP_ARRAY(visit_t) stack;
    PP_ARRAY(uint32_t) unrecorded; /* each after its successors */
} search_t;

static bool enter(search_t *search, uint32_t number)
{
    node_t *node = &search->graph->nodes.items[number];
    node->flags |= NODE_OPEN;
    search->tail[number] = node_length(search->graph, node);
    return large_add(search->graph, &search->stack,
                     (visit_t){number, search->graph->first_edge.items[number]});
}

static int64_t lag(const graph_t *graph, const node_t *node, const edge_t *edge)
{
    return node_length(graph, node) - edge->early;
}

/* An edge that closes a cycle, which only a faulty host records, is demoted to a guess. */
static void break_cycle(graph_t *graph, losses_t *losses, uint32_t at)
{
    graph->code[at] = (graph->code[at] & ~EDGE_KIND_MASK) | EDGE_GUESS;
    losses->broken_cycles++;
}

/* Goes through the edges of the innermost visit, up to one whose target must be searched first. */
static bool step(search_t *search)
{
    graph_t *graph = search->graph;
    visit_t *visit = &search->stack.items[search->stack.count - 1];
    uint32_t number = visit->node;
    node_t *node = &graph->nodes.items[number];
    for (uint32_t at = visit->at; at < graph->first_edge.items[number + 1]; visit->at = at) {
        edge_t edge = graph_edge(graph, number, &at);
        unsigned flags = graph->nodes.items[edge.to].flags;
        if (!is_dependency(edge.kind))
            continue;
        if (flags & NODE_DONE)
            search->tail[number] =
                most(search->tail[number], lag(graph, node, &edge) + search->tail[edge.to]);
        else if (flags & NODE_OPEN)
            break_cycle(graph, search->losses, visit->at);
        else
            return enter(search, edge.to);
    }
    node->flags = (node->flags & ~NODE_OPEN) | NODE_DONE;
    search->stack.count--;
    return !(node->flags & NODE_UNRECORDED) || large_add(graph, &search->unrecorded, number);
}

/* From the last node back, as most edges lead to later nodes: the stack then stays short. */
static bool search_all(search_t *search)
{
    for (uint32_t node = (uint32_t)search->graph->nodes.count; node--;) {
        if (!(search->graph->nodes.items[node].flags & NODE_DONE) && !enter(search, node))
            return false;
        while (search->stack.count)
            if (!step(search))
                return false;
    }
    return true;
}

static void follow(const search_t *search, uint32_t number, path_trace_t *path)
{
    graph_t *graph = search->graph;
    while (number != NONE) {
        const node_t *node = &graph->nodes.items[number];
        edge_t best = {.to = NONE};
        for (uint32_t at = graph->first_edge.items[number];
             best.to == NONE && at < graph->first_edge.items[number + 1];) {
            edge_t edge = graph_edge(graph, number, &at);
            if (is_dependency(edge.kind) &&
                lag(graph, node, &edge) + search->tail[edge.to] == search->tail[number])
                best = edge;
        }
        path_visit(graph, path, number, lag(graph, node, &best), best.to, best.kind);
        number = best.to;
    }
}

static void date_successors(graph_t *graph, uint32_t number)
{
    int64_t end = node_end(graph, &graph->nodes.items[number]);
    for (uint32_t at = graph->first_edge.items[number]; at < graph->first_edge.items[number + 1];) {
        edge_t edge = graph_edge(graph, number, &at);
        node_t *target = &graph->nodes.items[edge.to];
        if (target->flags & NODE_UNRECORDED) {
            target->begin = most(target->begin, most(end - edge.early, edge.arrival));
            node_set_end(graph, target, target->begin);
        }
    }
}

/* An unrecorded task is placed at its last input, so that the real path can pass through it. */
static void date_unrecorded(const search_t *search)
{
    graph_t *graph = search->graph;
    for (uint32_t node = 0; node < graph->nodes.count - search->unrecorded.count; node++)
        date_successors(graph, node);
    for (size_t i = search->unrecorded.count; i--;)
        date_successors(graph, search->unrecorded.items[i]);
}

int critical_path_find(graph_t *graph, losses_t *losses, path_trace_t *path)
{
    search_t search = {.graph = graph, .losses = losses};
    if (large_allocate(graph, search.tail, graph->nodes.count) && search_all(&search)) {
        uint32_t first = 0;
        for (uint32_t node = 1; node < graph->nodes.count; node++)
            if (search.tail[node] > search.tail[first])
                first = node;
        follow(&search, first, path);
        if (search.unrecorded.count)
            date_unrecorded(&search);
        /* Whatever is missing, wherever it is, might have made a longer chain. */
        path->figures->incomplete =
            losses->any || losses->lacks_links || losses->unrecorded_tasks || losses->broken_cycles;
    }
    pp_paged_free(search.tail);
    large_free(&search.stack);
    large_free(&search.unrecorded);
    return graph->error;
}
