/* Partitions record by record, and hands runs of simple records to vector code if there is any. */
#include "parsec_prof/format/partition.h"

#include "base/containers/hash.h"
#include "base/threads/atomic.h"

enum {
    GROUP = PP_COLUMN_GROUP,
    /* A run takes a pass for each shape, so that beyond this many it gains nothing. */
    MAX_RUN_SHAPES = 6,
    /* Records to partition one by one before trying for a run again. It doubles while runs are
       short. */
    MIN_STRETCH = 4,
    FIRST_STRETCH = 32, /* enough to show that a block has many shapes */
    GOOD_RUN = 32,
    LONGER = PP_WORD_HAS_ID | PP_WORD_HAS_CONTEXT | PP_WORD_LONG_COUNT << PP_WORD_COUNT_SHIFT
};
_Static_assert(PP_SLOTS >= 2 * PP_BLOCK_SHAPES, "the tables must keep empty slots");
_Static_assert(PP_POOL_WORDS >= GROUP * (1 + PP_MAX_PAYLOAD_WORDS), "any one record must fit");
_Static_assert(offsetof(pp_partition_t, shape_of) / 8 <= UINT16_MAX,
               "a slot must reach every shape");
_Static_assert(MAX_RUN_SHAPES + PP_RUN_RECORDS <= PP_BLOCK_SHAPES, "a run's shapes must fit");

/* The ids of new tasks follow one another whatever their types, and not those of the tasks that
 * run. So they count as a type of their own. */
static uint32_t type_of_ids(uint32_t head)
{
    return (head & PP_WORD_KIND) == PP_SPAWNED ? UINT32_MAX : pp_head_type(head);
}

static size_t find_type(pp_partition_t *parts, uint32_t type, uint16_t number)
{
    size_t slot = pp_hash_bits(type, PP_SLOT_BITS);
    while (parts->by_type[slot] &&
           type_of_ids(parts->shapes[parts->by_type[slot] - 1].head) != type)
        slot = (slot + 1) % PP_SLOTS;
    if (!parts->by_type[slot])
        parts->by_type[slot] = number + 1;
    return slot;
}

static inline uint32_t salt_of(uint64_t context)
{
    return pp_hash_bits(context, 32);
}

static inline size_t first_slot(uint32_t head, uint32_t salt)
{
    return (head ^ salt) * (uint32_t)(PP_HASH_FACTOR >> 32) >> (32 - PP_SLOT_BITS);
}

/* An empty slot gives the shape that matches nothing. */
static inline pp_shape_t *shape_at(pp_partition_t *parts, size_t slot)
{
    return (pp_shape_t *)((uint64_t *)parts + parts->by_shape[slot]);
}

/* NULL if the block has no room for another, or if its size is one that readers would refuse. */
pp_shape_t *pp_partition_shape(pp_partition_t *parts, uint32_t head, uint64_t context)
{
    size_t slot = first_slot(head, salt_of(context)), number;
    for (; parts->by_shape[slot]; slot = (slot + 1) % PP_SLOTS)
        if (shape_at(parts, slot)->head == head && shape_at(parts, slot)->context == context)
            return shape_at(parts, slot);
    if ((number = parts->nb_shapes) == PP_BLOCK_SHAPES ||
        pp_words_count(head, context) > PP_MAX_PAYLOAD_WORDS)
        return NULL;
    parts->by_shape[slot] = (uint64_t *)&parts->shapes[parts->nb_shapes++] - (uint64_t *)parts;
    size_t type_slot = find_type(parts, type_of_ids(head), number);
    parts->shapes[number] = (pp_shape_t){.context = context,
                                         .head = head,
                                         .leader = &parts->shapes[parts->by_type[type_slot] - 1],
                                         .slot = slot,
                                         .type_slot = type_slot,
                                         .number = number,
                                         .words = pp_words_count(head, context)};
    return &parts->shapes[number];
}

static inline void add_strip(pp_partition_t *parts, pp_shape_t *shape, size_t nb_tiles,
                             size_t words)
{
    parts->strips[parts->nb_strips] = (pp_strip_t){parts->pool_used, nb_tiles, shape->last_strip};
    shape->last_strip = parts->nb_strips++;
    shape->nb_tiles += nb_tiles;
    parts->pool_used += words;
}

static inline bool add_tile(pp_partition_t *parts, pp_shape_t *shape)
{
    size_t size = PP_TILE_PAYLOAD + GROUP * shape->words;
    if (parts->pool_used + size > PP_POOL_WORDS)
        return false;
    shape->row = parts->pool + parts->pool_used;
    add_strip(parts, shape, 1, size);
    return true;
}

/* A tile that is part full moves to the start of the new strip. */
uint64_t *pp_partition_open_strip(pp_partition_t *parts, pp_shape_t *shape)
{
    uint64_t *start = parts->pool + parts->pool_used;
    size_t used = (GROUP - pp_shape_room(shape)) % GROUP;
    if (used > 0) {
        memcpy(start + PP_TILE_TIMES, shape->row - used + PP_TILE_TIMES, PP_GROUP_BYTES);
        memcpy(start + PP_TILE_IDS, shape->row - used + PP_TILE_IDS, PP_GROUP_BYTES);
        parts->strips[shape->last_strip].nb_tiles--;
        shape->nb_tiles--;
    }
    return start + used;
}

void pp_partition_close_strip(pp_partition_t *parts, pp_shape_t *shape, uint64_t *end)
{
    size_t nb_tiles = (end - parts->pool - parts->pool_used + GROUP - 1) / GROUP;
    shape->row = end;
    add_strip(parts, shape, nb_tiles, GROUP * nb_tiles);
}

/* Time only goes back at a few records, which are then the only candidates for its range. */
static inline void widen_range(pp_partition_t *parts, uint64_t low, uint64_t high)
{
    parts->min_time = low < parts->min_time ? low : parts->min_time;
    parts->max_time = high > parts->max_time ? high : parts->max_time;
}

static inline const uint64_t *copy_payload(const uint64_t *payload, size_t words, uint64_t *row)
{
    uint64_t *cell = row + PP_TILE_PAYLOAD;
    /* Steps, not a sum: the next record can then be read before this one's shape is known, on the
     * strength of predicted branches. */
    for (; words >= 2; words -= 2, cell += 2 * GROUP) {
        cell[0] = payload[0];
        cell[GROUP] = payload[1];
        payload += 2;
        __asm__("" : "+r"(payload));
    }
    if (words) {
        *cell = *payload++;
        __asm__("" : "+r"(payload));
    }
    return payload;
}

static inline uint64_t *put_row(pp_shape_t *shape, uint64_t step, uint64_t id)
{
    uint64_t *row = shape->row++, *last_id = &shape->leader->last_id;
    row[PP_TILE_TIMES] = step;
    row[PP_TILE_IDS] = id - *last_id;
    *last_id = id;
    return row;
}

/* NULL if the shape needs a tile, and there is no room for one. */
static inline uint64_t *add_row(pp_partition_t *parts, pp_shape_t *shape, uint64_t step,
                                uint64_t id)
{
    if (pp_unlikely(pp_shape_room(shape) == 0) && !add_tile(parts, shape))
        return NULL;
    return put_row(shape, step, id);
}

/* Partitions a record of any sort. False if it does not fit, or is not sound. */
static bool take_one(pp_partition_t *parts, pp_cursor_t *cursor, const uint64_t *end)
{
    pp_word_state_t state = cursor->state;
    uint64_t head, *row, before = parts->records ? state.time : 0;
    const uint64_t *payload = pp_words_get(cursor->at, end, &state, &head);
    pp_shape_t *shape =
        payload ? pp_partition_shape(parts, head & PP_WORD_SHAPE, state.context) : NULL;
    if (!shape || shape->words > parts->payload_room || shape->words > end - payload ||
        !(row = add_row(parts, shape, state.time - before, state.id)))
        return false;
    if (state.time < before)
        widen_range(parts, state.time, before);
    parts->payload_room -= shape->words;
    parts->shape_of[parts->records++] = shape->number;
    cursor->at = copy_payload(payload, shape->words, row);
    cursor->state = state;
    return true;
}

/* Partitions records within the next `most` words, over which time cannot wrap, for as long as they
 * are ordinary: their shape is known, and in its first slot. A change of time has no shape. */
__attribute__((noinline)) static void take_ordinary(pp_partition_t *parts, pp_cursor_t *cursor,
                                                    size_t most)
{
    const uint64_t *at = cursor->at, *stop = at + most - 2; /* an id and a context can be read */
    uint64_t id = cursor->state.id, time = cursor->state.time;
    uint64_t context = cursor->state.context;
    uint32_t salt = salt_of(context);
    uint16_t *number = parts->shape_of + parts->records;
    while (at < stop) {
        __builtin_prefetch(at + PP_READ_AHEAD);
        const uint64_t *next = at + 1;
        uint64_t head = *at, own_id = id + pp_words_id_step(head), *row;
        if (head & PP_WORD_HAS_ID) {
            own_id = *next++;
            __asm__("" : "+r"(next)); /* a branch, as in copy_payload() */
        }
        if (pp_unlikely(head & PP_WORD_HAS_CONTEXT)) {
            cursor->at = at; /* in case this record is left */
            cursor->state.context = context;
            salt = salt_of(context = *next++);
        }
        uint32_t key = head & PP_WORD_SHAPE;
        pp_shape_t *shape = shape_at(parts, first_slot(key, salt));
        if (pp_unlikely(shape->head != key) || pp_unlikely(shape->context != context) ||
            (shape->words && next + shape->words > stop) ||
            !(row = add_row(parts, shape, head >> PP_WORD_TIME_SHIFT, own_id)))
            break;
        id = own_id;
        time += head >> PP_WORD_TIME_SHIFT;
        at = next;
        if (shape->words) {
            parts->payload_room -= shape->words;
            at = copy_payload(next, shape->words, row);
        }
        *number++ = shape->number;
        /* The same for records of one word, until one needs a tile. */
        for (; at < stop && !((head = *at) & LONGER); at++) {
            __builtin_prefetch(at + PP_READ_AHEAD);
            key = head & PP_WORD_SHAPE;
            shape = shape_at(parts, first_slot(key, salt));
            if (pp_unlikely(shape->head != key) || pp_unlikely(shape->context != context) ||
                pp_unlikely(pp_shape_room(shape) == 0))
                break;
            *number++ = shape->number;
            id += pp_words_id_step(head);
            time += head >> PP_WORD_TIME_SHIFT;
            put_row(shape, head >> PP_WORD_TIME_SHIFT, id);
        }
    }
    parts->records = number - parts->shape_of;
    cursor->state = (pp_word_state_t){time, id, cursor->at == at ? cursor->state.context : context};
    cursor->at = at;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Partitions records one by one until there are `last`. False if one did not fit, or is not sound.
 */
static bool take_each(pp_partition_t *parts, pp_cursor_t *cursor, const uint64_t *end, size_t last)
{
    while (cursor->at < end && parts->records < last) {
        if (!take_one(parts, cursor, end))
            return false;
        size_t most = least(end - cursor->at, least(last - parts->records, parts->payload_room));
        if (most > 2 && cursor->state.time < UINT64_MAX - most * PP_WORD_TIME_STEPS)
            take_ordinary(parts, cursor, most);
    }
    return true;
}

static bool may_run(const pp_partition_t *parts)
{
    return parts->run && parts->nb_shapes <= MAX_RUN_SHAPES &&
           parts->pool_used + GROUP * (2 * PP_RUN_RECORDS + 1) <= PP_POOL_WORDS;
}

void pp_partition_init(pp_partition_t *parts, pp_partition_run_fn *run)
{
    memset(parts, 0, offsetof(pp_partition_t, shapes));
    parts->nothing.head = UINT32_MAX;
    parts->run = run;
}

void pp_partition(pp_partition_t *parts, pp_cursor_t *cursor, const uint64_t *end)
{
    for (size_t i = 0; i < parts->nb_shapes; i++)
        parts->by_shape[parts->shapes[i].slot] = parts->by_type[parts->shapes[i].type_slot] = 0;
    parts->records = parts->nb_shapes = parts->nb_strips = parts->pool_used = 0;
    parts->payload_room = PP_BLOCK_PAYLOAD_WORDS;
    parts->max_time = 0;
    parts->min_time = UINT64_MAX;
    for (size_t stretch = FIRST_STRETCH; cursor->at < end && parts->records < PP_BLOCK_RECORDS;) {
        if (!take_each(parts, cursor, end, least(parts->records + stretch, PP_BLOCK_RECORDS)))
            break;
        stretch *= 2;
        while (may_run(parts) && parts->run(parts, cursor, end) >= GOOD_RUN)
            stretch = MIN_STRETCH;
    }
    if (parts->records > 0)
        widen_range(parts, parts->pool[PP_TILE_TIMES], cursor->state.time);
}
