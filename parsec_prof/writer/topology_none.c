/* topology.h without hwloc: traces have no topology, and each CPU counts as a core. */
#include "parsec_prof/writer/topology.h"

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
