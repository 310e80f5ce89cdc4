/* Each ring may spend the budget's share of the trace's age on recording. Once it has spent more,
 * its full chunks are weighed, and the types that they blame are counted instead of recorded. */
#include "parsec_prof/budget/budget.h"

#include "base/threads/clock.h"
#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/stream/stream.h"

#include <stdio.h>
#include <stdlib.h>

/* An estimate, between the cost of a plain event and that of one with a payload. */
#define CLOCK_READS_PER_EVENT 1.5
/* A younger trace has the credit of this age, so that a burst at the start throttles nothing. */
#define MIN_AGE (100 * PP_MILLISECOND)

typedef struct {
    int type;
    uint64_t since;
    uint64_t base;   /* what the streams had counted in earlier traces */
    uint64_t logged; /* the count that the trace has */
} throttled_t;

/* The list is under PP_LOCK_DEFINITIONS, and the rest is the drain's. */
static struct {
    pp_window_t *window;
    double event_ns;
    uint64_t next_log;
    throttled_t *list;
    size_t count;
} budget;

static void log_gap(pp_writer_t *writer, const throttled_t *entry, uint64_t end)
{
    pp_writer_log(writer, &(pp_meta_t){PP_META_GAP,
                                       {PP_CAUSE_THROTTLED, (int64_t)entry->since, (int64_t)end,
                                        (int64_t)entry->logged, entry->type},
                                       {NULL}});
}

static void log_counts(pp_writer_t *writer, uint64_t end)
{
    for (size_t i = 0; i < budget.count; i++) {
        throttled_t *entry = &budget.list[i];
        uint64_t count = pp_streams_throttled(entry->type) - entry->base;
        if (count == entry->logged && !end)
            continue;
        entry->logged = count;
        log_gap(writer, entry, end);
    }
}

static void throttle(pp_writer_t *writer, int type)
{
    if (pp_type_state(type) & PP_TYPE_THROTTLED)
        return;
    throttled_t *entry = &budget.list[budget.count++];
    *entry = (throttled_t){type, pp_monotonic(), pp_streams_throttled(type), 0};
    log_gap(writer, entry, 0);
    pp_type_change(type, 0, PP_TYPE_THROTTLED);
}

/* What cannot be done now, as the lock is taken, is done after the next chunk. */
static void watch_chunk(pp_writer_t *writer, const pp_ring_t *ring, const uint64_t *at,
                        const uint64_t *end)
{
    uint64_t age = pp_monotonic() - writer->start;
    double credit = writer->config.budget * (double)(age > MIN_AGE ? age : MIN_AGE);
    if (pp_load_relaxed(&ring->is_supplied) || (double)ring->all_events * budget.event_ns <= credit)
        return;
    const int *type = pp_window_weigh(budget.window, at, end);
    if (!*type || !pp_try_lock(PP_LOCK_DEFINITIONS))
        return;
    for (; *type && pp_load_relaxed(&parsec_prof_on); type++)
        throttle(writer, *type);
    pp_unlock(PP_LOCK_DEFINITIONS);
}

void pp_budget_flush(pp_writer_t *writer)
{
    log_counts(writer, 0);
}

/* For the sake of a killed run. The log is kept whole, so this gets rarer as the run ages. */
static void watch_flush(pp_writer_t *writer)
{
    uint64_t now = pp_monotonic();
    if (now < budget.next_log || !pp_try_lock(PP_LOCK_DEFINITIONS))
        return;
    log_counts(writer, 0);
    pp_unlock(PP_LOCK_DEFINITIONS);
    budget.next_log = now + (now - writer->start) / 32;
}

void pp_budget_start(pp_writer_t *writer)
{
    static const pp_watcher_t watcher = {watch_chunk, watch_flush};
    /* Not at the end of the last trace, which exit() may bring in the middle of a malloc(). */
    free(budget.list);
    free(budget.window);
    memset(&budget, 0, sizeof budget);
    if (!writer->config.budget)
        return;
    pp_reading_t before = pp_read_clocks(writer->cycles);
    budget.event_ns = CLOCK_READS_PER_EVENT * pp_ticks_cost(writer->cycles);
    pp_reading_t after = pp_read_clocks(writer->cycles);
    double rate =
        (double)(after.ticks - before.ticks) / (double)(after.monotonic - before.monotonic + 1);
    budget.window = pp_window_new(writer->config.budget, budget.event_ns * rate);
    budget.list = calloc(PARSEC_PROF_MAX_TYPES + 1, sizeof *budget.list);
    if (!budget.window || !budget.list) {
        parsec_prof_warn("no memory to keep to profile_budget; everything is recorded");
        return;
    }
    writer->watcher = &watcher;
    char text[32];
    long millionths = (long)(writer->config.budget * 1e6 + 0.5);
    int length = snprintf(text, sizeof text, "%ld.%04ld", millionths / 10000, millionths % 10000);
    while (text[length - 1] == '0')
        length--;
    memcpy(text + length - (text[length - 1] == '.'), "%", sizeof "%");
    pp_writer_inform(writer, "profile_budget", text);
}

void pp_budget_stop(pp_writer_t *writer)
{
    if (writer && writer->watcher) {
        writer->watcher = NULL;
        log_counts(writer, pp_monotonic());
    }
    for (size_t i = 0; i < budget.count; i++)
        pp_type_change(budget.list[i].type, PP_TYPE_THROTTLED, 0);
    budget.count = 0;
}
