/* Records a tiled Cholesky factorisation that never ran: each task has parameters, a random length
 * and a span of the runtime after it. Usage: bench_report_trace TILES plain|linked */
#include <parsec_prof.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORKERS = 8, POTRF = 0, TRSM, SYRK, GEMM, NB_CLASSES };

typedef struct {
    parsec_prof_span_t task; /* the last to write the tile */
    uint64_t end;
} tile_t;

typedef struct {
    int size, classes[NB_CLASSES], release;
    bool linked;
    tile_t *tiles;
    parsec_prof_stream_t *streams[WORKERS];
    uint64_t free_at[WORKERS], nb_tasks, random;
} run_t;

static uint64_t random_below(run_t *run, uint64_t limit)
{
    run->random = run->random * UINT64_C(6364136223846793005) + 1;
    return (run->random >> 33) % limit;
}

static tile_t *tile(const run_t *run, int m, int n)
{
    return &run->tiles[(size_t)m * run->size + n];
}

static void add_span(parsec_prof_stream_t *stream, parsec_prof_span_t span, uint64_t begin,
                     uint64_t end, const void *payload)
{
    parsec_prof_stream_set_time(stream, begin);
    span = parsec_prof_begin(stream, span.type, span.taskpool, span.id, payload);
    parsec_prof_stream_set_time(stream, end);
    parsec_prof_end(stream, span, NULL);
}

/* Step k writes tile (m, n) and reads up to two others, on the worker that is free first. */
static void add_task(run_t *run, int kernel, const int32_t mnk[3], tile_t *first, tile_t *second)
{
    int worker = 0;
    for (int i = 1; i < WORKERS; i++)
        worker = run->free_at[i] < run->free_at[worker] ? i : worker;
    parsec_prof_stream_t *stream = run->streams[worker];
    parsec_prof_span_t task = {run->nb_tasks++, run->classes[kernel], 1};
    tile_t *inputs[] = {tile(run, mnk[0], mnk[1]), first, second};
    uint64_t begin = run->free_at[worker];
    for (int i = 0; i < 3; i++) {
        if (!inputs[i] || !inputs[i]->task.type)
            continue;
        begin = inputs[i]->end > begin ? inputs[i]->end : begin;
        if (run->linked)
            parsec_prof_link(stream, PARSEC_PROF_LINK_DEPENDENCY, inputs[i]->task,
                             PARSEC_PROF_THIS_RANK, task, PARSEC_PROF_THIS_RANK, 0);
    }
    begin += 50 + random_below(run, 200);
    uint64_t end = begin + 5000 + random_below(run, 10000);
    run->free_at[worker] = end + 300 + random_below(run, 500);
    add_span(stream, task, begin, end, mnk);
    add_span(stream, (parsec_prof_span_t){task.id, run->release, 1}, end + 40, run->free_at[worker],
             NULL);
    *inputs[0] = (tile_t){task, end};
}

static void factorise(run_t *run)
{
    for (int k = 0; k < run->size; k++) {
        add_task(run, POTRF, (int32_t[]){k, k, k}, NULL, NULL);
        for (int m = k + 1; m < run->size; m++)
            add_task(run, TRSM, (int32_t[]){m, k, k}, tile(run, k, k), NULL);
        for (int m = k + 1; m < run->size; m++) {
            add_task(run, SYRK, (int32_t[]){m, m, k}, tile(run, m, k), NULL);
            for (int n = k + 1; n < m; n++)
                add_task(run, GEMM, (int32_t[]){m, n, k}, tile(run, m, k), tile(run, n, k));
        }
    }
}

int main(int argc, char **argv)
{
    static const char *const names[NB_CLASSES] = {"POTRF", "TRSM", "SYRK", "GEMM"};
    if (argc != 3 || atoi(argv[1]) < 1 || parsec_prof_init() < 0)
        return 2;
    run_t run = {.size = atoi(argv[1]), .linked = !strcmp(argv[2], "linked")};
    run.tiles = calloc((size_t)run.size * run.size, sizeof *run.tiles);
    if (!run.tiles)
        return 1;
    for (int i = 0; i < NB_CLASSES; i++)
        run.classes[i] =
            parsec_prof_type(names[i], PARSEC_PROF_ROLE_TASK, "m{int32_t};n{int32_t};k{int32_t}");
    run.release = parsec_prof_type("release", PARSEC_PROF_ROLE_RUNTIME, NULL);
    for (int i = 0; i < WORKERS; i++) {
        run.streams[i] = parsec_prof_stream_open("worker", PARSEC_PROF_STREAM_WORKER,
                                                 PARSEC_PROF_STREAM_SUPPLIED_TIME);
        run.free_at[i] = parsec_prof_now();
        parsec_prof_stream_set_time(run.streams[i], run.free_at[i]);
    }
    factorise(&run);
    printf("%llu\n", (unsigned long long)run.nb_tasks);
    free(run.tiles);
    return parsec_prof_fini() < 0;
}
