/* codec.h on zlib. */
#include "parsec_prof/format/codec.h"

#include <stdlib.h>
#include <zlib.h>

struct pp_deflater {
    z_stream stream;
};

pp_deflater_t *pp_deflater_new(void)
{
    pp_deflater_t *deflater = calloc(1, sizeof *deflater);
    if (deflater && deflateInit(&deflater->stream, Z_BEST_SPEED) != Z_OK) {
        free(deflater);
        return NULL;
    }
    return deflater;
}

void pp_deflater_free(pp_deflater_t *deflater)
{
    if (deflater)
        deflateEnd(&deflater->stream);
    free(deflater);
}

size_t pp_deflate(pp_deflater_t *deflater, const void *in, size_t size, void *out, size_t capacity)
{
    z_stream *stream = &deflater->stream;
    deflateReset(stream);
    stream->next_in = (Bytef *)in;
    stream->avail_in = (uInt)size;
    stream->next_out = out;
    stream->avail_out = (uInt)capacity;
    return deflate(stream, Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
}

uint32_t pp_crc32(const void *data, size_t size)
{
    return (uint32_t)crc32_z(0, data, size);
}
