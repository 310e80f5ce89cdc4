/* Packs a ring's words in two passes: deal the records out by shape, then encode each column. */
#include "parsec_prof/format/pack.h"

#include <stdlib.h>

enum {
    SLOT_BITS = 13,
    NB_SLOTS = 1 << SLOT_BITS,
    /* A tile has a group of each of a shape's columns, one after another. */
    GROUP = PP_COLUMN_GROUP,
    TIME_COLUMN = 0,
    ID_COLUMN = GROUP,
    PAYLOAD_COLUMNS = 2 * GROUP,
    MAX_TILES = PP_BLOCK_SHAPES + PP_BLOCK_RECORDS / GROUP,
    POOL_WORDS = 192 << 10,
    CACHE_LINE = 64,
    READ_AHEAD = 128 /* words; the writer's core has them in its cache */
};
_Static_assert(NB_SLOTS >= 2 * PP_BLOCK_SHAPES, "the tables must keep empty slots");
_Static_assert(POOL_WORDS >= GROUP * (2 + PP_MAX_PAYLOAD_WORDS), "any one record must fit");

typedef struct shape {
    uint64_t context;
    uint32_t head, count;
    uint64_t *tile;       /* its last */
    struct shape *leader; /* the first shape of its type */
    uint64_t last_id;     /* of the type, in its leader */
    uint16_t number, words;
    uint16_t last_tile;
} shape_t;

struct pp_packer {
    size_t nb_shapes, nb_tiles, pool_used;
    uint16_t by_shape[NB_SLOTS], by_type[NB_SLOTS]; /* hash tables of shape numbers + 1 */
    shape_t shapes[PP_BLOCK_SHAPES];
    uint16_t shape_of[PP_BLOCK_RECORDS];
    struct {
        uint32_t offset;
        uint16_t previous; /* of the same shape */
    } tiles[MAX_TILES];
    uint32_t groups[PP_BLOCK_RECORDS / GROUP]; /* the offsets of one shape's tiles */
    pp_planes_t planes;
    uint64_t *pool; /* the part of `room` that starts on a cache line */
    uint64_t room[POOL_WORDS + CACHE_LINE / 8];
};

pp_packer_t *pp_packer_new(void)
{
    pp_packer_t *packer = malloc(sizeof *packer);
    if (packer) {
        packer->planes.split = pp_split_fastest();
        packer->pool = packer->room + -(uintptr_t)packer->room % CACHE_LINE / sizeof *packer->room;
    }
    return packer;
}

static size_t slot_of(uint64_t key)
{
    return key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
}

static uint32_t type_of(uint32_t head)
{
    return head >> PP_WORD_TYPE_SHIFT;
}

static shape_t *find_leader(pp_packer_t *packer, uint32_t type, uint16_t number)
{
    size_t slot = slot_of(type);
    while (packer->by_type[slot] && type_of(packer->shapes[packer->by_type[slot] - 1].head) != type)
        slot = (slot + 1) % NB_SLOTS;
    if (!packer->by_type[slot])
        packer->by_type[slot] = number + 1;
    return &packer->shapes[packer->by_type[slot] - 1];
}

/* NULL if the block has no room for another. */
__attribute__((noinline)) static shape_t *add_shape(pp_packer_t *packer, size_t slot, uint32_t head,
                                                    uint64_t context)
{
    size_t number = packer->nb_shapes;
    if (number == PP_BLOCK_SHAPES)
        return NULL;
    packer->by_shape[slot] = ++packer->nb_shapes;
    packer->shapes[number] = (shape_t){.context = context,
                                       .head = head,
                                       .leader = find_leader(packer, type_of(head), number),
                                       .number = number,
                                       .words = pp_words_count(head, context)};
    return &packer->shapes[number];
}

static inline shape_t *find_shape(pp_packer_t *packer, uint32_t head, uint64_t context)
{
    for (size_t slot = slot_of(head + (context << 28 | context >> 36));;
         slot = (slot + 1) % NB_SLOTS) {
        size_t number = packer->by_shape[slot];
        if (__builtin_expect(number == 0, 0))
            return add_shape(packer, slot, head, context);
        shape_t *shape = &packer->shapes[number - 1];
        if (__builtin_expect(shape->head == head && shape->context == context, 1))
            return shape;
    }
}

static inline bool add_tile(pp_packer_t *packer, shape_t *shape)
{
    size_t size = PAYLOAD_COLUMNS + GROUP * shape->words;
    if (packer->pool_used + size > POOL_WORDS)
        return false;
    packer->tiles[packer->nb_tiles].offset = packer->pool_used;
    packer->tiles[packer->nb_tiles].previous = shape->last_tile;
    shape->last_tile = packer->nb_tiles++;
    shape->tile = packer->pool + packer->pool_used;
    packer->pool_used += size;
    return true;
}

/* Time only goes back at a few records, which are then the only candidates for its range. */
__attribute__((noinline)) static void widen_range(pp_block_t *block, uint64_t low, uint64_t high)
{
    block->min_time = low < block->min_time ? low : block->min_time;
    block->max_time = high > block->max_time ? high : block->max_time;
}

/* Deals out the records before `end` that fit, and returns how many. They end at *stop, and the
 * cursor is moved there if its state is at hand. */
static size_t deal(pp_packer_t *packer, pp_cursor_t *cursor, const uint64_t *end, pp_block_t *block,
                   const uint64_t **stop)
{
    pp_word_state_t state = cursor->state;
    const uint64_t *at = cursor->at;
    size_t count = 0, room = PP_BLOCK_PAYLOAD_WORDS;
    uint64_t time = 0, head;
    for (; count < PP_BLOCK_RECORDS && at < end; count++) {
        __builtin_prefetch(at + READ_AHEAD);
        const uint64_t *payload = pp_words_get(at, end, &state, &head);
        shape_t *shape = payload ? find_shape(packer, head & PP_WORD_SHAPE, state.context) : NULL;
        if (!shape || (shape->words && (shape->words > room || shape->words > end - payload)) ||
            (shape->count % GROUP == 0 && !add_tile(packer, shape)))
            break;
        uint64_t *row = shape->tile + shape->count % GROUP;
        if (shape->words) {
            room -= shape->words;
            for (uint64_t *cell = row + PAYLOAD_COLUMNS, *last = cell + GROUP * shape->words;
                 cell < last; cell += GROUP) {
                *cell = *payload++;
                /* Steps, not a sum: the next record can then be read before this one's shape is
                 * known, on the strength of a predicted branch. */
                __asm__("" : "+r"(payload));
            }
        }
        if (__builtin_expect(state.time < time, 0))
            widen_range(block, state.time, time);
        row[TIME_COLUMN] = state.time - time;
        row[ID_COLUMN] = state.id - shape->leader->last_id;
        shape->leader->last_id = state.id;
        shape->count++;
        packer->shape_of[count] = shape->number;
        time = state.time;
        at = payload;
    }
    if (count > 0)
        widen_range(block, packer->pool[TIME_COLUMN], time);
    *stop = at;
    if (count == PP_BLOCK_RECORDS || at == end)
        *cursor = (pp_cursor_t){at, state};
    return count;
}

/* For when dealing has read a record that did not fit, and so has lost the state before it. */
static void skip_to(pp_cursor_t *cursor, const uint64_t *stop)
{
    for (uint64_t head = 0; cursor->at < stop;) {
        const uint64_t *payload = pp_words_get(cursor->at, stop, &cursor->state, &head);
        cursor->at = payload ? payload + pp_words_count(head, cursor->state.context) : stop;
    }
}

static uint8_t *put_shapes(const pp_packer_t *packer, size_t records, uint8_t *restrict out)
{
    out = pp_put_varint(out, packer->nb_shapes);
    for (size_t i = 0; i < packer->nb_shapes; i++) {
        const shape_t *shape = &packer->shapes[i];
        out = pp_put_varint(out, shape->head & PP_WORD_KIND);
        out = pp_put_varint(out, type_of(shape->head));
        out = pp_put_varint(out, (uint16_t)(shape->context >> 32));
        out = pp_put_varint(out, (uint32_t)(shape->context + 1));
        out = pp_put_varint(out, shape->words);
        out = pp_put_varint(out, shape->leader->number);
    }
    for (size_t i = 0; i < records; i++)
        *out++ = (uint8_t)packer->shape_of[i];
    if (packer->nb_shapes > 256)
        for (size_t i = 0; i < records; i++)
            *out++ = packer->shape_of[i] >> 8;
    return out;
}

static void find_groups(pp_packer_t *packer, const shape_t *shape)
{
    size_t tile = shape->last_tile;
    for (size_t i = (shape->count + GROUP - 1) / GROUP; i-- > 0;
         tile = packer->tiles[tile].previous)
        packer->groups[i] = packer->tiles[tile].offset;
}

static uint8_t *put_columns(pp_packer_t *packer, const shape_t *shape, uint8_t *out)
{
    for (size_t at = 0; at < PAYLOAD_COLUMNS + GROUP * (size_t)shape->words; at += GROUP) {
        pp_column_form_t form = at == TIME_COLUMN ? PP_COLUMN_AS_IS
                                : at == ID_COLUMN ? PP_COLUMN_ZIGZAG
                                                  : PP_COLUMN_STEPS;
        out = pp_column_encode(packer->pool + at, packer->groups, shape->count, form,
                               &packer->planes, out);
    }
    return out;
}

static void add_to_header(const pp_packer_t *packer, const shape_t *shape, pp_block_t *block)
{
    unsigned kind = shape->head & PP_WORD_KIND;
    if (kind == PP_CREATED || kind == PP_READY || (kind >= PP_LINK && kind <= PP_RECEIVE))
        block->flags |= PP_BLOCK_HAS_LINKS;
    if (kind != PP_GAP)
        block->events += shape->count;
    else if (shape->words >= PP_GAP_WORDS)
        for (size_t i = 0; i < shape->count; i++)
            block->lost += packer->pool[packer->groups[i / GROUP] + PAYLOAD_COLUMNS +
                                        GROUP * PP_GAP_COUNT + i % GROUP];
}

bool pp_pack(pp_packer_t *packer, pp_cursor_t *cursor, const uint64_t *end, pp_block_t *block,
             uint8_t *body)
{
    packer->nb_shapes = packer->nb_tiles = packer->pool_used = 0;
    memset(packer->by_shape, 0, sizeof packer->by_shape);
    memset(packer->by_type, 0, sizeof packer->by_type);
    *block = (pp_block_t){.kind = PP_BLOCK_EVENTS, .min_time = UINT64_MAX};
    const uint64_t *stop;
    if ((block->records = deal(packer, cursor, end, block, &stop)) == 0)
        return false;
    skip_to(cursor, stop);

    uint8_t *out = put_shapes(packer, block->records, body);
    for (const shape_t *shape = packer->shapes; shape < packer->shapes + packer->nb_shapes; shape++)
        if (shape->count > 0) {
            find_groups(packer, shape);
            add_to_header(packer, shape, block);
            out = put_columns(packer, shape, out);
        }
    block->stored_size = block->size = out - body;
    return true;
}
