/* Makes one span of a run of polls, from the first that fails to the one that succeeds.
 *
 * Whether the time between two polls was a part of the wait is only known when the second begins.
 * So the span begins in retrospect, once the run has lasted a while, and each failed poll leaves it
 * with a tentative end. The next poll takes that end back, unless the thread has done something
 * else meanwhile: recorded an event, computed, or slept for longer than a nap. */
#include "mca/backends/mpi/wrapper.h"

#include "base/threads/clock.h"

#include <sys/param.h>
#include <sys/resource.h>

enum {
    SHORT_NS = 10000,   /* a gap up to this needs no explanation, and a run gets no span */
    WAKING_NS = 50000,  /* what a thread's leaving the processor and coming back can cost it */
    NAP_NS = 2500000,   /* a sleep of 2 ms, and the timer's slack */
    LATE_NS = 10000000, /* a thread that is known to nap may be given its core back this late */
    /* An interrupt looks like computing, so a long run may have a little of that. */
    STRAY_SHARE = 16,
    MAX_STRAY_NS = 500000,
    USAGE_PERIOD_NS = 200000 /* the kernel is asked about the thread at most this often */
};

typedef struct {
    uint64_t at, on_cpu;
    long nb_sleeps;
} usage_t;

typedef struct {
    pp_lazy_type_t *kind, *span_kind; /* of the poll at hand; of the span, or NULL without one */
    parsec_prof_span_t span;
    uint64_t begin, last; /* of the run; the end of its last failed poll, or 0 */
    uint64_t stray;
    unsigned nb_naps;
    bool has_probed;
} run_t;

PP_THREAD_LOCAL bool mpi_is_polling;
static PP_THREAD_LOCAL run_t run;
static PP_THREAD_LOCAL usage_t usage;
static PP_THREAD_LOCAL bool was_computing; /* in the gap before `usage` was read */

static void read_usage(void)
{
    PP_KEEP_ERRNO;
    struct rusage counts = {0};
    getrusage(RUSAGE_THREAD, &counts);
    usage.nb_sleeps = counts.ru_nvcsw;
    usage.on_cpu = pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    usage.at = pp_monotonic();
    was_computing = false;
}

static bool is_stray(int64_t on_cpu)
{
    run.stray += on_cpu;
    return on_cpu <= MAX_STRAY_NS && run.stray <= (run.last - run.begin) / STRAY_SHARE;
}

/* The thread is taken to have run from the last reading of its usage to the start of the gap. */
__attribute__((noinline)) static bool has_waited_through_gap(uint64_t now)
{
    if (was_computing && now - usage.at < USAGE_PERIOD_NS)
        return false;
    usage_t before = usage;
    read_usage();
    int64_t gap = (int64_t)(now - run.last);
    int64_t on_cpu = (int64_t)(usage.on_cpu - before.on_cpu) - (int64_t)(run.last - before.at);
    on_cpu = MIN(MAX(on_cpu, 0), gap);
    was_computing = on_cpu > SHORT_NS && on_cpu > MIN(WAKING_NS, gap / 2) && !is_stray(on_cpu);
    if (was_computing || usage.nb_sleeps == before.nb_sleeps)
        return !was_computing;
    return gap <= (run.nb_naps++ < 2 ? NAP_NS : LATE_NS);
}

void mpi_poll_enter(pp_lazy_type_t *kind)
{
    mpi_is_inside = true;
    mpi_name_site(kind);
    uint64_t now = pp_monotonic();
    bool goes_on = mpi_is_polling && (now - run.last <= SHORT_NS || has_waited_through_gap(now)) &&
                   (!run.span_kind || parsec_prof_revoke_end(NULL) == 0);
    if (!goes_on)
        run = (run_t){.begin = now};
    run.kind = kind;
}

bool mpi_poll_has_waited(void)
{
    return run.last != 0;
}

/* Where polls alternate, the span is best a probe's: no link shows what ends the wait for one. */
static bool is_due_a_span(void)
{
    bool is_probe = (run.kind->flags & PARSEC_PROF_KIND_MASK) == PARSEC_PROF_KIND_PROBE;
    run.has_probed |= is_probe;
    return run.last - run.begin > (is_probe || !run.has_probed ? SHORT_NS : USAGE_PERIOD_NS);
}

bool mpi_poll_fail(void)
{
    run.last = pp_monotonic();
    bool needs_span = !run.span_kind && is_due_a_span();
    if (run.last - usage.at > USAGE_PERIOD_NS) {
        read_usage();
        run.last = usage.at;
    }
    if (run.span_kind)
        parsec_prof_end_tentatively(NULL, run.span, run.last);
    mpi_is_polling = true;
    mpi_is_inside = false;
    return needs_span;
}

void mpi_poll_show(const void *payload)
{
    run.span = mpi_begin_at(run.span_kind = run.kind, payload, run.begin);
    mpi_is_polling = true;
    mpi_is_inside = false;
    /* The begin may have waited for room in its ring, which must not pass for a gap. */
    mpi_poll_fail();
}

void mpi_poll_pass(void)
{
    if (mpi_poll_has_waited())
        mpi_poll_fail();
    else
        mpi_is_polling = mpi_is_inside = false;
}

parsec_prof_span_t mpi_poll_succeed(const void *payload)
{
    mpi_is_polling = false;
    if (!run.span_kind)
        run.span = mpi_begin_at(run.span_kind = run.kind, payload, run.begin);
    return run.span;
}

int mpi_poll_end(const void *payload, int result)
{
    return mpi_end_with(run.span, run.span_kind == run.kind ? payload : NULL, result);
}
