/* A column is its first number as a varint. If there are more, two bytes follow: which of their
 * eight byte planes are not all zero, and which of those are sparse. Then come those planes, lowest
 * first. A dense plane has a byte per number. A sparse one has its usual byte, a varint count of
 * exceptions, and for each the numbers skipped before it (varint) and its byte. */
#include "parsec_prof/format/column.h"

/* An exception takes two or three bytes, and deflates badly. */
enum { SPARSE_RATIO = 16 };

static void extract_plane(const uint64_t *restrict values, size_t count, unsigned shift,
                          uint8_t *restrict plane)
{
    for (size_t i = 0; i < count; i++)
        plane[i] = (uint8_t)(values[i] >> shift);
}

static size_t count_others(const uint8_t *plane, size_t count, uint8_t usual)
{
    size_t others = 0;
    /* In runs short enough for a byte to hold their count, which lets the loop be vectorised. */
    for (size_t start = 0; start < count; start += 192) {
        uint8_t run = 0;
        for (size_t i = start, end = count < start + 192 ? count : start + 192; i < end; i++)
            run += plane[i] != usual;
        others += run;
    }
    return others;
}

static uint8_t *put_exceptions(const uint8_t *plane, size_t count, uint8_t usual, uint8_t *out)
{
    const uint64_t eight_usual = usual * UINT64_C(0x0101010101010101);
    for (size_t i = 0, next = 0; i < count; i++) {
        while (i + 8 < count && memcmp(plane + i, &eight_usual, 8) == 0)
            i += 8;
        if (plane[i] != usual) {
            out = pp_put(pp_put_varint(out, i - next), plane[i], 1);
            next = i + 1;
        }
    }
    return out;
}

/* Returns NULL if the plane is better left dense. */
static uint8_t *put_sparse(const uint8_t *plane, size_t count, uint8_t *out)
{
    uint8_t usual = plane[count / 4] == plane[count / 2] ? plane[count / 2] : plane[count - 1];
    size_t others = count_others(plane, count, usual);
    if (count < 3 || others > count / SPARSE_RATIO)
        return NULL;
    out = pp_put_varint(pp_put(out, usual, 1), others);
    return others ? put_exceptions(plane, count, usual, out) : out;
}

uint8_t *pp_column_encode(const uint64_t *values, size_t count, uint8_t *plane, uint8_t *out)
{
    out = pp_put_varint(out, *values++);
    if (--count == 0)
        return out;
    uint64_t any = 0, all = ~UINT64_C(0);
    for (size_t i = 0; i < count; i++) {
        any |= values[i];
        all &= values[i];
    }
    uint8_t *masks = out;
    out = pp_put(out, 0, 2);
    for (unsigned index = 0; index < 8; index++) {
        uint8_t bits = (uint8_t)(any >> 8 * index);
        if (bits == 0)
            continue;
        if (bits == (uint8_t)(all >> 8 * index))
            memset(plane, bits, count);
        else
            extract_plane(values, count, 8 * index, plane);
        uint8_t *sparse = put_sparse(plane, count, out);
        out = sparse ? sparse : mempcpy(out, plane, count);
        masks[0] |= 1 << index;
        masks[1] |= (sparse != NULL) << index;
    }
    return out;
}

static const uint8_t *get_sparse(pp_input_t *in, size_t count, uint8_t *plane)
{
    memset(plane, (int)pp_get(in, 1), count);
    size_t next = 0;
    for (uint64_t others = pp_get_varint(in); others > 0 && !in->failed; others--) {
        uint64_t skipped = pp_get_varint(in);
        if (skipped >= count - next) {
            in->failed = true;
            break;
        }
        next += skipped;
        plane[next++] = (uint8_t)pp_get(in, 1);
    }
    return plane;
}

static void insert_plane(uint64_t *restrict values, size_t count, unsigned shift,
                         const uint8_t *restrict plane)
{
    for (size_t i = 0; i < count; i++)
        values[i] |= (uint64_t)plane[i] << shift;
}

void pp_column_decode(pp_input_t *in, uint64_t *values, size_t count, uint8_t *plane)
{
    *values++ = pp_get_varint(in);
    if (--count == 0)
        return;
    memset(values, 0, count * sizeof *values);
    uint64_t present = pp_get(in, 1), sparse = pp_get(in, 1);
    for (unsigned index = 0; index < 8; index++) {
        if (!(present >> index & 1))
            continue;
        const uint8_t *bytes =
            sparse >> index & 1 ? get_sparse(in, count, plane) : pp_take(in, count);
        if (bytes)
            insert_plane(values, count, 8 * index, bytes);
    }
}
