/* Payload values in the PTT's columns, where a missing one must read as null and none may change.
 *
 * pandas' tables have no nullable integers. So a column that can lack a number is of doubles, and
 * of long doubles once it has an integer that a double would round: bit (column % 64) of the shape
 * says so. Text columns are as wide as the shape's `text`, a mask of low bits. */
#ifndef PROF2H5_PTT_VALUES_H
#define PROF2H5_PTT_VALUES_H

#include "tools/dbpreader/field.h"
#include "tools/tables/packed/schema.h"
#include "tools/tables/packed/spool.h"

#include <parsec_prof/reader.h>

/* What pandas is told to read as null in a text column. */
#define NULL_TEXT "%null%"

/* No integer up to this size is rounded by a double. */
#define EXACT_IN_DOUBLE ((int64_t)1 << 53)

/* A column that can hold null. It has no name yet. */
column_t nullable_column(bool is_text, size_t index, shape_t shape);

/* One that holds a field in every row: of int64, uint64, double or text. */
column_t plain_column(const dbp_field_t *field, shape_t shape);

/* Adds what the field's value needs in the nullable column `index`. */
void shape_fit(shape_t *shape, size_t index, const dbp_run_t *run, const dbp_field_t *field,
               const void *payload);

/* Stores a field in a column that fits it. */
void put_value(uint8_t *out, const column_t *column, const dbp_run_t *run, const dbp_field_t *field,
               const void *payload);

void put_null(uint8_t *out, const column_t *column);

#endif
