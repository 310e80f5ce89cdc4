/* The checker's graph, with libc's balanced tree as its index. */
#include "mca/pins/iterators_checker/graph.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *first, const void *second)
{
    const pp_node_t *a = first, *b = second;
    if (a->task.id != b->task.id)
        return a->task.id < b->task.id ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return memcmp(&a->task, &b->task, sizeof a->task);
}

pp_node_t *pp_graph_find(const pp_graph_t *graph, parsec_prof_span_t task, int rank)
{
    pp_node_t **found = tfind(&(pp_node_t){.task = task, .rank = rank}, &graph->tree, compare);
    return found ? *found : NULL;
}

pp_node_t *pp_graph_add(pp_graph_t *graph, parsec_prof_span_t task, int rank)
{
    pp_node_t *node = malloc(sizeof *node);
    if (!node)
        return NULL;
    *node = (pp_node_t){.task = task, .rank = rank};
    pp_node_t **place = tsearch(node, &graph->tree, compare);
    if (!place) {
        free(node);
        return NULL;
    }
    *place = node;
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
    return node;
}

bool pp_graph_connect(pp_graph_t *graph, pp_node_t *from, pp_node_t *to)
{
    pp_edge_t *edge = malloc(sizeof *edge);
    if (!edge)
        return false;
    *edge = (pp_edge_t){.from = from, .to = to, .next_in = to->in, .next_out = from->out};
    to->in = from->out = edge;
    graph->nb_edges++;
    return true;
}

static void keep(void *node)
{
    (void)node;
}

void pp_graph_free(pp_graph_t *graph)
{
    tdestroy(graph->tree, keep);
    for (pp_node_t *node = graph->first, *next; node; node = next) {
        next = node->next;
        for (pp_edge_t *edge = node->in, *next_edge; edge; edge = next_edge) {
            next_edge = edge->next_in;
            free(edge);
        }
        free(node);
    }
    *graph = (pp_graph_t){0};
}
