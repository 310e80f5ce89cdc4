/* topology.h on hwloc. Loading takes milliseconds, but cannot be left to a thread of ours: hwloc
 * calls getenv(), which crashes if the host calls setenv() meanwhile, as MPI_Init() does. */

#include "base/threads/atomic.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/writer/writer.h"

#include <hwloc.h>
#include <stdlib.h>

enum { UNSTARTED, LOADING, LOADED };

/* hwloc loads plug-ins, and so waits for a host that is inside dlopen() or dlclose(). */
enum { MAX_WAIT_MS = 3000 };

static struct {
    uint32_t state;
    char *xml; /* under PP_LOCK_DEFINITIONS */
    /* Of each CPU, the first CPU of its core and of its NUMA node: */
    int16_t cores[CPU_SETSIZE], nodes[CPU_SETSIZE];
    int nb_cpus; /* 0 until those are whole */
} machine;

static void note_firsts(hwloc_topology_t topology, hwloc_obj_type_t type, int16_t *firsts)
{
    for (hwloc_obj_t part = NULL; (part = hwloc_get_next_obj_by_type(topology, type, part));) {
        int first = hwloc_bitmap_first(part->cpuset);
        for (int cpu = first; cpu >= 0 && cpu < CPU_SETSIZE;
             cpu = hwloc_bitmap_next(part->cpuset, cpu))
            firsts[cpu] = (int16_t)first;
    }
}

static void note_cpus(hwloc_topology_t topology)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        machine.cores[cpu] = (int16_t)cpu;
    note_firsts(topology, HWLOC_OBJ_CORE, machine.cores);
    note_firsts(topology, HWLOC_OBJ_NUMANODE, machine.nodes);
    int count = hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology)) + 1;
    pp_store_release(&machine.nb_cpus,
                     count < CPU_SETSIZE ? count : CPU_SETSIZE); /* publishes both */
}

static char *describe(void)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    /* That component binds its thread to every core in turn, the workers' included. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    char *exported, *xml = NULL;
    int length;
    if (hwloc_topology_load(topology) == 0) {
        note_cpus(topology);
        if (hwloc_topology_export_xmlbuffer(topology, &exported, &length, 0) == 0) {
            xml = strndup(exported, PARSEC_PROF_MAX_INFORMATION);
            hwloc_free_xmlbuffer(topology, exported);
        }
    }
    hwloc_topology_destroy(topology);
    return xml;
}

static void load(void)
{
    char *xml = describe();
    if (!xml)
        parsec_prof_warn("hwloc cannot describe this machine (%s); traces have no topology",
                         pp_strerror(errno));
    pp_lock(PP_LOCK_DEFINITIONS);
    machine.xml = xml;
    if (xml)
        pp_writer_inform(pp_writer, "HWLOC-XML", xml);
    pp_store_release(&machine.state, LOADED); /* this thread has done with hwloc */
    pp_unlock(PP_LOCK_DEFINITIONS);
    pp_wake(&machine.state);
}

void pp_topology_wait(void)
{
    for (int waited = 0; waited < MAX_WAIT_MS && pp_load_acquire(&machine.state) == LOADING;
         waited++)
        pp_wait(&machine.state, LOADING, PP_MILLISECOND);
}

/* A child may have inherited hwloc's lock from the thread that was loading. */
static void forget_loading(void)
{
    if (machine.state == LOADING)
        machine.state = LOADED;
}

__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(NULL, NULL, forget_loading);
}

void pp_topology_request(void)
{
    /* Relaxed: this only picks the thread that loads. */
    if (!__atomic_compare_exchange_n(&machine.state, &(uint32_t){UNSTARTED}, LOADING, false,
                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    load();
    pthread_setcancelstate(cancel_state, NULL);
}

void pp_topology_replay(void)
{
    if (machine.xml)
        pp_writer_inform(pp_writer, "HWLOC-XML", machine.xml);
}

void pp_topology_add_siblings(cpu_set_t *cpus)
{
    int nb_cpus = pp_load_acquire(&machine.nb_cpus); /* for `cores` */
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int cpu = 0; cpu < nb_cpus; cpu++)
        if (CPU_ISSET(cpu, cpus))
            CPU_SET(machine.cores[cpu], &cores);
    for (int cpu = 0; cpu < nb_cpus; cpu++)
        if (CPU_ISSET(machine.cores[cpu], &cores))
            CPU_SET(cpu, cpus);
}

void pp_topology_keep_share(cpu_set_t *cpus, unsigned share, unsigned count)
{
    int nb_cpus = count > 1 ? pp_load_acquire(&machine.nb_cpus) : 0; /* for `nodes` */
    cpu_set_t nodes;
    CPU_ZERO(&nodes);
    for (int cpu = 0; cpu < nb_cpus; cpu++)
        if (CPU_ISSET(cpu, cpus))
            CPU_SET(machine.nodes[cpu], &nodes);
    unsigned nb_nodes = CPU_COUNT(&nodes), index = 0;
    /* Nodes that are numbered alike are mostly near, so a share takes a series of them. */
    for (int node = 0; node < nb_cpus; node++) {
        if (!CPU_ISSET(node, &nodes))
            continue;
        if (count > nb_nodes ? share % nb_nodes != index : index * count / nb_nodes != share)
            CPU_CLR(node, &nodes);
        index++;
    }
    for (int cpu = 0; cpu < nb_cpus; cpu++)
        if (!CPU_ISSET(machine.nodes[cpu], &nodes))
            CPU_CLR(cpu, cpus);
}
