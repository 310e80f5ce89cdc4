/* The graph of the run. Its nodes are the timeline's pieces, then the parts that were cut off
 * pieces where a message arrived, then passages: meetings, and what links name that is no recorded
 * task. */
#ifndef PP_TOOLS_ANALYSIS_GRAPH_H
#define PP_TOOLS_ANALYSIS_GRAPH_H

#include "tools/analysis/passes.h"

enum { NODE_BITS = 29, MAX_NODES = 1 << NODE_BITS, STREAM_BITS = 13, TYPE_BITS = 9 };

enum {
    NODE_CONTINUES = 1 << 0,  /* it is not its task's first */
    NODE_HAS_MORE = 1 << 1,   /* it is the first of several */
    NODE_CUT = 1 << 2,        /* it begins where a message reached its running task */
    NODE_UNRECORDED = 1 << 3, /* it has no stream and no length; its type is NONE if it is missed */
    NODE_READY_GIVEN = 1 << 4,
    NODE_READY_GUESSED = 1 << 5, /* nothing says that it was ready before it began */
    NODE_REMOTE = 1 << 6,        /* its last input came from another rank */
    NODE_FOLLOWS = 1 << 7,       /* its last input is the piece before it */
    NODE_OPEN = 1 << 8,          /* the search for the critical path is inside it */
    NODE_DONE = 1 << 9,          /* and has left it */
    NODE_WALKED = 1 << 10,       /* it is on the real path */
    NODE_RESOLVED = 1 << 11      /* a passage whose `source` and `ready` are those of its origin */
};

/* The type of an unrecorded node, unless it is NONE: a span that is in no task, a task that its
 * runtime never traces, or the hub in which the members of a meeting wait for one another. */
enum { PASSAGE_SPAN, PASSAGE_UNTRACED, PASSAGE_MEETING };

/* Read all but the begin and the flags with node_end(), node_stream() and node_type(). */
typedef struct node {
    int64_t begin;
    __extension__ uint64_t flags : 12, is_wide : 1,
        length_or_index : NODE_BITS, narrow_stream : STREAM_BITS, narrow_type : TYPE_BITS;
} node_t;

/* The rest of a node that does not fit in those bits. */
typedef struct wide_node {
    int64_t end;
    uint32_t stream, type;
} wide_node_t;

/* A piece's surroundings on its stream. Any of these can be NONE. */
typedef struct context {
    uint32_t previous, following; /* pieces */
    uint32_t ending;              /* the place of the first call or wait after it */
    uint32_t meeting;             /* the hub that its worker waits for after it */
    uint32_t place; /* of its loop or section, until the diagnosis has given every piece one */
} context_t;

typedef enum edge_kind {
    /* What no schedule can change: */
    EDGE_LOCAL,
    EDGE_REMOTE,
    EDGE_SPAWN,
    EDGE_MEETING,
    EDGE_SEQUENCE, /* to the next piece of the same task */
    /* What held a worker up in this run: */
    EDGE_OBSERVED, /* a call went on until another rank had entered its own */
    EDGE_LOCK,
    EDGE_GUESS /* at what ended a wait; it counts only where no other edge explains that */
} edge_kind_t;

static inline bool is_dependency(edge_kind_t kind)
{
    return kind <= EDGE_SEQUENCE;
}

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
    uint32_t other;           /* after a wait: the piece that ended last meanwhile, or NONE */
    uint32_t next_after_wait; /* the task's first piece from this one on that follows a wait */
} continuation_t;

enum { TASKS_PER_BUCKET = 8 };

/* Finds the task of a span: the n-th row that has its bit set belongs to the n-th of `tasks`. */
typedef struct row_index {
    uint64_t *bits;
    uint32_t *before; /* how many are set in earlier words */
    PP_ARRAY(uint32_t) tasks;
} row_index_t;

/* Set the first six members, and zero the rest. */
typedef struct graph {
    const tally_t *tally;
    const workers_t *workers;
    timeline_t *timeline;
    links_t *links;
    calls_t *calls;
    const char *folder;
    int error;
    bool has_paths;    /* some edge joins a task to another, or there is own code */
    bool has_ready;    /* that, or some task has a ready time */
    bool has_untraced; /* some node is a task that its runtime never traces */
    PP_ARRAY(node_t) nodes;
    PP_ARRAY(wide_node_t) wide;
    uint32_t nb_pieces;
    PP_ARRAY(context_t) contexts; /* of the pieces and the cuts */
    uint32_t *first_piece;        /* of each stream, or NONE */
    bool *is_chained;             /* by type: its tasks depend on others, or spawn their own kind */
    PP_ARRAY(uint32_t) cut_from;  /* the piece that each cut node was a part of */
    uint32_t *lead; /* NULL, or for each piece the runtime's time right after it on its stream */

    /* Until the edges are built. They wait in a store, each as its source and its code. */
    row_index_t rows;
    PP_ARRAY(continuation_t) continuations; /* by task, then time */
    uint32_t *first_continuation;           /* of each TASKS_PER_BUCKET tasks, and of none */
    bool has_waits;
    uint32_t *completions; /* NULL, or by the piece after a call: that before its completion, + 1 */
    pp_store_t new_edges;
    int64_t last_source;
    uint64_t nb_bytes;
    pp_store_t ready_nodes; /* pairs of node and time */

    /* Node n's edges are in code[first_edge[n]] up to code[first_edge[n + 1]]. */
    PP_ARRAY(uint32_t) first_edge;
    uint8_t *code;
    uint64_t nb_link_edges, nb_guesses;

    /* From waits_find() on: each node's last-arriving edge, as its place in `code` or NONE, and as
     * its source. */
    uint32_t *input, *source;
    int64_t *ready;
} graph_t;

/* An edge is one to three varints. The first has its kind in the lowest bits,
 * then a flag for each of the others, then the step from its source to its target. */
enum { EDGE_KIND_MASK = 7, EDGE_HAS_EARLY = 8, EDGE_HAS_ARRIVAL = 16, EDGE_STEP_SHIFT = 5 };

static inline uint8_t *edge_put(uint8_t *at, uint32_t from, const edge_t *edge)
{
    uint64_t step = pp_zigzag((uint64_t)edge->to - from);
    at = pp_put_varint(at, step << EDGE_STEP_SHIFT | edge->kind |
                               (edge->early ? EDGE_HAS_EARLY : 0) |
                               (edge->arrival != NO_ARRIVAL ? EDGE_HAS_ARRIVAL : 0));
    if (edge->early)
        at = pp_put_varint(at, (uint64_t)edge->early);
    return edge->arrival != NO_ARRIVAL ? pp_put_varint(at, (uint64_t)edge->arrival) : at;
}

static inline edge_t edge_get(uint8_t **code, uint32_t from)
{
    uint64_t head = pp_next_varint(code);
    uint32_t step = (uint32_t)(head >> EDGE_STEP_SHIFT);
    edge_t edge = {from + (uint32_t)pp_unzigzag(step), head & EDGE_KIND_MASK, 0, NO_ARRIVAL};
    if (head & EDGE_HAS_EARLY)
        edge.early = (int64_t)pp_next_varint(code);
    if (head & EDGE_HAS_ARRIVAL)
        edge.arrival = (int64_t)pp_next_varint(code);
    return edge;
}

/* Decodes the edge of node `from` at `*at`, and moves past it. */
static inline edge_t graph_edge(const graph_t *graph, uint32_t from, uint32_t *at)
{
    uint8_t *code = graph->code + *at;
    edge_t edge = edge_get(&code, from);
    *at = (uint32_t)(code - graph->code);
    return edge;
}

static inline int64_t node_end(const graph_t *graph, const node_t *node)
{
    return node->is_wide ? graph->wide.items[node->length_or_index].end
                         : node->begin + (int64_t)node->length_or_index;
}

static inline int64_t node_length(const graph_t *graph, const node_t *node)
{
    return node_end(graph, node) - node->begin;
}

static inline uint32_t node_stream(const graph_t *graph, const node_t *node)
{
    return node->is_wide ? graph->wide.items[node->length_or_index].stream : node->narrow_stream;
}

static inline uint32_t node_type(const graph_t *graph, const node_t *node)
{
    return node->is_wide ? graph->wide.items[node->length_or_index].type : node->narrow_type;
}

static inline bool node_is_untraced(const graph_t *graph, const node_t *node)
{
    return node->flags & NODE_UNRECORDED && node_type(graph, node) == PASSAGE_UNTRACED;
}

static inline int64_t graph_begin(const graph_t *graph, uint32_t node)
{
    return graph->nodes.items[node].begin;
}

static inline int64_t graph_end(const graph_t *graph, uint32_t node)
{
    return node_end(graph, &graph->nodes.items[node]);
}

/* The edge's `to` means nothing. */
static inline edge_t graph_input(const graph_t *graph, uint32_t node)
{
    uint32_t at = graph->input[node];
    return graph_edge(graph, 0, &at);
}

/* The type of the first call or wait after a piece, or NULL. */
static inline const dbp_type_t *graph_ending(const graph_t *graph, uint32_t piece)
{
    uint32_t place = graph->contexts.items[piece].ending;
    return place == NONE ? NULL : type_of_place(graph->tally, place);
}

/* Whether a node comes after a call on its stream, and not after a wait or nothing. */
static inline bool graph_follows_call(const graph_t *graph, uint32_t node)
{
    uint32_t before = node < graph->contexts.count ? graph->contexts.items[node].previous : NONE;
    const dbp_type_t *type = before == NONE ? NULL : graph_ending(graph, before);
    return type && type->role != PARSEC_PROF_ROLE_WAIT;
}

static inline unsigned traits_after(const graph_t *graph, uint32_t piece)
{
    const dbp_type_t *type = graph_ending(graph, piece);
    return type ? type->traits : 0;
}

static inline uint32_t graph_rank(const graph_t *graph, uint32_t node)
{
    uint32_t stream = node_stream(graph, &graph->nodes.items[node]);
    return stream == NONE ? NONE : graph->workers->streams.items[stream].rank;
}

/* A path's figures, and what is kept to find its spans after the graph has gone. */
typedef struct path_trace {
    path_t *figures;
    uint8_t *pieces;    /* a bit for each */
    bool lists_steps;   /* it is visited from its first node on, and not from its last */
    uint32_t last_rank; /* of the last piece that was visited, plus 1 */
    bool has_crossed;   /* a change of rank has been counted since */
    pp_store_t steps;   /* if so, for each node of the path: its piece, rank, begin and length */
    PP_ARRAY(int64_t) rows;
} path_trace_t;

/* ---- The passes, in order. Each returns the graph's `error`. ---- */

/* Counts in `losses` the tasks that links name and the trace lacks. */
int graph_build(graph_t *graph, losses_t *losses);
/* Breaks any cycles, which it counts in `losses`, and dates the unrecorded nodes. */
int critical_path_find(graph_t *graph, losses_t *losses, path_trace_t *path);
/* Adds to `waits`, whose `blocked` times start as the tally's `interrupted`. */
int waits_find(graph_t *graph, waits_t *waits, path_trace_t *real_path);
void graph_free(graph_t *graph);

/* paths.c: these fill `rows`, and give what analysis_critical_pieces() does. */
int path_find_rows(path_trace_t *path, timeline_t *timeline);
int path_list_pieces(path_trace_t *path, timeline_t *timeline, analysis_piece_t **pieces,
                     size_t *count);

/* ---- Their parts ---- */

/* nodes.c */
node_t node_make(graph_t *graph, int64_t begin, wide_node_t rest, unsigned flags);
void node_set_end(graph_t *graph, node_t *node, int64_t end);
void pieces_load(graph_t *graph);
void pieces_cut(graph_t *graph);
uint32_t pieces_task(const graph_t *graph, int64_t row); /* NONE if the span is in no task */
uint32_t pieces_leaving(const graph_t *graph, uint32_t task, int64_t time);
uint32_t pieces_entering(const graph_t *graph, uint32_t task, int64_t time);
uint32_t pieces_after_wait(const graph_t *graph, uint32_t task, int64_t time); /* or NONE */
uint32_t pieces_last_part(const graph_t *graph, uint32_t piece); /* after its last cut */
void pieces_forget_rows(graph_t *graph);

/* edges.c. The passage is NONE after a failure. */
void edges_add(graph_t *graph, uint32_t from, edge_t edge);
uint32_t edges_add_passage(graph_t *graph, uint32_t kind);

static inline void edges_add_plain(graph_t *graph, uint32_t from, uint32_t to, edge_kind_t kind)
{
    edges_add(graph, from, (edge_t){to, kind, 0, NO_ARRIVAL});
}

/* Reads the links' store, as links_next() does, with the times on the clock of the analysis. Start
 * it as `{.in = {.store = &graph->links->store}}`. */
typedef struct link_reader {
    pp_store_reader_t in;
    stored_link_t recorded, link;
} link_reader_t;

static inline bool graph_next_link(const graph_t *graph, link_reader_t *reader)
{
    const stored_link_t *recorded = &reader->recorded;
    for (stored_link_t *link = &reader->link; links_next(&reader->in, &reader->recorded);) {
        *link = *recorded;
        link->from.time = run_clock(graph->tally, link->from.time);
        link->to.time = run_clock(graph->tally, link->to.time);
        /* While that clock stands still, times cannot tell which pieces a message joins. */
        if (link->kind != PARSEC_PROF_LINK_MESSAGE || link->from.time != link->to.time ||
            recorded->from.time == recorded->to.time)
            return true;
    }
    return false;
}

/* meetings.c */
void meetings_add(graph_t *graph);

/* blocking.c. A message has left the piece `from`, and is an input of the piece `to`. */
void blocking_add_message(graph_t *graph, const stored_link_t *link, uint32_t from, uint32_t to);
void blocking_find_completions(graph_t *graph);
/* The piece before the call that completes what was started before `piece`, or NONE. */
uint32_t blocking_completion(const graph_t *graph, uint32_t piece);
void blocking_add_locks(graph_t *graph);

/* paths.c: counts `time` of a node to a path. `next` is the one after it there, or NONE. */
void path_visit(graph_t *graph, path_trace_t *path, uint32_t number, int64_t time, uint32_t next,
                edge_kind_t kind);

/* waits/ */
void real_path_find(graph_t *graph, waits_t *waits, path_trace_t *path);
void idle_split(graph_t *graph, waits_t *waits);

#endif
