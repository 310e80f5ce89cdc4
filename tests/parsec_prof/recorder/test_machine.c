/* Machines that a test cannot set up for real: slow or failing disks, and clocks that jump. */
#include "tests/parsec_prof/recorder/inject.h"
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NB_THREADS = 3, NB_SPANS = 20000, NB_EVENTS = 2 * NB_THREADS * NB_SPANS };

static void *record_all(void *unused)
{
    record_spans(plain_type("task"), 0, NB_SPANS);
    return unused;
}

static const trace_t *record_with(injection_t faults, int status)
{
    set("profile_buffer_size", "16K");
    injection = faults;
    start_trace();
    run_threads(NB_THREADS, record_all, NULL);
    assert_int_equal(parsec_prof_fini(), status);
    injection = (injection_t){0};
    const trace_t *trace = read_trace(TRACE);
    assert_int_equal(trace->nb_events, get_stats().written);
    assert_int_equal(trace->nb_dropped, get_stats().dropped);
    assert_int_equal(trace->nb_events + trace->nb_dropped, NB_EVENTS);
    return trace;
}

static void a_slow_disk_drops_events_and_counts_them_exactly(void **state)
{
    (void)state;
    set("profile_overflow", "drop");
    const trace_t *trace = record_with((injection_t){.write_delay = 20000}, 0);
    assert_true(trace->nb_dropped > 0 && !trace->is_whole);
    assert_int_equal(count_in_gaps(trace, "overflow"), trace->nb_dropped);
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), "profile_overflow");
}

static void a_slow_disk_blocks_and_the_wait_is_recorded(void **state)
{
    (void)state;
    const trace_t *trace = record_with((injection_t){.write_delay = 300}, 0);
    assert_true(trace->is_whole && nb_warnings() == 0);
    const dbp_gap_t *gap = &nth(trace, DBP_ITEM_GAP, 0)->gap;
    assert_string_equal(gap->cause, "blocked");
    assert_true(gap->end > gap->begin && gap->count == 0);
}

static void writing_goes_on_after_a_quota_is_raised(void **state)
{
    (void)state;
    injection_t quota = {.only = "pwritev", .first = 60, .last = 90, .error = EDQUOT};
    const trace_t *trace = record_with(quota, -EDQUOT);
    assert_in_range(count_in_gaps(trace, "write failed"), 1, NB_EVENTS / 4);
    assert_contains(trace->messages, "quota");
    assert_int_equal(nb_warnings(), 1);
}

static void a_cause_that_could_not_be_noted_at_once_is_noted_at_the_end(void **state)
{
    (void)state;
    set("profile_buffer_size", "16K");
    set("profile_flush_period", "1h");
    injection = (injection_t){"pwritev", 1, 0, .error = EDQUOT};
    start_trace();
    __atomic_store_n(&injection.last, LONG_MAX, __ATOMIC_RELAXED);
    record_spans(plain_type("task"), 0, 1000);
    assert_int_equal(parsec_prof_flush(), -EDQUOT);
    __atomic_store_n(&injection.last, 0, __ATOMIC_RELAXED);
    assert_int_equal(parsec_prof_fini(), -EDQUOT);
    injection = (injection_t){0};
    assert_contains(read_trace(TRACE)->messages, "quota");
}

static void a_refusal_of_shared_mappings_costs_only_crash_safety(void **state)
{
    (void)state;
    injection_t refusal = {"mmap", 1, LONG_MAX, ENODEV, .shared_only = true};
    assert_true(record_with(refusal, -ENODEV)->is_whole);
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), "if this run is killed");
    assert_false(exists(TRACE ".live"));
}

static void record_without_rings(void)
{
    start_trace();
    injection = (injection_t){"mmap", 1, .last = LONG_MAX};
    run_threads(1, record_all, NULL);
}

static void events_that_get_no_ring_are_counted_even_after_a_kill(void **state)
{
    (void)state;
    assert_int_equal(in_child(record_without_rings), 0);
    assert_int_equal(count_in_gaps(read_trace(TRACE), "no memory"), 2 * NB_SPANS);
}

static void record_over_a_network(void)
{
    injection.file_system = NFS_SUPER_MAGIC;
    start_trace();
    record_all(NULL);
}

static void on_a_network_file_system_the_live_file_is_node_local(void **state)
{
    (void)state;
    unsetenv("PARSEC_MCA_profile_live_dir");
    assert_int_equal(in_child(record_over_a_network), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_contains(trace->messages, "/dev/shm/");
    assert_true(trace->counts[DBP_ITEM_SPAN] == NB_SPANS && !exists(TRACE ".live"));
    set("profile_keep", "0");
    start_trace(); /* removes the old trace, and its .live file with it */
    parsec_prof_fini();
}

/* Else recovery would append to a trace that its run still writes. */
static void without_locks_on_the_trace_its_live_file_shows_that_the_run_goes_on(void **state)
{
    (void)state;
    injection = (injection_t){.only = "fcntl", .first = 1, .last = 1};
    start_trace();
    bool has_said_so = strstr(read_trace(TRACE)->messages, "not finished yet");
    assert_true(finish_trace()->is_whole && has_said_so);
    injection = (injection_t){0};
}

static void hours_can_pass_and_the_wall_clock_can_step_back(void **state)
{
    (void)state;
    const int64_t hours = 5 * 3600;
    set("profile_clock", "monotonic");
    start_trace();
    parsec_prof_span_t span = parsec_prof_begin(NULL, plain_type("task"), POOL, 1, NULL);
    __atomic_store_n(&injection.monotonic_shift, hours, __ATOMIC_RELAXED);
    __atomic_store_n(&injection.wall_shift, -86400, __ATOMIC_RELAXED);
    parsec_prof_end(NULL, span, NULL);
    const dbp_span_t *found = &nth(finish_trace(), DBP_ITEM_SPAN, 0)->span;
    injection = (injection_t){0};
    assert_in_range((found->end - found->begin) / 1000000000, hours, hours + 60);
}

static void the_logic_of_one_synchronisation_whose_failure_is_noticed(void **state)
{
    (void)state;
    injection = (injection_t){.only = "fdatasync", .first = 1, .last = LONG_MAX};
    start_trace();
    record_all(NULL);
    assert_int_equal(parsec_prof_fini(), -EIO);
    assert_int_equal(injection.calls, 1);
    injection = (injection_t){0};
    assert_contains(first_warning(), "onto the disk");
    const trace_t *trace = read_trace(TRACE);
    assert_true(!trace->is_whole && trace->counts[DBP_ITEM_SPAN] == NB_SPANS);
    assert_contains(trace->messages, "Input/output error");
}

/* On NFS each such call would send the server all that has been written. */
static void the_logic_that_writes_without_fstat(void **state)
{
    (void)state;
    set("profile_buffer_size", "16K");
    injection = (injection_t){.only = "fstat", .first = LONG_MAX}; /* only counts them */
    start_trace();
    long before = __atomic_load_n(&injection.calls, __ATOMIC_RELAXED);
    record_all(NULL);
    parsec_prof_flush();
    long calls = __atomic_load_n(&injection.calls, __ATOMIC_RELAXED);
    assert_true(finish_trace()->is_whole);
    injection = (injection_t){0};
    assert_int_equal(calls, before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(a_slow_disk_drops_events_and_counts_them_exactly),
        RECORDER_TEST(a_slow_disk_blocks_and_the_wait_is_recorded),
        RECORDER_TEST(writing_goes_on_after_a_quota_is_raised),
        RECORDER_TEST(a_cause_that_could_not_be_noted_at_once_is_noted_at_the_end),
        RECORDER_TEST(a_refusal_of_shared_mappings_costs_only_crash_safety),
        RECORDER_TEST(events_that_get_no_ring_are_counted_even_after_a_kill),
        RECORDER_TEST(on_a_network_file_system_the_live_file_is_node_local),
        RECORDER_TEST(without_locks_on_the_trace_its_live_file_shows_that_the_run_goes_on),
        RECORDER_TEST(hours_can_pass_and_the_wall_clock_can_step_back),
        RECORDER_TEST(the_logic_of_one_synchronisation_whose_failure_is_noticed),
        RECORDER_TEST(the_logic_that_writes_without_fstat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
