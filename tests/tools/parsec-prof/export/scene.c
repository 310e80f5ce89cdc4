/* Records traces with known content for the tests of the exports and of the Python package.
 *
 *   export_scene story RANK BASE   one of two ranks; tests/support/scenes.py lists what they hold
 *   export_scene crowd STREAMS N   N tasks of random length on each stream, and samples
 *   export_scene killed            a pause, a suspended task, and a task that never ends
 *   export_scene hung DEPTH        a task, then nested ones that hang until a kill */
#include <parsec_prof.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POOL = 1, HERE = PARSEC_PROF_THIS_RANK };

typedef struct {
    int32_t k;
    parsec_prof_string_t label;
} potrf_t;

typedef struct {
    int32_t k;
    double rate;
    uint64_t big;
} gemm_t;

static uint64_t base;
static int potrf, gemm, inner, message, note, queue, counters;

static parsec_prof_stream_t *open_stream(const char *name, parsec_prof_stream_role_t role)
{
    return parsec_prof_stream_open(name, role, PARSEC_PROF_STREAM_SUPPLIED_TIME);
}

static parsec_prof_stream_t *at(parsec_prof_stream_t *stream, uint64_t microseconds)
{
    parsec_prof_stream_set_time(stream, base + 1000 * microseconds);
    return stream;
}

static parsec_prof_span_t run_gemm(parsec_prof_stream_t *stream, int id, int begin, int end)
{
    gemm_t payload = {-id, id / 4.0, UINT64_MAX - id};
    parsec_prof_span_t span = parsec_prof_begin(at(stream, begin), gemm, POOL, id, NULL);
    parsec_prof_end(at(stream, end), span, &payload);
    return span;
}

static void depend(parsec_prof_stream_t *stream, parsec_prof_span_t from, uint64_t id, int rank)
{
    parsec_prof_link(stream, PARSEC_PROF_LINK_DEPENDENCY, from, HERE,
                     (parsec_prof_span_t){id, gemm, POOL}, rank, 0);
}

static void tell_rank_0(void)
{
    parsec_prof_stream_t *first = open_stream("worker 0", PARSEC_PROF_STREAM_WORKER);
    parsec_prof_stream_t *second = open_stream("worker 1", PARSEC_PROF_STREAM_WORKER);
    parsec_prof_stream_t *network = open_stream("network", PARSEC_PROF_STREAM_COMMUNICATION);

    parsec_prof_span_t root = parsec_prof_begin(at(first, 0), potrf, POOL, 0,
                                                &(potrf_t){7, parsec_prof_string("before")});
    parsec_prof_span_t region = parsec_prof_begin(at(first, 60), inner, POOL, 0, NULL);
    parsec_prof_end(at(first, 100), region, NULL);
    parsec_prof_end(first, root, &(potrf_t){8, parsec_prof_string("after")});
    parsec_prof_counters(first, root, counters, (int64_t[]){5000, PARSEC_PROF_NOT_READ});
    depend(first, root, 1, HERE);
    depend(first, root, 2, HERE);
    parsec_prof_span_t longest = run_gemm(first, 1, 100, 300);
    parsec_prof_counters(first, longest, counters, (int64_t[]){30000, 0});
    depend(first, longest, 3, 1);

    parsec_prof_sample_int(at(second, 0), queue, 3);
    depend(second, run_gemm(second, 2, 120, 200), 9, HERE);
    parsec_prof_mark(at(second, 210), note, POOL, 5, (char[16]){"halfway"});
    parsec_prof_sample(at(second, 250), queue, 1.5);

    parsec_prof_span_t sending = parsec_prof_begin(at(network, 300), message, POOL, 1, NULL);
    parsec_prof_send(at(network, 310), sending, 1, 0, 0, 4096);
    parsec_prof_span_t overlapping = parsec_prof_begin(at(network, 320), message, POOL, 2, NULL);
    parsec_prof_end(at(network, 360), sending, NULL);
    parsec_prof_end(at(network, 400), overlapping, NULL);
    parsec_prof_stream_close(first);
    parsec_prof_stream_close(second);
    parsec_prof_stream_close(network);
}

static void tell_rank_1(void)
{
    parsec_prof_stream_t *worker = open_stream("worker 0", PARSEC_PROF_STREAM_WORKER);
    parsec_prof_stream_t *network = open_stream("network", PARSEC_PROF_STREAM_COMMUNICATION);
    parsec_prof_span_t receiving = parsec_prof_begin(at(network, 250), message, POOL, 3, NULL);
    parsec_prof_receive(at(network, 380), receiving, 0, 0, 0, 4096);
    parsec_prof_end(network, receiving, NULL);
    run_gemm(worker, 3, 400, 500);
    parsec_prof_stream_close(worker);
    parsec_prof_stream_close(network);
}

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state ^ *state >> 32;
}

/* Ids and payloads are random, so that they cannot be packed. Tasks fill half of the time. */
static void tell_crowd(long nb_streams, long nb_tasks)
{
    uint64_t state = 1;
    for (long i = 0; i < nb_streams; i++) {
        parsec_prof_stream_t *stream = open_stream("worker", PARSEC_PROF_STREAM_WORKER);
        for (long task = 0; task < nb_tasks; task++) {
            gemm_t payload = {(int32_t)task, 0, next_random(&state)};
            parsec_prof_span_t span = {next_random(&state), task < nb_tasks / 2 ? potrf : gemm,
                                       POOL};
            parsec_prof_span_at(stream, span, base + 2000 * task, 500 + next_random(&state) % 1001,
                                span.type == gemm ? &payload : NULL);
            if (i == 0 && task % 4 == 0)
                parsec_prof_sample_int(at(stream, 2 * task), queue, task % 100);
        }
        parsec_prof_stream_close(stream);
    }
}

static void tell_killed(void)
{
    parsec_prof_emit(NULL, potrf, POOL, 1, NULL, PARSEC_PROF_BEGIN);
    parsec_prof_emit(NULL, potrf, POOL, 1, NULL, PARSEC_PROF_SUSPEND);
    parsec_prof_pause();
    usleep(5000);
    parsec_prof_resume();
    parsec_prof_emit(NULL, potrf, POOL, 1, NULL, PARSEC_PROF_RESUME);
    parsec_prof_emit(NULL, potrf, POOL, 1, NULL, PARSEC_PROF_END);
    parsec_prof_begin(NULL, gemm, POOL, 2, &(gemm_t){.k = 42});
    usleep(20000); /* most of the run */
    parsec_prof_mark(NULL, note, POOL, 0, NULL);
    raise(SIGKILL);
}

/* Nothing is recorded between the last begin and the death. */
static void tell_hung(long depth)
{
    parsec_prof_span_t first = parsec_prof_begin(NULL, potrf, POOL, 0, NULL);
    parsec_prof_link(NULL, PARSEC_PROF_LINK_DEPENDENCY, first, PARSEC_PROF_THIS_RANK,
                     (parsec_prof_span_t){0, gemm, POOL}, PARSEC_PROF_THIS_RANK, 0);
    parsec_prof_end(NULL, first, NULL);
    for (long i = 0; i < depth; i++)
        parsec_prof_begin(NULL, gemm, POOL, (uint64_t)i, &(gemm_t){.k = 42});
    usleep(1500000);
    raise(SIGKILL);
}

static void define_types(void)
{
    potrf = parsec_prof_type("potrf", PARSEC_PROF_ROLE_TASK, "k{int32_t};label{string}");
    gemm = parsec_prof_type("gemm", PARSEC_PROF_ROLE_TASK, "k{int32_t};rate{double};big{uint64_t}");
    inner = parsec_prof_type("inner", PARSEC_PROF_ROLE_REGION, NULL);
    message = parsec_prof_type("transfer", PARSEC_PROF_ROLE_COMMUNICATION, NULL);
    note = parsec_prof_type("note", PARSEC_PROF_ROLE_NONE, "text{char[16]}");
    queue = parsec_prof_type("queue", PARSEC_PROF_ROLE_NONE, NULL);
}

int main(int argc, char **argv)
{
    int is_story = argc == 4 && !strcmp(argv[1], "story");
    int rank = is_story ? (int)strtol(argv[2], NULL, 10) : 0;
    parsec_prof_set_rank(rank, is_story ? 2 : 1, "scene");
    if (argc < 2 || parsec_prof_init() < 0)
        return 2;
    define_types();
    base = is_story ? strtoull(argv[3], NULL, 10) : parsec_prof_now();
    if (is_story) {
        counters =
            parsec_prof_type("set", PARSEC_PROF_ROLE_COUNTERS, "cycles{int64_t};misses{int64_t}");
        (rank ? tell_rank_1 : tell_rank_0)();
    } else if (argc == 4) {
        tell_crowd(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
    } else if (argc == 3) {
        tell_hung(strtol(argv[2], NULL, 10));
    } else {
        tell_killed();
    }
    return parsec_prof_fini() < 0;
}
