/* Where traces and their .live files go, and reading them while they are written. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t nb_spans;

static void record_and_vanish(void)
{
    start_trace();
    record_spans(plain_type("task"), 0, nb_spans);
}

static void leave_a_killed_run(uint64_t spans)
{
    nb_spans = spans;
    assert_int_equal(in_child(record_and_vanish), 0);
}

static void earlier_traces_are_kept_with_their_tails(void **state)
{
    (void)state;
    for (int run = 1; run <= 4; run++)
        leave_a_killed_run(run);
    assert_int_equal(read_trace(TRACE)->counts[DBP_ITEM_SPAN], 4);
    assert_int_equal(read_trace(TRACE ".old-1")->counts[DBP_ITEM_SPAN], 3);
    assert_int_equal(read_trace(TRACE ".old-2")->counts[DBP_ITEM_SPAN], 2);
    assert_int_equal(read_trace(TRACE ".old-3")->counts[DBP_ITEM_SPAN], 1);
    set("profile_keep", "0");
    leave_a_killed_run(5);
    assert_int_equal(read_trace(TRACE)->counts[DBP_ITEM_SPAN], 5);
    assert_int_equal(read_trace(TRACE ".old-1")->counts[DBP_ITEM_SPAN], 3);
}

static void a_distant_live_file_is_found_and_goes_with_its_trace(void **state)
{
    (void)state;
    mkdir("far", 0700);
    set("profile_live_dir", "far");
    set("profile_keep", "1");
    leave_a_killed_run(1);
    leave_a_killed_run(2);
    assert_true(exists("far/" TRACE ".live") && !exists(TRACE ".live"));
    assert_int_equal(read_trace(TRACE)->counts[DBP_ITEM_SPAN], 2);
    assert_int_equal(read_trace(TRACE ".old-1")->counts[DBP_ITEM_SPAN], 1);
    set("profile_live_dir", "none");
    leave_a_killed_run(3);
    assert_false(exists("far/" TRACE ".live") || exists(TRACE ".live"));
    assert_contains(read_trace(TRACE)->messages, "did not finish");
}

static void the_live_file_of_another_run_is_not_taken(void **state)
{
    (void)state;
    leave_a_killed_run(5);
    rename(TRACE ".live", "kept");
    leave_a_killed_run(1);
    rename("kept", TRACE ".live");
    assert_int_equal(read_trace(TRACE)->counts[DBP_ITEM_SPAN], 0);
}

static void a_change_of_folder_changes_nothing(void **state)
{
    (void)state;
    set("profile_live_dir", ".");
    start_trace();
    mkdir("elsewhere", 0700);
    assert_int_equal(chdir("elsewhere"), 0);
    record_spans(plain_type("task"), 0, 1);
    assert_int_equal(parsec_prof_fini(), 0);
    assert_int_equal(chdir(".."), 0);
    assert_int_equal(rmdir("elsewhere"), 0);
    assert_true(read_trace(TRACE)->is_whole && !exists(TRACE ".live"));
}

static void a_flush_puts_everything_in_the_trace_itself(void **state)
{
    (void)state;
    set("profile_live_dir", "none");
    set("profile_flush_period", "1h");
    start_trace();
    for (uint64_t round = 1; round <= 3; round++) {
        record_spans(plain_type("task"), 0, 10000);
        assert_int_equal(parsec_prof_flush(), 0);
        assert_int_equal(read_trace(TRACE)->counts[DBP_ITEM_SPAN], 10000 * round);
    }
    assert_int_equal(finish_trace()->counts[DBP_ITEM_SPAN], 30000);
    assert_int_equal(get_stats().bytes, size_of(TRACE));
}

static void an_idle_thread_is_flushed_in_time(void **state)
{
    (void)state;
    set("profile_flush_period", "5ms");
    start_trace();
    record_spans(plain_type("task"), 0, 1);
    for (int waited = 0; waited < 20000 && get_stats().written < 2; waited++)
        usleep(1000);
    assert_int_equal(get_stats().written, 2);
    parsec_prof_fini();
}

static uint64_t progress;

static void *record_steadily(void *unused)
{
    for (uint64_t done = 0; done < 60000; usleep(200)) {
        record_spans(plain_type("task"), done, 100);
        __atomic_store_n(&progress, done += 100, __ATOMIC_RELEASE);
    }
    return unused;
}

static void a_trace_can_be_read_while_it_is_written(void **state)
{
    (void)state;
    set("profile_buffer_size", "8K");
    start_trace();
    pthread_t thread;
    pthread_create(&thread, NULL, record_steadily, NULL);
    for (uint64_t before = 0; before < 60000;) {
        before = __atomic_load_n(&progress, __ATOMIC_ACQUIRE);
        const trace_t *trace = read_trace(TRACE);
        assert_contains(trace->messages, "not finished yet");
        assert_true(trace->counts[DBP_ITEM_SPAN] >= before && trace->counts[DBP_ITEM_ERROR] <= 2);
        for (size_t i = 0; i < trace->nb_items; i++)
            if (trace->items[i].kind == DBP_ITEM_SPAN)
                assert_true(trace->items[i].span.id == (uint64_t)trace->items[i].span.row);
    }
    pthread_join(thread, NULL);
    assert_int_equal(finish_trace()->counts[DBP_ITEM_SPAN], 60000);
}

static void compression_follows_its_parameter(void **state)
{
    (void)state;
    int64_t sizes[2];
    for (int on = 0; on < 2; on++) {
        set("profile_compression", on ? "on" : "off");
        start_trace();
        for (uint64_t i = 0; i < 100000; i++) /* steps that repeat, but that packing leaves */
            record_spans(plain_type("task"), i * i % 101 * 1000, 1);
        assert_int_equal(finish_trace()->counts[DBP_ITEM_SPAN], 100000);
        sizes[on] = size_of(TRACE);
    }
    assert_true(sizes[1] < sizes[0] - 150000);
}

static void print_without_standard_output(void)
{
    close(STDOUT_FILENO);
    start_trace();
    assert_int_equal(write(STDOUT_FILENO, "hello", 5), -1);
    parsec_prof_fini();
}

static void the_trace_does_not_take_the_place_of_standard_output(void **state)
{
    (void)state;
    assert_int_equal(in_child(print_without_standard_output), 0);
    assert_true(read_trace(TRACE)->is_whole);
}

static void the_path_follows_a_trace_that_is_moved_aside(void **state)
{
    (void)state;
    start_trace();
    assert_true(rename(TRACE, TRACE ".old-9") == 0 &&
                rename(TRACE ".live", TRACE ".old-9.live") == 0);
    char path[4096];
    parsec_prof_trace_path(path, sizeof path);
    assert_contains(path, TRACE ".old-9");
    assert_int_equal(parsec_prof_fini(), 0);
    assert_true(read_trace(path)->is_whole && !exists(TRACE ".old-9.live") && !exists(TRACE));
}

static void leave_a_distant_live_file(const char *name, const char *trace)
{
    set("profile_filename", name);
    leave_a_killed_run(3);
    assert_true(exists(trace));
}

static void a_live_file_whose_trace_was_deleted_goes_with_the_next_run(void **state)
{
    (void)state;
    assert_true(mkdir("far", 0700) == 0 && mkdir("folder", 0700) == 0);
    set("profile_live_dir", "far");
    leave_a_distant_live_file("deleted", "deleted-0.prof");
    leave_a_distant_live_file("folder/inside", "folder/inside-0.prof");
    leave_a_distant_live_file("renamed", "renamed-0.prof");
    leave_a_distant_live_file("older", "older-0.prof");
    leave_a_distant_live_file("older", "older-0.prof.old-1");
    assert_true(unlink("deleted-0.prof") == 0 && unlink("folder/inside-0.prof") == 0 &&
                rmdir("folder") == 0 && rename("renamed-0.prof", "kept") == 0);
    leave_a_distant_live_file("t", TRACE);
    assert_false(exists("far/deleted-0.prof.live") || exists("far/inside-0.prof.live"));
    assert_int_equal(read_trace("kept")->counts[DBP_ITEM_SPAN], 3);
    assert_int_equal(read_trace("older-0.prof.old-1")->counts[DBP_ITEM_SPAN], 3);
}

static void so_does_one_in_shared_memory(void **state)
{
    (void)state;
    char name[32], trace[64], live[96];
    snprintf(name, sizeof name, "orphan%d", (int)getpid());
    snprintf(trace, sizeof trace, "%s-0.prof", name);
    snprintf(live, sizeof live, "/dev/shm/%s.live", trace);
    set("profile_live_dir", "/dev/shm");
    leave_a_distant_live_file(name, trace);
    assert_true(exists(live) && unlink(trace) == 0);
    set("profile_live_dir", "none");
    leave_a_distant_live_file("t", TRACE);
    assert_int_not_equal(unlink(live), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(earlier_traces_are_kept_with_their_tails),
        RECORDER_TEST(a_distant_live_file_is_found_and_goes_with_its_trace),
        RECORDER_TEST(the_live_file_of_another_run_is_not_taken),
        RECORDER_TEST(a_change_of_folder_changes_nothing),
        RECORDER_TEST(a_flush_puts_everything_in_the_trace_itself),
        RECORDER_TEST(an_idle_thread_is_flushed_in_time),
        RECORDER_TEST(a_trace_can_be_read_while_it_is_written),
        RECORDER_TEST(compression_follows_its_parameter),
        RECORDER_TEST(the_trace_does_not_take_the_place_of_standard_output),
        RECORDER_TEST(the_path_follows_a_trace_that_is_moved_aside),
        RECORDER_TEST(a_live_file_whose_trace_was_deleted_goes_with_the_next_run),
        RECORDER_TEST(so_does_one_in_shared_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
