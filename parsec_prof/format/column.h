/* A column of 64-bit numbers that are mostly small or alike, stored byte plane by byte plane. */
#ifndef PP_FORMAT_COLUMN_H
#define PP_FORMAT_COLUMN_H

#include "parsec_prof/format/bytes.h"

/* A column takes at most this much for each of its numbers. */
enum { PP_COLUMN_BOUND = 12 };

/* `count` is at least 1. `plane` is scratch for `count` bytes. Returns the byte after the column.
 */
uint8_t *pp_column_encode(const uint64_t *values, size_t count, uint8_t *plane, uint8_t *out);

/* Sets in->failed if the bytes are no such column. */
void pp_column_decode(pp_input_t *in, uint64_t *values, size_t count, uint8_t *plane);

#endif
