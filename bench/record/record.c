/* Times recording against bare reads of the same clock, in alternating slices of one run.
 * Usage: bench_record WORKLOAD EVENTS STREAMS cycles|monotonic. Prints name=value pairs. */
#include "base/threads/clock.h"

#include <parsec_prof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLICES = 10, NB_TYPES = 16, NO_POOL = 0 };

typedef struct {
    parsec_prof_stream_t *stream;
    int types[NB_TYPES], with_payload;
    uint64_t random, id;
} load_t;

static inline uint64_t next_random(uint64_t *state)
{
    uint64_t value = *state += UINT64_C(0x9E3779B97F4A7C15);
    value = (value ^ value >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return value ^ value >> 32;
}

static void sequential(load_t *load, uint64_t spans)
{
    parsec_prof_stream_t *stream = load->stream;
    int type = load->types[0];
    for (uint64_t id = load->id, end = load->id += spans; id < end; id++)
        parsec_prof_end(stream, parsec_prof_begin(stream, type, NO_POOL, id, NULL), NULL);
}

static void random_ids(load_t *load, uint64_t spans)
{
    parsec_prof_stream_t *stream = load->stream;
    uint64_t random = load->random;
    while (spans-- > 0) {
        uint64_t id = next_random(&random);
        int type = load->types[id % NB_TYPES];
        parsec_prof_end(stream, parsec_prof_begin(stream, type, NO_POOL, id, NULL), NULL);
    }
    load->random = random;
}

/* Like cycles, instructions, cache misses and page faults: each grows by an uneven amount. */
static inline void count(uint64_t *counters, uint64_t bits)
{
    counters[0] += 2000 + (bits & 1023);
    counters[1] += 3000 + (bits >> 10 & 1023);
    counters[2] += bits >> 20 & 15;
    counters[3] += (bits >> 24 & 255) == 0;
}

static void counter_payloads(load_t *load, uint64_t spans)
{
    parsec_prof_stream_t *stream = load->stream;
    uint64_t random = load->random, counters[4] = {0};
    for (uint64_t id = load->id, end = load->id += spans; id < end; id++) {
        uint64_t bits = next_random(&random);
        count(counters, bits);
        parsec_prof_span_t span =
            parsec_prof_begin(stream, load->with_payload, NO_POOL, id, counters);
        count(counters, bits >> 32);
        parsec_prof_end(stream, span, counters);
    }
    load->random = random;
}

static inline void scramble(uint64_t *words, uint64_t *random)
{
    for (int i = 0; i < 4; i++)
        words[i] = next_random(random);
}

static void random_payloads(load_t *load, uint64_t spans)
{
    parsec_prof_stream_t *stream = load->stream;
    uint64_t random = load->random, words[4];
    for (uint64_t id = load->id, end = load->id += spans; id < end; id++) {
        scramble(words, &random);
        parsec_prof_span_t span = parsec_prof_begin(stream, load->with_payload, NO_POOL, id, words);
        scramble(words, &random);
        parsec_prof_end(stream, span, words);
    }
    load->random = random;
}

static const struct {
    const char *name;
    void (*run)(load_t *load, uint64_t spans);
} workloads[] = {{"sequential", sequential},
                 {"random", random_ids},
                 {"counters", counter_payloads},
                 {"incompressible", random_payloads}};

static void read_clock(bool cycles, uint64_t reads)
{
    uint64_t sum = 0;
    if (cycles)
        while (reads-- > 0)
            sum += pp_cycles();
    else
        while (reads-- > 0)
            sum += pp_monotonic();
    __asm__ volatile("" : : "r"(sum));
}

static void define_types(load_t *load)
{
    for (int i = 0; i < NB_TYPES; i++) {
        char name[16];
        snprintf(name, sizeof name, "task %d", i);
        load->types[i] = parsec_prof_type(name, PARSEC_PROF_ROLE_TASK, NULL);
    }
    load->with_payload = parsec_prof_type("counted", PARSEC_PROF_ROLE_TASK,
                                          "a{uint64_t};b{uint64_t};c{uint64_t};d{uint64_t}");
}

int main(int argc, char **argv)
{
    size_t chosen = 0, nb_workloads = sizeof workloads / sizeof *workloads;
    while (argc == 5 && chosen < nb_workloads && strcmp(argv[1], workloads[chosen].name) != 0)
        chosen++;
    if (argc != 5 || chosen == nb_workloads) {
        fputs("usage: bench_record WORKLOAD EVENTS STREAMS cycles|monotonic\n", stderr);
        return 2;
    }
    uint64_t nb_streams = strtoull(argv[3], NULL, 10);
    uint64_t spans = strtoull(argv[2], NULL, 10) / 2 / SLICES, recording = 0, reading = 0;
    uint64_t start = pp_monotonic();
    if (parsec_prof_init() < 0)
        return 1;
    uint64_t starting = pp_monotonic() - start;
    uint64_t recording_cpu = 0;
    load_t load = {0};
    define_types(&load);
    for (uint64_t slice = 0; slice < SLICES * nb_streams; slice++) {
        if (slice % SLICES == 0)
            load.stream = parsec_prof_stream_open("worker", PARSEC_PROF_STREAM_WORKER, 0);
        start = pp_monotonic();
        read_clock(strcmp(argv[4], "cycles") == 0, spans / 2);
        reading += pp_monotonic() - start;
        uint64_t start_cpu = pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        start = pp_monotonic();
        workloads[chosen].run(&load, spans);
        recording += pp_monotonic() - start;
        recording_cpu += pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start_cpu;
    }
    parsec_prof_stats_t stats = {.size = sizeof stats};
    start = pp_monotonic();
    if (parsec_prof_fini() < 0 || parsec_prof_trace_stats(&stats) < 0)
        return 1;
    uint64_t ending = pp_monotonic() - start;
    double events = (double)(2 * spans * SLICES * nb_streams);
    double process_cpu = (double)pp_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    double own_cpu = (double)pp_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    printf("event_cpu_ns=%f ", (double)recording_cpu / events);
    printf("event_ns=%f clock_ns=%f io_ns=%f written=%f bytes=%f init_ms=%f fini_ms=%f\n",
           (double)recording / events, (double)reading / (events / 4),
           (process_cpu - own_cpu) / events, (double)stats.written / events,
           (double)stats.bytes / events, (double)starting / 1e6, (double)ending / 1e6);
    return 0;
}
