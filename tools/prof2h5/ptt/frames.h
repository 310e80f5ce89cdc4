/* pandas objects in an HDF5 file. Its "fixed" format allows mixed values, and its "table" format
 * has typed rows that can be read in part. */
#ifndef PROF2H5_PTT_FRAMES_H
#define PROF2H5_PTT_FRAMES_H

#include "tools/prof2h5/hdf5.h"
#include "tools/prof2h5/ptt/pickle.h"

void series_write(hid_t root, const char *name, const value_t *index, const value_t *values,
                  size_t count);

/* Fills one column of a frame. The values start as None. */
typedef void column_fn(const void *context, size_t column, value_t *values);

/* A DataFrame whose rows are numbered from 0. The column names must be distinct. */
void frame_write(hid_t root, const char *name, const value_t *columns, size_t nb_columns,
                 size_t nb_rows, column_fn *fill, const void *context);

/* A column of Python objects, as the pickle of a NumPy matrix. */
typedef struct {
    const char *name, *pickle;
    size_t size;
} object_column_t;

/* A DataFrame from a table of 64-bit integers whose first column is "index", and from more columns.
 * The table is dropped. */
void frame_write_with_objects(hid_t root, const char *name, table_t *table,
                              const object_column_t *objects, size_t nb_objects);

/* A DataFrame from a table whose first column is "index". The table is dropped. */
void frame_write_table(hid_t root, const char *name, table_t *table);

#endif
