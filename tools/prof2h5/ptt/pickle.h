/* Writes Python pickles, in which pandas keeps its attributes and its columns of mixed values. They
 * use protocol 0, which is text, but for long values and columns, which are deflated. They name
 * nothing that has moved between releases of NumPy. */
#ifndef PROF2H5_PTT_PICKLE_H
#define PROF2H5_PTT_PICKLE_H

#include "base/containers/map.h"
#include "tools/analysis/value.h"

#include <stdio.h>

bool values_equal(const value_t *a, const value_t *b);

typedef struct {
    char *bytes; /* these two are set by pickle_end() */
    size_t size;
    FILE *stream; /* it also takes opcodes as they are */
    pp_map_t memo;
} pickle_t;

/* The pickle must not move. */
void pickle_begin(pickle_t *pickle);

/* Long texts at one address are stored once. */
void pickle_value(pickle_t *pickle, const value_t *value);

/* A NumPy array of objects: a vector, or a matrix of one column. */
void pickle_array(pickle_t *pickle, const value_t *values, size_t count, bool as_matrix);

/* A NumPy matrix of one column, with None in every row. */
void pickle_null_column(pickle_t *pickle, size_t nb_rows);

typedef struct {
    const int64_t *steps; /* each value's row, less that of the value before it */
    const void *values;
    size_t count, size;
    const char *dtype; /* NumPy's name for their type */
    bool is_utf8;      /* they are bytes that are to become text */
} packed_values_t;

/* Puts values into that matrix, as Python objects. */
void pickle_put(pickle_t *pickle, const packed_values_t *values);

/* `bytes` is then for free(). */
void pickle_end(pickle_t *pickle);

#endif
