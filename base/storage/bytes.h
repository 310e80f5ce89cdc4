/* Little-endian numbers and variable-length integers, written and read within bounds. */
#ifndef PP_BASE_STORAGE_BYTES_H
#define PP_BASE_STORAGE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "rings and payloads are stored as they are in memory, and must be little-endian");

enum { PP_MAX_VARINT = 10 };

/* Each of the writers returns the byte after what it wrote. */
static inline uint8_t *pp_put(uint8_t *at, uint64_t value, size_t size)
{
    memcpy(at, &value, size);
    return at + size;
}

static inline uint8_t *pp_put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Reading past the end gives zeros and sets `failed`, so one check after many reads is enough. */
typedef struct {
    const uint8_t *at, *end;
    bool failed;
} pp_input_t;

static inline pp_input_t pp_input(const void *bytes, size_t size)
{
    return (pp_input_t){bytes, (const uint8_t *)bytes + size, false};
}

static inline const uint8_t *pp_take(pp_input_t *in, size_t size)
{
    if (size > (size_t)(in->end - in->at)) {
        in->failed = true;
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

static inline uint64_t pp_get(pp_input_t *in, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = pp_take(in, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint64_t pp_get_varint(pp_input_t *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = pp_get(in, 1);
        value |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

/* Maps differences of either sign to small numbers: 0, -1, 1, -2 to 0, 1, 2, 3. */
static inline uint64_t pp_zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t pp_unzigzag(uint64_t value)
{
    return value >> 1 ^ (0 - (value & 1));
}

/* Reads a number that this process wrote itself, and so checks nothing. */
static inline uint64_t pp_next_varint(uint8_t **from)
{
    uint8_t *at = *from;
    uint64_t value = *at & 0x7F;
    for (unsigned shift = 7; *at++ & 0x80; shift += 7)
        value |= (uint64_t)(*at & 0x7F) << shift;
    *from = at;
    return value;
}

/* These code a number as its difference from `*previous`, which they update. */
static inline uint8_t *pp_put_change(uint8_t *at, int64_t *previous, int64_t value)
{
    uint64_t change = (uint64_t)value - (uint64_t)*previous;
    *previous = value;
    return pp_put_varint(at, pp_zigzag(change));
}

static inline int64_t pp_next_change(uint8_t **from, int64_t *previous)
{
    return *previous = (int64_t)((uint64_t)*previous + pp_unzigzag(pp_next_varint(from)));
}

#endif
