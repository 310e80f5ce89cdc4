/* Hosts that close our descriptors, need them all, or delete the trace while it is written. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { NB_SPANS = 100000, LOW = 64 };

static void expect_whole_trace_from(void (*run)(void), uint64_t spans)
{
    assert_int_equal(in_child(run), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && !exists(TRACE ".live"));
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], spans);
}

void __tsan_init(void) __attribute__((weak));

/* Under ThreadSanitizer, the recorder keeps its descriptors in the host's table. */
static void require_own_descriptors(void)
{
    if (__tsan_init)
        skip();
}

static void *record_many(void *unused)
{
    record_spans(plain_type("task"), 0, NB_SPANS);
    return unused;
}

/* Once the flush has returned, the I/O thread has nothing to write for a while. */
static void close_all_descriptors(void)
{
    parsec_prof_flush();
    for (int fd = STDERR_FILENO + 1; fd < LOW; fd++)
        close(fd);
}

static void close_all_and_reuse_the_numbers(void)
{
    start_trace();
    record_many(NULL);
    close_all_descriptors();
    int own = open("own", O_RDWR | O_CREAT, 0600);
    for (int fd = own + 1; fd < LOW; fd++)
        dup2(own, fd);
    run_threads(2, record_many, NULL);
    assert_contains(read_trace(TRACE)->messages, "not finished yet");
    assert_true(parsec_prof_fini() == 0 && nb_warnings() == 0 && size_of("own") == 0);
    for (int fd = own; fd < LOW; fd++)
        assert_true(fcntl(fd, F_GETFD) >= 0);
}

static void a_host_can_close_and_reuse_our_descriptors(void **state)
{
    (void)state;
    expect_whole_trace_from(close_all_and_reuse_the_numbers, 3 * NB_SPANS);
}

enum { UNARMED, ARMED, ABOUT_TO_WRITE };
static _Atomic int race;

/* Holds one write back, as a preemption would, until the host has opened its own files. */
__attribute__((visibility("default"))) ssize_t pwritev(int fd, const struct iovec *iovec, int count,
                                                       off_t offset)
{
    if (race == ARMED)
        for (race = ABOUT_TO_WRITE; race != UNARMED;)
            usleep(1000);
    return syscall(SYS_pwritev, fd, iovec, count, offset, 0);
}

static void reuse_the_numbers_during_a_write(void)
{
    start_trace();
    record_spans(plain_type("task"), 0, 10);
    for (race = ARMED; race == ARMED;)
        usleep(1000);
    int own = open("own", O_RDWR | O_CREAT, 0600);
    for (int fd = STDERR_FILENO + 1; fd < LOW; fd++)
        dup2(own, fd);
    race = UNARMED;
    assert_true(parsec_prof_fini() == 0 && size_of("own") == 0);
}

static void a_write_under_way_does_not_reach_the_hosts_file(void **state)
{
    (void)state;
    require_own_descriptors();
    expect_whole_trace_from(reuse_the_numbers_during_a_write, 10);
}

static void close_a_pipe(void)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    start_trace();
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 0);
    assert_int_equal(parsec_prof_fini(), 0);
}

static void our_threads_hold_no_descriptor_of_the_hosts(void **state)
{
    (void)state;
    expect_whole_trace_from(close_a_pipe, 0);
}

static void close_all_and_vanish(void)
{
    start_trace();
    close_all_descriptors();
    record_many(NULL);
}

static void rings_that_are_made_after_that_outlast_a_kill(void **state)
{
    (void)state;
    assert_int_equal(in_child(close_all_and_vanish), 0);
    assert_int_equal(read_trace(TRACE)->counts[DBP_ITEM_SPAN], NB_SPANS);
}

static int open_all(void)
{
    int count = 0;
    while (open("/dev/null", O_RDONLY) >= 0)
        count++;
    return count;
}

/* Returns how many descriptors are free. */
static int set_limit(rlim_t limit)
{
    for (int fd = STDERR_FILENO + 1; fd < (int)limit; fd++)
        close(fd);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, limit}), 0);
    return (int)limit - STDERR_FILENO - 1;
}

static void take_every_descriptor_of_few(void)
{
    int nb_free = set_limit(LOW);
    start_trace();
    record_many(NULL);
    assert_int_equal(open_all(), nb_free);
    run_threads(2, record_many, NULL);
    assert_int_equal(parsec_prof_fini(), 0);
}

static void under_a_low_limit_the_host_gets_every_descriptor(void **state)
{
    (void)state;
    require_own_descriptors();
    expect_whole_trace_from(take_every_descriptor_of_few, 3 * NB_SPANS);
}

static void take_every_descriptor_of_many(void)
{
    int nb_free = set_limit(1024);
    start_trace();
    int taken = open_all();
    for (int waited = 0; waited < 20000 && taken < nb_free; waited++) {
        usleep(1000);
        taken += open_all();
    }
    assert_int_equal(taken, nb_free);
    record_many(NULL);
    assert_int_equal(parsec_prof_fini(), 0);
}

static void a_host_that_nears_its_limit_gets_ours(void **state)
{
    (void)state;
    require_own_descriptors();
    expect_whole_trace_from(take_every_descriptor_of_many, NB_SPANS);
}

static bool closes_all;

static void delete_both_files(void)
{
    start_trace();
    record_many(NULL);
    if (closes_all)
        close_all_descriptors();
    assert_true(unlink(TRACE ".live") == 0 && unlink(TRACE) == 0);
    record_many(NULL);
    assert_int_equal(parsec_prof_fini(), 0);
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), "made again");
}

static void a_trace_that_is_deleted_is_made_again(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        closes_all = i;
        expect_whole_trace_from(delete_both_files, 2 * NB_SPANS);
    }
}

static void if_its_folder_is_gone_too_all_events_count_as_dropped(void **state)
{
    (void)state;
    mkdir("folder", 0700);
    set("profile_filename", "folder/t");
    start_trace();
    record_many(NULL);
    parsec_prof_flush();
    /* The trace can be made again between two of these calls. */
    while (rmdir("folder") != 0)
        unlink("folder/" TRACE);
    record_many(NULL);
    assert_int_equal(parsec_prof_fini(), -ENOENT);
    assert_contains(parsec_prof_last_error(), "was deleted");
    assert_true(get_stats().written == 0 && get_stats().dropped == 4 * NB_SPANS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(a_host_can_close_and_reuse_our_descriptors),
        RECORDER_TEST(a_write_under_way_does_not_reach_the_hosts_file),
        RECORDER_TEST(our_threads_hold_no_descriptor_of_the_hosts),
        RECORDER_TEST(rings_that_are_made_after_that_outlast_a_kill),
        RECORDER_TEST(under_a_low_limit_the_host_gets_every_descriptor),
        RECORDER_TEST(a_host_that_nears_its_limit_gets_ours),
        RECORDER_TEST(a_trace_that_is_deleted_is_made_again),
        RECORDER_TEST(if_its_folder_is_gone_too_all_events_count_as_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
