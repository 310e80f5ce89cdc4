/* Initialisation, finalisation, exit() and fork(), used carelessly. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void call_everything(void)
{
    int type = plain_type("task");
    parsec_prof_stream_t *stream = parsec_prof_stream_open("s", PARSEC_PROF_STREAM_WORKER, 0);
    parsec_prof_end(stream, parsec_prof_begin(stream, type, POOL, 1, NULL), NULL);
    parsec_prof_stream_add_information(stream, "key", "value");
    parsec_prof_stream_close(stream);
    record_spans(type, 0, 300);
    parsec_prof_sample(NULL, type, 1);
    parsec_prof_string("text");
    parsec_prof_flush();
    get_stats();
}

static void calls_outside_a_trace_are_harmless(void **state)
{
    (void)state;
    call_everything();
    assert_int_equal(parsec_prof_fini(), 0);
    assert_false(exists(TRACE) || parsec_prof_is_on());
    start_trace();
    parsec_prof_span_t open = parsec_prof_begin(NULL, plain_type("task"), POOL, 1, NULL);
    assert_int_equal(parsec_prof_fini(), 0);
    assert_int_equal(parsec_prof_end(NULL, open, NULL), PARSEC_PROF_SKIPPED);
    call_everything();
    assert_int_equal(read_trace(TRACE)->nb_events, 1);
    assert_int_equal(nb_warnings(), 0);
}

static bool is_over;
static uint64_t recorded;

static void *keep_calling(void *unused)
{
    while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
        call_everything();
    return unused;
}

static void *keep_marking(void *type)
{
    for (uint64_t id = 0; !__atomic_load_n(&is_over, __ATOMIC_RELAXED); id++)
        if (parsec_prof_mark(NULL, *(int *)type, POOL, id, NULL) == 0)
            __atomic_fetch_add(&recorded, 1, __ATOMIC_RELAXED);
        else
            sched_yield();
    return NULL;
}

static void calls_that_race_with_both_ends_are_recorded_or_say_they_were_not(void **state)
{
    (void)state;
    set("profile_buffer_size", "8K");
    int type = plain_type("marked");
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, i ? keep_marking : keep_calling, &type);
    uint64_t found = 0;
    for (int round = 0; round < 25; round++) {
        start_trace();
        usleep(100 * round);
        const trace_t *trace = finish_trace();
        assert_true(trace->is_whole);
        found += trace->counts[DBP_ITEM_MARK];
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    assert_true(found > 0);
    assert_int_equal(found, recorded);
}

static void two_libraries_share_one_trace(void **state)
{
    (void)state;
    unsetenv("PARSEC_MCA_profile_filename");
    start_trace();
    assert_false(parsec_prof_is_on());
    set("profile_filename", "t");
    start_trace();
    start_trace();
    for (int user = 0; user < 3; user++) {
        record_spans(plain_type("task"), user, 1);
        assert_int_equal(parsec_prof_fini(), 0);
    }
    assert_int_equal(read_trace(TRACE)->counts[DBP_ITEM_SPAN], 3);
}

static void record_at_exit(void)
{
    record_spans(plain_type("task"), 0, 1);
}

static void exit_without_finalising(void)
{
    atexit(record_at_exit);
    start_trace();
    record_spans(plain_type("task"), 0, 1000);
    exit(0);
}

static void exit_completes_the_trace(void **state)
{
    (void)state;
    assert_int_equal(in_child(exit_without_finalising), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && !exists(TRACE ".live"));
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], 1001);
}

static void exit_among_busy_threads(void)
{
    static int type;
    set("profile_buffer_size", "8K");
    start_trace();
    type = plain_type("marked");
    is_over = false;
    for (int i = 0; i < 6; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, keep_marking, &type);
        pthread_detach(thread);
    }
    while (get_stats().written < 20000)
        usleep(1000);
    exit(0);
}

static void exit_while_rings_are_full_completes_the_trace(void **state)
{
    (void)state;
    assert_int_equal(in_child(exit_among_busy_threads), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_MARK] >= 20000);
}

static void record_and_exit(void)
{
    call_everything();
    parsec_prof_fini();
    exit(0);
}

static void execute_another_program(void)
{
    execl("/bin/sh", "sh", "-c", "! ls -l /proc/$$/fd | grep -q '[.]prof'", NULL);
    _exit(9);
}

static void start_own_trace(void)
{
    start_trace();
    record_spans(plain_type("task"), 0, 5);
    exit(0);
}

static void children_leave_the_parents_trace_alone(void **state)
{
    (void)state;
    if (qemu_prevents(__func__, "qemu aborts when a threaded process's child starts a thread"))
        skip();
    start_trace();
    int type = plain_type("task");
    record_spans(type, 0, 10);
    assert_int_equal(in_child(execute_another_program), 0);
    assert_int_equal(in_child(start_own_trace), 0);
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); /* runs no fork handlers */
    if (child == 0)
        syscall(SYS_exit_group, parsec_prof_mark(NULL, type, POOL, 0, NULL) != PARSEC_PROF_SKIPPED);
    int status = -1;
    waitpid((pid_t)child, &status, 0);
    assert_int_equal(status, 0);
    record_spans(type, 10, 10);
    const trace_t *trace = finish_trace();
    assert_true(trace->is_whole && trace->nb_items == 20);

    glob_t others;
    assert_int_equal(glob("t-pid*-0.prof*", 0, NULL, &others), 0);
    assert_int_equal(others.gl_pathc, 1);
    assert_int_equal(read_trace(others.gl_pathv[0])->nb_items, 5);
    globfree(&others);
}

static void a_child_that_records_in_vain_is_missed(void **state)
{
    (void)state;
    start_trace();
    record_spans(plain_type("task"), 0, 10);
    assert_int_equal(in_child(record_and_exit), 0);
    const trace_t *trace = finish_trace();
    assert_true(!trace->is_whole && trace->nb_items == 10);
    assert_contains(trace->messages, "Child processes were not recorded");
}

static void errno_is_left_as_it_was(void **state)
{
    (void)state;
    set("profile_buffer_size", "8K");
    static const char *const names[] = {"t", "missing/t"};
    parsec_prof_set_warning_handler(keep_warning, NULL);
    for (int i = 0; i < 2; i++) {
        set("profile_filename", names[i]);
        errno = EDOM;
        int status = parsec_prof_init();
        call_everything();
        record_spans(plain_type("task"), 0, 20000);
        parsec_prof_type("task", PARSEC_PROF_ROLE_TASK, "{");
        parsec_prof_pause();
        parsec_prof_resume();
        parsec_prof_fini();
        assert_int_equal(errno, EDOM);
        assert_int_equal(status, i ? -ENOENT : 0);
    }
}

static void expect_one_span_of(const trace_t *trace, uint64_t at_least_ns)
{
    const dbp_span_t *span = &nth(trace, DBP_ITEM_SPAN, 0)->span;
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] == 1 && trace->nb_events == 3);
    assert_true((uint64_t)(span->end - span->begin) >= at_least_ns);
}

static void an_end_from_an_earlier_trace_closes_no_new_span(void **state)
{
    (void)state;
    int type = plain_type("across");
    for (int is_stale_first = 0; is_stale_first < 2; is_stale_first++) {
        start_trace();
        parsec_prof_span_t stale = parsec_prof_begin(NULL, type, POOL, 7, NULL);
        assert_int_equal(stale.type, type);
        parsec_prof_fini();
        start_trace();
        parsec_prof_span_t span = parsec_prof_begin(NULL, type, POOL, 7, NULL);
        assert_int_equal(span.type & PARSEC_PROF_MAX_TYPES, type);
        assert_int_equal(parsec_prof_link(NULL, PARSEC_PROF_LINK_SPAWN, span, -1, span, -1, 0), 0);
        if (is_stale_first)
            assert_int_equal(parsec_prof_end(NULL, stale, NULL), PARSEC_PROF_SKIPPED);
        usleep(20000);
        assert_int_equal(parsec_prof_end(NULL, span, NULL), 0);
        if (!is_stale_first)
            assert_int_equal(parsec_prof_end(NULL, stale, NULL), PARSEC_PROF_SKIPPED);
        expect_one_span_of(finish_trace(), 19000000);
    }
}

static void a_span_that_is_never_ended_costs_later_traces_nothing(void **state)
{
    (void)state;
    int type = plain_type("left open");
    for (int round = 0; round < 3; round++) {
        start_trace();
        record_spans(type, 0, 10);
        parsec_prof_begin(NULL, type, POOL, 7, NULL);
        assert_int_equal(finish_trace()->counts[DBP_ITEM_SPAN], 10);
    }
}

static int daemon_runs[2];
static bool leaves_session;

static void become_a_daemon(void)
{
    start_trace();
    int type = plain_type("task");
    record_spans(type, 0, 10);
    pid_t parent = getpid();
    if (leaves_session ? daemon(0, 1) != 0 : fork() != 0)
        exit(0);
    while (!leaves_session && getppid() == parent)
        usleep(1000);
    record_spans(type, 10, 1000);
    assert_true(parsec_prof_fini() == 0 && !parsec_prof_is_on() && get_stats().written == 2000);
}

static void a_daemon_goes_on_being_traced(void **state)
{
    (void)state;
    if (qemu_prevents(__func__, "qemu aborts when a threaded process's child starts a thread"))
        skip();
    for (int round = 0; round < 2; round++) {
        leaves_session = round;
        assert_int_equal(pipe(daemon_runs), 0);
        assert_int_equal(in_child(become_a_daemon), 0);
        close(daemon_runs[1]);
        assert_int_equal(read(daemon_runs[0], &(char){0}, 1), 0);
        close(daemon_runs[0]);
        assert_int_equal(read_trace(TRACE)->counts[DBP_ITEM_SPAN], 10);
        glob_t own;
        assert_true(glob("t-pid*-0.prof", 0, NULL, &own) == 0 && own.gl_pathc == 1);
        const trace_t *trace = read_trace(own.gl_pathv[0]);
        assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] == 1000);
        globfree(&own);
    }
}

static void record_as_rank_one(void)
{
    parsec_prof_set_rank(1, 0, NULL);
    start_trace();
    parsec_prof_fini();
}

static void a_child_that_is_another_rank_has_that_ranks_name(void **state)
{
    (void)state;
    if (qemu_prevents(__func__, "qemu aborts when a threaded process's child starts a thread"))
        skip();
    start_trace();
    assert_int_equal(in_child(record_as_rank_one), 0);
    assert_int_equal(parsec_prof_fini(), 0);
    assert_true(exists(TRACE) && exists("t-1.prof"));
}

static void prepare_and_vanish(void)
{
    parsec_prof_before_exit(record_at_exit);
    start_trace();
    start_trace();
    parsec_prof_prepare_exit();
}

static void a_host_can_complete_its_trace_before_an_immediate_exit(void **state)
{
    (void)state;
    assert_int_equal(in_child(prepare_and_vanish), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] == 1 && !exists(TRACE ".live"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(calls_outside_a_trace_are_harmless),
        RECORDER_TEST(calls_that_race_with_both_ends_are_recorded_or_say_they_were_not),
        RECORDER_TEST(two_libraries_share_one_trace),
        RECORDER_TEST(exit_completes_the_trace),
        RECORDER_TEST(exit_while_rings_are_full_completes_the_trace),
        RECORDER_TEST(children_leave_the_parents_trace_alone),
        RECORDER_TEST(a_child_that_records_in_vain_is_missed),
        RECORDER_TEST(errno_is_left_as_it_was),
        RECORDER_TEST(an_end_from_an_earlier_trace_closes_no_new_span),
        RECORDER_TEST(a_span_that_is_never_ended_costs_later_traces_nothing),
        RECORDER_TEST(a_daemon_goes_on_being_traced),
        RECORDER_TEST(a_child_that_is_another_rank_has_that_ranks_name),
        RECORDER_TEST(a_host_can_complete_its_trace_before_an_immediate_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
