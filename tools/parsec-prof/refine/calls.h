/* The call graph of a trace: how often each region ran, for how long, and what called it. */
#ifndef PP_REFINE_CALLS_H
#define PP_REFINE_CALLS_H

#include "base/containers/names.h"

typedef struct {
    const char *name;
    bool is_task;   /* which is never dropped, as the task graph needs it */
    bool is_needed; /* set by the choice: time goes there, or passes through on its way */
    uint64_t calls;
    int64_t total; /* nanoseconds, with what it calls; a recursive call adds nothing */
} callee_t;

typedef struct {
    uint32_t caller, callee;
} edge_t;

typedef struct {
    pp_names_t names;
    PP_ARRAY(callee_t) callees; /* by their types */
    pp_map_t edges;             /* edge_t to its nanoseconds, an int64_t */
    pp_names_t modules;         /* the files that the functions backend has named functions in */
    uint64_t calls, most_calls; /* of regions: on all streams, and on the one that has most */
    int64_t longest;            /* the most time that one stream spent in regions and tasks */
    double clock_ns;            /* what the recorder measured for a reading of its clock, or 0 */
    bool is_unfiltered;         /* a rank ignored its filter file */
    bool is_damaged;
} calls_t;

/* Reads every run among the traces at `path`. False after a message; free it in either case. */
bool calls_read(calls_t *calls, const char *path);

void calls_free(calls_t *calls);

#endif
