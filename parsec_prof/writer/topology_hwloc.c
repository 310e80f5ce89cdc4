/* topology.h on hwloc. Loading takes milliseconds, but cannot be left to a thread of ours: hwloc
 * calls getenv(), which crashes if the host calls setenv() meanwhile, as MPI_Init() does. */
#include "parsec_prof/writer/topology.h"

#include "parsec_prof/util/atomic.h"
#include "parsec_prof/util/lock.h"
#include "parsec_prof/writer/writer.h"

#include <hwloc.h>
#include <stdlib.h>

enum { UNSTARTED, LOADING, LOADED };

/* hwloc loads plug-ins, and so waits for a host that is inside dlopen() or dlclose(). */
enum { MAX_WAIT_MS = 3000 };

static struct {
    uint32_t state;
    char *xml;                  /* under PP_LOCK_DEFINITIONS */
    int16_t cores[CPU_SETSIZE]; /* of each CPU: the first CPU of its core */
    int nb_cpus;                /* 0 until `cores` is whole */
} machine;

static void note_cores(hwloc_topology_t topology)
{
    int nb_cpus = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        machine.cores[cpu] = (int16_t)cpu;
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core));) {
        int first = hwloc_bitmap_first(core->cpuset);
        for (int cpu = first; cpu >= 0 && cpu < CPU_SETSIZE;
             cpu = hwloc_bitmap_next(core->cpuset, cpu)) {
            machine.cores[cpu] = (int16_t)first;
            nb_cpus = cpu >= nb_cpus ? cpu + 1 : nb_cpus;
        }
    }
    pp_release(&machine.nb_cpus, nb_cpus); /* publishes `cores` */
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
        note_cores(topology);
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
    pp_release(&machine.state, LOADED); /* this thread has done with hwloc */
    pp_unlock(PP_LOCK_DEFINITIONS);
    pp_wake(&machine.state);
}

void pp_topology_wait(void)
{
    for (int waited = 0; waited < MAX_WAIT_MS && pp_acquire(&machine.state) == LOADING; waited++)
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
    int nb_cpus = pp_acquire(&machine.nb_cpus); /* for `cores` */
    cpu_set_t cores;
    CPU_ZERO(&cores);
    for (int cpu = 0; cpu < nb_cpus; cpu++)
        if (CPU_ISSET(cpu, cpus))
            CPU_SET(machine.cores[cpu], &cores);
    for (int cpu = 0; cpu < nb_cpus; cpu++)
        if (CPU_ISSET(machine.cores[cpu], &cores))
            CPU_SET(cpu, cpus);
}
