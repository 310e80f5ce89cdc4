/* The encoders against their decoders. */
#include "parsec_prof/format/meta.h"
#include "parsec_prof/format/pack.h"
#include "tests/parsec_prof/recorder/random.h"
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_RECORDS = 30000, MAX_WORDS = 1 << 20 };

static void columns_come_back_within_their_bound(void **state)
{
    (void)state;
    static uint64_t values[PP_BLOCK_RECORDS], back[PP_BLOCK_RECORDS];
    static uint8_t plane[PP_BLOCK_RECORDS], bytes[PP_BLOCK_RECORDS * PP_COLUMN_BOUND];
    static uint32_t groups[PP_BLOCK_RECORDS / PP_COLUMN_GROUP];
    static pp_planes_t planes;
    for (uint32_t i = 0; i < sizeof groups / sizeof *groups; i++)
        groups[i] = i * PP_COLUMN_GROUP;
    uint64_t random = 1;
    for (int round = 0; round < 1500; round++) {
        size_t count = 1 + random_below(&random, round % 8 ? 40 : PP_BLOCK_RECORDS);
        uint64_t usual = random_magnitude(&random), rarity = 1 + random_below(&random, 60);
        for (size_t i = 0; i < count; i++)
            values[i] = random_below(&random, rarity) ? usual : next_random(&random);
        pp_column_form_t form = round % 3;
        planes.split = round % 5 < 2 ? pp_split_portable : pp_split_fastest();
        size_t size = pp_column_encode(values, groups, count, form, &planes, bytes) - bytes;
        assert_in_range(size, 1, count * PP_COLUMN_BOUND);

        pp_input_t in = pp_input(bytes, size);
        pp_column_decode(&in, back, count, plane);
        assert_true(!in.failed && in.at == in.end);
        for (size_t i = 0; i < count && form != PP_COLUMN_AS_IS; i++)
            back[i] = pp_unzigzag(back[i]) + (form == PP_COLUMN_STEPS && i ? back[i - 1] : 0);
        assert_memory_equal(values, back, count * 8);
        in = pp_input(bytes, size - 1);
        pp_column_decode(&in, back, count, plane);
        assert_true(in.failed);
    }
}

typedef void make_fn(uint64_t *random, uint64_t seed, size_t index, const pp_word_state_t *last,
                     pp_record_t *record);

static void make_any(uint64_t *random, uint64_t seed, size_t index, const pp_word_state_t *last,
                     pp_record_t *record)
{
    (void)index;
    uint32_t shape = random_below(random, seed % 2 ? 1 + seed % 3 : 1 + 1100 * seed);
    size_t size = random_below(random, 3000) ? shape % 19 : PP_MAX_PAYLOAD_WORDS;
    *record = (pp_record_t){.time = (int64_t)(last->time + (random_magnitude(random) >> 30)),
                            .id = last->id + random_magnitude(random) - 300,
                            .size = 8 * size,
                            .type = PP_WORD_TYPE_MASK - shape,
                            .taskpool = shape % 3 - 1,
                            .flags = shape % 5 ? 0 : 0xFFFF,
                            .kind = shape % PP_GAP};
    if (random_below(random, 500) == 0)
        record->time -= 100000;
}

/* Runs without payload, which come in turn or at random, with a few records of any sort between. */
static void make_runs(uint64_t *random, uint64_t seed, size_t index, const pp_word_state_t *last,
                      pp_record_t *record)
{
    static const uint64_t wide_ids[] = {1, 2, 9, 5000}, breaks[] = {7, 100, 3000};
    uint32_t variety = 1 + seed % 23;
    uint32_t shape = seed % 5 < 3 ? index % variety : random_below(random, variety);
    *record =
        (pp_record_t){.time = (int64_t)(last->time + random_below(random, PP_WORD_TIME_STEPS)),
                      .id = last->id + random_below(random, 512) - 256,
                      .type = shape / 3,
                      .kind = shape % 3};
    if (random_below(random, wide_ids[seed % 4]) == 0)
        record->id = next_random(random);
    if (random_below(random, breaks[seed % 3]) == 0)
        make_any(random, 1, index, last, record);
    if (index == 100 && seed % 2) /* so that time wraps soon after */
        record->time = -(INT64_C(1) << 34);
}

static size_t make_chunk(make_fn *make, uint64_t seed, uint64_t *words, pp_record_t *records,
                         uint64_t **end)
{
    uint64_t *at = words, random = seed;
    pp_word_state_t state = {0};
    size_t count = 0;
    for (; count < MAX_RECORDS && at + 2 * PP_MAX_PAYLOAD_WORDS < words + MAX_WORDS; count++) {
        pp_record_t *record = &records[count];
        make(&random, seed, count, &state, record);
        size_t size = record->size / 8;
        if (record->time - state.time >= PP_WORD_TIME_STEPS)
            at = pp_words_put_time(at, &state, record->time);
        at = pp_words_put(at, &state, record->kind | (uint32_t)record->flags << 16, record->type,
                          record->taskpool, record->id, record->time, size);
        record->payload = at;
        for (size_t i = 0; i < size; i++)
            *at++ = random_magnitude(&random);
    }
    *end = at;
    return count;
}

static void check_record(const pp_record_t *got, const pp_record_t *expected)
{
    assert_true(got->time == expected->time && got->id == expected->id &&
                got->size == expected->size && got->type == expected->type &&
                got->taskpool == expected->taskpool && got->flags == expected->flags &&
                got->kind == expected->kind);
    assert_true(!got->size || memcmp(got->payload, expected->payload, got->size) == 0);
}

static void check_block(const pp_block_t *block, const uint8_t *body, const pp_record_t *expected,
                        size_t batch)
{
    pp_unpacker_t *unpacker;
    assert_int_equal(pp_unpack(block, body, &unpacker), 0);
    size_t count = 0;
    pp_record_t *got = calloc(batch, sizeof *got);
    for (size_t given; (given = pp_unpack_next(unpacker, got, batch));)
        for (size_t i = 0; i < given; i++) {
            check_record(&got[i], &expected[count++]);
            assert_in_range(got[i].time, block->min_time, block->max_time);
        }
    assert_int_equal(count, block->events);
    assert_int_equal(count, pp_unpack_count(unpacker));
    free(got);
    free(unpacker);
    pp_block_t cut = *block;
    cut.size--;
    assert_int_equal(pp_unpack(&cut, body, &unpacker), -EBADMSG);
}

/* Returns the size of the last chunk's first block. */
static size_t check_chunks(make_fn *make, uint64_t nb_seeds)
{
    static uint64_t words[MAX_WORDS];
    static pp_record_t records[MAX_RECORDS];
    static uint8_t body[PP_PACK_BOUND], portable_body[PP_PACK_BOUND];
    pp_packer_t *packer = pp_packer_new(false), *portable = pp_packer_new(true);
    size_t first_size = 0;
    for (uint64_t seed = 0; seed < nb_seeds; seed++) {
        uint64_t *end;
        size_t count = make_chunk(make, seed, words, records, &end), done = 0;
        pp_block_t block, same;
        for (pp_cursor_t cursor = {.at = words}; cursor.at < end; done += block.records) {
            pp_cursor_t copy = cursor;
            assert_true(pp_pack(packer, &cursor, end, &block, body));
            check_block(&block, body, records + done, 1);
            assert_true(pp_pack(portable, &copy, end, &same, portable_body));
            assert_true(same.size == block.size && same.min_time == block.min_time &&
                        same.max_time == block.max_time && same.events == block.events);
            assert_true(memcmp(body, portable_body, block.size) == 0);
            first_size = done ? first_size : block.size;
        }
        assert_int_equal(done, count);
    }
    free(packer);
    free(portable);
    return first_size;
}

static void words_come_back_from_blocks(void **state)
{
    (void)state;
    check_chunks(make_any, 8);
}

static void runs_come_back_and_are_packed_as_the_portable_code_does(void **state)
{
    (void)state;
    check_chunks(make_runs, 120);
}

static pp_record_t plain_record(unsigned kind, uint32_t type, uint64_t id, int64_t time)
{
    return (pp_record_t){.time = time, .id = id, .type = type, .taskpool = 3, .kind = kind};
}

/* Joint records, among spans of the same types. Returns how many plain records they stand for. */
static size_t make_joint_chunk(uint64_t seed, uint64_t **ends, size_t nb_ends, pp_record_t *plain)
{
    static uint64_t targets[2 * MAX_RECORDS][PP_LINK_RANKS];
    uint64_t *at = *ends, rarity = 1 + seed % 7 * seed % 2000, random = seed;
    pp_word_state_t state = {0};
    pp_known_span_t other = {0}, child = {0};
    size_t count = 0;
    for (size_t i = 0; i < nb_ends; i++) {
        unsigned kind = random_below(&random, 8) ? PP_ENTER + random_below(&random, 4) : PP_BEGIN;
        pp_record_t own = plain_record(PP_BEGIN, 1 + random_below(&random, 1 + seed % 2),
                                       i + random_below(&random, 300), (int64_t)i);
        bool is_named =
            kind != PP_BEGIN && kind != PP_PRECEDES && random_below(&random, rarity) == 0;
        at = pp_words_put(at, &state, kind, own.type, 3, own.id, i, is_named ? PP_OTHER_WORDS : 0);
        if (is_named) {
            *at++ = other.id = random_magnitude(&random);
            *at++ = other.type = random_below(&random, 4);
        }
        ends[i] = at;
        if (kind == PP_ENTER)
            plain[count++] = plain_record(PP_SUSPEND, other.type, other.id, own.time);
        plain[count++] = own;
        if (kind == PP_LEAVE) {
            plain[count - 1].kind = PP_END;
            plain[count++] = plain_record(PP_RESUME, other.type, other.id, own.time);
        } else if (kind >= PP_SPAWNED) {
            pp_record_t *link = &plain[count - 1];
            if (kind == PP_SPAWNED) {
                *link = plain_record(PP_LINK, other.type, other.id, own.time);
                link->flags = PARSEC_PROF_LINK_SPAWN;
                child = (pp_known_span_t){own.id, own.type};
            }
            targets[count][PP_LINK_TO_ID] = child.id;
            targets[count][PP_LINK_TO] = child.type | UINT64_C(3) << 32;
            link->kind = PP_LINK;
            link->payload = targets[count];
            link->size = sizeof *targets;
        }
    }
    return count;
}

/* A flush can cut a chunk after any record, and a batch can end inside a joint one. */
static void joint_records_come_back_as_plain_ones_wherever_they_are_cut(void **state)
{
    (void)state;
    static uint64_t words[MAX_WORDS], *ends[MAX_RECORDS / 2];
    static pp_record_t plain[MAX_RECORDS];
    static uint8_t body[PP_PACK_BOUND];
    const size_t nb_ends = sizeof ends / sizeof *ends;
    for (uint64_t seed = 0; seed < 40; seed++) {
        pp_packer_t *packer = pp_packer_new(seed % 4 < 2);
        *ends = words;
        size_t count = make_joint_chunk(seed, ends, nb_ends, plain), done = 0, cut = 0;
        uint64_t random = seed;
        pp_block_t block;
        for (pp_cursor_t cursor = {.at = words}; done < count; done += block.events) {
            if (cursor.at >= ends[cut])
                cut += 1 + random_below(&random, seed % 3 ? 40 : nb_ends);
            cut = cut < nb_ends ? cut : nb_ends - 1;
            assert_true(pp_pack(packer, &cursor, ends[cut], &block, body));
            check_block(&block, body, plain + done, 1 + seed % 5);
        }
        assert_int_equal(done, count);
        free(packer);
    }
}

static void a_record_of_impossible_size_spoils_none_before_it(void **state)
{
    (void)state;
    static uint8_t body[PP_PACK_BOUND];
    uint64_t words[2 * PP_WORD_OVERHEAD];
    pp_word_state_t last = {0};
    uint64_t *second = pp_words_put(words, &last, PP_MARK, 1, 0, 5, 9, 0);
    uint64_t *end = pp_words_put(second, &last, PP_MARK, 1, 0, 6, 10, UINT16_MAX);
    pp_packer_t *packer = pp_packer_new(false);
    pp_cursor_t cursor = {.at = words};
    pp_block_t block;
    assert_true(pp_pack(packer, &cursor, end, &block, body));
    assert_ptr_equal(cursor.at, second);
    check_block(&block, body, &(pp_record_t){.time = 9, .id = 5, .type = 1, .kind = PP_MARK}, 1);
    assert_false(pp_pack(packer, &cursor, end, &block, body));
    free(packer);
}

/* Packing reads ahead, so the records at every distance from the cut are tried. */
static void a_record_that_is_cut_off_leaves_the_cursor_as_it_was(void **state)
{
    (void)state;
    static uint8_t body[PP_PACK_BOUND];
    pp_packer_t *packer = pp_packer_new(false);
    for (uint64_t whole = 1; whole < 20; whole++) {
        uint64_t words[64] = {0}, *at = words;
        pp_word_state_t last = {0};
        for (uint64_t i = 0; i < whole; i++)
            at = pp_words_put(at, &last, PP_MARK, 1, 7, i, i, 0);
        pp_word_state_t before = last;
        uint64_t *payload = pp_words_put(at, &last, PP_MARK, 1, 8, whole, whole, 9);
        pp_cursor_t cursor = {.at = words};
        pp_block_t block;
        assert_true(pp_pack(packer, &cursor, payload + 8, &block, body));
        assert_ptr_equal(cursor.at, at);
        assert_memory_equal(&cursor.state, &before, sizeof before);
    }
    free(packer);
}

static void a_change_of_time_is_not_taken_for_the_record_after_another(void **state)
{
    (void)state;
    const uint64_t words[] = {PP_WORD_TIME, 5, PP_WORD_TIME, 6};
    uint64_t head;
    assert_null(pp_words_get(words, words + 4, &(pp_word_state_t){0}, &head));
}

static void make_steady(uint64_t *random, uint64_t seed, size_t index, const pp_word_state_t *last,
                        pp_record_t *record)
{
    (void)seed;
    *record = (pp_record_t){.time = (int64_t)(last->time + 1 + random_below(random, 255)),
                            .id = index / 6,
                            .type = 1 + index / 2 % 3,
                            .kind = index % 2};
}

static void records_that_come_in_turn_cost_only_their_times(void **state)
{
    (void)state;
    assert_in_range(check_chunks(make_steady, 1), PP_BLOCK_RECORDS, PP_BLOCK_RECORDS + 200);
}

static void every_flipped_bit_of_a_frame_is_noticed(void **state)
{
    (void)state;
    uint8_t bytes[PP_PREAMBLE_SIZE + PP_BLOCK_HEADER_SIZE];
    pp_preamble_t preamble = {PP_FORMAT_VERSION, 5, 6, ENOSPC, true, 12345};
    pp_block_t block = {.kind = PP_BLOCK_EVENTS, .stream = 3, .stored_size = 4, .size = 4};
    pp_preamble_encode(&preamble, bytes);
    pp_block_encode(&block, "body", bytes + PP_PREAMBLE_SIZE);
    for (size_t bit = 0; bit < 8 * sizeof bytes; bit++) {
        bytes[bit / 8] ^= 1 << bit % 8;
        assert_int_equal(pp_preamble_decode(bytes, &preamble), bit / 8 >= PP_PREAMBLE_SIZE);
        assert_int_equal(pp_block_decode(bytes + PP_PREAMBLE_SIZE, &block),
                         bit / 8 < PP_PREAMBLE_SIZE);
        bytes[bit / 8] ^= 1 << bit % 8;
    }
}

static void a_meta_record_is_whole_or_refused(void **state)
{
    (void)state;
    pp_meta_t meta = {PP_META_TYPE, {-1, 0, INT64_MAX}, {"name", "", "x{int}"}}, back;
    uint8_t bytes[64];
    size_t size = pp_meta_size(&meta);
    pp_meta_encode(&meta, bytes);
    for (size_t cut = 0; cut <= size; cut++) {
        pp_input_t in = pp_input(bytes, cut);
        assert_int_equal(pp_meta_decode(&in, &back), cut == size);
    }
    assert_memory_equal(back.numbers, meta.numbers, sizeof meta.numbers);
    assert_string_equal(back.texts[2], "x{int}");
    assert_string_equal(back.texts[3], "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_come_back_within_their_bound),
        cmocka_unit_test(words_come_back_from_blocks),
        cmocka_unit_test(joint_records_come_back_as_plain_ones_wherever_they_are_cut),
        cmocka_unit_test(a_record_of_impossible_size_spoils_none_before_it),
        cmocka_unit_test(a_record_that_is_cut_off_leaves_the_cursor_as_it_was),
        cmocka_unit_test(a_change_of_time_is_not_taken_for_the_record_after_another),
        cmocka_unit_test(runs_come_back_and_are_packed_as_the_portable_code_does),
        cmocka_unit_test(records_that_come_in_turn_cost_only_their_times),
        cmocka_unit_test(every_flipped_bit_of_a_frame_is_noticed),
        cmocka_unit_test(a_meta_record_is_whole_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
