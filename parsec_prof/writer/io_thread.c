/* The I/O thread: when it drains, when it sleeps, and on which cores it runs. */
#include "parsec_prof/util/atomic.h"
#include "parsec_prof/util/clock.h"
#include "parsec_prof/writer/topology.h"
#include "parsec_prof/writer/writer.h"

enum { AWAKE, RUNG, ASLEEP };

/* Runtimes often bind the thread that starts us to one core, before they do. */
static cpu_set_t cpus_at_load;

__attribute__((constructor)) static void note_cpus_at_load(void)
{
    PP_KEEP_ERRNO;
    sched_getaffinity(0, sizeof cpus_at_load, &cpus_at_load);
}

static bool subtract(cpu_set_t *result, const cpu_set_t *from, const cpu_set_t *taken)
{
    CPU_XOR(result, from, taken);
    CPU_AND(result, result, from);
    return CPU_COUNT(result) > 0;
}

/* Takes whole cores that no writer is on; failing that, hardware threads; failing that, any. */
static void avoid_writers(const pp_writer_t *writer, cpu_set_t *avoided)
{
    cpu_set_t busy, busy_cores, chosen;
    CPU_ZERO(&busy);
    for (const pp_ring_t *ring = pp_acquire(&writer->rings); ring; ring = ring->next) {
        int cpu = pp_peek(&ring->cpu);
        if (cpu >= 0)
            CPU_SET(cpu, &busy);
    }
    busy_cores = busy;
    pp_topology_add_siblings(&busy_cores);
    if (!subtract(&chosen, &writer->allowed, &busy_cores) &&
        !subtract(&chosen, &writer->allowed, &busy))
        chosen = writer->allowed;
    if (!CPU_EQUAL(&chosen, avoided) && sched_setaffinity(0, sizeof chosen, &chosen) == 0)
        *avoided = chosen;
}

/* Returns whether the thread is to choose its cores itself from now on. */
static bool take_place(const pp_writer_t *writer)
{
    int core = writer->config.io_core;
    cpu_set_t chosen = writer->allowed;
    if (core >= 0) {
        CPU_ZERO(&chosen);
        CPU_SET(core, &chosen);
    }
    if (sched_setaffinity(0, sizeof chosen, &chosen) == 0 || core < 0)
        return core == PP_IO_CORE_AUTO;
    parsec_prof_warn("profile_io_core: this process cannot use CPU %d; using 'auto'", core);
    return true;
}

static void sleep_until(pp_writer_t *writer, uint64_t time)
{
    uint64_t now = pp_monotonic();
    /* A bell that rang during the drain is not slept through. */
    if (time > now && pp_swap(&writer->bell, ASLEEP) != RUNG)
        pp_wait(&writer->bell, ASLEEP, (int64_t)(time - now));
    pp_swap(&writer->bell, AWAKE);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void *run(void *argument)
{
    pp_writer_t *writer = argument;
    pthread_setname_np(pthread_self(), "parsec_prof-io");
    bool is_roaming = take_place(writer);
    cpu_set_t cpus = writer->allowed;
    uint64_t next_flush = pp_monotonic() + writer->config.flush_period;
    uint64_t next_look = pp_monotonic() + PP_SECOND;
    while (!pp_peek(&writer->stop)) {
        if (is_roaming)
            avoid_writers(writer, &cpus);
        uint64_t now = pp_monotonic();
        if (now >= next_look) {
            /* A process ends with its last thread, which then runs the exit handlers. */
            if (pp_is_last_thread()) {
                writer->has_thread = false;
                break;
            }
            next_look = now + PP_SECOND;
        }
        bool is_flush_due = now >= next_flush;
        if (is_flush_due)
            next_flush = now + writer->config.flush_period;
        /* A mutex is not fair: a flush could wait for as long as the rings keep filling. */
        if (pp_peek(&writer->queued))
            pp_sleep(PP_MILLISECOND / 10);
        pp_drain(writer, is_flush_due ? PP_DRAIN_ALL : PP_DRAIN_SEALED);
        sleep_until(writer,
                    earlier(earlier(next_flush, next_look), pp_peek(&writer->next_reading)));
    }
    writer->thread_cpu_time = pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

void pp_writer_start(pp_writer_t *writer)
{
    sched_getaffinity(0, sizeof writer->allowed, &writer->allowed);
    CPU_OR(&writer->allowed, &writer->allowed, &cpus_at_load);
    writer->has_thread = true;
    int error = pp_spawn(&writer->thread, run, writer);
    if (error) {
        writer->has_thread = false;
        pp_fault(
            &writer->fault, error,
            "cannot start the I/O thread: %m; the threads that record will write %s themselves",
            writer->output.path);
    }
}

void pp_writer_stop(pp_writer_t *writer)
{
    pp_poke(&writer->stop, true); /* the bell publishes it */
    if (writer->has_thread) {
        pp_writer_wake(writer);
        pthread_join(writer->thread, NULL);
    }
}

void pp_writer_wake(pp_writer_t *writer)
{
    if (!writer->has_thread)
        pp_drain(writer, PP_DRAIN_SEALED);
    else if (pp_swap(&writer->bell, RUNG) == ASLEEP)
        pp_wake(&writer->bell);
}
