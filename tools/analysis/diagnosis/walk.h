/* What steps.c and gaps.c share while they follow the streams through the timeline. */
#ifndef PP_TOOLS_ANALYSIS_WALK_H
#define PP_TOOLS_ANALYSIS_WALK_H

#include "tools/analysis/diagnosis/diagnosis.h"

/* The time between two pieces of a stream. Its worker waits until `release`, the input is on its
 * way until `ready`, and from then on the next piece could run. */
typedef struct gap {
    step_t step; /* its parts so far */
    int64_t ready;
    int64_t longest; /* of its stretches; the step has that one's site */
    uint32_t next;   /* the piece after it, or NONE */
    uint32_t join;   /* the hub of a join that the worker has yet to leave, or NONE */
    bool has_releaser, is_remote;
    bool is_dispatch; /* the trace says that the next piece was ready */
    bool is_guess;
    bool has_idled;  /* outside any call or wait */
    bool has_sent;   /* a message leaves at its begin */
    bool ends_phase; /* the stretch that is being added reaches the end of the phase */
    wait_kind_t kind;
} gap_t;

/* Plans the gap after the piece `last`, or NONE at the stream's start, given its `next`. */
void gap_plan(model_t *model, gap_t *gap, uint32_t stream, uint32_t last);
/* The same for the rest of a gap, after the join. */
void gap_plan_release(model_t *model, gap_t *gap, uint32_t stream);

/* Adds a stretch of the gap. `sites` is by place. */
void gap_add(model_t *model, gap_t *gap, uint32_t stream, extent_t stretch, state_t state,
             uint32_t place, site_waits_t *sites);

#endif
