/* Decodes the body of an event block, trusting nothing in it. */
#include "parsec_prof/format/pack.h"

#include <errno.h>
#include <stdlib.h>

enum { ROW_TIME, ROW_ID, ROW_PAYLOAD };
_Static_assert((int)ROW_PAYLOAD >= PP_LINK_RANKS,
               "a row that has been read can hold a link's words");

typedef struct {
    pp_record_t record; /* what its records have in common */
    uint64_t *row;      /* of its next record */
    uint64_t last_id;   /* of the group that it leads */
    uint32_t group, count, words;
} shape_t;

/* One allocation: this, the shapes, the rows of each shape in turn, and each record's shape. */
struct pp_unpacker {
    uint64_t time;
    size_t next, count; /* of the block's own records */
    size_t nb_plain;
    pp_known_t known;
    pp_record_t held; /* the second of a joint record, for which there was no room */
    bool is_holding;
    uint16_t *shape_of;
    shape_t shapes[];
};

typedef struct {
    size_t nb_shapes;
    pp_known_t known;
    uint16_t shape_of[PP_BLOCK_RECORDS];
    shape_t shapes[PP_BLOCK_SHAPES];
    uint64_t column[PP_BLOCK_RECORDS];
    uint8_t plane[PP_BLOCK_RECORDS];
} scratch_t;

static uint64_t get_up_to(pp_input_t *in, uint64_t max)
{
    uint64_t value = pp_get_varint(in);
    in->failed |= value > max;
    return in->failed ? 0 : value;
}

static pp_known_span_t get_known(pp_input_t *in)
{
    uint64_t id = pp_get_varint(in);
    return (pp_known_span_t){id, pp_get_varint(in)};
}

/* Returns how many words all the rows take, or 0 if the shapes are not sound. */
static size_t get_shapes(pp_input_t *in, size_t records, scratch_t *scratch)
{
    scratch->nb_shapes = get_up_to(in, PP_BLOCK_SHAPES);
    bool has_joint = false;
    for (size_t i = 0; i < scratch->nb_shapes; i++) {
        shape_t *shape = &scratch->shapes[i];
        *shape = (shape_t){.record.kind = get_up_to(in, UINT8_MAX)};
        shape->record.type = get_up_to(in, UINT32_MAX);
        shape->record.flags = get_up_to(in, UINT16_MAX);
        shape->record.taskpool = (uint32_t)(get_up_to(in, UINT32_MAX) - 1);
        shape->words = get_up_to(in, PP_BLOCK_PAYLOAD_WORDS);
        shape->record.size = 8 * shape->words;
        shape->group = get_up_to(in, i);
        has_joint |= pp_kind_is_joint(shape->record.kind);
    }
    scratch->known = (pp_known_t){0};
    if (has_joint) {
        scratch->known.other = get_known(in);
        scratch->known.child = get_known(in);
    }
    pp_order_decode(in, scratch->shape_of, records, scratch->nb_shapes, scratch->plane);
    if (in->failed)
        return 0;
    size_t payload_words = 0;
    for (size_t i = 0; i < records; i++) {
        size_t shape = scratch->shape_of[i];
        if (shape >= scratch->nb_shapes)
            return 0;
        scratch->shapes[shape].count++;
        payload_words += scratch->shapes[shape].words;
    }
    return payload_words <= PP_BLOCK_PAYLOAD_WORDS ? ROW_PAYLOAD * records + payload_words : 0;
}

static void get_rows(pp_input_t *in, const shape_t *shape, scratch_t *scratch)
{
    size_t width = ROW_PAYLOAD + shape->words, count = shape->count;
    for (size_t word = 0; word < width && count > 0 && !in->failed; word++) {
        pp_column_decode(in, scratch->column, count, scratch->plane);
        uint64_t *cell = shape->row + word, sum = 0;
        if (word < ROW_PAYLOAD)
            for (size_t i = 0; i < count; i++)
                cell[i * width] = scratch->column[i];
        else
            for (size_t i = 0; i < count; i++)
                cell[i * width] = sum += pp_unzigzag(scratch->column[i]);
    }
}

static int unpack(pp_input_t *in, size_t records, scratch_t *scratch, pp_unpacker_t **result)
{
    size_t words = records <= PP_BLOCK_RECORDS ? get_shapes(in, records, scratch) : 0;
    if (words == 0)
        return -EBADMSG;
    pp_unpacker_t *unpacker = malloc(sizeof *unpacker + scratch->nb_shapes * sizeof(shape_t) +
                                     words * sizeof(uint64_t) + records * sizeof(uint16_t));
    if (!unpacker)
        return -ENOMEM;
    uint64_t *row = (uint64_t *)(unpacker->shapes + scratch->nb_shapes);
    *unpacker = (pp_unpacker_t){
        .count = records, .known = scratch->known, .shape_of = (uint16_t *)(row + words)};
    memcpy(unpacker->shape_of, scratch->shape_of, records * sizeof *scratch->shape_of);
    for (size_t i = 0; i < scratch->nb_shapes; i++) {
        shape_t *shape = &unpacker->shapes[i];
        *shape = scratch->shapes[i];
        shape->row = row;
        unpacker->nb_plain += shape->count * pp_kind_weight(shape->record.kind);
        get_rows(in, shape, scratch);
        row += (size_t)shape->count * (ROW_PAYLOAD + shape->words);
    }
    if (in->failed) {
        free(unpacker);
        return -EBADMSG;
    }
    *result = unpacker;
    return 0;
}

int pp_unpack(const pp_block_t *block, const uint8_t *body, pp_unpacker_t **unpacker)
{
    scratch_t *scratch = malloc(sizeof *scratch);
    if (!scratch)
        return -ENOMEM;
    pp_input_t in = pp_input(body, block->size);
    int status = unpack(&in, block->records, scratch, unpacker);
    free(scratch);
    return status;
}

size_t pp_unpack_count(const pp_unpacker_t *unpacker)
{
    return unpacker->nb_plain;
}

/* Replaces a joint record by its plain ones, and returns the place after those that fit. */
static pp_record_t *split(pp_unpacker_t *unpacker, pp_record_t *record, uint64_t *row,
                          const pp_record_t *end)
{
    pp_record_t plain[2];
    unsigned count = pp_joint_split(*record, &unpacker->known, plain, row);
    *record++ = plain[0];
    if (count == 1)
        return record;
    unpacker->is_holding = record == end;
    *(record == end ? &unpacker->held : record++) = plain[1];
    return record;
}

size_t pp_unpack_next(pp_unpacker_t *unpacker, pp_record_t *records, size_t capacity)
{
    pp_record_t *record = records, *end = records + capacity;
    if (unpacker->is_holding && record < end) {
        *record++ = unpacker->held;
        unpacker->is_holding = false;
    }
    const uint16_t *number = unpacker->shape_of + unpacker->next;
    const uint16_t *last = unpacker->shape_of + unpacker->count;
    uint64_t time = unpacker->time;
    for (; number < last && record < end; number++) {
        shape_t *shape = &unpacker->shapes[*number];
        uint64_t *row = shape->row;
        shape->row += ROW_PAYLOAD + shape->words;
        *record = shape->record;
        record->time = (int64_t)(time += row[ROW_TIME]);
        record->id = unpacker->shapes[shape->group].last_id += pp_unzigzag(row[ROW_ID]);
        record->payload = shape->words ? row + ROW_PAYLOAD : NULL;
        record = pp_kind_is_joint(record->kind) ? split(unpacker, record, row, end) : record + 1;
    }
    unpacker->time = time;
    unpacker->next = number - unpacker->shape_of;
    return record - records;
}
