/* The passes of an analysis, in their order. Each reads its `const` arguments and the stores that
 * it is given, and fills its other arguments; only analysis.c sees the results as a whole.
 *
 *   spans, counters -> spans/ -> tally, timeline, calls -> workers.c -> workers --+
 *   links           -> links.c -> traffic, links -> graph/ -> waits/ -------------+-> diagnosis/
 *   gaps, errors    -> losses.c -> losses ----------------------------------------+
 *
 * What grows with the trace is in stores or in large arrays. A function that returns int gives 0 or
 * a negative errno value; the failures of stores stay in the stores, where analysis.c finds them.
 */
#ifndef PP_TOOLS_ANALYSIS_PASSES_H
#define PP_TOOLS_ANALYSIS_PASSES_H

#include "base/containers/map.h"
#include "base/storage/sorter.h"
#include "tools/analysis/heap.h"
#include "tools/analysis/large.h"
#include "tools/analysis/timeline.h"

#include <errno.h>

/* Passes on whether an allocation succeeded, and notes it in `*error` if not. */
static inline bool allocated(int *error, bool success)
{
    if (!success && !*error)
        *error = -ENOMEM;
    return success;
}

/* Zeroed memory for `count` items, which may be 0; NULL after a failure. */
static inline void *allocate(int *error, size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    allocated(error, memory);
    return memory;
}

static inline pp_store_t new_store(const char *folder)
{
    return (pp_store_t){.folder = folder, .memory = 256 << 10};
}

/* ---- spans/ ---- */

/* One member's part in a meeting. The first three members name the meeting. */
typedef struct arrival {
    int64_t scope; /* for a team, its rank's index; -1 for a communicator */
    int64_t group, round;
    int64_t end;          /* of the wait or the call */
    uint32_t first, last; /* the stream's last pieces before the wait's first and last span */
    uint32_t place;
    int32_t root;
} arrival_t;

/* A wait for a lock that ended at `end`, with each side's last piece before the wait began. */
typedef struct handover {
    int64_t end;
    uint32_t holder, waiter;
} handover_t;

typedef struct neighbour {
    int64_t group;
    int32_t rank, peer;
} neighbour_t;

/* What calls and waits say about who waited for whom. */
typedef struct calls {
    pp_sorter_t *arrivals; /* NULL if there are none */
    pp_store_t handovers;
    PP_ARRAY(neighbour_t) neighbours;
    bool has_nonblocking;
} calls_t;

/* When the last rank began and ended the runtime's start, or its end. */
typedef struct runtime_span {
    extent_t latest;
    size_t count;
} runtime_span_t;

/* Set the first six members, and zero the rest. */
typedef struct spans {
    const dbp_run_t *run;
    tally_t *tally;
    workers_t *workers; /* gets what each stream and rank ran */
    timeline_t *timeline;
    calls_t *calls;
    const dbp_options_t *selection;
    int error;
    uint32_t rank; /* the index of the one that is being read */
    /* Of tally.c: */
    pp_map_t suspended, groups, taskpools;
    size_t last_taskpool;        /* where the last task was counted */
    instances_t slowest_regions; /* stand in for tasks in a run that has none */
    int64_t first_task;          /* or the begin of own code, if that is earlier */
    extent_t all;
    runtime_span_t startup, shutdown;
    /* Of calls.c: */
    pp_map_t rounds;
    PP_ARRAY(struct suspended_waits) waits; /* of the current rank's streams */
    /* Of sweep.c: */
    PP_ARRAY(struct stack) stacks; /* of the current rank's streams */
    timed_heap_t ends;
    pp_map_t regions;
} spans_t;

int spans_begin(spans_t *pass, const analysis_options_t *options);
int spans_add(spans_t *pass, int32_t rank, const dbp_span_t *span);
int spans_add_counters(spans_t *pass, const dbp_counters_t *counters);
int spans_add_mark(spans_t *pass, int32_t rank, const dbp_mark_t *mark);
int spans_finish(spans_t *pass);
void spans_free(spans_t *pass); /* and its tally */

/* Gives an instance a copy of the payload, which may be NULL. False without memory. */
bool instance_keep_payload(const tally_t *tally, instance_t *instance, const void *payload);
void instances_free(instances_t *instances);

/* Between tally.c and sweep.c. The first ends the spans that are over at `time`. */
void sweep_advance(spans_t *pass, int64_t time);
void sweep_span(spans_t *pass, const dbp_span_t *span, uint32_t task);
void sweep_begin_rank(spans_t *pass);
void sweep_end_rank(spans_t *pass);
void sweep_finish(spans_t *pass);
void sweep_free(spans_t *pass);
uint32_t sweep_last_piece(const spans_t *pass, int64_t position); /* or NONE */

/* calls.c. The first returns the span's place, and the second NONE without memory. */
uint32_t calls_add(spans_t *pass, const dbp_span_t *span);
uint32_t place_number(tally_t *tally, uint32_t type, uint32_t site, uint32_t ending);
void calls_end_rank(spans_t *pass);
void calls_forget(spans_t *pass);

/* clock.c: whether the run's types promise own code, and then the elapsed time. */
bool clock_expects_own_code(const dbp_run_t *run);
void clock_set(spans_t *pass);

/* Whether the selection keeps only a part of the run's time. */
static inline bool is_cut_in_time(const dbp_options_t *selection)
{
    return selection->from || selection->to || selection->taskpools;
}

/* ---- workers.c ---- */

int workers_list(const dbp_run_t *run, workers_t *workers);
/* The stream's index in the run, or NONE. */
uint32_t workers_find_stream(const workers_t *workers, int32_t rank, int32_t position);
const rank_figures_t *workers_find_rank(const workers_t *workers, int32_t rank); /* or NULL */
int workers_measure(tally_t *tally, timeline_t *timeline, workers_t *workers);

/* ---- losses.c ---- */

int losses_add_gap(const tally_t *tally, const dbp_gap_t *gap, losses_t *losses);
int losses_add_error(const tally_t *tally, int32_t rank, const dbp_error_t *error,
                     losses_t *losses);
int losses_finish(const dbp_run_t *run, const tally_t *tally, losses_t *losses,
                  recorder_cost_t *cost);
/* An estimate of the time that recording so many events took the threads of a rank; 0 if unknown.
 */
int64_t losses_cost_of_events(const dbp_node_t *node, uint64_t events);
int64_t losses_io_time(const dbp_node_t *node); /* on the CPU, of our I/O thread; 0 if unknown */
/* Whether the filter or the budget left tasks out. It needs what the graph found missing. */
bool losses_hide_tasks(const dbp_run_t *run, const tally_t *tally, const losses_t *losses);
void losses_free(losses_t *losses);

/* ---- links.c ---- */

/* A link as it is read back. An end has its taskpool and id only if it has no row or the link joins
 * two ranks, and then also its rank and type. */
typedef struct stored_link {
    dbp_task_t from, to;
    parsec_prof_link_kind_t kind;
    bool is_remote;
} stored_link_t;

/* When the output of a task of another rank arrived. */
typedef struct receipt {
    int64_t rank, source, taskpool, id, time;
} receipt_t;

typedef struct links {
    pp_store_t store, ready, receipts;
    uint64_t nb_backward; /* messages that arrive before they leave */
    stored_link_t last;
    dbp_task_t last_ready;
    uint64_t nb_links, nb_messages, nb_ready;
    pp_map_t traffic;
} links_t;

void links_begin(links_t *links, const char *folder);
int links_add(links_t *links, const dbp_link_t *link);
void links_add_ready(links_t *links, const dbp_ready_t *ready);
void links_add_receipt(links_t *links, int32_t rank, const dbp_type_t *type,
                       const dbp_span_t *span);
int links_sum_traffic(const links_t *links, traffic_list_t *traffic);
void links_free(links_t *links);

/* These read the three stores. Start with a zeroed struct, and leave it alone between calls. */
bool links_next(pp_store_reader_t *reader, stored_link_t *link);
bool links_next_ready(pp_store_reader_t *reader, dbp_ready_t *ready);
bool links_next_receipt(pp_store_reader_t *reader, receipt_t *receipt);

/* ---- graph/ and waits/ are declared in graph/graph.h, diagnosis/ and hang/ in their own headers
 * ---- */

#endif
