/* A tiled Cholesky factorisation on the example pool, which checks its result. */
#include "matrix.h"
#include "pool.h"

#include <float.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char help[] =
    "Usage: cholesky [OPTION...] [--mca NAME VALUE]...\n"
    "Factorises a random matrix on a work-stealing pool, and checks the result.\n\n"
    "  -n, --tiles N       tiles along one side (default 12)\n"
    "  -b, --tile-size N   values along one side of a tile (default 96)\n"
    "  -t, --threads N     workers (default: one per core)\n"
    "  -h, --help, --version\n\n"
    "Examples:\n"
    "  cholesky --mca pins papi,task_profiler\n"
    "  cholesky --tiles 6 --threads 4 --mca pins print_steals --mca profile_dot graph\n";

/* Step k writes tile (m, n). */
typedef struct {
    int32_t m, n, k;
} step_t;

static void potrf(void *matrix, const void *parameters)
{
    matrix_potrf(matrix, ((const step_t *)parameters)->k);
}

static void trsm(void *matrix, const void *parameters)
{
    const step_t *step = parameters;
    matrix_trsm(matrix, step->m, step->k);
}

static void syrk(void *matrix, const void *parameters)
{
    const step_t *step = parameters;
    matrix_syrk(matrix, step->m, step->k);
}

static void gemm(void *matrix, const void *parameters)
{
    const step_t *step = parameters;
    matrix_gemm(matrix, step->m, step->n, step->k);
}

enum { POTRF, TRSM, SYRK, GEMM, NB_KERNELS };

static const struct {
    const char *name;
    pool_body_fn *body;
} kernels[NB_KERNELS] = {{"POTRF", potrf}, {"TRSM", trsm}, {"SYRK", syrk}, {"GEMM", gemm}};

typedef struct {
    pool_t *pool;
    int classes[NB_KERNELS];
    pool_task_t **writers; /* the last task so far to write each tile */
} graph_t;

/* The task comes after the last writers of its own tile and of those that it reads. */
static void add_task(graph_t *graph, int kernel, int m, int n, int k)
{
    step_t step = {m, n, k};
    pool_task_t *task =
        pool_add(graph->pool, graph->classes[kernel], kernels[kernel].body, &step, sizeof step);
    pool_order(graph->writers[matrix_index(m, n)], task);
    if (kernel == TRSM || kernel == GEMM)
        pool_order(graph->writers[matrix_index(n, k)], task);
    if (kernel == SYRK || kernel == GEMM)
        pool_order(graph->writers[matrix_index(m, k)], task);
    graph->writers[matrix_index(m, n)] = task;
}

/* Returns the number of tasks, or 0 without memory. */
static size_t factorise(matrix_t *matrix, int nb_threads)
{
    int tiles = matrix->nb_tiles;
    graph_t graph = {.writers = calloc(matrix_index(tiles, 0), sizeof(pool_task_t *))};
    if (!graph.writers)
        return 0;
    for (int kernel = 0; kernel < NB_KERNELS; kernel++)
        graph.classes[kernel] =
            parsec_prof_task_class(kernels[kernel].name, "m{int32_t};n{int32_t};k{int32_t}");
    graph.pool = pool_new("cholesky", nb_threads, matrix);
    for (int k = 0; k < tiles; k++) {
        add_task(&graph, POTRF, k, k, k);
        for (int m = k + 1; m < tiles; m++)
            add_task(&graph, TRSM, m, k, k);
        for (int m = k + 1; m < tiles; m++)
            for (int n = k + 1; n <= m; n++)
                add_task(&graph, m == n ? SYRK : GEMM, m, n, k);
    }
    free(graph.writers);
    return pool_run(graph.pool);
}

static int number(const char *flag, const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > 4096) {
        fprintf(stderr, "cholesky: %s takes a number from 1 to 4096, not '%s'\n", flag, text);
        exit(2);
    }
    return (int)value;
}

static void read_flags(int argc, char **argv, matrix_t *matrix, int *nb_threads)
{
    static const struct option flags[] = {{"tiles", 1, NULL, 'n'},   {"tile-size", 1, NULL, 'b'},
                                          {"threads", 1, NULL, 't'}, {"help", 0, NULL, 'h'},
                                          {"version", 0, NULL, 'v'}, {0}};
    int flag;
    while ((flag = getopt_long(argc, argv, "n:b:t:h", flags, NULL)) != -1 && flag != '?') {
        if (flag == 'n')
            matrix->nb_tiles = number("--tiles", optarg);
        if (flag == 'b')
            matrix->tile_size = number("--tile-size", optarg);
        if (flag == 't')
            *nb_threads = number("--threads", optarg);
        if (flag == 'h')
            fputs(help, stdout);
        if (flag == 'v')
            printf("cholesky %d.%d.%d\n", PARSEC_PROF_VERSION_MAJOR, PARSEC_PROF_VERSION_MINOR,
                   PARSEC_PROF_VERSION_PATCH);
        if (flag == 'h' || flag == 'v')
            exit(0);
    }
    if (flag == '?' || optind < argc) {
        fputs(help, stderr);
        exit(2);
    }
}

int main(int argc, char **argv)
{
    parsec_prof_param_take_args(&argc, argv);
    matrix_t matrix = {.nb_tiles = 12, .tile_size = 96};
    int nb_threads = (int)sysconf(_SC_NPROCESSORS_ONLN);
    read_flags(argc, argv, &matrix, &nb_threads);
    bool created = matrix_create(&matrix);

    /* A profiler that fails has said why, and is no reason to give up the work. */
    parsec_prof_pins_init(0);
    uint64_t start = parsec_prof_now();
    size_t nb_tasks = created ? factorise(&matrix, nb_threads) : 0;
    double seconds = (double)(parsec_prof_now() - start) / 1e9;
    parsec_prof_pins_fini();

    int order = matrix.nb_tiles * matrix.tile_size;
    double residual = nb_tasks ? matrix_residual(&matrix) : 0;
    free(matrix.values);
    if (nb_tasks == 0) {
        fprintf(stderr, "cholesky: no memory for a matrix of order %d\n", order);
        return 1;
    }
    bool right = residual < 10 * order * DBL_EPSILON;
    printf("order %d, %zu tasks on %d threads in %.3f s, residual %.1e: %s\n", order, nb_tasks,
           nb_threads, seconds, residual, right ? "correct" : "WRONG");
    return right ? 0 : 1;
}
