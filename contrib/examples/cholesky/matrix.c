/* Plain kernels on tiles that are stored row by row, so that every inner loop is a dot product. */
#include "matrix.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

static double *row_of(const matrix_t *matrix, int m, int n, int row)
{
    size_t size = matrix->tile_size;
    return matrix->values + (matrix_index(m, n) * size + row) * size;
}

/* For i >= j. */
static double *element(const matrix_t *matrix, int i, int j)
{
    int size = matrix->tile_size;
    return row_of(matrix, i / size, j / size, i % size) + j % size;
}

/* From 0 to 1. */
static double noise(int i, int j)
{
    uint64_t bits = ((uint64_t)i << 32 | (uint32_t)j) * 0x9E3779B97F4A7C15u + 1;
    bits = (bits ^ bits >> 29) * 0xBF58476D1CE4E5B9u;
    return (double)(bits >> 11) * 0x1p-53;
}

/* The diagonal outweighs the rest of its row. */
static double original(int order, int i, int j)
{
    return (i > j ? noise(i, j) : noise(j, i)) + (i == j ? order : 0);
}

bool matrix_create(matrix_t *matrix)
{
    int order = matrix->nb_tiles * matrix->tile_size;
    size_t per_tile = (size_t)matrix->tile_size * matrix->tile_size;
    matrix->values = calloc(matrix_index(matrix->nb_tiles, 0) * per_tile, sizeof(double));
    for (int i = 0; matrix->values && i < order; i++)
        for (int j = 0; j <= i; j++)
            *element(matrix, i, j) = original(order, i, j);
    return matrix->values != NULL;
}

static double dot(const double *a, const double *b, int length)
{
    double sum = 0;
    for (int i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Solves for the first `length` values of a row, against the factor in tile (k, k). */
static void solve_row(const matrix_t *matrix, int k, double *row, int length)
{
    for (int j = 0; j < length; j++) {
        const double *factor = row_of(matrix, k, k, j);
        row[j] = (row[j] - dot(row, factor, j)) / factor[j];
    }
}

void matrix_potrf(const matrix_t *matrix, int k)
{
    for (int i = 0; i < matrix->tile_size; i++) {
        double *row = row_of(matrix, k, k, i);
        solve_row(matrix, k, row, i);
        row[i] = sqrt(row[i] - dot(row, row, i));
    }
}

void matrix_trsm(const matrix_t *matrix, int m, int k)
{
    for (int i = 0; i < matrix->tile_size; i++)
        solve_row(matrix, k, row_of(matrix, m, k, i), matrix->tile_size);
}

void matrix_gemm(const matrix_t *matrix, int m, int n, int k)
{
    int size = matrix->tile_size;
    for (int i = 0; i < size; i++) {
        double *row = row_of(matrix, m, n, i);
        for (int j = 0; j < (m == n ? i + 1 : size); j++)
            row[j] -= dot(row_of(matrix, m, k, i), row_of(matrix, n, k, j), size);
    }
}

void matrix_syrk(const matrix_t *matrix, int m, int k)
{
    matrix_gemm(matrix, m, m, k);
}

double matrix_residual(const matrix_t *matrix)
{
    int order = matrix->nb_tiles * matrix->tile_size;
    double *half = calloc(order, sizeof *half); /* L'x */
    if (!half)
        return NAN;
    for (int i = 0; i < order; i++)
        for (int j = 0; j <= i; j++)
            half[j] += *element(matrix, i, j) * noise(order, i);
    double error = 0, norm = 0;
    for (int i = 0; i < order; i++) {
        double expected = 0, found = 0;
        for (int j = 0; j < order; j++)
            expected += original(order, i, j) * noise(order, j);
        for (int j = 0; j <= i; j++)
            found += *element(matrix, i, j) * half[j];
        error += (expected - found) * (expected - found);
        norm += expected * expected;
    }
    free(half);
    return sqrt(error / norm);
}
