/* Deflate and CRC-32, from ISA-L where it is installed and from zlib otherwise. */
#ifndef PP_FORMAT_CODEC_H
#define PP_FORMAT_CODEC_H

#include <stddef.h>
#include <stdint.h>

typedef struct pp_deflater pp_deflater_t;

/* NULL without memory. A deflater allocates nothing afterwards, and serves one thread at a time. */
pp_deflater_t *pp_deflater_new(void);
void pp_deflater_free(pp_deflater_t *deflater);

/* Writes one zlib stream (RFC 1950) and returns its size, or 0 if it needs more than `capacity`. */
size_t pp_deflate(pp_deflater_t *deflater, const void *in, size_t size, void *out, size_t capacity);

/* The CRC-32 of zlib and gzip. */
uint32_t pp_crc32(const void *data, size_t size);

#endif
