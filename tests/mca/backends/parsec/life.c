/* Scenarios for the life cycle: calls out of order, several traces, and ends that are not clean. */
#include "scenarios.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NB_SPANS = 20000 };

static void *never_called(void *dst, const void *data, size_t size)
{
    CHECK(!dst && !data && !size);
    return dst;
}

/* What PaRSEC does without profile_filename. */
static void without_init(void)
{
    int begin = -5, end = -6;
    CHECK(parsec_profiling_add_dictionary_keyword("work", "", 4, NULL, &begin, &end) == 0);
    CHECK(begin == -5 && end == -6);
    CHECK(parsec_profiling_stream_init(0, "main") == NULL);
    CHECK(parsec_profiling_set_default_thread(NULL) == NULL);
    PROFILING_STREAM_SAVE_iINFO(NULL, "th_id", 1);
    parsec_profiling_start();
    CHECK(!parsec_profile_enabled);
    CHECK(parsec_profiling_trace(NULL, 2, 0, 0, NULL) < 0);
    CHECK(parsec_profiling_ts_trace_flags_info_fn(2, 0, 0, never_called, &begin, 0) < 0);
    CHECK(parsec_profiling_dbp_start("never", "") < 0);
    CHECK(parsec_profiling_reset() == 0);
    CHECK(parsec_profiling_dictionary_flush() == 0);
    CHECK(parsec_profiling_dbp_dump() == 0);
    CHECK(parsec_profiling_fini() < 0);
}

static void out_of_order(void)
{
    CHECK(strcmp(parsec_profiling_strerror(), "") == 0);
    CHECK(parsec_profiling_init(0) == 0);
    CHECK(parsec_profiling_init(1) < 0);
    keys_t keys = keyword("work", 0, NULL);
    CHECK(parsec_profiling_stream_init(0, "early") == NULL);
    CHECK(parsec_profiling_dbp_dump() < 0);
    parsec_profiling_start();
    CHECK(parsec_profiling_dbp_start(NULL, NULL) < 0);
    CHECK(parsec_profiling_dbp_start("/dev/null/t", "") < 0);
    CHECK(strstr(parsec_profiling_strerror(), "/dev/null") != NULL);

    CHECK(parsec_profiling_dbp_start("t", NULL) == 0);
    parsec_profiling_stream_t *stream = parsec_profiling_stream_init(0, "main");
    CHECK(parsec_profiling_trace(stream, keys.begin, 1, 1, NULL) < 0);
    parsec_profiling_start();
    span(stream, keys, 2);
    CHECK(parsec_profiling_dbp_dump() == 0);
    CHECK(parsec_profiling_trace(stream, keys.begin, 3, 1, NULL) < 0);
    CHECK(parsec_profiling_fini() == 0);
    CHECK(parsec_profiling_trace(stream, keys.begin, 4, 1, NULL) < 0);
    without_init();
}

/* What release 3.0 does on one rank. */
static void never_started(void)
{
    CHECK(parsec_profiling_init(0) == 0);
    CHECK(parsec_profiling_dbp_start("t", "") == 0);
    parsec_profiling_stream_t *stream = parsec_profiling_stream_init(0, "main");
    keys_t keys = keyword("work", 0, NULL);
    parsec_profiling_trace(stream, keys.begin, 1, 1, NULL);
    parsec_profiling_trace(stream, keys.end, 1, 1, NULL);
    CHECK(parsec_profiling_fini() == 0);
}

static void several_traces(void)
{
    parsec_profiling_stream_t *stream = begin_trace("first");
    parsec_profiling_set_default_thread(stream);
    keys_t keys = keyword("work", 0, NULL);
    span(stream, keys, 1);
    CHECK(parsec_profiling_dbp_start("second", "") == 0);
    parsec_profiling_start();
    span(stream, keys, 2);
    CHECK(parsec_profiling_fini() == 0);

    CHECK(parsec_profiling_init(5) == 0);
    CHECK(parsec_profiling_dbp_start("third", "") == 0);
    parsec_profiling_start();
    CHECK(parsec_profiling_trace(stream, keys.begin, 3, 1, NULL) < 0);
    keys = keyword("work", 8, "wider{int64_t}");
    CHECK(keys.begin == 2);
    const int64_t value = 9;
    CHECK(parsec_profiling_ts_trace(keys.begin, 4, 1, &value) == 0);
    CHECK(parsec_profiling_trace(stream, keys.end, 4, 1, NULL) == 0);
    CHECK(parsec_profiling_set_default_thread(NULL) == NULL);
    CHECK(parsec_profiling_fini() == 0);
}

static void reset(void)
{
    parsec_profiling_stream_t *stream = begin_trace("t");
    parsec_profiling_add_information("kept", "rank");
    parsec_profiling_stream_add_information(stream, "kept", "stream");
    keys_t keys = keyword("work", 0, NULL);
    for (int i = 0; i < NB_SPANS; i++)
        span(stream, keys, 1);
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    CHECK(parsec_profiling_reset() == 0);
    span(stream, keys, 2);
    CHECK(parsec_profiling_fini() == 0);
}

static void flush(void)
{
    parsec_profiling_stream_t *stream = begin_trace("t");
    span(stream, keyword("old", 0, NULL), 1);
    keys_t forgotten = keyword("work", 0, NULL);
    CHECK(parsec_profiling_dictionary_flush() == 0);
    CHECK(parsec_profiling_trace(stream, forgotten.begin, 2, 1, NULL) < 0);
    keys_t keys = keyword("work", 1, "byte{int8_t}");
    CHECK(keys.begin == 2);
    CHECK(parsec_profiling_trace(stream, keys.begin, 3, 1, "A") == 0);
    CHECK(parsec_profiling_trace(stream, keys.end, 3, 1, NULL) == 0);
    CHECK(parsec_profiling_fini() == 0);
}

/* Leaves the last span open, and the trace too. */
static void without_fini(void)
{
    parsec_profiling_stream_t *stream = begin_trace("t");
    parsec_profiling_add_information("kept", "rank");
    keys_t keys = keyword("work", 0, NULL);
    for (int i = 0; i < NB_SPANS; i++)
        span(stream, keys, i);
    CHECK(parsec_profiling_trace(stream, keyword("last", 1, "byte{int8_t}").begin, 0, 1, "Z") == 0);
}

static void killed(void)
{
    without_fini();
    raise(SIGKILL);
}

static void forked(void)
{
    parsec_profiling_stream_t *stream = begin_trace("t");
    keys_t keys = keyword("work", 0, NULL);
    span(stream, keys, 1);
    pid_t child = fork();
    if (child == 0) {
        parsec_profiling_trace(stream, keys.begin, 2, 1, NULL);
        parsec_profiling_reset();
        parsec_profiling_fini();
        exit(0);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    span(stream, keys, 3);
    CHECK(parsec_profiling_fini() == 0);
}

typedef struct {
    parsec_profiling_stream_t *stream;
    keys_t keys;
    atomic_int recorded;
} racer_t;

static void *record_until_refused(void *argument)
{
    racer_t *racer = argument;
    while (parsec_profiling_trace(racer->stream, racer->keys.begin, 1, 1, NULL) == 0 &&
           parsec_profiling_trace(racer->stream, racer->keys.end, 1, 1, NULL) == 0)
        racer->recorded++;
    return NULL;
}

static void racing_fini(void)
{
    racer_t racer = {.stream = begin_trace("t")};
    racer.keys = keyword("work", 0, NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, record_until_refused, &racer) == 0);
    while (racer.recorded < NB_SPANS)
        sched_yield();
    CHECK(parsec_profiling_fini() == 0);
    pthread_join(thread, NULL);
}

/* Prints what PaRSEC would find in its environment. */
static void parameters(void)
{
    const char *filename = getenv("PARSEC_MCA_profile_filename");
    const char *modules = getenv("PARSEC_MCA_mca_pins");
    printf("%s %s\n", filename ? filename : "-", modules ? modules : "-");
}

const scenario_t life_scenarios[] = {
    {"parameters", parameters},
    {"without_init", without_init},
    {"out_of_order", out_of_order},
    {"never_started", never_started},
    {"several_traces", several_traces},
    {"reset", reset},
    {"flush", flush},
    {"without_fini", without_fini},
    {"killed", killed},
    {"forked", forked},
    {"racing_fini", racing_fini},
    {NULL, NULL},
};
