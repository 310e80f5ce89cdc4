/* The order of a block's records: the number of each one's shape. */
#ifndef PP_FORMAT_ORDER_H
#define PP_FORMAT_ORDER_H

#include "base/storage/bytes.h"

/* `plane` is scratch for `count` + 63 bytes. Writes at most 1 + 2 * count, and returns the byte
 * after.
 */
uint8_t *pp_order_encode(const uint16_t *numbers, size_t count, size_t nb_shapes, uint8_t *plane,
                         uint8_t *out);

/* Sets in->failed if the bytes are no such order. The numbers are not checked. */
void pp_order_decode(pp_input_t *in, uint16_t *numbers, size_t count, size_t nb_shapes,
                     uint8_t *plane);

#endif
