/* A tiled Cholesky factorisation with OpenMP tasks. It knows nothing of the profiler.
 *
 * Usage: omp_cholesky [TILES [SIZE]]: TILES by TILES tiles, of SIZE by SIZE numbers each. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int tiles, size;
    double *numbers; /* the tiles on and below the diagonal, each row after row */
} matrix_t;

static double *tile(const matrix_t *matrix, int row, int column)
{
    size_t index = (size_t)row * (row + 1) / 2 + column;
    return matrix->numbers + index * matrix->size * matrix->size;
}

static double *element(const matrix_t *matrix, int row, int column)
{
    int size = matrix->size;
    return tile(matrix, row / size, column / size) + row % size * size + column % size;
}

/* The diagonal dominates, which makes the matrix positive definite. */
static double original(int order, int row, int column)
{
    return row == column ? order + 1.0 : 1.0 / (1 + abs(row - column));
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void potrf(double *a, int n)
{
#pragma omp task depend(inout : a[0])
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            double rest = a[i * n + j] - dot(a + i * n, a + j * n, j);
            a[i * n + j] = i == j ? sqrt(rest) : rest / a[j * n + j];
        }
}

static void trsm(const double *diagonal, double *a, int n)
{
#pragma omp task depend(in : diagonal[0]) depend(inout : a[0])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[i * n + j] =
                (a[i * n + j] - dot(a + i * n, diagonal + j * n, j)) / diagonal[j * n + j];
}

static void syrk(const double *a, double *c, int n)
{
#pragma omp task depend(in : a[0]) depend(inout : c[0])
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            c[i * n + j] -= dot(a + i * n, a + j * n, n);
}

static void gemm(const double *a, const double *b, double *c, int n)
{
#pragma omp task depend(in : a[0], b[0]) depend(inout : c[0])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            c[i * n + j] -= dot(a + i * n, b + j * n, n);
}

static void factorise(const matrix_t *a)
{
#pragma omp parallel
#pragma omp single
    for (int k = 0; k < a->tiles; k++) {
        potrf(tile(a, k, k), a->size);
        for (int i = k + 1; i < a->tiles; i++)
            trsm(tile(a, k, k), tile(a, i, k), a->size);
        for (int i = k + 1; i < a->tiles; i++) {
            syrk(tile(a, i, k), tile(a, i, i), a->size);
            for (int j = k + 1; j < i; j++)
                gemm(tile(a, i, k), tile(a, j, k), tile(a, i, j), a->size);
        }
    }
}

static void fill(const matrix_t *a)
{
    int order = a->tiles * a->size;
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < order; i++)
        for (int j = 0; j <= i; j++)
            *element(a, i, j) = original(order, i, j);
}

/* The largest relative error of L (L' x) as A x, where x is all ones. `sums` is room for L' x. */
static double residual(const matrix_t *l, double *sums)
{
    int order = l->tiles * l->size;
    double worst = 0;
#pragma omp parallel
    {
#pragma omp for schedule(static, 1)
        for (int j = 0; j < order; j++)
            for (int i = j; i < order; i++)
                sums[j] += *element(l, i, j);
#pragma omp for schedule(static, 1) reduction(max : worst)
        for (int i = 0; i < order; i++) {
            double expected = 0, found = 0;
            for (int j = 0; j < order; j++)
                expected += original(order, i, j);
            for (int j = 0; j <= i; j++)
                found += *element(l, i, j) * sums[j];
            worst = isnan(found) ? INFINITY : fmax(worst, fabs(found / expected - 1));
        }
    }
    return worst;
}

int main(int argc, char **argv)
{
    matrix_t a = {argc > 1 ? atoi(argv[1]) : 16, argc > 2 ? atoi(argv[2]) : 96, NULL};
    if (argc > 3 || a.tiles < 1 || a.size < 1 || (long)a.tiles * a.size > 40000) {
        fprintf(stderr, "usage: omp_cholesky [TILES [SIZE]], with TILES * SIZE at most 40000\n");
        return 2;
    }
    size_t order = (size_t)a.tiles * a.size, count = order * (order + a.size) / 2;
    a.numbers = calloc(count + order, sizeof(double));
    if (!a.numbers) {
        fprintf(stderr, "omp_cholesky: no memory for a matrix of order %zu\n", order);
        return 1;
    }
    fill(&a);
    double start = omp_get_wtime();
    factorise(&a);
    double seconds = omp_get_wtime() - start, error = residual(&a, a.numbers + count);
    printf("%d x %d tiles of %d x %d on %d threads: %.6f s, residual %.1e\n", a.tiles, a.tiles,
           a.size, a.size, omp_get_max_threads(), seconds, error);
    free(a.numbers);
    return error < 1e-10 ? 0 : 1;
}
