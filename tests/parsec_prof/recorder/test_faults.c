/* Fails each allocation and system call of a small run in turn: once, and from then on. */
#include "tests/parsec_prof/recorder/inject.h"
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    long first, last;
    char failed[32];
    bool was_on;
    int status, warnings;
    uint64_t emitted, refused;
    parsec_prof_stats_t stats;
} outcome_t;

static outcome_t *outcome; /* shared with the child */

static void mark_many(parsec_prof_stream_t *stream, int type)
{
    for (uint64_t id = 0; id < 600; id++) {
        int status = parsec_prof_mark(stream, type, POOL, id, &id);
        outcome->emitted += status == 0 || status == -ENOBUFS;
        outcome->refused += status == -EINVAL;
    }
}

static void small_run(void)
{
    parsec_prof_set_warning_handler(keep_warning, NULL);
    injection = (injection_t){.first = outcome->first, .last = outcome->last};
    int early = parsec_prof_type("early", PARSEC_PROF_ROLE_NONE, "copy{uint64_t}");
    parsec_prof_add_information("key", "value");
    parsec_prof_init();
    outcome->was_on = parsec_prof_is_on();
    int late = parsec_prof_type("late", PARSEC_PROF_ROLE_NONE, "copy{uint64_t}");
    parsec_prof_string("text");
    parsec_prof_stream_t *stream = parsec_prof_stream_open("s", PARSEC_PROF_STREAM_WORKER, 0);
    parsec_prof_stream_add_information(stream, "key", "value");
    mark_many(stream, early);
    parsec_prof_flush();
    mark_many(NULL, late);
    parsec_prof_stream_close(stream);
    outcome->status = parsec_prof_fini();
    outcome->stats = get_stats();
    outcome->warnings = nb_warnings();
    assert_true(outcome->refused == 0 || early < 0 || late < 0);
    snprintf(outcome->failed, sizeof outcome->failed, "%s", injection.failed ?: "");
}

static void check_outcome(void)
{
    /* Without a trace, or with a loss, the host has been told twice. */
    if (!outcome->was_on || outcome->stats.dropped > 0)
        assert_true(outcome->status < 0 && outcome->warnings > 0);
    if (!outcome->was_on)
        return;
    assert_int_equal(outcome->stats.written + outcome->stats.dropped, outcome->emitted);
    const trace_t *trace = try_trace(TRACE);
    if (!trace) {
        assert_true(outcome->stats.written == 0 && outcome->status < 0);
        return;
    }
    for (size_t i = 0; i < trace->nb_items; i++)
        if (trace->items[i].kind == DBP_ITEM_MARK)
            assert_true(trace->items[i].mark.id == *(const uint64_t *)trace->items[i].mark.payload);
    assert_in_range(trace->counts[DBP_ITEM_MARK], outcome->stats.written, outcome->emitted);
    /* When every write fails from some point on, the file cannot learn what it lacks. */
    if (outcome->first == outcome->last)
        assert_int_equal(trace->counts[DBP_ITEM_MARK] + trace->nb_dropped, outcome->emitted);
    assert_true(trace->is_whole || outcome->status < 0);
}

static void fail_each_in_turn(bool lasting)
{
    set("profile_buffer_size", "8K");
    set("profile_keep", "1");
    outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    long call = 0;
    do {
        call++;
        *outcome = (outcome_t){.first = call, .last = lasting ? LONG_MAX : call};
        int status = in_child(small_run);
        if (status != 0)
            fail_msg("with call %ld failing, the host ended with status %#x", call, status);
        check_outcome();
        unlink(TRACE ".live");
    } while (outcome->failed[0]);
    assert_true(call > 80 && outcome->status == 0 && outcome->stats.written == 1200);
    munmap(outcome, sizeof *outcome);
}

static void each_call_fails_once(void **state)
{
    (void)state;
    fail_each_in_turn(false);
}

static void each_call_fails_with_all_after_it(void **state)
{
    (void)state;
    fail_each_in_turn(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(each_call_fails_once),
        RECORDER_TEST(each_call_fails_with_all_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
