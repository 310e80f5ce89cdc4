/* Real limits of the machine: each costs one warning, an error at the end, and counted events. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NB_SPANS = 300000, NOBODY = 65534 };

static rlim_t size_limit;

static void record_under_a_size_limit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){size_limit, size_limit});
    set("profile_compression", "off");
    set("profile_buffer_size", "64K");
    start_trace();
    int type = plain_type("task");
    for (uint64_t i = 0; i < NB_SPANS; i++) /* ids that take room, however regular the times are */
        record_spans(type, i * i * i, 1);
    assert_int_equal(parsec_prof_flush(), -EFBIG);
    assert_int_equal(parsec_prof_fini(), -EFBIG);
    assert_contains(parsec_prof_last_error(), "events were dropped");
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), "File too large");
    assert_contains(first_warning(), "dropped");
    assert_int_equal(get_stats().written + get_stats().dropped, 2 * NB_SPANS);
}

static void a_file_size_limit_raises_no_signal_and_the_counts_add_up(void **state)
{
    (void)state;
    static const rlim_t limits[] = {0, 1000, 20000, 100000, 250000};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        size_limit = limits[i];
        if (size_limit == 0 &&
            qemu_prevents("a file size limit of 0", "qemu writes /proc/self/cmdline to a file"))
            continue;
        assert_int_equal(in_child(record_under_a_size_limit), 0);
        assert_false(exists(TRACE ".live"));
        if (size_limit == 0)
            continue;
        const trace_t *trace = read_trace(TRACE);
        assert_contains(trace->messages, "File too large");
        assert_int_equal(trace->nb_events + trace->nb_dropped, 2 * NB_SPANS);
    }
}

static void check_refusal(int code, const char *cause)
{
    parsec_prof_set_warning_handler(keep_warning, NULL);
    assert_int_equal(parsec_prof_init(), -code);
    assert_int_equal(parsec_prof_init(), -code);
    assert_int_equal(parsec_prof_mark(NULL, plain_type("task"), POOL, 0, NULL),
                     PARSEC_PROF_SKIPPED);
    parsec_prof_fini();
    assert_int_equal(parsec_prof_fini(), -code);
    assert_contains(parsec_prof_last_error(), "folder/" TRACE);
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), cause);
}

static void a_missing_folder_is_named(void **state)
{
    (void)state;
    set("profile_filename", "folder/t");
    check_refusal(ENOENT, "No such file");
}

static void record_without_permission(void)
{
    assert_true(getuid() != 0 || setuid(NOBODY) == 0);
    check_refusal(EACCES, "Permission denied");
}

static void a_read_only_folder_is_named(void **state)
{
    (void)state;
    mkdir("folder", 0555);
    set("profile_filename", "folder/t");
    assert_int_equal(in_child(record_without_permission), 0);
}

static void record_without_threads(void)
{
    assert_true(chmod(".", 0777) == 0 && (getuid() != 0 || setuid(NOBODY) == 0));
    setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0});
    start_trace();
    record_spans(plain_type("task"), 0, NB_SPANS);
    assert_int_equal(parsec_prof_fini(), -EAGAIN);
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), "I/O thread");
}

static void without_a_thread_to_be_had_nothing_is_lost(void **state)
{
    (void)state;
    assert_int_equal(in_child(record_without_threads), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] == NB_SPANS);
}

static void a_payload_that_no_chunk_can_hold_is_counted(void **state)
{
    (void)state;
    static const char bytes[2000];
    set("profile_buffer_size", "8K");
    start_trace();
    int type = parsec_prof_type("large", PARSEC_PROF_ROLE_TASK, "bytes{char[2000]}");
    parsec_prof_span_t span = parsec_prof_begin(NULL, type, POOL, 1, bytes);
    assert_int_equal(parsec_prof_end(NULL, span, NULL), -ENOBUFS);
    record_spans(type, 0, 1);
    const trace_t *trace = finish_trace();
    assert_true(trace->nb_events == 2 && trace->nb_dropped == 2 && !trace->counts[DBP_ITEM_ERROR]);
    assert_int_equal(count_in_gaps(trace, "too large"), 2);
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), "profile_buffer_size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(a_file_size_limit_raises_no_signal_and_the_counts_add_up),
        RECORDER_TEST(a_missing_folder_is_named),
        RECORDER_TEST(a_read_only_folder_is_named),
        RECORDER_TEST(without_a_thread_to_be_had_nothing_is_lost),
        RECORDER_TEST(a_payload_that_no_chunk_can_hold_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
