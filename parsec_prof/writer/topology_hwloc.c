/* topology.h on hwloc. Loading takes milliseconds, for which neither the host nor the rings can
 * wait, so it has a short-lived thread of its own. */
#include "parsec_prof/writer/topology.h"

#include "parsec_prof/util/atomic.h"
#include "parsec_prof/util/lock.h"
#include "parsec_prof/writer/writer.h"

#include <dlfcn.h>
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

static void *load(void *unused)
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
    return unused;
}

void pp_topology_wait(void)
{
    for (int waited = 0; waited < MAX_WAIT_MS && pp_acquire(&machine.state) == LOADING; waited++)
        pp_wait(&machine.state, LOADING, PP_MILLISECOND);
}

static void forget_loading(void)
{
    machine.state = LOADED;
}

void pp_topology_request(void)
{
    if (pp_peek(&machine.state) != UNSTARTED)
        return;
    pp_poke(&machine.state, LOADING);
    /* exit() runs the destructors of hwloc's plug-ins, and a child would inherit hwloc's lock. */
    atexit(pp_topology_wait);
    pthread_atfork(pp_topology_wait, NULL, forget_loading);
    /* PAPI 7.0's initialisation overruns its heap if a library is loaded meanwhile. */
    bool may_overlap = !dlsym(RTLD_DEFAULT, "PAPI_library_init");
    dlerror();
    pthread_t thread;
    if (may_overlap && pp_spawn(&thread, load, NULL) == 0)
        pthread_detach(thread);
    else
        load(NULL);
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
