/* Appends encoded values to a buffer. */
#include "tools/parsec-prof/export/buffer.h"

#include "base/storage/bytes.h"
#include "tools/tables/fail.h"

#include <endian.h>

static void make_room(buffer_t *buffer, size_t size)
{
    need_memory(pp_array_reserve(buffer, buffer->count + size));
}

static size_t encode_uint(uint8_t *out, uint64_t value)
{
    return (size_t)(pp_put_varint(out, value) - out);
}

void buffer_bytes(buffer_t *buffer, const void *bytes, size_t size)
{
    if (!size)
        return;
    make_room(buffer, size);
    memcpy(buffer->items + buffer->count, bytes, size);
    buffer->count += size;
}

void buffer_uint(buffer_t *buffer, uint64_t value)
{
    make_room(buffer, PP_MAX_VARINT);
    buffer->count += encode_uint(buffer->items + buffer->count, value);
}

void buffer_fixed(buffer_t *buffer, uint64_t value)
{
    value = htole64(value);
    buffer_bytes(buffer, &value, sizeof value);
}

void buffer_double(buffer_t *buffer, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    buffer_fixed(buffer, bits);
}

void buffer_text(buffer_t *buffer, const char *text)
{
    size_t length = strlen(text);
    buffer_uint(buffer, length);
    buffer_bytes(buffer, text, length);
}

void buffer_delimit(buffer_t *buffer, size_t start)
{
    uint8_t prefix[PP_MAX_VARINT];
    size_t length = buffer->count - start, size = encode_uint(prefix, length);
    make_room(buffer, size);
    memmove(buffer->items + start + size, buffer->items + start, length);
    memcpy(buffer->items + start, prefix, size);
    buffer->count += size;
}
