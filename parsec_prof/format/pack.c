/* Packs a ring's words in three passes: find each record's shape, sort by shape, write columns. */
#include "parsec_prof/format/pack.h"

#include <stdlib.h>

enum { SLOT_BITS = 13, NB_SLOTS = 1 << SLOT_BITS };
_Static_assert(NB_SLOTS >= 2 * PP_BLOCK_SHAPES, "the tables must keep empty slots");

typedef struct {
    uint64_t context;
    uint32_t head;
    uint16_t group; /* the first shape of its type */
    uint16_t words;
} shape_t;

typedef struct {
    uint64_t time_step, id_step;
    const uint64_t *payload;
} row_t;

struct pp_packer {
    size_t nb_shapes;
    uint16_t by_shape[NB_SLOTS], by_type[NB_SLOTS]; /* hash tables of shape numbers + 1 */
    shape_t shapes[PP_BLOCK_SHAPES];
    uint64_t last_ids[PP_BLOCK_SHAPES];
    uint32_t counts[PP_BLOCK_SHAPES], places[PP_BLOCK_SHAPES];
    /* In the order of the records: */
    uint16_t shape_of[PP_BLOCK_RECORDS];
    row_t rows[PP_BLOCK_RECORDS];
    /* Sorted by shape: */
    uint64_t time_steps[PP_BLOCK_RECORDS], id_steps[PP_BLOCK_RECORDS];
    const uint64_t *payloads[PP_BLOCK_RECORDS];
    uint8_t plane[PP_BLOCK_RECORDS];
};

pp_packer_t *pp_packer_new(void)
{
    return malloc(sizeof(pp_packer_t));
}

static size_t slot_of(uint64_t key)
{
    return key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
}

static uint32_t type_of(uint32_t head)
{
    return head >> PP_WORD_TYPE_SHIFT;
}

static uint16_t find_group(pp_packer_t *packer, uint32_t type, uint16_t shape)
{
    size_t slot = slot_of(type);
    while (packer->by_type[slot] && type_of(packer->shapes[packer->by_type[slot] - 1].head) != type)
        slot = (slot + 1) % NB_SLOTS;
    if (!packer->by_type[slot])
        packer->by_type[slot] = shape + 1;
    return packer->by_type[slot] - 1;
}

/* Returns PP_BLOCK_SHAPES if the block has no room for another. */
__attribute__((noinline)) static size_t add_shape(pp_packer_t *packer, size_t slot, uint32_t head,
                                                  uint64_t context)
{
    size_t index = packer->nb_shapes;
    if (index == PP_BLOCK_SHAPES)
        return index;
    packer->nb_shapes++;
    packer->by_shape[slot] = index + 1;
    packer->shapes[index] = (shape_t){context, head, find_group(packer, type_of(head), index),
                                      pp_words_count(head, context)};
    packer->last_ids[index] = packer->counts[index] = 0;
    return index;
}

static inline size_t find_shape(pp_packer_t *packer, uint32_t head, uint64_t context)
{
    for (size_t slot = slot_of(head + (context << 28 | context >> 36));;
         slot = (slot + 1) % NB_SLOTS) {
        size_t index = packer->by_shape[slot];
        if (__builtin_expect(index-- == 0, 0))
            return add_shape(packer, slot, head, context);
        if (packer->shapes[index].head == head && packer->shapes[index].context == context)
            return index;
    }
}

static size_t read_rows(pp_packer_t *packer, pp_cursor_t *cursor, const uint64_t *end)
{
    pp_cursor_t next = *cursor, done = next;
    size_t count = 0, room = PP_BLOCK_PAYLOAD_WORDS;
    uint64_t time = 0, head;
    for (; count < PP_BLOCK_RECORDS && next.at < end; count++, done = next) {
        const uint64_t *payload = pp_words_get(next.at, end, &next.state, &head);
        if (!payload)
            break;
        next.at = payload;
        /* A branch, not a sum: the processor then runs ahead without waiting for each head. */
        if (head & PP_WORD_LONG_COUNT << PP_WORD_COUNT_SHIFT) {
            size_t words = pp_words_count(head, next.state.context);
            if (words > room || words > (size_t)(end - payload))
                break;
            room -= words;
            next.at += words;
        }
        size_t shape = find_shape(packer, head & PP_WORD_SHAPE, next.state.context);
        if (shape == PP_BLOCK_SHAPES)
            break;
        uint64_t *last_id = &packer->last_ids[packer->shapes[shape].group];
        packer->rows[count] = (row_t){next.state.time - time, next.state.id - *last_id, payload};
        packer->shape_of[count] = shape;
        packer->counts[shape]++;
        *last_id = next.state.id;
        time = next.state.time;
    }
    *cursor = done;
    return count;
}

static void sort_rows(pp_packer_t *packer, pp_block_t *block)
{
    for (size_t shape = 0, place = 0; shape < packer->nb_shapes; shape++) {
        packer->places[shape] = place;
        place += packer->counts[shape];
    }
    uint64_t time = 0, min = UINT64_MAX, max = 0;
    for (size_t i = 0, count = block->records; i < count; i++) {
        row_t row = packer->rows[i];
        size_t place = packer->places[packer->shape_of[i]]++;
        packer->time_steps[place] = row.time_step;
        packer->id_steps[place] = pp_zigzag(row.id_step);
        packer->payloads[place] = row.payload;
        time += row.time_step;
        min = time < min ? time : min;
        max = time > max ? time : max;
    }
    block->min_time = min;
    block->max_time = max;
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
        out = pp_put_varint(out, shape->group);
    }
    for (size_t i = 0; i < records; i++)
        *out++ = (uint8_t)packer->shape_of[i];
    if (packer->nb_shapes > 256)
        for (size_t i = 0; i < records; i++)
            *out++ = packer->shape_of[i] >> 8;
    return out;
}

static uint8_t *put_columns(pp_packer_t *packer, size_t first, size_t count, size_t words,
                            uint8_t *out)
{
    uint64_t *column = packer->time_steps + first;
    out = pp_column_encode(column, count, packer->plane, out);
    out = pp_column_encode(packer->id_steps + first, count, packer->plane, out);
    for (size_t word = 0; word < words; word++) {
        uint64_t last = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t value = packer->payloads[first + i][word];
            column[i] = pp_zigzag(value - last);
            last = value;
        }
        out = pp_column_encode(column, count, packer->plane, out);
    }
    return out;
}

static void add_to_header(const shape_t *shape, const uint64_t *const *payloads, size_t count,
                          pp_block_t *block)
{
    unsigned kind = shape->head & PP_WORD_KIND;
    if (kind == PP_CREATED || kind == PP_READY || (kind >= PP_LINK && kind <= PP_RECEIVE))
        block->flags |= PP_BLOCK_HAS_LINKS;
    if (kind != PP_GAP)
        block->events += count;
    else if (shape->words >= PP_GAP_WORDS)
        for (size_t i = 0; i < count; i++)
            block->lost += payloads[i][PP_GAP_COUNT];
}

bool pp_pack(pp_packer_t *packer, pp_cursor_t *cursor, const uint64_t *end, pp_block_t *block,
             uint8_t *body)
{
    packer->nb_shapes = 0;
    memset(packer->by_shape, 0, sizeof packer->by_shape);
    memset(packer->by_type, 0, sizeof packer->by_type);
    *block = (pp_block_t){.kind = PP_BLOCK_EVENTS, .records = read_rows(packer, cursor, end)};
    if (block->records == 0)
        return false;
    sort_rows(packer, block);

    uint8_t *out = put_shapes(packer, block->records, body);
    for (size_t i = 0, first = 0; i < packer->nb_shapes; first += packer->counts[i++]) {
        add_to_header(&packer->shapes[i], packer->payloads + first, packer->counts[i], block);
        out = put_columns(packer, first, packer->counts[i], packer->shapes[i].words, out);
    }
    block->stored_size = block->size = out - body;
    return true;
}
