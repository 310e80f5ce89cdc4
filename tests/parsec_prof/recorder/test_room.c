/* The room that a trace's files take: profile_max_size, and the rings of many threads. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void record_bulky_spans(int type, uint64_t first, uint64_t count)
{
    for (uint64_t i = first; i < first + count; i++)
        record_spans(type, i * i * i * UINT64_C(0x9E3779B97F4A7C15), 1);
}

static void both_files_keep_to_a_size_and_the_rest_is_counted(void **state)
{
    (void)state;
    enum { ROUNDS = 60, SPANS = 10000 };
    static const struct {
        const char *text;
        int64_t bytes;
    } limits[] = {{"256K", 256 << 10}, {"5M", 5 << 20}};
    set("profile_topology", "off"); /* its size depends on the machine */
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        set("profile_max_size", limits[i].text);
        start_trace();
        for (int round = 0; round < ROUNDS; round++) {
            record_bulky_spans(plain_type("task"), (uint64_t)round * SPANS, SPANS);
            assert_in_range(size_of(TRACE) + size_of(TRACE ".live"), 1, limits[i].bytes);
        }
        assert_int_equal(parsec_prof_fini(), -EFBIG);
        assert_in_range(size_of(TRACE), limits[i].bytes / 4, limits[i].bytes);
        const trace_t *trace = read_trace(TRACE);
        assert_true(trace->nb_events == get_stats().written && trace->nb_dropped > 0);
        assert_int_equal(trace->nb_events + trace->nb_dropped, 2 * ROUNDS * SPANS);
        assert_contains(trace->messages, "reached profile_max_size");
        assert_null(strstr(trace->messages, "finish"));
        assert_int_equal(nb_warnings(), i + 1);
    }
    assert_contains(first_warning(), "profile_max_size");
}

static void a_trace_that_fits_its_size_is_whole(void **state)
{
    (void)state;
    set("profile_topology", "off");
    set("profile_max_size", "256K");
    start_trace();
    record_bulky_spans(plain_type("task"), 0, 1000);
    assert_true(finish_trace()->is_whole && nb_warnings() == 0);
}

static void a_rank_of_a_large_job_passes_its_share_of_a_disk_with_room(void **state)
{
    (void)state;
    enum { SHARE = 2 << 20 };
    struct statvfs disk;
    assert_int_equal(statvfs(".", &disk), 0);
    uint64_t nb_ranks = (uint64_t)disk.f_bavail * disk.f_frsize / 2 / SHARE;
    if (nb_ranks < 256 || nb_ranks > 1 << 24)
        skip();
    parsec_prof_set_rank(0, (int)nb_ranks, NULL);
    start_trace();
    record_bulky_spans(plain_type("task"), 0, 600000);
    assert_int_equal(parsec_prof_fini(), 0);
    assert_true(get_stats().dropped == 0 && size_of(TRACE) > 2 * SHARE);
    parsec_prof_set_rank(0, 1, NULL);
}

enum { NB_STREAMS = 2000 };

static parsec_prof_stream_t *streams[NB_STREAMS];

static void mark(parsec_prof_stream_t *stream, uint64_t first, uint64_t count)
{
    int type = parsec_prof_type("mark", PARSEC_PROF_ROLE_NONE, "copy{uint64_t}");
    for (uint64_t id = first; id < first + count; id++)
        assert_int_equal(parsec_prof_mark(stream, type, POOL, id, &id), 0);
}

static void open_streams(void)
{
    start_trace();
    for (int i = 0; i < NB_STREAMS; i++)
        mark(streams[i] = parsec_prof_stream_open("s", PARSEC_PROF_STREAM_WORKER, 0), 0, 10);
}

/* Every stream's marks are numbered from 0. */
static void expect_marks_in_order(const trace_t *trace, uint64_t count)
{
    uint64_t *next = calloc(NB_STREAMS, sizeof *next);
    for (size_t i = 0; i < trace->nb_items; i++)
        if (trace->items[i].kind == DBP_ITEM_MARK)
            assert_int_equal(trace->items[i].mark.id, next[trace->items[i].mark.stream]++);
    free(next);
    assert_true(trace->counts[DBP_ITEM_MARK] == count && trace->nb_dropped == 0);
}

static void record_little_on_many_streams(void)
{
    open_streams();
    long page = sysconf(_SC_PAGESIZE), cpus = sysconf(_SC_NPROCESSORS_CONF);
    assert_in_range(size_of(TRACE ".live"), 1,
                    (2 * cpus + 20) * (1 << 20) + NB_STREAMS * ((16 << 10) + page));
}

static void many_streams_that_record_little_take_little(void **state)
{
    (void)state;
    assert_int_equal(in_child(record_little_on_many_streams), 0);
    expect_marks_in_order(read_trace(TRACE), 10 * NB_STREAMS);
}

enum { BUSY_STREAMS = 20, BURST = 700 };
static uint64_t nb_bursts;
static bool finishes;

static void outgrow_small_rings(void)
{
    static const char large[20000];
    open_streams();
    for (uint64_t burst = 0; burst < nb_bursts; burst++)
        for (int i = 1; i <= BUSY_STREAMS; i++)
            mark(streams[NB_STREAMS - i], 10 + burst * BURST, BURST);
    int type = parsec_prof_type("large", PARSEC_PROF_ROLE_NONE, "bytes{char[20000]}");
    for (int i = 1; i <= BUSY_STREAMS; i++)
        assert_int_equal(
            parsec_prof_mark(streams[NB_STREAMS - i], type, POOL, 10 + nb_bursts * BURST, large),
            0);
    if (finishes)
        assert_int_equal(parsec_prof_fini(), 0);
}

static void a_stream_that_outgrows_its_ring_loses_nothing_even_in_a_kill(void **state)
{
    (void)state;
    set("profile_keep", "0");
    for (int round = 0; round < 4; round++) {
        finishes = round % 2;
        nb_bursts = round < 2 ? 1 : 20;
        set("profile_overflow", round == 1 ? "drop" : "block");
        assert_int_equal(in_child(outgrow_small_rings), 0);
        const trace_t *trace = read_trace(TRACE);
        expect_marks_in_order(trace, 10 * NB_STREAMS + BUSY_STREAMS * (nb_bursts * BURST + 1));
        assert_true(trace->is_whole == finishes && !strstr(trace->messages, "order"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(both_files_keep_to_a_size_and_the_rest_is_counted),
        RECORDER_TEST(a_trace_that_fits_its_size_is_whole),
        RECORDER_TEST(many_streams_that_record_little_take_little),
        RECORDER_TEST(a_stream_that_outgrows_its_ring_loses_nothing_even_in_a_kill),
        RECORDER_TEST(a_rank_of_a_large_job_passes_its_share_of_a_disk_with_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
