/* Whatever a ring holds, the fastest packer and the portable one both keep its sound records. */
#include "parsec_prof/format/pack.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { MAX_WORDS = 3 * PP_BLOCK_PAYLOAD_WORDS / 2 };

/* A block's limits are far beyond the size of an input, so its words are repeated, and the first
 * grows by a step each time. The result is just large enough, for ASan's sake. */
static uint64_t *make_words(const uint8_t *data, size_t size, size_t *count)
{
    size_t period = (size - 4) / 8, repeats = (size_t)(1 + data[0]) << data[1] % 7;
    uint64_t step = (uint64_t)data[2] << data[3] % 64;
    *count = period * repeats < MAX_WORDS ? period * repeats : MAX_WORDS;
    uint64_t *words = malloc(8 * *count);
    REQUIRE(words);
    for (size_t i = 0; i < *count; i++) {
        memcpy(&words[i], data + 4 + 8 * (i % period), 8);
        words[i] += i % period ? 0 : i / period * step;
    }
    return words;
}

static void check_next(pp_unpacker_t *unpacker, const pp_record_t *expected)
{
    pp_record_t got;
    REQUIRE(pp_unpack_next(unpacker, &got, 1) == 1);
    REQUIRE(got.time == expected->time && got.id == expected->id && got.kind == expected->kind);
    REQUIRE(got.type == expected->type && got.taskpool == expected->taskpool);
    REQUIRE(got.flags == expected->flags && got.size == expected->size);
    REQUIRE(got.size == 0 || memcmp(got.payload, expected->payload, got.size) == 0);
}

static void check_record(pp_unpacker_t *unpacker, pp_cursor_t *cursor, const uint64_t *end)
{
    uint64_t head = 0, link[PP_LINK_RANKS];
    const pp_word_state_t *state = &cursor->state;
    const uint64_t *payload = pp_words_get(cursor->at, end, &cursor->state, &head);
    size_t words = pp_words_count(head, state->context);
    REQUIRE(payload && words <= (size_t)(end - payload));
    cursor->at = payload + words;
    pp_record_t plain[2] = {{.time = (int64_t)state->time,
                             .id = state->id,
                             .payload = payload,
                             .size = 8 * words,
                             .type = head >> PP_WORD_TYPE_SHIFT & PP_WORD_TYPE_MASK,
                             .taskpool = (uint32_t)state->context,
                             .flags = (uint16_t)(state->context >> 32),
                             .kind = head & PP_WORD_KIND}};
    unsigned count =
        pp_kind_is_joint(plain->kind) ? pp_joint_split(*plain, &cursor->known, plain, link) : 1;
    for (unsigned i = 0; i < count; i++)
        check_next(unpacker, &plain[i]);
}

/* Returns where the sound records end. */
static const uint64_t *check_packer(pp_packer_t *packer, const uint64_t *words, size_t count)
{
    static uint8_t body[PP_PACK_BOUND];
    const uint64_t *end = words + count;
    pp_cursor_t cursor = {.at = words}, plain = cursor;
    for (pp_block_t block; cursor.at < end && pp_pack(packer, &cursor, end, &block, body);) {
        pp_unpacker_t *unpacker;
        REQUIRE(pp_unpack(&block, body, &unpacker) == 0);
        uint64_t low = UINT64_MAX, high = 0;
        for (uint32_t i = 0; i < block.records; i++) {
            check_record(unpacker, &plain, end);
            low = plain.state.time < low ? plain.state.time : low;
            high = plain.state.time > high ? plain.state.time : high;
        }
        REQUIRE(pp_unpack_next(unpacker, &(pp_record_t){0}, 1) == 0);
        free(unpacker);
        REQUIRE(block.min_time == low && block.max_time == high);
        REQUIRE(memcmp(&cursor, &plain, sizeof cursor) == 0);
    }
    return cursor.at;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static pp_packer_t *fastest, *portable;
    if (!fastest) {
        fastest = pp_packer_new(false);
        portable = pp_packer_new(true);
    }
    REQUIRE(fastest && portable);
    if (size < 12)
        return 0;
    size_t count;
    uint64_t *words = make_words(data, size, &count);
    REQUIRE(check_packer(fastest, words, count) == check_packer(portable, words, count));
    free(words);
    return 0;
}
