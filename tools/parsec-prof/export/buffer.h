/* Bytes being encoded: the variable-length integers of protobuf and of the page's records. */
#ifndef PARSEC_PROF_EXPORT_BUFFER_H
#define PARSEC_PROF_EXPORT_BUFFER_H

#include "base/containers/array.h"

#include <stdint.h>

/* A zeroed one is empty. */
typedef PP_ARRAY(uint8_t) buffer_t;

void buffer_bytes(buffer_t *buffer, const void *bytes, size_t size);

/* Seven bits a byte, the lowest first. */
void buffer_uint(buffer_t *buffer, uint64_t value);

/* Eight bytes, the lowest first. */
void buffer_fixed(buffer_t *buffer, uint64_t value);
void buffer_double(buffer_t *buffer, double value);

/* Its length, then its bytes. */
void buffer_text(buffer_t *buffer, const char *text);

/* Puts the length of what has been added since `start` in front of it. */
void buffer_delimit(buffer_t *buffer, size_t start);

#endif
