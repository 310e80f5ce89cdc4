/* Turns recording on and off, and pauses it. */

#include "base/threads/clock.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/stream/stream.h"
#include "parsec_prof/writer/writer.h"

#include <limits.h>
#include <sys/mman.h>

enum {
    ALL_KINDS = ((1 << PP_GAP) - 1) | PP_JOINT_KINDS,
    KINDS_IN_PAUSE = 1 << PP_END | 1 << PP_SUSPEND | 1 << PP_COUNTERS
};

pp_gate_t pp_gate;
int parsec_prof_on;
bool pp_gate_may_open;

/* Each value from REGIONS_ON up is an epoch. */
enum { REGIONS_OFF, REGIONS_UNDECIDED, REGIONS_ON };
int parsec_prof_regions_on = REGIONS_UNDECIDED;
bool pp_regions_were_off;

void pp_gate_want_regions(void)
{
    /* Release: whoever sees the new epoch sees what has changed. */
    int old = pp_load_relaxed(&parsec_prof_regions_on);
    while (!__atomic_compare_exchange_n(&parsec_prof_regions_on, &old,
                                        old < REGIONS_ON || old == INT_MAX ? REGIONS_ON : old + 1,
                                        true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
}

void pp_gate_doubt_regions(void)
{
    if (__atomic_compare_exchange_n(&parsec_prof_regions_on, &(int){REGIONS_UNDECIDED}, REGIONS_OFF,
                                    false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        pp_store_relaxed(&pp_regions_were_off, true);
}

bool pp_gate_had_listeners(void)
{
    return pp_load_relaxed(&parsec_prof_regions_on) >= REGIONS_ON;
}

static struct {
    bool is_wanted;
    bool was_wanted; /* by the parent of a forked child, and not changed since */
    uint64_t begin, skipped_before;
    uint64_t skipped; /* by threads without a stream */
} paused;

static void set_kinds(uint32_t kinds)
{
    /* Release: this publishes pp_writer, and the streams' reset limits. */
    pp_store_release(&pp_gate.kinds, kinds);
    pp_store_relaxed(&parsec_prof_on, kinds != 0);
    if (pp_gate_had_listeners())
        pp_gate_want_regions();
}

void pp_gate_skip(void)
{
    pp_add_relaxed(&paused.skipped, 1);
}

static uint64_t count_skipped(void)
{
    return pp_load_relaxed(&paused.skipped) + pp_streams_skipped();
}

static void log_pause(uint64_t end)
{
    int64_t count = (int64_t)(count_skipped() - paused.skipped_before);
    pp_writer_log(pp_writer,
                  &(pp_meta_t){PP_META_GAP,
                               {PP_CAUSE_PAUSED, (int64_t)paused.begin, (int64_t)end, count},
                               {NULL}});
    paused.skipped_before += count;
}

static void begin_pause(void)
{
    paused.begin = pp_monotonic();
    paused.skipped_before = count_skipped();
    log_pause(0);
    set_kinds(KINDS_IN_PAUSE);
}

static void end_pause(uint32_t kinds)
{
    uint64_t end = pp_monotonic(); /* before anything can begin again */
    set_kinds(kinds);
    log_pause(end);
}

void pp_gate_open(bool is_inherited)
{
    madvise(&pp_gate, sizeof pp_gate, MADV_WIPEONFORK);
    if (is_inherited)
        paused.is_wanted |= paused.was_wanted;
    else
        pp_store_relaxed(&pp_gate.trace, pp_gate.trace + 1);
    pp_gate_want_regions();
    if (paused.is_wanted)
        begin_pause();
    else
        set_kinds(ALL_KINDS);
}

void pp_gate_close(void)
{
    if (pp_gate.kinds == KINDS_IN_PAUSE)
        end_pause(0);
    paused.is_wanted = paused.was_wanted = false;
    pp_store_relaxed(&pp_gate_may_open, false);
    set_kinds(0);
}

void pp_gate_forget(bool may_open)
{
    paused.was_wanted = may_open && (paused.is_wanted || paused.was_wanted);
    paused.is_wanted = false;
    set_kinds(0);
    pp_store_relaxed(&pp_gate_may_open, may_open);
    pp_store_relaxed(&parsec_prof_on, may_open);
}

void pp_gate_stop_waiting(void)
{
    pp_store_relaxed(&pp_gate_may_open, false);
    pp_store_relaxed(&parsec_prof_on, pp_gate.kinds != 0);
}

static int set_paused(bool is_wanted)
{
    PP_KEEP_ERRNO;
    pp_lock(PP_LOCK_DEFINITIONS);
    paused.is_wanted = is_wanted;
    paused.was_wanted = false;
    if (is_wanted && pp_gate.kinds == ALL_KINDS)
        begin_pause();
    else if (!is_wanted && pp_gate.kinds == KINDS_IN_PAUSE)
        end_pause(ALL_KINDS);
    pp_unlock(PP_LOCK_DEFINITIONS);
    return 0;
}

int parsec_prof_pause(void)
{
    return set_paused(true);
}

int parsec_prof_resume(void)
{
    return set_paused(false);
}
