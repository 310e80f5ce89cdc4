/* The encodings in a block's body: columns of numbers, stored byte plane by byte plane; sparse
 * planes; and the order of the records. The source file of each describes its bytes. */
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

/* Returns the byte after what it wrote; or NULL, with nothing written, if the plane is better left
 * as it is. `count` is at most PP_COLUMN_MAX, and 63 bytes more must be readable. */
uint8_t *pp_sparse_encode(const uint8_t *plane, size_t count, uint8_t *out);

/* Fills `plane`, and returns it. */
const uint8_t *pp_sparse_decode(pp_input_t *in, size_t count, uint8_t *plane);

/* Writes the number of each record's shape, in at most 1 + 2 * count bytes, and returns the byte
 * after. `plane` is scratch for `count` + 63 bytes. */
uint8_t *pp_order_encode(const uint16_t *numbers, size_t count, size_t nb_shapes, uint8_t *plane,
                         uint8_t *out);

/* Sets in->failed if the bytes are no such order. The numbers are not checked. */
void pp_order_decode(pp_input_t *in, uint16_t *numbers, size_t count, size_t nb_shapes,
                     uint8_t *plane);

#endif
