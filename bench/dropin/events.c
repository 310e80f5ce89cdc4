/* Times the same events through PaRSEC's interface and through the native call, in short turns in
 * one trace. Each line of output is a case, then the nanoseconds per event of a turn of each. */
#include <parsec/profiling.h>
#include <parsec_prof.h>
#include <stdio.h>
#include <string.h>

enum { TURNS = 200, SPANS = 20000 };

typedef struct {
    parsec_profiling_stream_t *stream;
    parsec_prof_stream_t *native;
    int begin, end, type;
    parsec_task_prof_info_t info;
    parsec_profiling_info_fn_t *fill;
} bench_t;

typedef void span_fn(const bench_t *bench, uint64_t id);

static void *copy_info(void *dst, const void *data, size_t size)
{
    (void)size;
    return memcpy(dst, data, sizeof(parsec_task_prof_info_t));
}

static inline void dropin_plain(const bench_t *b, uint64_t id)
{
    PARSEC_PROFILING_TRACE(b->stream, b->begin, id, 1, NULL);
    PARSEC_PROFILING_TRACE(b->stream, b->end, id, 1, NULL);
}

static inline void native_plain(const bench_t *b, uint64_t id)
{
    parsec_prof_end(b->native, parsec_prof_begin(b->native, b->type, 1, id, NULL), NULL);
}

static inline void dropin_payload(const bench_t *b, uint64_t id)
{
    PARSEC_PROFILING_TRACE(b->stream, b->begin, id, 1, &b->info);
    PARSEC_PROFILING_TRACE(b->stream, b->end, id, 1, &b->info);
}

static inline void native_payload(const bench_t *b, uint64_t id)
{
    parsec_prof_end(b->native, parsec_prof_begin(b->native, b->type, 1, id, &b->info), &b->info);
}

/* The two calls that PaRSEC makes around each task. */
static inline void dropin_task(const bench_t *b, uint64_t id)
{
    PARSEC_PROFILING_TRACE_FLAGS_INFO_FN(b->stream, b->begin, id, 1, NULL, NULL, 0);
    PARSEC_PROFILING_TRACE_FLAGS_INFO_FN(b->stream, b->end, id, 1, b->fill, &b->info,
                                         PARSEC_PROFILING_EVENT_TIME_AT_START);
}

static inline void native_task(const bench_t *b, uint64_t id)
{
    parsec_prof_span_t span = parsec_prof_begin(b->native, b->type, 1, id, NULL);
    parsec_task_prof_info_t info;
    b->fill(&info, &b->info, sizeof info);
    parsec_prof_end(b->native, span, &info);
}

static inline void dropin_default(const bench_t *b, uint64_t id)
{
    parsec_profiling_ts_trace(b->begin, id, 1, NULL);
    parsec_profiling_ts_trace(b->end, id, 1, NULL);
}

static inline void native_default(const bench_t *b, uint64_t id)
{
    parsec_prof_end(NULL, parsec_prof_begin(NULL, b->type, 1, id, NULL), NULL);
}

/* Inlined, so that `span` is too. */
static inline __attribute__((always_inline)) double turn(const bench_t *bench, span_fn *span)
{
    uint64_t start = parsec_prof_now();
    for (uint64_t id = 0; id < SPANS; id++)
        span(bench, id);
    return (double)(parsec_prof_now() - start) / (2 * SPANS);
}

static inline __attribute__((always_inline)) void compare(const char *name, const bench_t *bench,
                                                          span_fn *dropin, span_fn *native)
{
    for (int i = 0; i < TURNS; i++) {
        double first = turn(bench, dropin);
        printf("%s %.3f %.3f\n", name, first, turn(bench, native));
    }
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s TRACE-BASE\n", argv[0]);
        return 2;
    }
    static bench_t bench;
    if (parsec_profiling_init(0) < 0 || parsec_profiling_dbp_start(argv[1], "bench") < 0) {
        fprintf(stderr, "%s\n", parsec_profiling_strerror());
        return 1;
    }
    bench.fill = copy_info;
    bench.stream = parsec_profiling_stream_init(0, "drop-in");
    bench.native = parsec_prof_stream_open("native", PARSEC_PROF_STREAM_WORKER, 0);
    bench.type = parsec_prof_type("native", PARSEC_PROF_ROLE_TASK, PARSEC_TASK_PROF_INFO_CONVERTOR);
    parsec_profiling_add_dictionary_keyword("app::task", "fill:#000000", sizeof bench.info,
                                            PARSEC_TASK_PROF_INFO_CONVERTOR, &bench.begin,
                                            &bench.end);
    parsec_profiling_set_default_thread(bench.stream);
    parsec_prof_stream_bind(bench.native);
    parsec_profiling_start();

    compare("plain", &bench, dropin_plain, native_plain);
    compare("payload", &bench, dropin_payload, native_payload);
    compare("task", &bench, dropin_task, native_task);
    compare("default", &bench, dropin_default, native_default);

    /* A time means nothing if its events were turned away. */
    parsec_prof_stats_t stats = {.size = sizeof stats};
    if (parsec_profiling_fini() < 0 || parsec_prof_trace_stats(&stats) < 0 ||
        stats.written < 4ull * TURNS * SPANS * 2 * 2) {
        fprintf(stderr, "only %llu events were written\n", (unsigned long long)stats.written);
        return 1;
    }
    return 0;
}
