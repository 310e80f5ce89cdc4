/* The lower half of a symmetric matrix in square tiles, and the four kernels that factorise it. */
#ifndef EXAMPLE_MATRIX_H
#define EXAMPLE_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int nb_tiles, tile_size; /* along one side */
    double *values;
} matrix_t;

/* Fills `values`, which the caller frees, so that the matrix is positive definite. */
bool matrix_create(matrix_t *matrix);

/* The position of tile (m, n), with m >= n, among the tiles. */
static inline size_t matrix_index(int m, int n)
{
    return (size_t)m * (m + 1) / 2 + n;
}

void matrix_potrf(const matrix_t *matrix, int k);              /* A(k,k) = chol(A(k,k)) */
void matrix_trsm(const matrix_t *matrix, int m, int k);        /* A(m,k) /= A(k,k)' */
void matrix_syrk(const matrix_t *matrix, int m, int k);        /* A(m,m) -= A(m,k) A(m,k)' */
void matrix_gemm(const matrix_t *matrix, int m, int n, int k); /* A(m,n) -= A(m,k) A(n,k)' */

/* For the factor L that the matrix now holds, and the A that it held: |Ax - LL'x| / |Ax| for a
 * fixed vector x. NaN without memory. */
double matrix_residual(const matrix_t *matrix);

#endif
