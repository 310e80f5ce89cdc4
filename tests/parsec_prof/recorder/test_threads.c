/* The host's threads. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t barrier;

static void *record_three(void *unused)
{
    record_spans(plain_type("task"), 0, 3);
    return unused;
}

static void *record_and_wait(void *unused)
{
    record_three(NULL);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void *record_and_idle(void *unused)
{
    record_and_wait(NULL);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void events_of_ended_and_of_idle_threads_are_there(void **state)
{
    (void)state;
    pthread_barrier_init(&barrier, NULL, 2);
    start_trace();
    pthread_t idle;
    pthread_create(&idle, NULL, record_and_idle, NULL);
    pthread_barrier_wait(&barrier);
    run_threads(1, record_three, NULL);
    const trace_t *trace = finish_trace();
    pthread_barrier_wait(&barrier);
    pthread_join(idle, NULL);
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], 6);
    assert_int_equal(dbp_run_node(trace->run, 0)->nb_streams, 2);
}

static void ten_thousand_short_threads_reuse_a_few_rings(void **state)
{
    (void)state;
    start_trace();
    for (int round = 0; round < 2500; round++)
        run_threads(4, record_three, NULL);
    assert_in_range(size_of(TRACE ".live"), 1 << 20, 8 << 20);
    const trace_t *trace = finish_trace();
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] == 30000);
    assert_int_equal(dbp_run_node(trace->run, 0)->nb_streams, 10000);
}

static void five_hundred_and_twelve_threads_record_at_once(void **state)
{
    (void)state;
    pthread_barrier_init(&barrier, NULL, 512);
    set("profile_buffer_size", "64K");
    start_trace();
    run_threads(512, record_and_wait, NULL);
    const trace_t *trace = finish_trace();
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] == 512 * 3);
}

static void a_stream_past_the_limit_is_refused(void **state)
{
    (void)state;
    static parsec_prof_stream_t *streams[PARSEC_PROF_MAX_OPEN_STREAMS + 1];
    size_t count = 0;
    while (count <= PARSEC_PROF_MAX_OPEN_STREAMS &&
           (streams[count] = parsec_prof_stream_open("s", PARSEC_PROF_STREAM_WORKER, 0)))
        count++;
    assert_int_equal(count, PARSEC_PROF_MAX_OPEN_STREAMS);
    assert_contains(parsec_prof_last_error(), "limit");
    while (count > 0)
        parsec_prof_stream_close(streams[--count]);
}

static void *record_until_cancelled(void *unused)
{
    for (;;) {
        record_spans(plain_type("task"), 0, 500);
        parsec_prof_flush();
        pthread_testcancel();
    }
    return unused;
}

static void a_cancelled_thread_leaves_no_lock_held(void **state)
{
    (void)state;
    set("profile_buffer_size", "8K");
    start_trace();
    for (int round = 0; round < 20; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, record_until_cancelled, NULL);
        usleep(50 * round);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    const trace_t *trace = finish_trace();
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] % 500 == 0);
}

static void *end_tentatively_and_close(void *delay)
{
    parsec_prof_stream_t *stream = parsec_prof_stream_open("polls", PARSEC_PROF_STREAM_WORKER, 0);
    parsec_prof_span_t span = parsec_prof_begin(stream, plain_type("poll"), POOL, 0, NULL);
    parsec_prof_end_tentatively(stream, span, parsec_prof_now());
    pthread_barrier_wait(&barrier);
    usleep(*(unsigned *)delay);
    parsec_prof_stream_close(stream);
    return NULL;
}

static void a_stream_with_a_tentative_end_may_close_while_the_trace_ends(void **state)
{
    (void)state;
    pthread_barrier_init(&barrier, NULL, 2);
    for (unsigned delay = 0; delay < 400; delay += 20) {
        pthread_t thread;
        start_trace();
        pthread_create(&thread, NULL, end_tentatively_and_close, &delay);
        pthread_barrier_wait(&barrier);
        assert_int_equal(parsec_prof_fini(), 0);
        pthread_join(thread, NULL);
        assert_int_equal(get_stats().dropped, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(events_of_ended_and_of_idle_threads_are_there),
        RECORDER_TEST(ten_thousand_short_threads_reuse_a_few_rings),
        RECORDER_TEST(five_hundred_and_twelve_threads_record_at_once),
        RECORDER_TEST(a_stream_past_the_limit_is_refused),
        RECORDER_TEST(a_cancelled_thread_leaves_no_lock_held),
        RECORDER_TEST(a_stream_with_a_tentative_end_may_close_while_the_trace_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
