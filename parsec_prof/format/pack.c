/* Packs a ring's words in two passes: partition the records by shape, then encode each column. */
#include "parsec_prof/format/pack.h"

#include "base/threads/atomic.h"
#include "parsec_prof/format/partition.h"

#include <stdlib.h>

enum { GROUP = PP_COLUMN_GROUP };

struct pp_packer {
    pp_partition_t parts;
    uint32_t groups[PP_BLOCK_RECORDS / GROUP]; /* the offsets of one shape's tiles */
    pp_planes_t planes;
};

pp_packer_t *pp_packer_new(bool is_portable)
{
    pp_packer_t *packer = aligned_alloc(_Alignof(pp_packer_t), sizeof *packer);
    if (packer) {
        pp_partition_init(&packer->parts, is_portable ? NULL : pp_partition_run_fastest());
        packer->planes.split = is_portable ? pp_split_portable : pp_split_fastest();
    }
    return packer;
}

static uint8_t *put_shapes(const pp_partition_t *parts, uint8_t *out)
{
    out = pp_put_varint(out, parts->nb_shapes);
    for (size_t i = 0; i < parts->nb_shapes; i++) {
        const pp_shape_t *shape = &parts->shapes[i];
        out = pp_put_varint(out, shape->head & PP_WORD_KIND);
        out = pp_put_varint(out, pp_head_type(shape->head));
        out = pp_put_varint(out, (uint16_t)(shape->context >> 32));
        out = pp_put_varint(out, (uint32_t)(shape->context + 1));
        out = pp_put_varint(out, shape->words);
        out = pp_put_varint(out, shape->leader->number);
    }
    return out;
}

static bool names_other(const pp_shape_t *shape)
{
    return pp_names_other(shape->head & PP_WORD_KIND, shape->words);
}

static bool is_spawned(const pp_shape_t *shape)
{
    return (shape->head & PP_WORD_KIND) == PP_SPAWNED;
}

/* That of the last record whose shape is wanted, or NULL. */
static inline const pp_shape_t *last_shape(const pp_partition_t *parts,
                                           bool (*is_wanted)(const pp_shape_t *))
{
    const pp_shape_t *last = NULL;
    size_t count = 0;
    for (const pp_shape_t *shape = parts->shapes; shape < parts->shapes + parts->nb_shapes; shape++)
        if (shape->nb_tiles > 0 && is_wanted(shape)) {
            last = shape;
            count++;
        }
    for (size_t i = parts->records; count > 1 && i-- > 0;)
        if (is_wanted(last = &parts->shapes[parts->shape_of[i]]))
            break;
    return last;
}

/* Writes what is known at the block's start, and brings that up to its end. */
static uint8_t *put_known(const pp_partition_t *parts, pp_known_t *known, uint8_t *out)
{
    bool has_joint = false;
    for (size_t i = 0; i < parts->nb_shapes; i++)
        has_joint |= pp_kind_is_joint(parts->shapes[i].head & PP_WORD_KIND);
    if (!has_joint)
        return out;
    out = pp_put_varint(pp_put_varint(out, known->other.id), known->other.type);
    out = pp_put_varint(pp_put_varint(out, known->child.id), known->child.type);
    const pp_shape_t *naming = last_shape(parts, names_other),
                     *spawn = last_shape(parts, is_spawned);
    if (naming) {
        const uint64_t *cell = naming->row - 1 + PP_TILE_PAYLOAD;
        known->other = (pp_known_span_t){cell[GROUP * PP_OTHER_ID], cell[GROUP * PP_OTHER_TYPE]};
    }
    if (spawn) /* all spawns have one leader */
        known->child = (pp_known_span_t){spawn->leader->last_id, pp_head_type(spawn->head)};
    return out;
}

/* Returns how many records the shape has. */
static size_t find_groups(pp_packer_t *packer, const pp_shape_t *shape)
{
    const pp_strip_t *strip = &packer->parts.strips[shape->last_strip];
    for (size_t i = shape->nb_tiles; i > 0; strip = &packer->parts.strips[strip->previous])
        for (size_t tile = strip->nb_tiles; tile-- > 0;)
            packer->groups[--i] = strip->offset + GROUP * tile;
    return GROUP * shape->nb_tiles - pp_shape_room(shape);
}

static uint8_t *put_columns(pp_packer_t *packer, const pp_shape_t *shape, size_t count,
                            uint8_t *out)
{
    const uint64_t *pool = packer->parts.pool;
    const uint32_t *groups = packer->groups;
    pp_planes_t *planes = &packer->planes;
    out = pp_column_encode(pool + PP_TILE_TIMES, groups, count, PP_COLUMN_AS_IS, planes, out);
    out = pp_column_encode(pool + PP_TILE_IDS, groups, count, PP_COLUMN_ZIGZAG, planes, out);
    for (size_t word = 0; word < shape->words; word++)
        out = pp_column_encode(pool + PP_TILE_PAYLOAD + GROUP * word, groups, count,
                               PP_COLUMN_STEPS, planes, out);
    return out;
}

static void add_to_header(const pp_packer_t *packer, const pp_shape_t *shape, size_t count,
                          pp_block_t *block)
{
    unsigned kind = shape->head & PP_WORD_KIND;
    if (kind == PP_CREATED || kind == PP_READY || kind == PP_SPAWNED || kind == PP_PRECEDES ||
        (kind >= PP_LINK && kind <= PP_RECEIVE))
        block->flags |= PP_BLOCK_HAS_LINKS;
    if (kind != PP_GAP)
        block->events += count * pp_kind_weight(kind);
    else if (shape->words >= PP_GAP_WORDS)
        for (size_t i = 0; i < count; i++)
            block->lost += packer->parts.pool[packer->groups[i / GROUP] + PP_TILE_PAYLOAD +
                                              GROUP * PP_GAP_COUNT + i % GROUP];
}

bool pp_pack(pp_packer_t *packer, pp_cursor_t *cursor, const uint64_t *end, pp_block_t *block,
             uint8_t *body)
{
    const pp_partition_t *parts = &packer->parts;
    pp_partition(&packer->parts, cursor, end);
    *block = (pp_block_t){.kind = PP_BLOCK_EVENTS,
                          .min_time = parts->min_time,
                          .max_time = parts->max_time,
                          .records = parts->records};
    if (parts->records == 0)
        return false;
    uint8_t *out = put_known(parts, &cursor->known, put_shapes(parts, body));
    out = pp_order_encode(parts->shape_of, parts->records, parts->nb_shapes,
                          packer->planes.planes[0], out);
    for (const pp_shape_t *shape = parts->shapes; shape < parts->shapes + parts->nb_shapes;
         shape++) {
        size_t count = find_groups(packer, shape);
        if (count > 0) {
            add_to_header(packer, shape, count, block);
            out = put_columns(packer, shape, count, out);
        }
    }
    block->stored_size = block->size = out - body;
    return true;
}

void pp_pack_count_open_spans(const pp_packer_t *packer, int32_t *counts)
{
    const pp_partition_t *parts = &packer->parts;
    for (const pp_shape_t *shape = parts->shapes; shape < parts->shapes + parts->nb_shapes;
         shape++) {
        unsigned kind = shape->head & PP_WORD_KIND;
        int32_t count = (int32_t)(GROUP * shape->nb_tiles - pp_shape_room(shape));
        if (kind == PP_BEGIN || kind == PP_ENTER)
            pp_add_relaxed(&counts[pp_head_type(shape->head)], count);
        else if (kind == PP_END || kind == PP_LEAVE)
            pp_add_relaxed(&counts[pp_head_type(shape->head)], -count);
    }
}
