/* A column of 64-bit numbers that are mostly small or alike, stored byte plane by byte plane. */
#ifndef PP_FORMAT_COLUMN_H
#define PP_FORMAT_COLUMN_H

#include "base/storage/bytes.h"
#include "parsec_prof/format/planes.h"

/* Bytes that a column takes at most for each of its numbers. */
enum { PP_COLUMN_BOUND = 12 };

/* Encodes `count` numbers, 1 to PP_COLUMN_MAX, and returns the byte after them. They lie in groups
 * at `base + groups[i]`, and all of the last group must be readable. */
uint8_t *pp_column_encode(const uint64_t *base, const uint32_t *groups, size_t count,
                          pp_column_form_t form, pp_planes_t *scratch, uint8_t *out);

/* Gives the numbers in their encoded form. `plane` is scratch for `count` bytes. Sets in->failed if
 * the bytes are no such column. */
void pp_column_decode(pp_input_t *in, uint64_t *values, size_t count, uint8_t *plane);

#endif
