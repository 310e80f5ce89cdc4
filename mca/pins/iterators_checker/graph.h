/* Every task and dependency that the checker has heard of. */
#ifndef PP_CHECKER_GRAPH_H
#define PP_CHECKER_GRAPH_H

#include <parsec_prof/record.h>
#include <stdbool.h>

typedef struct pp_edge {
    struct pp_node *from, *to;
    struct pp_edge *next_in, *next_out;
} pp_edge_t;

/* Moments are numbered from 1 in the order of the hooks; 0 means not yet. */
typedef struct pp_node {
    parsec_prof_span_t task;
    int rank; /* -1 for this one */
    uint64_t began, ended;
    pp_edge_t *in, *out;
    struct pp_node *next; /* in the order in which they were met */
} pp_node_t;

/* A zeroed graph is empty. */
typedef struct {
    void *tree;
    pp_node_t *first, *last;
    uint64_t nb_edges;
} pp_graph_t;

/* The latest node with this identity, or NULL. */
pp_node_t *pp_graph_find(const pp_graph_t *graph, parsec_prof_span_t task, int rank);

/* Adds a node, which takes the identity from any earlier one. NULL without memory. */
pp_node_t *pp_graph_add(pp_graph_t *graph, parsec_prof_span_t task, int rank);

/* False without memory. */
bool pp_graph_connect(pp_graph_t *graph, pp_node_t *from, pp_node_t *to);

void pp_graph_free(pp_graph_t *graph);

#endif
