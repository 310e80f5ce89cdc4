/* Finds who was waiting for whom when an unfinished run was cut off, and whether it hung.
 *
 *   watch.c    follows each stream through the trace, to know where it is at the end
 *   awaited.c  makes a graph of whom each of those waits is for
 *   stuck.c    finds the waits that nobody can end, their cycles, and the finding
 *
 * A run whose ranks all finished costs nothing here. */
#ifndef PP_TOOLS_ANALYSIS_HANG_H
#define PP_TOOLS_ANALYSIS_HANG_H

#include "tools/analysis/passes.h"

#define NO_GROUP INT64_MIN

enum { NO_PEER = -1, ANY_PEER = -2 };

/* A span, with the fields of its first begin. */
typedef struct scope {
    uint64_t id;
    uint32_t type, site;
    int64_t group, round, members, peer, holder, bytes;
} scope_t;

typedef struct watched_stream {
    PP_ARRAY(scope_t) scopes; /* its implicit tasks and its suspended waits, the oldest first */
    scope_t open, last_call;  /* the innermost span that never ended, and the last call that did */
    bool has_spans, has_open, has_call;
    bool is_pooled;  /* it only ever joins the teams of other threads */
    int64_t since;   /* when it last began or ended a span */
    bool is_polling; /* its last spans were completing calls, with little between them */
    int64_t polls_begin, between_polls;
} watched_stream_t;

typedef struct watched_rank {
    int64_t last_arrival;  /* of a link */
    int64_t last_handover; /* of a lock that a thread had waited for */
} watched_rank_t;

/* The meetings of one rank in one group whose rounds differ only in their low half. */
typedef struct series_key {
    int64_t group, range, rank; /* the rank's index */
} series_key_t;

typedef struct series {
    int64_t last_round;
    uint32_t last_type;
} series_t;

typedef struct membership {
    int64_t group;
    uint32_t rank; /* its index */
} membership_t;

/* Set the first three members, and zero the rest. */
typedef struct watch {
    const dbp_run_t *run;
    tally_t *tally; /* gets the places of the waits */
    const workers_t *workers;
    int error;
    watched_stream_t *streams; /* NULL if all ranks finished */
    watched_rank_t *ranks;
    uint32_t rank; /* the index of the one that is being read */
    bool has_polls;
    pp_map_t series;
    PP_ARRAY(membership_t) memberships; /* can have duplicates */
} watch_t;

static inline series_key_t series_key(int64_t group, int64_t round, uint32_t rank)
{
    return (series_key_t){group, round >> 32, rank};
}

static inline const dbp_type_t *type_of_scope(const watch_t *watch, const scope_t *scope)
{
    return watch->tally->types.items[scope->type].type;
}

int watch_begin(watch_t *watch);
/* Call it only if `streams` is set. */
void watch_add(watch_t *watch, const dbp_item_t *item);
void watch_free(watch_t *watch);

/* ---- The graph of who waits for whom ---- */

typedef enum stream_status { STREAM_IDLE, STREAM_BUSY, STREAM_BLOCKED } stream_status_t;

/* A stream, a rank, or a set of those. It is free if it can still go on. */
typedef struct party {
    bool is_free;
    bool is_named;       /* some wait names it among those that it is for */
    uint32_t missing;    /* how many more of those that it waits for must be free, to free it */
    uint32_t first_need; /* of those that wait for it, or NONE */
    uint32_t stuck[2];   /* streams of two ranks that it stands for, or NONE */
    awaited_t awaited;
    /* Of a stream: */
    stream_status_t status;
    uint32_t named;   /* the party that it waits for, or NONE */
    uint32_t blocked; /* its index in the result */
    /* Of a rank: */
    holdup_kind_t holdup; /* whether it has finished, has died, or still runs */
} party_t;

typedef struct need {
    uint32_t waiter, awaited;
    uint32_t next; /* with the same `awaited`, or NONE */
} need_t;

/* The streams come first, then the ranks, and then the party that stands for all unknown ones. The
 * needs of the ranks come before those of any set. */
typedef struct wait_graph {
    watch_t *watch;
    hang_t *result;
    PP_ARRAY(party_t) parties;
    PP_ARRAY(need_t) needs;
    int64_t end; /* of the last rank's trace */
} wait_graph_t;

static inline uint32_t party_of_rank(const wait_graph_t *graph, size_t rank)
{
    return (uint32_t)(graph->watch->workers->streams.count + rank);
}

static inline uint32_t unknown_party(const wait_graph_t *graph)
{
    return party_of_rank(graph, graph->watch->workers->ranks.count);
}

uint32_t place_of_scope(watch_t *watch, const scope_t *scope);
/* Also lists the blocked streams in the result. */
void wait_graph_build(wait_graph_t *graph);

/* Fills `hang`, and if the run hung, puts that finding first in the diagnosis. */
int hang_find(watch_t *watch, hang_t *hang, diagnosis_t *diagnosis);
void hang_free(hang_t *hang);

#endif
