/* codec.h on ISA-L. */
#include "parsec_prof/format/codec.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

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

size_t pp_deflate(pp_deflater_t *deflater, const void *in, size_t size, void *out, size_t capacity)
{
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->level_buffer;
    stream->level_buf_size = sizeof deflater->level_buffer;
    stream->gzip_flag = IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)in;
    stream->avail_in = (uint32_t)size;
    stream->next_out = out;
    stream->avail_out = (uint32_t)capacity;
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

uint32_t pp_crc32(const void *data, size_t size)
{
    return crc32_gzip_refl(0, data, size);
}
