/* Encodes and decodes the preamble and block headers. Each ends in the CRC-32 of its other bytes.
 */
#include "parsec_prof/format/block.h"

#include "parsec_prof/format/codec.h"

static uint8_t *put_marker(uint8_t *out, const char *marker)
{
    return mempcpy(out, marker, PP_MARKER_SIZE);
}

static void seal(uint8_t *start, uint8_t *end)
{
    pp_put(end, pp_crc32(start, end - start), 4);
}

static bool is_sealed(const uint8_t *start, pp_input_t *in)
{
    uint32_t crc = pp_crc32(start, in->at - start);
    return pp_get(in, 4) == crc;
}

void pp_preamble_encode(const pp_preamble_t *preamble, uint8_t *out)
{
    uint8_t *at = put_marker(out, PP_FILE_MAGIC);
    at = pp_put(at, preamble->version, 4);
    at = pp_put(at, preamble->error, 2);
    at = pp_put(at, preamble->closed, 2);
    at = pp_put(at, preamble->nonce, 8);
    at = pp_put(at, preamble->dropped, 8);
    seal(out, pp_put(at, preamble->alive, 4));
}

bool pp_preamble_decode(const uint8_t *bytes, pp_preamble_t *preamble)
{
    *preamble = (pp_preamble_t){0};
    if (memcmp(bytes, PP_FILE_MAGIC, PP_MARKER_SIZE) != 0)
        return false;
    pp_input_t in = pp_input(bytes + PP_MARKER_SIZE, PP_PREAMBLE_SIZE - PP_MARKER_SIZE);
    pp_preamble_t read = {.version = pp_get(&in, 4)};
    preamble->version = read.version;
    read.error = pp_get(&in, 2);
    read.closed = pp_get(&in, 2);
    read.nonce = pp_get(&in, 8);
    read.dropped = pp_get(&in, 8);
    read.alive = pp_get(&in, 4);
    if (!is_sealed(bytes, &in))
        return false;
    *preamble = read;
    return true;
}

void pp_block_encode(const pp_block_t *block, const void *body, uint8_t *out)
{
    uint8_t *at = put_marker(out, PP_BLOCK_MARKER);
    at = pp_put(at, block->kind, 2);
    at = pp_put(at, block->codec, 1);
    at = pp_put(at, block->flags, 1);
    at = pp_put(at, block->stream, 4);
    at = pp_put(at, block->sequence, 8);
    at = pp_put(at, block->first, 8);
    at = pp_put(at, block->ring_end, 8);
    at = pp_put(at, block->min_time, 8);
    at = pp_put(at, block->max_time, 8);
    at = pp_put(at, block->lost, 8);
    at = pp_put(at, block->events, 4);
    at = pp_put(at, block->records, 4);
    at = pp_put(at, block->stored_size, 4);
    at = pp_put(at, block->size, 4);
    seal(out, pp_put(at, pp_crc32(body, block->stored_size), 4));
}

bool pp_block_decode(const uint8_t *bytes, pp_block_t *block)
{
    if (memcmp(bytes, PP_BLOCK_MARKER, PP_MARKER_SIZE) != 0)
        return false;
    pp_input_t in = pp_input(bytes + PP_MARKER_SIZE, PP_BLOCK_HEADER_SIZE - PP_MARKER_SIZE);
    block->kind = pp_get(&in, 2);
    block->codec = pp_get(&in, 1);
    block->flags = pp_get(&in, 1);
    block->stream = pp_get(&in, 4);
    block->sequence = pp_get(&in, 8);
    block->first = pp_get(&in, 8);
    block->ring_end = pp_get(&in, 8);
    block->min_time = pp_get(&in, 8);
    block->max_time = pp_get(&in, 8);
    block->lost = pp_get(&in, 8);
    block->events = pp_get(&in, 4);
    block->records = pp_get(&in, 4);
    block->stored_size = pp_get(&in, 4);
    block->size = pp_get(&in, 4);
    block->crc = pp_get(&in, 4);
    return is_sealed(bytes, &in) && block->stored_size <= PP_MAX_BODY && block->size <= PP_MAX_BODY;
}
