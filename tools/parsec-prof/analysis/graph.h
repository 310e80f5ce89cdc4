/* The task graph. Its nodes are the timeline's pieces, then the parts that were cut off pieces
 * where a message arrived, then the tasks that links name but that were not recorded. It takes 24
 * bytes a node and 4 an edge, and no step adds more than 16 bytes a node. */
#ifndef PARSEC_PROF_GRAPH_H
#define PARSEC_PROF_GRAPH_H

#include "tools/parsec-prof/analysis/workspace.h"

enum { NODE_BITS = 29, MAX_NODES = 1 << NODE_BITS, TYPE_BITS = 20 };

enum {
    NODE_CONTINUES = 1 << 0,  /* it is not its task's first */
    NODE_HAS_MORE = 1 << 1,   /* it is the first of several */
    NODE_CUT = 1 << 2,        /* it begins where a message reached its running task */
    NODE_UNRECORDED = 1 << 3, /* it has no lane, no type and no length */
    NODE_READY_GIVEN = 1 << 4,
    NODE_READY_GUESSED = 1 << 5, /* nothing says that it was ready before it began */
    NODE_REMOTE = 1 << 6,        /* its last input came from another rank */
    NODE_FOLLOWS = 1 << 7,       /* its last input is the piece before it */
    NODE_OPEN = 1 << 8,          /* the search for the critical path is inside it */
    NODE_DONE = 1 << 9,          /* and has left it */
    NODE_WALKED = 1 << 10,       /* it is on the real path */
    NODE_UNEXPLAINED = 1 << 11   /* there, and what it waited for is not in the trace */
};

typedef struct node {
    int64_t begin, end;
    uint32_t lane;
    unsigned type : TYPE_BITS, flags : 32 - TYPE_BITS;
} node_t;

typedef enum edge_kind {
    EDGE_LOCAL,
    EDGE_REMOTE,
    EDGE_SEQUENCE, /* to the next piece of the same task */
    EDGE_RELEASE   /* a guess at what ended a wait; only the real path uses it */
} edge_kind_t;

#define NO_ARRIVAL INT64_MIN

typedef struct edge {
    uint32_t to;
    edge_kind_t kind;
    int64_t early;   /* how long before its source's end it leaves */
    int64_t arrival; /* or NO_ARRIVAL */
} edge_t;

/* A piece that is not its task's first. */
typedef struct continuation {
    uint32_t task, node;
    uint32_t other; /* after a wait: the piece that ended last meanwhile, or NONE */
} continuation_t;

typedef PP_ARRAY(continuation_t) continuations_t;

/* Finds the task of a span: the n-th row that has its bit set belongs to the n-th of `tasks`. */
typedef struct row_index {
    uint64_t *bits;
    uint32_t *before; /* how many are set in earlier words */
    PP_ARRAY(uint32_t) tasks;
} row_index_t;

typedef struct graph {
    analysis_t *analysis;
    PP_ARRAY(node_t) nodes;
    uint32_t nb_pieces;
    PP_ARRAY(uint32_t) cut_from; /* the piece that each cut node was a part of */
    uint32_t *lead; /* NULL, or for each piece the runtime's time right after it on its stream */

    /* Until the edges are built. The lists are ordered by task, then time. */
    row_index_t rows;
    continuations_t continuations, after_waits;
    journal_t *ready_nodes; /* pairs of node and time */

    /* Node n's edges are coded in words[first_word[n]] up to words[first_word[n + 1]]. */
    PP_ARRAY(uint32_t) first_word;
    uint32_t *words;
    PP_ARRAY(edge_t) unusual; /* those that two words cannot hold */
    uint64_t nb_link_edges, nb_releases;

    int64_t *ready;
    uint32_t *input; /* the word of each node's last-arriving edge, or NONE */
} graph_t;

/* An edge's word has its target, its kind, and a flag for a second word. That has `early`, or a
 * flag and the index of an unusual edge. */
#define WORD_FLAG 0x80000000u

/* Decodes the edge at `*word`, and moves past it. */
static inline edge_t graph_edge(const graph_t *graph, uint32_t *word)
{
    uint32_t first = graph->words[(*word)++];
    edge_t edge = {first & (MAX_NODES - 1), first >> NODE_BITS & 3, 0, NO_ARRIVAL};
    if (!(first & WORD_FLAG))
        return edge;
    uint32_t second = graph->words[(*word)++];
    if (second & WORD_FLAG)
        return graph->unusual.items[second & ~WORD_FLAG];
    edge.early = second;
    return edge;
}

static inline uint32_t graph_rank(const graph_t *graph, uint32_t node)
{
    uint32_t lane = graph->nodes.items[node].lane;
    return lane == NONE ? NONE : graph->analysis->lanes.items[lane].rank;
}

/* pieces.c */
void pieces_load(graph_t *graph);
uint32_t pieces_task(const graph_t *graph, int64_t row); /* NONE if the span is in no task */
uint32_t pieces_leaving(const graph_t *graph, uint32_t task, int64_t time);
uint32_t pieces_entering(const graph_t *graph, uint32_t task, int64_t time);
uint32_t pieces_after_wait(const graph_t *graph, uint32_t task, int64_t time); /* or NONE */
void pieces_sort(graph_t *graph, continuations_t *list);
void pieces_forget_rows(graph_t *graph);

/* cuts.c */
void cuts_apply(graph_t *graph);

/* edges.c */
void edges_build(graph_t *graph);
uint32_t edges_source(const graph_t *graph, uint32_t word);

/* paths.c: counts `time` of a node to a path. `next` is the one after it there, or NONE. */
void path_visit(graph_t *graph, analysis_path_t path, uint32_t node, int64_t time, uint32_t next,
                edge_kind_t kind);

/* The steps, in order. */
void critical_path_find(graph_t *graph);
void inputs_find(graph_t *graph);
void real_path_find(graph_t *graph);
void idle_split(graph_t *graph); /* uses `ready` up */
void replay_predict(graph_t *graph);

#endif
