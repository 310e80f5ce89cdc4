/* What the parts of the analysis keep while it runs, and the order in which they work.
 *
 * Spans pass once through `tally` (figures by type) and `sweep` (what each stream does), which
 * writes the timeline. Links are put in a journal. When the run has been read, `occupancy` cuts the
 * timeline to the elapsed time; and if there were links, the graph is built from the two journals.
 * Only that last step needs memory in proportion to the trace. */
#ifndef PP_TOOLS_ANALYSIS_WORKSPACE_H
#define PP_TOOLS_ANALYSIS_WORKSPACE_H

#include "base/containers/names.h"
#include "tools/analysis/heap.h"
#include "tools/analysis/links.h"
#include "tools/analysis/timeline.h"

#include <errno.h>

typedef struct extent {
    int64_t begin, end; /* the wrong way round while it is empty */
} extent_t;

typedef struct tally {
    pp_map_t suspended, groups, taskpools;
    size_t last_taskpool; /* where the last task was counted */
    pp_names_t group_texts;
    instances_t slowest_regions; /* stand in for tasks in a run that has none */
    int64_t first_task;
    extent_t spans, calls; /* calls are communication on worker streams */
} tally_t;

typedef struct sweep {
    PP_ARRAY(struct stack) stacks; /* of the current rank's streams */
    timed_heap_t ends;
    pp_map_t regions;
} sweep_t;

typedef struct path_marks {
    uint8_t *pieces; /* a bit for each */
    PP_ARRAY(int64_t) rows;
} path_marks_t;

typedef struct workspace {
    int error;     /* the first failure, as a negative errno value; it ends the analysis */
    uint32_t rank; /* the index of the one that is being read */
    int64_t nb_rows;
    tally_t tally;
    sweep_t sweep;
    timeline_t timeline;
    links_t links;
    path_marks_t marks[NB_PATHS];
    journal_t critical_steps; /* for each node of the critical path: piece, rank, begin, length */
} workspace_t;

/* Passes on whether an allocation succeeded, and notes it if not. */
static inline bool allocated(analysis_t *analysis, bool success)
{
    if (!success && !analysis->workspace->error)
        analysis->workspace->error = -ENOMEM;
    return success;
}

/* Zeroed memory for `count` items, which may be 0; NULL after a failure. */
static inline void *allocate(analysis_t *analysis, size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    allocated(analysis, memory);
    return memory;
}

/* Returns -1 after printing the failure, if there was one. */
int workspace_check(const analysis_t *analysis);

void tally_begin(analysis_t *analysis);
/* Returns the span's task, as the timeline numbers them, if it has the role of one. */
uint32_t tally_span(analysis_t *analysis, const dbp_span_t *span);
void tally_counters(analysis_t *analysis, const dbp_counters_t *counters);
void tally_end_rank(analysis_t *analysis);
void tally_finish(analysis_t *analysis);
void tally_free(analysis_t *analysis);

/* Gives an instance a copy of the payload, which may be NULL. */
void instance_keep_payload(analysis_t *analysis, instance_t *instance, const void *payload);
void instances_free(instances_t *instances);

void taskpools_add(analysis_t *analysis, const instance_t *task, int64_t end);
void taskpools_finish(analysis_t *analysis);

void groups_add(analysis_t *analysis, const instance_t *instance);
void groups_finish(analysis_t *analysis);

/* Ends the spans that are over at `time`. Call it before a span is tallied. */
void sweep_advance(analysis_t *analysis, int64_t time);
void sweep_span(analysis_t *analysis, const dbp_span_t *span, uint32_t task);
void sweep_free(sweep_t *sweep);

/* The place of `type` below `parent`, which may be NONE; NONE if the tree may not grow there. */
uint32_t regions_find(analysis_t *analysis, uint32_t parent, uint32_t type);
void regions_finish(analysis_t *analysis);

void losses_add_gap(analysis_t *analysis, const dbp_gap_t *gap);
void losses_add_error(analysis_t *analysis, int32_t rank, const dbp_error_t *error);
void losses_finish(analysis_t *analysis);
void losses_free(losses_t *losses);

void occupancy_measure(analysis_t *analysis);
void graph_analyse(analysis_t *analysis);
void verdict_reach(analysis_t *analysis);

#endif
