/* A column is its first number as a varint. If there are more, two bytes follow: which of their
 * eight byte planes are not all zero, and which of those are sparse. Then come those planes, lowest
 * first. A dense plane has a byte per number. A sparse one has its usual byte, a varint count of
 * exceptions, and for each the numbers skipped before it (varint) and its byte. */
#include "parsec_prof/format/column.h"

/* An exception takes two or three bytes, and deflates badly. */
enum { SPARSE_RATIO = 16 };

/* Gives a group whose numbers after the first `count` come out as zeros, and so does the column's
 * first number, which is stored apart. */
static void copy_edge(const uint64_t *group, size_t count, bool is_first, pp_column_form_t form,
                      uint64_t *edge)
{
    for (size_t i = 0; i < PP_COLUMN_GROUP; i++)
        edge[i] = i < count ? group[i] : form == PP_COLUMN_STEPS ? group[count - 1] : 0;
    if (is_first && form != PP_COLUMN_STEPS)
        edge[0] = 0;
}

static uint64_t split(const uint64_t *base, const uint32_t *groups, size_t count,
                      pp_column_form_t form, pp_planes_t *scratch)
{
    static const uint32_t alone = 0;
    uint64_t edge[PP_COLUMN_GROUP];
    size_t whole = count / PP_COLUMN_GROUP;
    pp_split_t state = {scratch, form, .before = base[groups[0]]};
    copy_edge(base + groups[0], count, true, form, edge);
    scratch->split(&state, edge, &alone, 1);
    if (whole > 1)
        scratch->split(&state, base, groups + 1, whole - 1);
    if (whole > 0 && count % PP_COLUMN_GROUP) {
        copy_edge(base + groups[whole], count % PP_COLUMN_GROUP, false, form, edge);
        scratch->split(&state, edge, &alone, 1);
    }
    return state.any;
}

/* Stops early once there are more than `limit`. */
static size_t count_others(const uint8_t *plane, size_t count, uint8_t usual, size_t limit)
{
    enum { RUN = 240 }; /* a byte can hold its count, which lets the loop be vectorised */
    size_t others = 0, i = 0;
    for (; i + RUN <= count && others <= limit; i += RUN) {
        uint8_t run = 0;
        for (size_t j = 0; j < RUN; j++)
            run += plane[i + j] != usual;
        others += run;
    }
    if (others > limit)
        return others;
    uint8_t rest = 0;
    for (; i < count; i++)
        rest += plane[i] != usual;
    return others + rest;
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
    size_t others = count_others(plane, count, usual, count / SPARSE_RATIO);
    if (count < 3 || others > count / SPARSE_RATIO)
        return NULL;
    out = pp_put_varint(pp_put(out, usual, 1), others);
    return others ? put_exceptions(plane, count, usual, out) : out;
}

uint8_t *pp_column_encode(const uint64_t *base, const uint32_t *groups, size_t count,
                          pp_column_form_t form, pp_planes_t *scratch, uint8_t *out)
{
    uint64_t first = base[groups[0]];
    out = pp_put_varint(out, form == PP_COLUMN_AS_IS ? first : pp_zigzag(first));
    if (count == 1)
        return out;
    uint64_t any = split(base, groups, count, form, scratch);
    uint8_t *masks = out;
    out = pp_put(out, 0, 2);
    count--;
    for (unsigned index = 0; index < 8; index++) {
        if ((uint8_t)(any >> 8 * index) == 0)
            continue;
        const uint8_t *plane = scratch->planes[index] + 1;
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
