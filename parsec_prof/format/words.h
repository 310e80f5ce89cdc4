/* Records as a ring holds them: a head word, then an id and a context if the head says so, then
 * the payload. Ids, times and contexts are relative to the record before in the same chunk.
 *
 *   bits   0-4   5         6            7-10           11-28  29-37           38-63
 *          kind  id word   context word payload words  type   id step + 256   time step
 *
 * A context is the taskpool (32 bits), the flags (16), and the number of payload words (16) when
 * the head's field is 15. The kind PP_WORD_TIME is no record: the word after it is the new time. */
#ifndef PP_FORMAT_WORDS_H
#define PP_FORMAT_WORDS_H

#include "parsec_prof/format/record.h"

#include <stddef.h>

enum {
    PP_WORD_KIND = 0x1F,
    PP_WORD_TIME = 0x1F,
    PP_WORD_HAS_ID = 1 << 5,
    PP_WORD_HAS_CONTEXT = 1 << 6,
    PP_WORD_COUNT_SHIFT = 7,
    PP_WORD_LONG_COUNT = 15,
    PP_WORD_TYPE_SHIFT = 11,
    PP_WORD_TYPE_MASK = (1 << 18) - 1,
    PP_WORD_ID_SHIFT = 29,
    PP_WORD_ID_STEPS = 512,
    PP_WORD_TIME_SHIFT = 38,
    PP_WORD_TIME_STEPS = 1 << 26,
    /* The bits of a head that are the same for records of one kind, type and size. */
    PP_WORD_SHAPE = (1 << PP_WORD_ID_SHIFT) - 1 - PP_WORD_HAS_ID - PP_WORD_HAS_CONTEXT,
    /* What a record needs at most besides its payload, with a change of time before it. */
    PP_WORD_OVERHEAD = 5,
    PP_MAX_PAYLOAD_WORDS = 8193 /* the largest payload, after a duration */
};

/* Of the last record. All zero at the start of a chunk. */
typedef struct {
    uint64_t time, id, context;
} pp_word_state_t;

static inline uint64_t *pp_words_put_time(uint64_t *at, pp_word_state_t *state, uint64_t time)
{
    at[0] = PP_WORD_TIME;
    at[1] = state->time = time;
    return at + 2;
}

/* Writes all but the payload, and returns where that goes. The step in time must fit. The position
 * never depends on the time, so the processor need not wait for the clock. */
static inline uint64_t *pp_words_put(uint64_t *restrict at, pp_word_state_t *restrict state,
                                     uint32_t kind_and_flags, uint32_t type, uint32_t taskpool,
                                     uint64_t id, uint64_t time, uint64_t count)
{
    uint64_t context = taskpool | (uint64_t)(kind_and_flags >> 16) << 32;
    if (count >= PP_WORD_LONG_COUNT) {
        context |= count << 48;
        count = PP_WORD_LONG_COUNT;
    }
    uint64_t head = (kind_and_flags & PP_WORD_KIND) | count << PP_WORD_COUNT_SHIFT |
                    (uint64_t)type << PP_WORD_TYPE_SHIFT;
    uint64_t *next = at + 1;
    uint64_t step = id - state->id + PP_WORD_ID_STEPS / 2;
    state->id = id;
    if (__builtin_expect(step < PP_WORD_ID_STEPS, 1)) {
        head |= step << PP_WORD_ID_SHIFT;
    } else {
        head |= PP_WORD_HAS_ID;
        *next++ = id;
    }
    if (__builtin_expect(context != state->context, 0)) {
        head |= PP_WORD_HAS_CONTEXT;
        *next++ = state->context = context;
    }
    *at = head | (time - state->time) << PP_WORD_TIME_SHIFT;
    state->time = time;
    return next;
}

/* Whether a record without flags or payload needs no word but its head. */
static inline bool pp_words_is_one(const pp_word_state_t *state, uint32_t taskpool, uint64_t id)
{
    return id - state->id + PP_WORD_ID_STEPS / 2 < PP_WORD_ID_STEPS && taskpool == state->context;
}

/* The number of payload words of a record. */
static inline size_t pp_words_count(uint64_t head, uint64_t context)
{
    size_t count = head >> PP_WORD_COUNT_SHIFT & PP_WORD_LONG_COUNT;
    return count == PP_WORD_LONG_COUNT ? context >> 48 : count;
}

/* Of a record without an id word. */
static inline uint64_t pp_words_id_step(uint64_t head)
{
    return (head >> PP_WORD_ID_SHIFT & (PP_WORD_ID_STEPS - 1)) - PP_WORD_ID_STEPS / 2;
}

/* Reads the record at `at`, which is before `end`, and returns its payload. NULL if there is no
 * whole record. */
static inline const uint64_t *pp_words_get(const uint64_t *at, const uint64_t *end,
                                           pp_word_state_t *state, uint64_t *head)
{
    uint64_t word = *at++;
    if (__builtin_expect((word & PP_WORD_KIND) == PP_WORD_TIME, 0)) {
        if (end - at < 2 || (at[1] & PP_WORD_KIND) == PP_WORD_TIME)
            return NULL;
        state->time = *at++;
        word = *at++;
    }
    state->time += word >> PP_WORD_TIME_SHIFT;
    if (!(word & PP_WORD_HAS_ID))
        state->id += pp_words_id_step(word);
    else if (at < end)
        state->id = *at++;
    else
        return NULL;
    if (word & PP_WORD_HAS_CONTEXT) {
        if (at == end)
            return NULL;
        state->context = *at++;
    }
    *head = word;
    return at;
}

#endif
