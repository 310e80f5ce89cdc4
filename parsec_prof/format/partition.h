/* The first pass of packing: partitions a chunk's records into the columns of their shapes. */
#ifndef PP_FORMAT_PARTITION_H
#define PP_FORMAT_PARTITION_H

#include "parsec_prof/format/pack.h"

enum {
    PP_SLOT_BITS = 13,
    PP_SLOTS = 1 << PP_SLOT_BITS,
    /* A tile has a group of each of a shape's columns, at these distances from its start. With the
     * ids in a second half of the pool, tiles without payload in a row make two plain arrays. */
    PP_POOL_WORDS = (160 << 10) + 256, /* an odd size keeps the halves in other sets of the cache */
    PP_TILE_TIMES = 0,
    PP_TILE_IDS = PP_POOL_WORDS,
    PP_TILE_PAYLOAD = PP_COLUMN_GROUP,
    PP_GROUP_BYTES = 8 * PP_COLUMN_GROUP,
    PP_READ_AHEAD = 128, /* words; the writer's core has them in its cache */
    PP_RUN_RECORDS = 512
};

typedef struct pp_shape {
    uint64_t context;
    uint32_t head;
    uint16_t number, words;
    uint64_t *row;           /* of its next record; at the start of a group when it needs a tile */
    struct pp_shape *leader; /* the first shape of its type */
    uint64_t last_id;        /* of the type, in its leader */
    uint16_t last_strip, nb_tiles;
    uint16_t slot, type_slot; /* to be emptied for the next block */
    bool has_steps; /* in a leader, while a run is partitioned: the ids of its type are done */
} pp_shape_t;

/* Tiles of one shape in a row. Only those without payload come several to a strip. */
typedef struct {
    uint32_t offset;
    uint16_t nb_tiles;
    uint16_t previous; /* of the same shape */
} pp_strip_t;

typedef struct pp_partition pp_partition_t;

/* Partitions a run of at most PP_RUN_RECORDS records that have no payload, keep the context and
 * are no spawns, if one starts at the cursor. Moves the cursor, and returns how many. There must be
 * room for each to have a shape and a strip of its own, and the block's first record is not for
 * this function. */
typedef size_t pp_partition_run_fn(pp_partition_t *parts, pp_cursor_t *cursor, const uint64_t *end);

/* NULL if this processor has none that beats partitioning record by record. */
pp_partition_run_fn *pp_partition_run_fastest(void);

struct pp_partition {
    pp_shape_t nothing;
    pp_partition_run_fn *run;
    size_t records, nb_shapes, nb_strips, pool_used, payload_room;
    uint64_t min_time, max_time;
    /* Hash tables, in which 0 is empty: of places in this struct, in words; of shape numbers + 1.
     */
    uint16_t by_shape[PP_SLOTS], by_type[PP_SLOTS];
    pp_shape_t shapes[PP_BLOCK_SHAPES];
    uint16_t shape_of[PP_BLOCK_RECORDS];
    pp_strip_t strips[PP_BLOCK_RECORDS]; /* each was begun for a record */
    _Alignas(PP_GROUP_BYTES) uint64_t pool[2 * PP_POOL_WORDS];
};

/* `run` may be NULL. */
void pp_partition_init(pp_partition_t *parts, pp_partition_run_fn *run);

/* Starts anew, partitions the records before `end` that a block can hold, and moves the cursor, all
 * but its `known`. */
void pp_partition(pp_partition_t *parts, pp_cursor_t *cursor, const uint64_t *end);

/* For the functions that partition runs. The rows of a shape go between the last two calls, one
 * after another from the address that the first returns; a group more may be overwritten. */
pp_shape_t *pp_partition_shape(pp_partition_t *parts, uint32_t head, uint64_t context);
uint64_t *pp_partition_open_strip(pp_partition_t *parts, pp_shape_t *shape);
void pp_partition_close_strip(pp_partition_t *parts, pp_shape_t *shape, uint64_t *end);

/* How many rows of its last tile a shape has not used. */
static inline size_t pp_shape_room(const pp_shape_t *shape)
{
    return -(uintptr_t)shape->row % PP_GROUP_BYTES / 8;
}

static inline uint32_t pp_head_type(uint32_t head)
{
    return head >> PP_WORD_TYPE_SHIFT;
}

#endif
