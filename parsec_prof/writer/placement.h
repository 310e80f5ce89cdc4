/* On which CPUs the I/O threads run. */
#ifndef PP_WRITER_PLACEMENT_H
#define PP_WRITER_PLACEMENT_H

#include "parsec_prof/writer/lane.h"

#include <sched.h>

/* Those that the calling thread may use, and those that the process could when it loaded us. */
void pp_placement_allowed(cpu_set_t *cpus);

typedef struct {
    int core;        /* a CPU's number, or PP_IO_CORE_* */
    cpu_set_t bound; /* as the thread last was */
} pp_placement_t;

/* Both are for the lane's thread. The second follows the writers' moves, and sets `crowd`. */
void pp_placement_start(pp_placement_t *placement, const pp_lane_t *lane);
void pp_placement_update(pp_placement_t *placement, pp_lane_t *lane);

#endif
