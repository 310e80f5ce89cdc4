/* The I/O threads: when they drain, when they sleep, and when they end. */
#include "base/threads/atomic.h"
#include "base/threads/clock.h"
#include "parsec_prof/host/stack.h"
#include "parsec_prof/writer/placement.h"
#include "parsec_prof/writer/writer.h"

enum { AWAKE, RUNG, ASLEEP };
#define MIN_WAIT (PP_MILLISECOND / 20)
#define HEARTBEAT_PERIOD (200 * PP_MILLISECOND)

static void sleep_until(pp_lane_t *lane, uint64_t time)
{
    uint64_t now = pp_monotonic();
    /* A bell that rang during the drain is not slept through. */
    if (time > now && pp_exchange_acq_rel(&lane->bell, ASLEEP) != RUNG)
        pp_wait(&lane->bell, ASLEEP, (int64_t)(time - now));
    pp_exchange_acq_rel(&lane->bell, AWAKE);
}

static void ring_bell(pp_lane_t *lane)
{
    if (pp_exchange_acq_rel(&lane->bell, RUNG) == ASLEEP)
        pp_wake(&lane->bell);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* When to come back unasked, which spares a writer the system call that wakes us: at the pace since
 * the last round, the busiest ring has sealed a few chunks by then. Without any, the waits grow. */
static uint64_t next_round(pp_lane_t *lane, uint64_t last, uint64_t now)
{
    unsigned backlog = pp_exchange_acq_rel(&lane->backlog, 0);
    uint64_t wait = (now - last) * 5 / (backlog ? 2 * backlog : 1);
    return now + (wait > MIN_WAIT ? wait : MIN_WAIT);
}

static void stop_from(pp_writer_t *writer, unsigned first)
{
    pp_store_relaxed(&writer->stop, true); /* the bells publish it */
    for (unsigned i = first; i < writer->nb_lanes; i++)
        ring_bell(&writer->lanes[i]);
    for (unsigned i = first; i < writer->nb_lanes; i++)
        pthread_join(writer->lanes[i].thread, NULL);
}

/* A process ends with its last thread, which then runs the exit handlers. Once the trace stops, the
 * count says nothing: a thread of the host may be there in place of one of ours that has ended. */
static bool end_if_alone(pp_writer_t *writer)
{
    if (!pp_are_last_threads(writer->nb_lanes) || pp_load_relaxed(&writer->stop))
        return false;
    stop_from(writer, 1);
    writer->has_threads = false;
    return true;
}

static void *run(void *argument)
{
    pp_lane_t *lane = argument;
    pp_writer_t *writer = lane->writer;
    pp_keep_signals_blocked(true);
    pthread_setname_np(pthread_self(), "parsec_prof-io");
    pp_placement_t placement;
    pp_placement_start(&placement, lane);
    uint64_t next_flush = pp_monotonic() + writer->config.flush_period;
    uint64_t next_look = lane->number == 0 ? pp_monotonic() + PP_SECOND : UINT64_MAX;
    /* The first bell rings once `nb_lanes` is final. */
    while (pp_load_acquire(&lane->bell) != RUNG)
        pp_wait(&lane->bell, ASLEEP, PP_SECOND);
    for (uint64_t last = pp_monotonic(); !pp_load_relaxed(&writer->stop);) {
        pp_placement_update(&placement, lane);
        uint64_t now = pp_monotonic();
        if (now >= next_look) {
            if (end_if_alone(writer))
                break;
            next_look = now + PP_SECOND;
        }
        bool is_flush_due = now >= next_flush;
        if (is_flush_due)
            next_flush = now + writer->config.flush_period;
        /* A mutex is not fair: a flush could wait for as long as the rings keep filling. */
        if (pp_load_relaxed(&lane->queued))
            pp_sleep(PP_MILLISECOND / 10);
        pp_drain_lane(lane, is_flush_due ? PP_DRAIN_ALL : PP_DRAIN_SEALED);
        uint64_t next = earlier(earlier(next_flush, next_look), next_round(lane, last, now));
        if (lane->number == 0)
            next = earlier(next,
                           earlier(pp_load_relaxed(&writer->next_reading), now + HEARTBEAT_PERIOD));
        sleep_until(lane, next);
        last = now;
    }
    pp_keep_signals_blocked(false); /* the host's exit handlers may run here next */
    lane->cpu_time += pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    return NULL;
}

void pp_writer_start(pp_writer_t *writer)
{
    pp_placement_allowed(&writer->allowed);
    writer->stop = writer->are_threads_joined = false;
    unsigned started = 0;
    int error = 0;
    for (; started < writer->nb_lanes; started++) {
        pp_lane_t *lane = &writer->lanes[started];
        lane->bell = ASLEEP;
        if ((error = pp_spawn(&lane->thread, run, lane)))
            break;
        pthread_setname_np(lane->thread, "parsec_prof-io"); /* the launcher's fork() goes by it */
    }
    if (error)
        pp_fault(&writer->fault, error, "cannot start an I/O thread: %m; %s will write %s",
                 started ? "those that have started" : "the threads that record",
                 writer->output.path);
    writer->has_threads = started > 0;
    while (writer->nb_lanes > started && writer->nb_lanes > 1)
        pp_lane_free(&writer->lanes[--writer->nb_lanes]);
    for (unsigned i = 0; i < started; i++)
        ring_bell(&writer->lanes[i]);
}

void pp_writer_stop(pp_writer_t *writer)
{
    stop_from(writer, writer->has_threads && !writer->are_threads_joined ? 0 : writer->nb_lanes);
    writer->are_threads_joined = true;
}

static int drain_sealed(void *lane)
{
    return pp_drain_lane(lane, PP_DRAIN_SEALED);
}

void pp_lane_wake(pp_lane_t *lane)
{
    if (lane->writer->has_threads)
        ring_bell(lane);
    else
        pp_call_on_spare_stack(drain_sealed, lane);
}
