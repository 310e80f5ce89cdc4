/* A plane of bytes that are nearly all the same: its usual byte, a varint count of exceptions, and
 * for each the bytes skipped before it (varint) and its own. */
#ifndef PP_FORMAT_SPARSE_H
#define PP_FORMAT_SPARSE_H

#include "base/storage/bytes.h"

/* Returns the byte after what it wrote; or NULL, with nothing written, if the plane is better left
 * as it is. `count` is at most PP_COLUMN_MAX, and 63 bytes more must be readable. */
uint8_t *pp_sparse_encode(const uint8_t *plane, size_t count, uint8_t *out);

/* Fills `plane`, and returns it. */
const uint8_t *pp_sparse_decode(pp_input_t *in, size_t count, uint8_t *plane);

#endif
