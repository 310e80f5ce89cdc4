/* Times regions, and events that a filter excludes, in alternating slices of one run. Names that
 * start with "out" are for the filter. Usage: bench_regions SPANS. Prints name=nanoseconds for each
 * event. */
#include <parsec_prof/pins.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLICES = 50 };

static parsec_prof_stream_t *stream;
static int kept_class, excluded_class;

static inline void plain_span(int type, uint64_t id)
{
    parsec_prof_end(stream, parsec_prof_begin(stream, type, 0, id, NULL), NULL);
}

static inline void task(int class, uint64_t id)
{
    parsec_prof_task_t made = parsec_prof_task_make(class, 0, id, NULL);
    parsec_prof_task_begin(&made);
    parsec_prof_task_end(&made);
}

#define LOAD(name, ...)                                                                            \
    static void name(uint64_t spans)                                                               \
    {                                                                                              \
        for (uint64_t id = 0; id < spans; id++) {                                                  \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }
LOAD(plain, plain_span(kept_class, id))
LOAD(plain_out, plain_span(excluded_class, id))
LOAD(hooks, task(kept_class, id))
LOAD(hooks_out, task(excluded_class, id))
LOAD(literal, PARSEC_PROF_REGION_BEGIN("solve"); PARSEC_PROF_REGION_END("solve"))
LOAD(literal_out, PARSEC_PROF_REGION_BEGIN("outside"); PARSEC_PROF_REGION_END("outside"))
LOAD(scope, PARSEC_PROF_REGION("solve"))
LOAD(scope_out, PARSEC_PROF_REGION("outside"))
LOAD(named, parsec_prof_region_begin("solve"); parsec_prof_region_end("solve"))
LOAD(named_out, parsec_prof_region_begin("outside"); parsec_prof_region_end("outside"))
LOAD(long_named, parsec_prof_region_begin("exchange the halo cells");
     parsec_prof_region_end("exchange the halo cells"))

#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name, 0                                                                             \
    }
static struct {
    const char *name;
    void (*run)(uint64_t spans);
    uint64_t time;
} loads[] = {ROW(plain),   ROW(plain_out),   ROW(hooks),     ROW(hooks_out),
             ROW(literal), ROW(literal_out), ROW(scope),     ROW(scope_out),
             ROW(named),   ROW(named_out),   ROW(long_named)};

int main(int argc, char **argv)
{
    uint64_t spans = argc == 2 ? strtoull(argv[1], NULL, 10) / SLICES : 0;
    if (spans == 0) {
        fputs("usage: bench_regions SPANS\n", stderr);
        return 2;
    }
    if (parsec_prof_pins_init(0) < 0)
        return 1;
    stream = parsec_prof_stream_open("worker", PARSEC_PROF_STREAM_WORKER, 0);
    parsec_prof_stream_bind(stream);
    kept_class = parsec_prof_task_class("task", NULL);
    excluded_class = parsec_prof_task_class("outcast", NULL);
    size_t count = sizeof loads / sizeof *loads;
    for (size_t turn = 0; turn < SLICES * count; turn++) {
        uint64_t start = parsec_prof_now();
        loads[turn % count].run(spans);
        loads[turn % count].time += parsec_prof_now() - start;
    }
    parsec_prof_stats_t stats = {.size = sizeof stats};
    if (parsec_prof_pins_fini() < 0 || parsec_prof_trace_stats(&stats) < 0)
        return 1;
    double events = (double)(2 * spans * SLICES);
    for (size_t i = 0; i < count; i++)
        printf("%s=%f ", loads[i].name, (double)loads[i].time / events);
    printf("recorded_loads=%f\n", (double)stats.written / events);
    return 0;
}
