/* topology.h without hwloc: traces have no topology, each CPU counts as a core, and all are one
 * node. */
#include "parsec_prof/writer/writer.h"

void pp_topology_request(void)
{
}

void pp_topology_replay(void)
{
}

void pp_topology_wait(void)
{
}

void pp_topology_add_siblings(cpu_set_t *cpus)
{
    (void)cpus;
}

void pp_topology_keep_share(cpu_set_t *cpus, unsigned share, unsigned count)
{
    (void)cpus, (void)share, (void)count;
}
