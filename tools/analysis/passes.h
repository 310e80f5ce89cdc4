/* The passes of an analysis, in their order. Each reads its `const` arguments and the stores that
 * it is given, and fills its other arguments; only analysis.c sees the results as a whole.
 *
 *   spans, counters -> spans/  -> tally, timeline -> workers.c -> workers -----------+
 *   gaps, errors    -> losses.c -> losses                                            |
 *   links           -> links.c -> traffic, links -> graph/ -> waits/ -> verdict.c <--+
 *
 * Only the graph needs memory in proportion to the trace. A function that returns int gives 0 or a
 * negative errno value; the failures of stores stay in the stores, where analysis.c finds them. */
#ifndef PP_TOOLS_ANALYSIS_PASSES_H
#define PP_TOOLS_ANALYSIS_PASSES_H

#include "base/containers/map.h"
#include "tools/analysis/heap.h"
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

typedef struct extent {
    int64_t begin, end; /* the wrong way round while it is empty */
} extent_t;

/* Set the first four members, and zero the rest. */
typedef struct spans {
    const dbp_run_t *run;
    tally_t *tally;
    workers_t *workers; /* gets what each stream and rank ran */
    timeline_t *timeline;
    int error;
    uint32_t rank; /* the index of the one that is being read */
    /* Of tally.c: */
    pp_map_t suspended, groups, taskpools;
    size_t last_taskpool;        /* where the last task was counted */
    instances_t slowest_regions; /* stand in for tasks in a run that has none */
    int64_t first_task;
    extent_t all, calls; /* calls are communication on worker streams */
    /* Of sweep.c: */
    PP_ARRAY(struct stack) stacks; /* of the current rank's streams */
    timed_heap_t ends;
    pp_map_t regions;
} spans_t;

int spans_begin(spans_t *pass, const analysis_options_t *options);
int spans_add(spans_t *pass, int32_t rank, const dbp_span_t *span);
int spans_add_counters(spans_t *pass, const dbp_counters_t *counters);
int spans_finish(spans_t *pass);
void spans_free(spans_t *pass); /* and its tally */

/* Gives an instance a copy of the payload, which may be NULL. False without memory. */
bool instance_keep_payload(const tally_t *tally, instance_t *instance, const void *payload);
void instances_free(instances_t *instances);

/* Between tally.c and sweep.c. The first ends the spans that are over at `time`. */
void sweep_advance(spans_t *pass, int64_t time);
void sweep_span(spans_t *pass, const dbp_span_t *span, uint32_t task);
void sweep_finish(spans_t *pass);
void sweep_free(spans_t *pass);

/* ---- workers.c ---- */

int workers_list(const dbp_run_t *run, workers_t *workers);
int workers_measure(const tally_t *tally, timeline_t *timeline, workers_t *workers);

/* ---- losses.c ---- */

int losses_add_gap(const tally_t *tally, const dbp_gap_t *gap, losses_t *losses);
int losses_add_error(const tally_t *tally, int32_t rank, const dbp_error_t *error,
                     losses_t *losses);
int losses_finish(const dbp_run_t *run, const tally_t *tally, losses_t *losses,
                  recorder_cost_t *cost);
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

/* ---- graph/ and waits/ are declared in graph/graph.h ---- */

/* ---- verdict.c ---- */

/* `paths` is NULL if the run has no graph. */
verdict_t verdict_reach(const tally_t *tally, const workers_t *workers, const losses_t *losses,
                        const path_t *paths, const waits_t *waits);

#endif
