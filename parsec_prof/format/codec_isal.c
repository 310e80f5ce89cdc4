/* codec.h on ISA-L. */
#include "parsec_prof/format/codec.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* On aarch64, ISA-L 2.30 reads up to this many bytes past its input, which may be unmapped. */
#ifdef __aarch64__
enum { OVERREAD = 32 };
#else
enum { OVERREAD = 0 };
#endif
enum { SMALLEST_PAGE = 4096, STORED_HEADER = 5 };

struct pp_deflater {
    struct isal_zstream stream;
    uint8_t level_buffer[ISAL_DEF_LVL1_MEDIUM];
};

pp_deflater_t *pp_deflater_new(void)
{
    return calloc(1, sizeof(pp_deflater_t));
}

void pp_deflater_free(pp_deflater_t *deflater)
{
    free(deflater);
}

static size_t run(pp_deflater_t *deflater, const void *in, size_t size, void *out, size_t capacity,
                  bool is_all)
{
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->level_buffer;
    stream->level_buf_size = sizeof deflater->level_buffer;
    stream->gzip_flag = is_all ? IGZIP_ZLIB : IGZIP_DEFLATE;
    stream->flush = is_all ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = is_all;
    stream->next_in = (uint8_t *)in;
    stream->avail_in = (uint32_t)size;
    stream->next_out = out;
    stream->avail_out = (uint32_t)capacity;
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

/* Keeps the last bytes from ISA-L, and makes them a stored block of their own (RFC 1951). */
static size_t run_with_stored_tail(pp_deflater_t *deflater, const uint8_t *in, size_t size,
                                   uint8_t *out, size_t capacity)
{
    static const uint8_t zlib_header[] = {0x78, 0x01};
    uint32_t sum = htobe32((uint32_t)adler32(1, in, (uInt)size));
    size_t head = size > OVERREAD ? size - OVERREAD : 0, tail = size - head;
    size_t rest = sizeof zlib_header + STORED_HEADER + tail + sizeof sum, packed = 0;
    if (capacity < rest)
        return 0;
    out = mempcpy(out, zlib_header, sizeof zlib_header);
    if (head && !(packed = run(deflater, in, head, out, capacity - rest, false)))
        return 0;
    const uint8_t last_block[STORED_HEADER] = {1, (uint8_t)tail, 0, (uint8_t)~tail, 0xFF};
    out = mempcpy(out + packed, last_block, sizeof last_block);
    memcpy(mempcpy(out, in + head, tail), &sum, sizeof sum);
    return packed + rest;
}

size_t pp_deflate(pp_deflater_t *deflater, const void *in, size_t size, void *out, size_t capacity)
{
    uintptr_t last = (uintptr_t)in + size - 1;
    if (last / SMALLEST_PAGE != (last + OVERREAD) / SMALLEST_PAGE)
        return run_with_stored_tail(deflater, in, size, out, capacity);
    return run(deflater, in, size, out, capacity, true);
}

uint32_t pp_crc32(const void *data, size_t size)
{
    return crc32_gzip_refl(0, data, size);
}
