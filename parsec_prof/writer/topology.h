/* The machine's topology, from hwloc where that is installed. It is loaded once per process. */
#ifndef PP_WRITER_TOPOLOGY_H
#define PP_WRITER_TOPOLOGY_H

#include <sched.h>

/* Loads it, unless a thread has done so or is at it. The trace that is then current gets it. */
void pp_topology_request(void);
/* Gives a new trace the topology if it is loaded. Needs PP_LOCK_DEFINITIONS. */
void pp_topology_replay(void);
/* Waits for another thread's loading to end, though not for ever. */
void pp_topology_wait(void);

/* Adds to a set of hardware threads those that share their cores, as far as is known yet. */
void pp_topology_add_siblings(cpu_set_t *cpus);
/* Keeps the CPUs of one of `count` shares of the NUMA nodes that a set has, as far as those are
 * known yet. Several shares have the same node if there are more shares than nodes. */
void pp_topology_keep_share(cpu_set_t *cpus, unsigned share, unsigned count);

#endif
