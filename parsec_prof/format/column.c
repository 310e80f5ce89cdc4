/* A column is its first number as a varint. If there are more, two bytes follow: which of their
 * eight byte planes are not all zero, and which of those are sparse. Then come those planes, lowest
 * first. A dense plane has a byte per number; for the others, see sparse.c. */
#include "parsec_prof/format/column.h"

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
        uint8_t *sparse = pp_sparse_encode(plane, count, out);
        out = sparse ? sparse : mempcpy(out, plane, count);
        masks[0] |= 1 << index;
        masks[1] |= (sparse != NULL) << index;
    }
    return out;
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
            sparse >> index & 1 ? pp_sparse_decode(in, count, plane) : pp_take(in, count);
        if (bytes)
            insert_plane(values, count, 8 * index, bytes);
    }
}
