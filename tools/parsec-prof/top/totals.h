/* The totals that alperf publishes on this machine, summed by class over the watched processes. */
#ifndef PP_TOP_TOTALS_H
#define PP_TOP_TOTALS_H

#include "base/containers/names.h"
#include "mca/pins/alperf/board.h"

typedef struct {
    const char *name;
    uint64_t done, running, nanoseconds;
} pp_class_total_t;

typedef struct {
    const pp_board_t *board;
    int fd; /* -1 once the process has ended; its totals stay */
} pp_watched_t;

/* A zeroed struct watches nothing yet. */
typedef struct {
    PP_ARRAY(uint64_t) pids;            /* the only ones to watch; empty for all */
    PP_ARRAY(pp_watched_t) processes;   /* in the order found */
    PP_ARRAY(pp_class_total_t) classes; /* a class keeps its place */
    size_t nb_running;                  /* of the processes */
    pp_names_t class_names, files;
} pp_totals_t;

/* Looks for new processes, and sums anew. False without memory. */
bool pp_totals_update(pp_totals_t *totals);

void pp_totals_free(pp_totals_t *totals);

#endif
