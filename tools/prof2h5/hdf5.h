/* The output file: groups, attributes and datasets in the forms that h5dump, h5py and PyTables all
 * read. There is one output at a time, and any failure ends the program with a message. */
#ifndef PROF2H5_HDF5_H
#define PROF2H5_HDF5_H

#include "tools/tables/layout.h"

#include <hdf5.h>

/* Returns the root group. Messages call the file `shown_name`, which must outlive it. */
hid_t store_create(const char *path, const char *shown_name);

/* Closes the root, after everything under it. */
void store_finish(hid_t root);

/* Closes a group or a dataset. */
void store_close(hid_t object);

hid_t store_group(hid_t parent, const char *name);

void store_text_attribute(hid_t object, const char *name, const char *text);
void store_int_attribute(hid_t object, const char *name, int64_t value);

/* PyTables unpickles an attribute of this form. */
void store_bytes_attribute(hid_t object, const char *name, const char *bytes, size_t size);

/* Writes our layout into `group`, whose path is `prefix`: "" for the root. */
void store_layout(layout_t *layout, hid_t group, const char *prefix, bool with_spans);

/* The datasets below are returned open. */

/* `count` numbers of 8 bytes, as a vector or as a matrix of one column. */
hid_t store_numbers(hid_t parent, const char *name, column_kind_t kind, const void *values,
                    size_t count, bool as_matrix);

/* The same for one column of a table, which store_fill_numbers() then writes from row `first` on.
 */
hid_t store_room_for_numbers(hid_t parent, const char *name, column_kind_t kind,
                             const table_t *table, bool as_matrix);
void store_fill_numbers(hid_t dataset, size_t first, const void *values, size_t count);

/* A pickle, as PyTables stores a Python object. */
hid_t store_object(hid_t parent, const char *name, const char *pickle, size_t size);

/* Writes a table, and drops it. */
hid_t store_table(hid_t parent, const char *name, table_t *table);

#endif
