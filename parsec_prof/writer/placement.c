/* An I/O thread keeps to its share of the NUMA nodes, and there off the writers' cores. */

#include "base/threads/atomic.h"
#include "parsec_prof/writer/writer.h"

/* Runtimes often bind the thread that starts us to one core, before they do. */
static cpu_set_t cpus_at_load;

__attribute__((constructor)) static void note_cpus_at_load(void)
{
    PP_KEEP_ERRNO;
    sched_getaffinity(0, sizeof cpus_at_load, &cpus_at_load);
}

void pp_placement_allowed(cpu_set_t *cpus)
{
    sched_getaffinity(0, sizeof *cpus, cpus);
    CPU_OR(cpus, cpus, &cpus_at_load);
}

static bool bind_to(pp_placement_t *placement, const cpu_set_t *cpus)
{
    if (!CPU_EQUAL(cpus, &placement->bound) && sched_setaffinity(0, sizeof *cpus, cpus) != 0)
        return false;
    placement->bound = *cpus;
    return true;
}

void pp_placement_start(pp_placement_t *placement, const pp_io_thread_t *io)
{
    const pp_writer_t *writer = io->writer;
    *placement = (pp_placement_t){.core = writer->config.io_cores[io->number]};
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    if (placement->core >= 0) {
        CPU_SET(placement->core, &chosen);
        if (bind_to(placement, &chosen))
            return;
        parsec_prof_warn("profile_io_core: this process cannot use CPU %d; using 'auto'",
                         placement->core);
        placement->core = PP_IO_CORE_AUTO;
    }
    bind_to(placement, &writer->allowed);
}

static bool subtract(cpu_set_t *result, const cpu_set_t *from, const cpu_set_t *taken)
{
    CPU_XOR(result, from, taken);
    CPU_AND(result, result, from);
    return CPU_COUNT(result) > 0;
}

/* Takes whole cores that no writer is on; failing that, hardware threads; failing that, any. A
 * free one on another node is better than a busy one at home. */
static void choose(const pp_io_thread_t *io, const cpu_set_t *busy, cpu_set_t *chosen)
{
    const pp_writer_t *writer = io->writer;
    cpu_set_t home = writer->allowed, busy_cores = *busy;
    pp_topology_keep_share(&home, io->number, writer->nb_io_threads);
    pp_topology_add_siblings(&busy_cores);
    if (!subtract(chosen, &home, &busy_cores) && !subtract(chosen, &home, busy) &&
        !subtract(chosen, &writer->allowed, busy))
        *chosen = home;
}

void pp_placement_update(pp_placement_t *placement, pp_io_thread_t *io)
{
    cpu_set_t busy, cpus;
    CPU_ZERO(&busy);
    for (const pp_ring_t *ring = pp_load_acquire(&io->writer->rings); ring; ring = ring->next) {
        int cpu = pp_load_relaxed(&ring->cpu);
        if (cpu >= 0)
            CPU_SET(cpu, &busy);
    }
    if (placement->core == PP_IO_CORE_AUTO) {
        choose(io, &busy, &cpus);
        bind_to(placement, &cpus);
    }
    pp_store_relaxed(&io->nb_shared_cpus,
                     subtract(&cpus, &placement->bound, &busy) ? 0 : CPU_COUNT(&placement->bound));
}
