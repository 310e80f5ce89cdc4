/* deal.h, record by record, and the choice between that and runs. */
#include "parsec_prof/format/deal.h"

#include "parsec_prof/util/atomic.h"
#include "parsec_prof/util/hash.h"

enum {
    GROUP = PP_COLUMN_GROUP,
    /* A run takes a pass for each shape, so that beyond this many it gains nothing. */
    MAX_RUN_SHAPES = 6,
    /* Records to deal one by one before trying for a run again. It doubles while runs are short. */
    MIN_STRETCH = 4,
    GOOD_RUN = 32
};
_Static_assert(PP_SLOTS >= 2 * PP_BLOCK_SHAPES, "the tables must keep empty slots");
_Static_assert(PP_POOL_WORDS >= GROUP * (1 + PP_MAX_PAYLOAD_WORDS), "any one record must fit");
_Static_assert(MAX_RUN_SHAPES + PP_RUN_RECORDS <= PP_BLOCK_SHAPES, "a run's shapes must fit");

static size_t find_type(pp_deal_t *deal, uint32_t type, uint16_t number)
{
    size_t slot = pp_hash_bits(type, PP_SLOT_BITS);
    while (deal->by_type[slot] && pp_head_type(deal->shapes[deal->by_type[slot] - 1].head) != type)
        slot = (slot + 1) % PP_SLOTS;
    if (!deal->by_type[slot])
        deal->by_type[slot] = number + 1;
    return slot;
}

static inline size_t first_slot(uint32_t head, uint64_t context)
{
    return pp_hash_bits(head + (context << 28 | context >> 36), PP_SLOT_BITS);
}

/* NULL if the block has no room for another, or if its size is one that readers would refuse. */
__attribute__((noinline)) pp_shape_t *pp_deal_shape(pp_deal_t *deal, uint32_t head,
                                                    uint64_t context)
{
    size_t slot = first_slot(head, context), number;
    for (; (number = deal->by_shape[slot]); slot = (slot + 1) % PP_SLOTS)
        if (deal->shapes[number - 1].head == head && deal->shapes[number - 1].context == context)
            return &deal->shapes[number - 1];
    if ((number = deal->nb_shapes) == PP_BLOCK_SHAPES ||
        pp_words_count(head, context) > PP_MAX_PAYLOAD_WORDS)
        return NULL;
    deal->by_shape[slot] = ++deal->nb_shapes;
    size_t type_slot = find_type(deal, pp_head_type(head), number);
    deal->shapes[number] = (pp_shape_t){.context = context,
                                        .head = head,
                                        .leader = &deal->shapes[deal->by_type[type_slot] - 1],
                                        .slot = slot,
                                        .type_slot = type_slot,
                                        .number = number,
                                        .words = pp_words_count(head, context)};
    return &deal->shapes[number];
}

static inline pp_shape_t *find_shape(pp_deal_t *deal, uint32_t head, uint64_t context)
{
    size_t number = deal->by_shape[first_slot(head, context)];
    pp_shape_t *shape = deal->shapes + number;
    if (pp_likely(number && shape[-1].head == head && shape[-1].context == context))
        return shape - 1;
    return pp_deal_shape(deal, head, context);
}

static inline void add_strip(pp_deal_t *deal, pp_shape_t *shape, size_t nb_tiles, size_t words)
{
    deal->strips[deal->nb_strips] = (pp_strip_t){deal->pool_used, nb_tiles, shape->last_strip};
    shape->last_strip = deal->nb_strips++;
    shape->nb_tiles += nb_tiles;
    deal->pool_used += words;
}

static inline bool add_tile(pp_deal_t *deal, pp_shape_t *shape)
{
    size_t size = PP_TILE_PAYLOAD + GROUP * shape->words;
    if (deal->pool_used + size > PP_POOL_WORDS)
        return false;
    shape->row = deal->pool + deal->pool_used;
    add_strip(deal, shape, 1, size);
    return true;
}

/* A tile that is part full moves to the start of the new strip. */
uint64_t *pp_deal_open_strip(pp_deal_t *deal, pp_shape_t *shape)
{
    uint64_t *start = deal->pool + deal->pool_used;
    size_t used = (GROUP - pp_shape_room(shape)) % GROUP;
    if (used > 0) {
        memcpy(start + PP_TILE_TIMES, shape->row - used + PP_TILE_TIMES, PP_GROUP_BYTES);
        memcpy(start + PP_TILE_IDS, shape->row - used + PP_TILE_IDS, PP_GROUP_BYTES);
        deal->strips[shape->last_strip].nb_tiles--;
        shape->nb_tiles--;
    }
    return start + used;
}

void pp_deal_close_strip(pp_deal_t *deal, pp_shape_t *shape, uint64_t *end)
{
    size_t nb_tiles = (end - deal->pool - deal->pool_used + GROUP - 1) / GROUP;
    shape->row = end;
    add_strip(deal, shape, nb_tiles, GROUP * nb_tiles);
}

/* Time only goes back at a few records, which are then the only candidates for its range. */
static inline void widen_range(pp_deal_t *deal, uint64_t low, uint64_t high)
{
    deal->min_time = low < deal->min_time ? low : deal->min_time;
    deal->max_time = high > deal->max_time ? high : deal->max_time;
}

/* For when dealing has read a record that did not fit, and so has lost the state before it. */
static void skip_to(pp_cursor_t *cursor, const uint64_t *stop)
{
    for (uint64_t head = 0; cursor->at < stop;) {
        const uint64_t *payload = pp_words_get(cursor->at, stop, &cursor->state, &head);
        cursor->at = payload ? payload + pp_words_count(head, cursor->state.context) : stop;
    }
}

static inline const uint64_t *copy_payload(const uint64_t *payload, size_t words, uint64_t *row)
{
    for (uint64_t *cell = row + PP_TILE_PAYLOAD, *last = cell + GROUP * words; cell < last;
         cell += GROUP) {
        *cell = *payload++;
        /* Steps, not a sum: the next record can then be read before this one's shape is known, on
         * the strength of a predicted branch. */
        __asm__("" : "+r"(payload));
    }
    return payload;
}

/* Deals out at most `most` records. False if one did not fit, or was not sound. */
__attribute__((noinline)) static bool deal_each(pp_deal_t *deal, pp_cursor_t *cursor,
                                                const uint64_t *end, size_t most)
{
    pp_word_state_t state = cursor->state;
    const uint64_t *at = cursor->at;
    uint16_t *number = deal->shape_of + deal->records, *last = number + most;
    uint64_t time = deal->time, head;
    for (; number < last && at < end; number++) {
        __builtin_prefetch(at + PP_READ_AHEAD);
        const uint64_t *payload = pp_words_get(at, end, &state, &head);
        pp_shape_t *shape = payload ? find_shape(deal, head & PP_WORD_SHAPE, state.context) : NULL;
        if (pp_unlikely(!shape))
            break;
        size_t words = shape->words;
        if ((words && (words > deal->payload_room || words > (size_t)(end - payload))) ||
            (pp_unlikely(pp_shape_room(shape) == 0) && !add_tile(deal, shape)))
            break;
        uint64_t *row = shape->row++, *last_id = &shape->leader->last_id;
        *number = shape->number;
        if (words) {
            deal->payload_room -= words;
            payload = copy_payload(payload, words, row);
        }
        if (pp_unlikely(state.time < time))
            widen_range(deal, state.time, time);
        row[PP_TILE_TIMES] = state.time - time;
        row[PP_TILE_IDS] = state.id - *last_id;
        *last_id = state.id;
        time = state.time;
        at = payload;
    }
    deal->records = number - deal->shape_of;
    deal->time = time;
    bool has_fitted = number == last || at >= end;
    if (has_fitted)
        *cursor = (pp_cursor_t){at, state};
    else
        skip_to(cursor, at);
    return has_fitted;
}

static bool may_run(const pp_deal_t *deal)
{
    return deal->run && deal->nb_shapes <= MAX_RUN_SHAPES &&
           deal->pool_used + GROUP * (2 * PP_RUN_RECORDS + 1) <= PP_POOL_WORDS;
}

void pp_deal_init(pp_deal_t *deal, pp_deal_run_fn *run)
{
    memset(deal, 0, offsetof(pp_deal_t, shapes));
    deal->run = run;
}

void pp_deal(pp_deal_t *deal, pp_cursor_t *cursor, const uint64_t *end)
{
    for (size_t i = 0; i < deal->nb_shapes; i++)
        deal->by_shape[deal->shapes[i].slot] = deal->by_type[deal->shapes[i].type_slot] = 0;
    deal->records = deal->nb_shapes = deal->nb_strips = deal->pool_used = 0;
    deal->payload_room = PP_BLOCK_PAYLOAD_WORDS;
    deal->time = deal->max_time = 0;
    deal->min_time = UINT64_MAX;
    for (size_t stretch = MIN_STRETCH, left;
         cursor->at < end && (left = PP_BLOCK_RECORDS - deal->records) > 0;) {
        if (!deal_each(deal, cursor, end, stretch < left ? stretch : left))
            break;
        stretch *= 2;
        while (may_run(deal) && deal->run(deal, cursor, end) >= GOOD_RUN)
            stretch = MIN_STRETCH;
    }
    if (deal->records > 0)
        widen_range(deal, deal->pool[PP_TILE_TIMES], deal->time);
}
