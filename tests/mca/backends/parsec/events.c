/* Scenarios for events, payloads, keywords, threads and information. */
#include "scenarios.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

enum { NB_THREADS = 8, NB_NAMES = 5000 };

parsec_profiling_stream_t *begin_trace(const char *base)
{
    CHECK(parsec_profiling_init(0) == 0);
    CHECK(parsec_profiling_dbp_start(base, "a label") == 0);
    parsec_profiling_stream_t *stream = parsec_profiling_stream_init(4096, "main");
    CHECK(stream != NULL);
    parsec_profiling_start();
    return stream;
}

keys_t keyword(const char *name, size_t size, const char *fields)
{
    keys_t keys = {0, 0};
    CHECK(parsec_profiling_add_dictionary_keyword(name, "fill:#12AB34", size, fields, &keys.begin,
                                                  &keys.end) == 0);
    CHECK(keys.begin >= 2 && keys.begin % 2 == 0 && keys.end == keys.begin + 1);
    return keys;
}

void span(parsec_profiling_stream_t *stream, keys_t keys, uint64_t id)
{
    CHECK(parsec_profiling_trace(stream, keys.begin, id, 1, NULL) == 0);
    CHECK(parsec_profiling_trace(stream, keys.end, id, 1, NULL) == 0);
}

static void *doubled(void *dst, const void *data, size_t size)
{
    CHECK(size == sizeof(int32_t));
    *(int32_t *)dst = 2 * *(const int32_t *)data;
    return dst;
}

static void every_function(parsec_profiling_stream_t *s, keys_t k, const int32_t *value)
{
    const uint16_t flags = PARSEC_PROFILING_EVENT_RESCHEDULED | PARSEC_PROFILING_EVENT_COUNTER;
    const uint16_t at_start = PARSEC_PROFILING_EVENT_TIME_AT_START;
    CHECK(parsec_profiling_trace_flags(s, k.begin, 1, 7, value, flags) == 0);
    CHECK(parsec_profiling_trace_flags_info_fn(s, k.end, 1, 7, doubled, value, at_start) == 0);
    CHECK(parsec_profiling_trace(s, k.begin, UINT64_MAX, PROFILE_OBJECT_ID_NULL, NULL) == 0);
    CHECK(parsec_profiling_trace_info_fn(s, k.end, UINT64_MAX, PROFILE_OBJECT_ID_NULL, doubled,
                                         value) == 0);
    CHECK(parsec_profiling_trace_info_fn(s, k.begin, 3, 7, NULL, value) == 0);
    CHECK(parsec_profiling_trace_flags_info_fn(s, k.end, 3, 7, doubled, NULL,
                                               PARSEC_PROFILING_EVENT_HAS_INFO) == 0);

    CHECK(parsec_profiling_set_default_thread(s) == NULL);
    CHECK(parsec_profiling_ts_trace(k.begin, 4, 7, value) == 0);
    CHECK(parsec_profiling_ts_trace_flags(k.end, 4, 7, NULL, flags) == 0);
    CHECK(parsec_profiling_ts_trace_flags_info_fn(k.begin, 5, 7, doubled, value, flags) == 0);
    CHECK(parsec_profiling_ts_trace_flags_info_fn(k.end, 5, 7, NULL, NULL,
                                                  PARSEC_PROFILING_EVENT_TIME_AT_END) == 0);
    CHECK(parsec_profiling_set_default_thread(NULL) == s);
}

static void every_macro(parsec_profiling_stream_t *s, keys_t k, uint64_t id, const int32_t *value)
{
    PARSEC_PROFILING_TRACE(s, k.begin, id, 7, value);
    PARSEC_PROFILING_TRACE_FLAGS(s, k.end, id, 7, NULL, PARSEC_PROFILING_EVENT_RESCHEDULED);
    PARSEC_PROFILING_TRACE_INFO_FN(s, k.begin, id + 1, 7, doubled, value);
    PARSEC_PROFILING_TRACE_FLAGS_INFO_FN(s, k.end, id + 1, 7, doubled, value, 4);
    PARSEC_PROFILING_TRACE_FLAGS_INFO_FN(s, -1, id + 1, 7, doubled, value, 4);
}

static void every_call(void)
{
    parsec_profiling_stream_t *stream = begin_trace("t");
    keys_t keys = keyword("work", sizeof(int32_t), "value{int32_t}");
    CHECK(keys.begin == 2);
    const int32_t value = 21;
    every_function(stream, keys, &value);

    CHECK(parsec_profile_enabled);
    parsec_profiling_disable();
    CHECK(!parsec_profile_enabled);
    every_macro(stream, keys, 100, &value);
    span(stream, keys, 6);
    parsec_profiling_enable();
    every_macro(stream, keys, 7, &value);

    const int bad_keys[] = {-1, 0, 1, keys.end + 1, INT32_MAX, INT32_MIN};
    for (size_t i = 0; i < sizeof bad_keys / sizeof *bad_keys; i++) {
        CHECK(parsec_profiling_trace(stream, bad_keys[i], 0, 0, &value) < 0);
        CHECK(parsec_profiling_trace_info_fn(stream, bad_keys[i], 0, 0, doubled, &value) < 0);
    }
    CHECK(strstr(parsec_profiling_strerror(), "key") != NULL);
    CHECK(parsec_profiling_dbp_dump() == 0);
    CHECK(parsec_profiling_fini() == 0);
}

/* As PaRSEC's DTD interface does, it writes what it has, whatever the size. */
static void *fill_regardless(void *dst, const void *count, size_t size)
{
    (void)size;
    return memset(dst, 0x5A, *(const size_t *)count);
}

static void filled_span(parsec_profiling_stream_t *stream, keys_t keys, uint64_t id, size_t count)
{
    CHECK(parsec_profiling_trace(stream, keys.begin, id, 1, NULL) == 0);
    CHECK(parsec_profiling_trace_info_fn(stream, keys.end, id, 1, fill_regardless, &count) == 0);
}

static void payloads(void)
{
    parsec_profiling_stream_t *stream = begin_trace("t");
    keys_t first = keyword("twice", 4, "a{int32_t}");
    filled_span(stream, first, 1, 4000);
    CHECK(keyword("twice", 100000, "b{char[100000]}").begin == first.begin);
    filled_span(stream, first, 2, 100000);

    keys_t medium = keyword("medium", 200, "text{char[200]}");
    filled_span(stream, medium, 3, 200);
    filled_span(stream, medium, 4, 1);
    filled_span(stream, keyword("large", 3000, NULL), 5, 2999);
    filled_span(stream, keyword("sizeless", 0, "a{int64_t}"), 6, 24);

    keys_t none = {0, 0};
    CHECK(parsec_profiling_add_dictionary_keyword("plain", NULL, 0, NULL, &none.begin, &none.end) ==
          0);
    CHECK(parsec_profiling_add_dictionary_keyword("odd", "red", 8, "not fields{", &none.begin,
                                                  &none.end) == 0);
    filled_span(stream, none, 7, 8);
    CHECK(parsec_profiling_add_dictionary_keyword(NULL, "", 0, "", &none.begin, &none.end) < 0);
    CHECK(parsec_profiling_fini() == 0);
}

static void information(void)
{
    parsec_profiling_add_information("early", "before init");
    parsec_profiling_stream_t *stream = begin_trace("t");
    span(stream, keyword("work", 0, NULL), 1);
    parsec_profiling_add_information("repeated", "old");
    parsec_profiling_add_information("repeated", "new");
    parsec_profiling_stream_add_information(stream, "text", "mine");
    profiling_save_dinfo("d", 0.25);
    profiling_save_iinfo("i", -3);
    profiling_save_uint64info("u", UINT64_MAX);
    profiling_save_sinfo("s", "text");
    PROFILING_SAVE_dINFO("D", 1e100);
    PROFILING_SAVE_iINFO("I", 4);
    PROFILING_SAVE_uint64INFO("U", 5);
    PROFILING_SAVE_sINFO("S", "");
    profiling_stream_save_dinfo(stream, "d", 0.5);
    profiling_stream_save_iinfo(stream, "i", -6);
    profiling_stream_save_uint64info(stream, "u", UINT64_MAX - 1);
    profiling_stream_save_sinfo(stream, "s", "more");
    PROFILING_STREAM_SAVE_dINFO(stream, "D", 7);
    PROFILING_STREAM_SAVE_iINFO(stream, "I", 8);
    PROFILING_STREAM_SAVE_uint64INFO(stream, "U", 9);
    PROFILING_STREAM_SAVE_sINFO(stream, "S", "last");
    CHECK(parsec_profiling_fini() == 0);
    parsec_profiling_add_information("late", "after fini");
    parsec_profiling_stream_add_information(stream, "late", "after fini");

    stream = begin_trace("next");
    span(stream, keyword("work", 0, NULL), 2);
    CHECK(parsec_profiling_fini() == 0);
}

typedef struct {
    pthread_t thread;
    int number;
    int keys[NB_NAMES];
} worker_t;

/* Ends a span of the main thread, then defines the same names as all the others. Odd workers have
 * no default stream. */
static void *work(void *argument)
{
    worker_t *worker = argument;
    if (worker->number % 2 == 0)
        parsec_profiling_set_default_thread(
            parsec_profiling_stream_init(0, PARSEC_PROFILE_THREAD_STR, worker->number, 0, "0"));
    CHECK(parsec_profiling_ts_trace(keyword("handed", 0, "").end, worker->number, 1, NULL) == 0);
    for (int i = 0; i < NB_NAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %d", i);
        keys_t keys = keyword(name, 0, NULL);
        worker->keys[i] = keys.begin;
        CHECK(parsec_profiling_ts_trace(keys.begin, i, worker->number, NULL) == 0);
        CHECK(parsec_profiling_ts_trace(keys.end, i, worker->number, NULL) == 0);
    }
    return NULL;
}

static void threads(void)
{
    static worker_t workers[NB_THREADS];
    parsec_profiling_stream_t *stream = begin_trace("t");
    for (int i = 0; i < NB_THREADS; i++) {
        CHECK(parsec_profiling_trace(stream, keyword("handed", 0, "").begin, i, 1, NULL) == 0);
        workers[i].number = i;
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < NB_THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        CHECK(memcmp(workers[i].keys, workers[0].keys, sizeof workers[0].keys) == 0);
    }
    CHECK(parsec_profiling_fini() == 0);
}

static void burn_milliseconds(long count)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec <
           count * 1000000L);
}

static void task(parsec_profiling_stream_t *stream, keys_t keys, uint64_t milliseconds)
{
    parsec_task_prof_info_t info = {.priority = 5, .data_id = 6, .task_class_id = 7};
    PARSEC_PROFILING_TRACE_FLAGS_INFO_FN(stream, keys.begin, milliseconds, 1, NULL, NULL, 0);
    burn_milliseconds((long)milliseconds);
    PARSEC_PROFILING_TRACE_FLAGS_INFO_FN(stream, keys.end, milliseconds, 1, memcpy, &info,
                                         PARSEC_PROFILING_EVENT_TIME_AT_START);
}

/* What PaRSEC's own task_profiler records. Task n computes for n milliseconds. */
static void runtime(void)
{
    CHECK(parsec_profiling_init(3) == 0);
    CHECK(parsec_profiling_dbp_start("t", "app") == 0);
    parsec_profiling_stream_t *worker =
        parsec_profiling_stream_init(0, PARSEC_PROFILE_THREAD_STR, 0, 0, "0");
    parsec_profiling_stream_t *comm = parsec_profiling_stream_init(0, "Comm thread");
    parsec_profiling_stream_t *gpu =
        parsec_profiling_stream_init(0, PARSEC_PROFILE_STREAM_STR, 1, 2);
    keys_t release = keyword("PARSEC RUNTIME::RELEASE_DEPS", 4, "tcid{uint32_t}");
    parsec_profiling_start();
    keys_t gemm =
        keyword("app::GEMM", sizeof(parsec_task_prof_info_t), PARSEC_TASK_PROF_INFO_CONVERTOR);
    for (uint64_t id = 1; id <= 4; id++) {
        task(worker, gemm, id);
        span(worker, release, id);
    }
    task(gpu, gemm, 5);
    span(comm, keyword("MPI_ACTIVATE", 0, NULL), 1);
    span(gpu,
         keyword("movein", sizeof(parsec_profile_data_collection_info_t),
                 PARSEC_PROFILE_DATA_COLLECTION_INFO_CONVERTOR),
         1);
    CHECK(parsec_profiling_fini() == 0);
}

/* Prints parsec_profiling_get_time() before and after one span, 20 ms after the start. */
static void times(void)
{
    CHECK(parsec_profiling_init(0) == 0);
    CHECK(parsec_profiling_dbp_start("t", "") == 0);
    parsec_profiling_stream_t *stream = parsec_profiling_stream_init(0, "main");
    keys_t keys = keyword("work", 0, NULL);
    burn_milliseconds(30);
    parsec_profiling_start();
    burn_milliseconds(20);
    parsec_profiling_start();
    uint64_t before = parsec_profiling_get_time();
    span(stream, keys, 1);
    printf("%" PRIu64 " %" PRIu64 "\n", before, parsec_profiling_get_time());
    CHECK(parsec_profiling_fini() == 0);
}

const scenario_t event_scenarios[] = {
    {"every_call", every_call},
    {"payloads", payloads},
    {"information", information},
    {"threads", threads},
    {"runtime", runtime},
    {"times", times},
    {NULL, NULL},
};
