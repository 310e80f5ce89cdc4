/* Logs how long the owners of streams have been on a CPU and in the run queue.
 *
 * A thread's CPU clock gives the first, exactly and cheaply. The second is in /proc, which is read
 * only where it can have grown, and on the thread of the .live file's handle, whose descriptors are
 * not the host's. */
#include "parsec_prof/host/lock.h"
#include "parsec_prof/stream/stream.h"

#include <stdio.h>
#include <stdlib.h>

#define MIN_PERIOD (20 * PP_MILLISECOND)
/* A thread that was off the CPU for less has had no wait that is worth a look. */
#define NEGLIGIBLE_TIME (PP_MILLISECOND / 10)

enum {
    /* The period is at least this part of the run's age, so the log grows with the logarithm of the
     * run's length. */
    PERIODS_PER_AGE = 32,
    PERIOD_PER_COST = 500, /* which keeps the readings to 0.2% of a core */
    STEADY_RATIO = 100,    /* a thread runs throughout if it misses only one part in so many */
    MANY_STREAMS = 256,
    MAX_MERGED = 8 /* a killed run loses no more readings than these */
};

enum { MIXED, ASLEEP, RUNNING };

static bool has_read_queue; /* under PP_LOCK_DEFINITIONS */

pp_cpu_reading_t pp_cpu_read_own(void)
{
    return (pp_cpu_reading_t){pp_monotonic(), pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID), 0};
}

bool pp_cpu_read_queue(int tid, uint64_t *in_queue)
{
    char path[48], line[64], *second, *third;
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", tid);
    pp_read_line(path, line, sizeof line);
    strtoull(line, &second, 10);
    *in_queue = strtoull(second, &third, 10);
    return strtoull(third, NULL, 10) > 0; /* a kernel that does not count shows no time slice */
}

/* The clock that pthread_getcpuclockid() gives, which would need the thread to be alive. */
static clockid_t cpu_clock_of(int tid)
{
    enum { OF_THREAD = 4, BY_SCHEDULER = 2 };
    return (clockid_t)(~(unsigned)tid << 3 | OF_THREAD | BY_SCHEDULER);
}

static bool is_sampled(const pp_owner_t *owner)
{
    return owner->tid && owner->trace == pp_writer->serial;
}

/* One round of readings. */
typedef struct {
    parsec_prof_stream_t *only; /* or NULL for all */
    bool is_last;
} round_t;

static parsec_prof_stream_t *first_of(const round_t *round)
{
    return round->only ? round->only : pp_all_streams;
}

static parsec_prof_stream_t *next_of(const round_t *round, const parsec_prof_stream_t *stream)
{
    return round->only ? NULL : stream->next;
}

/* The kernel adds a wait in the queue when the thread gets the CPU back. */
static bool needs_queue(const pp_owner_t *owner)
{
    return owner->next.time && (!owner->last.time || (owner->next.on_cpu > owner->last.on_cpu &&
                                                      owner->off_cpu > NEGLIGIBLE_TIME));
}

static void read_clock(pp_owner_t *owner)
{
    const pp_cpu_reading_t *last = &owner->last;
    uint64_t on_cpu = pp_nanoseconds(cpu_clock_of(owner->tid)), now = pp_monotonic();
    if (on_cpu == 0 || on_cpu < last->on_cpu) /* the thread has gone without telling */
        return;
    owner->next = (pp_cpu_reading_t){now, on_cpu, last->in_queue};
    if (now - last->time > on_cpu - last->on_cpu)
        owner->off_cpu += (now - last->time) - (on_cpu - last->on_cpu);
}

static void read_queues(void *round)
{
    for (parsec_prof_stream_t *stream = first_of(round); stream; stream = next_of(round, stream)) {
        pp_owner_t *owner = &stream->owner;
        if (!needs_queue(owner))
            continue;
        if (pp_cpu_read_queue(owner->tid, &owner->next.in_queue)) {
            owner->off_cpu = 0;
            has_read_queue = true;
        } else {
            owner->next.time = 0;
        }
    }
}

static void log_reading(const parsec_prof_stream_t *stream, const pp_cpu_reading_t *reading,
                        bool is_first)
{
    pp_writer_log(pp_writer,
                  &(pp_meta_t){PP_META_SCHEDULING,
                               {stream->number, (int64_t)reading->time, (int64_t)reading->on_cpu,
                                (int64_t)reading->in_queue, is_first},
                               {NULL}});
}

static int activity_between(const pp_cpu_reading_t *from, const pp_cpu_reading_t *to)
{
    uint64_t length = to->time - from->time, on_cpu = to->on_cpu - from->on_cpu;
    if (on_cpu == 0)
        return ASLEEP;
    bool has_waited = to->in_queue - from->in_queue > length / STEADY_RATIO;
    return !has_waited && on_cpu >= length - length / STEADY_RATIO ? RUNNING : MIXED;
}

/* Intervals in which a thread does nothing but sleep, or nothing but run, are logged as one. */
static void take_next(parsec_prof_stream_t *stream, bool is_last)
{
    pp_owner_t *owner = &stream->owner;
    int activity = owner->last.time ? activity_between(&owner->last, &owner->next) : MIXED;
    if (activity != owner->activity && owner->nb_merged > 0)
        log_reading(stream, &owner->last, false);
    if (activity != owner->activity)
        owner->nb_merged = 0;
    if (activity == MIXED || is_last || ++owner->nb_merged == MAX_MERGED) {
        log_reading(stream, &owner->next, !owner->last.time);
        owner->nb_merged = 0;
    }
    owner->activity = activity;
    owner->last = owner->next;
}

static void take_readings(round_t round)
{
    pp_handle_t *handle = &pp_writer->live.file;
    if (!handle->has_thread || !handle->is_apart)
        return;
    bool has_queues_to_read = false;
    for (parsec_prof_stream_t *stream = first_of(&round); stream;
         stream = next_of(&round, stream)) {
        if (is_sampled(&stream->owner))
            read_clock(&stream->owner);
        has_queues_to_read |= needs_queue(&stream->owner);
    }
    if (has_queues_to_read)
        pp_handle_call_on_thread(handle, read_queues, &round);
    for (parsec_prof_stream_t *stream = first_of(&round); stream;
         stream = next_of(&round, stream)) {
        if (stream->owner.next.time)
            take_next(stream, round.is_last);
        stream->owner.next.time = 0;
    }
}

/* Handing over to another thread would be most of what a short-lived thread costs. So in a program
 * that makes many, one that has hardly run is taken not to have waited either. */
static bool can_skip_first_queue(const pp_owner_t *owner, const pp_cpu_reading_t *own)
{
    return has_read_queue && pp_writer->nb_streams > MANY_STREAMS && owner->tid == pp_thread_id() &&
           own->on_cpu < PP_MILLISECOND;
}

void pp_scheduling_begin(parsec_prof_stream_t *stream, const pp_cpu_reading_t *first)
{
    pp_owner_t *owner = &stream->owner;
    pp_cpu_reading_t own = pp_cpu_read_own();
    if (!first && can_skip_first_queue(owner, &own))
        first = &own;
    owner->last = first ? *first : (pp_cpu_reading_t){0};
    owner->activity = MIXED;
    owner->nb_merged = 0;
    /* No interval is logged before /proc has shown that it can be read. */
    owner->off_cpu = has_read_queue ? 0 : 2 * NEGLIGIBLE_TIME;
    if (first)
        log_reading(stream, first, true);
    if (first != &own)
        take_readings((round_t){.only = stream});
}

void pp_scheduling_end(parsec_prof_stream_t *stream)
{
    take_readings((round_t){.only = stream, .is_last = true});
}

static uint64_t cpu_time_so_far(const pp_writer_t *writer)
{
    return pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID) + pp_load_relaxed(&writer->live.file.cpu_time);
}

uint64_t pp_scheduling_sample(pp_writer_t *writer)
{
    if (!pp_try_lock(PP_LOCK_DEFINITIONS))
        return pp_monotonic() + PP_MILLISECOND;
    uint64_t before = cpu_time_so_far(writer);
    take_readings((round_t){0});
    uint64_t after = cpu_time_so_far(writer); /* a resumed trace's new threads count from 0 */
    uint64_t by_cost = after > before ? (after - before) * PERIOD_PER_COST : 0;
    pp_unlock(PP_LOCK_DEFINITIONS);
    uint64_t now = pp_monotonic(), by_age = (now - writer->start) / PERIODS_PER_AGE;
    uint64_t period = by_cost > by_age ? by_cost : by_age;
    return now + (period > MIN_PERIOD ? period : MIN_PERIOD);
}
