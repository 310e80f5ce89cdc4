/* The kinds of record other than plain spans, and streams with supplied times. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static parsec_prof_stream_t *open_device(void)
{
    return parsec_prof_stream_open("queue", PARSEC_PROF_STREAM_DEVICE,
                                   PARSEC_PROF_STREAM_SUPPLIED_TIME);
}

static void samples_counters_links_and_messages_arrive(void **state)
{
    (void)state;
    start_trace();
    int task = plain_type("task"), level = parsec_prof_type("level", PARSEC_PROF_ROLE_NONE, NULL);
    int set = parsec_prof_type("set", PARSEC_PROF_ROLE_COUNTERS, "a{int64_t};b{int64_t}");
    parsec_prof_span_t second = {2, task, POOL}, innermost = {0};
    parsec_prof_span_t first = parsec_prof_begin(NULL, task, POOL, 1, NULL);
    assert_int_equal(parsec_prof_sample(NULL, level, -0.5), 0);
    assert_int_equal(parsec_prof_sample_int(NULL, level, INT64_MAX), 0);
    assert_int_equal(parsec_prof_send(NULL, innermost, 0, 5, 6, 4096), 0);
    parsec_prof_end(NULL, first, NULL);
    assert_int_equal(parsec_prof_counters(NULL, first, set, (int64_t[]){9, PARSEC_PROF_NOT_READ}),
                     0);
    assert_int_equal(parsec_prof_counters(NULL, first, task, (int64_t[]){9}), -EINVAL);
    assert_int_equal(parsec_prof_link(NULL, PARSEC_PROF_LINK_DEPENDENCY, first, -1, second, -1, 8),
                     0);
    assert_int_equal(parsec_prof_link(NULL, PARSEC_PROF_LINK_MESSAGE, first, -1, second, -1, 8),
                     -EINVAL);
    parsec_prof_begin(NULL, task, POOL, 2, NULL);
    assert_int_equal(parsec_prof_receive(NULL, second, 0, 5, 6, 4096), 0);
    parsec_prof_end(NULL, second, NULL);

    const trace_t *trace = finish_trace();
    assert_true(nth(trace, DBP_ITEM_SAMPLE, 0)->sample.value == -0.5);
    assert_int_equal(nth(trace, DBP_ITEM_SAMPLE, 1)->sample.integer, INT64_MAX);
    assert_memory_equal(nth(trace, DBP_ITEM_COUNTERS, 0)->counters.values, ((int64_t[]){9, -1}),
                        16);
    assert_int_equal(trace->counts[DBP_ITEM_LINK], 2);
    for (int i = 0; i < 2; i++) {
        const dbp_link_t *link = &nth(trace, DBP_ITEM_LINK, i)->link;
        assert_true(link->from.row == 0 && link->to.row == 1);
        assert_int_equal(link->bytes, link->kind == PARSEC_PROF_LINK_MESSAGE ? 4096 : 8);
    }
}

/* Small sizes each have code of their own. */
static void payloads_of_every_size_arrive(void **state)
{
    (void)state;
    enum { LARGEST = 130 };
    uint8_t bytes[LARGEST + 1];
    for (int i = 0; i <= LARGEST; i++)
        bytes[i] = (uint8_t)(i + 1);
    start_trace();
    for (int size = 1; size <= LARGEST; size++) {
        char fields[32];
        snprintf(fields, sizeof fields, "text{char[%d]}", size);
        int type = parsec_prof_type(fields, PARSEC_PROF_ROLE_TASK, fields);
        parsec_prof_end(NULL, parsec_prof_begin(NULL, type, POOL, 1, bytes), bytes + 1);
    }
    const trace_t *trace = finish_trace();
    for (size_t size = 1; size <= LARGEST; size++) {
        const dbp_span_t *span = &nth(trace, DBP_ITEM_SPAN, size - 1)->span;
        assert_memory_equal(span->begin_payload, bytes, size);
        assert_memory_equal(span->end_payload, bytes + 1, size);
    }
}

static void supplied_times_come_back_sorted_across_blocks(void **state)
{
    (void)state;
    enum { COUNT = 30011, STRIDE = 7919 }; /* both prime, so every slot is visited once */
    set("profile_buffer_size", "32K");
    start_trace();
    parsec_prof_stream_t *device = open_device();
    int type = parsec_prof_type("kernel", PARSEC_PROF_ROLE_TASK, "slot{uint64_t}");
    uint64_t start = parsec_prof_now();
    for (uint64_t i = 0, slot = 0; i < COUNT; i++, slot = (slot + STRIDE) % COUNT) {
        parsec_prof_span_t span = {slot, type, POOL};
        assert_int_equal(parsec_prof_span_at(device, span, start + 100 * slot, slot, &slot), 0);
    }
    assert_int_equal(parsec_prof_span_at(NULL, (parsec_prof_span_t){0, type, 0}, 0, 0, NULL),
                     -EINVAL);
    parsec_prof_stream_close(device);

    const trace_t *trace = finish_trace();
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], COUNT);
    int64_t zero = (int64_t)start + dbp_run_node(trace->run, 0)->clock_offset;
    for (size_t i = 0; i < trace->nb_items; i++) {
        const dbp_span_t *span = &trace->items[i].span;
        if (trace->items[i].kind == DBP_ITEM_SPAN)
            assert_true(span->begin == zero + 100 * span->row &&
                        span->end - span->begin == span->row &&
                        *(const int64_t *)span->begin_payload == span->row);
    }
}

static void a_device_clock_is_corrected_for_offset_and_drift(void **state)
{
    (void)state;
    const uint64_t device_start = UINT64_C(1) << 62;
    start_trace();
    parsec_prof_stream_t *device = open_device();
    uint64_t start = parsec_prof_now();
    assert_int_equal(parsec_prof_stream_sync_clock(device, device_start, start), 0);
    parsec_prof_span_t span = {0, plain_type("task"), POOL};
    parsec_prof_span_at(device, span, device_start + 4000, 2000, NULL);
    assert_int_equal(parsec_prof_stream_sync_clock(device, device_start + 20000, start + 10000), 0);
    assert_int_equal(parsec_prof_stream_sync_clock(NULL, 0, 0), -EINVAL);
    parsec_prof_stream_close(device);
    const trace_t *trace = finish_trace();
    const dbp_span_t *found = &nth(trace, DBP_ITEM_SPAN, 0)->span;
    assert_int_equal(found->begin - dbp_run_node(trace->run, 0)->clock_offset, start + 2000);
    assert_int_equal(found->end - found->begin, 1000);
}

static void times_agree_with_the_system_clock(void **state)
{
    (void)state;
    enum { COUNT = 40, SLACK = 20000 };
    static const char *const clocks[] = {"auto", "monotonic"};
    for (int clock = 0; clock < 2; clock++) {
        set("profile_clock", clocks[clock]);
        start_trace();
        int64_t before[COUNT], after[COUNT];
        for (int i = 0; i < COUNT; i++) {
            before[i] = (int64_t)parsec_prof_now();
            parsec_prof_mark(NULL, plain_type("task"), POOL, i, NULL);
            after[i] = (int64_t)parsec_prof_now();
            usleep(i == 20 ? 200000 : 50 * i); /* more than a head word can span */
        }
        const trace_t *trace = finish_trace();
        for (int i = 0; i < COUNT; i++)
            assert_in_range(nth(trace, DBP_ITEM_MARK, i)->mark.time -
                                dbp_run_node(trace->run, 0)->clock_offset,
                            before[i] - SLACK, after[i] + SLACK);
    }
}

static void a_stream_has_its_name_place_and_information(void **state)
{
    (void)state;
    cpu_set_t all, one;
    sched_getaffinity(0, sizeof all, &all);
    int cpu = sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    parsec_prof_stream_t *early =
        parsec_prof_stream_open("early", PARSEC_PROF_STREAM_COMMUNICATION, 0);
    parsec_prof_stream_t *idle = parsec_prof_stream_open("idle", PARSEC_PROF_STREAM_WORKER, 0);
    parsec_prof_stream_add_information(early, "port", "7");
    start_trace();
    assert_null(parsec_prof_stream_bind(early));
    record_spans(plain_type("task"), 0, 1);
    assert_ptr_equal(parsec_prof_stream_bind(NULL), early);
    parsec_prof_stream_close(early);
    parsec_prof_stream_close(idle);
    assert_int_equal(parsec_prof_mark(early, plain_type("task"), POOL, 0, NULL), -EINVAL);
    sched_setaffinity(0, sizeof all, &all);

    const dbp_node_t *node = dbp_run_node(finish_trace()->run, 0);
    assert_int_equal(node->nb_streams, 2);
    const dbp_stream_t *stream = &node->streams[strcmp(node->streams[0].description, "early") != 0];
    assert_true(stream->nb_events == 2 && stream->role == PARSEC_PROF_STREAM_COMMUNICATION);
    assert_true(stream->core == cpu && stream->numa_node >= 0);
    assert_string_equal(stream->information[0].value, "7");
}

static void a_pause_lets_open_spans_end_and_nothing_begin(void **state)
{
    (void)state;
    start_trace();
    int type = plain_type("task");
    parsec_prof_span_t open = parsec_prof_begin(NULL, type, POOL, 1, NULL);
    parsec_prof_pause();
    parsec_prof_span_t skipped = parsec_prof_begin(NULL, type, POOL, 1, NULL);
    assert_int_equal(parsec_prof_mark(NULL, type, POOL, 0, NULL), PARSEC_PROF_SKIPPED);
    assert_int_equal(parsec_prof_end(NULL, open, NULL), 0);
    parsec_prof_resume();
    assert_int_equal(parsec_prof_end(NULL, skipped, NULL), PARSEC_PROF_SKIPPED);
    record_spans(type, 2, 1);

    const trace_t *trace = finish_trace();
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] == 2 && trace->nb_items == 3);
    assert_int_equal(count_in_gaps(trace, "paused"), 2);
    assert_true(nth(trace, DBP_ITEM_SPAN, 0)->span.state & DBP_SPAN_CROSSES_GAP);
}

static void a_span_begins_in_retrospect_and_ends_before_the_next_event(void **state)
{
    (void)state;
    enum { SLACK = 20000 };
    start_trace();
    int type = plain_type("task");
    parsec_prof_span_t span = {1, type, POOL}, late = {2, type, POOL};
    uint64_t too_early = parsec_prof_now();
    parsec_prof_mark(NULL, type, POOL, 0, NULL);
    usleep(1000);
    uint64_t begin = parsec_prof_now();
    usleep(3000);
    assert_int_equal(parsec_prof_begin_at(NULL, &span, begin, NULL), 0);
    assert_int_equal(parsec_prof_end_tentatively(NULL, span, begin + 1000000), 0);
    assert_int_equal(parsec_prof_revoke_end(NULL), 0);
    assert_int_equal(parsec_prof_end_tentatively(NULL, span, begin + 2000000), 0);
    parsec_prof_mark(NULL, type, POOL, 1, NULL);
    assert_int_equal(parsec_prof_revoke_end(NULL), PARSEC_PROF_SKIPPED);
    assert_int_equal(parsec_prof_begin_at(NULL, &late, too_early, NULL), 0);
    assert_int_equal(parsec_prof_end_tentatively(NULL, late, parsec_prof_now()), 0);

    const trace_t *trace = finish_trace();
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_SPAN] == 2);
    const dbp_span_t *found = &nth(trace, DBP_ITEM_SPAN, 0)->span;
    int64_t zero = (int64_t)begin + dbp_run_node(trace->run, 0)->clock_offset;
    assert_in_range(found->begin, zero - SLACK, zero + SLACK);
    assert_in_range(found->end, zero + 2000000 - SLACK, zero + 2000000 + SLACK);
    assert_int_equal(nth(trace, DBP_ITEM_SPAN, 1)->span.begin,
                     nth(trace, DBP_ITEM_MARK, 1)->mark.time);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(samples_counters_links_and_messages_arrive),
        RECORDER_TEST(payloads_of_every_size_arrive),
        RECORDER_TEST(supplied_times_come_back_sorted_across_blocks),
        RECORDER_TEST(a_device_clock_is_corrected_for_offset_and_drift),
        RECORDER_TEST(times_agree_with_the_system_clock),
        RECORDER_TEST(a_stream_has_its_name_place_and_information),
        RECORDER_TEST(a_pause_lets_open_spans_end_and_nothing_begin),
        RECORDER_TEST(a_span_begins_in_retrospect_and_ends_before_the_next_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
