/* Types, strings and information. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { NB_NAMES = 5000, NB_DEFINERS = 8, NB_RECORDERS = 2 };

static int keys[NB_DEFINERS][NB_NAMES], next_thread;

static void *define_or_record(void *unused)
{
    int thread = __atomic_fetch_add(&next_thread, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < NB_NAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "class %d", i);
        if (thread < NB_DEFINERS)
            keys[thread][i] = plain_type(name);
        else
            record_spans(plain_type(name), i, 1);
    }
    return unused;
}

static void threads_that_define_a_name_at_once_get_one_key(void **state)
{
    (void)state;
    start_trace();
    run_threads(NB_DEFINERS + NB_RECORDERS, define_or_record, NULL);
    const trace_t *trace = finish_trace();
    for (int thread = 1; thread < NB_DEFINERS; thread++)
        assert_memory_equal(keys[thread], keys[0], sizeof keys[0]);
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], NB_RECORDERS * NB_NAMES);
    assert_null(dbp_run_type(trace->run, NB_NAMES));
    for (size_t i = 0; i < trace->nb_items; i++) {
        const dbp_span_t *span = &trace->items[i].span;
        const char *name = dbp_run_type(trace->run, span->type)->name;
        assert_int_equal(strtol(name + strlen("class "), NULL, 10), span->id);
    }
}

static void another_definition_of_a_name_is_refused_with_both(void **state)
{
    (void)state;
    int key = parsec_prof_type("gemm", PARSEC_PROF_ROLE_TASK, "m{int32_t}");
    assert_int_equal(parsec_prof_type("gemm", PARSEC_PROF_ROLE_TASK, "m{int32_t}"), key);
    assert_int_equal(parsec_prof_type("gemm", PARSEC_PROF_ROLE_WAIT, "m{int32_t}"), -EEXIST);
    assert_int_equal(parsec_prof_type("gemm", PARSEC_PROF_ROLE_TASK, "x{double}"), -EEXIST);
    assert_contains(parsec_prof_last_error(), "m{int32_t}");
    assert_contains(parsec_prof_last_error(), "x{double}");
}

static void a_bad_key_is_an_error_that_leaves_the_trace_sound(void **state)
{
    (void)state;
    start_trace();
    int last = plain_type("last");
    record_spans(last, 0, 1);
    const int bad[] = {-1, 0, last + 1, PARSEC_PROF_MAX_TYPES + 1, INT32_MIN};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_int_equal(parsec_prof_emit(NULL, bad[i], POOL, 1, "", PARSEC_PROF_BEGIN), -EINVAL);
        assert_int_equal(parsec_prof_mark(NULL, bad[i], POOL, 1, NULL), -EINVAL);
        assert_int_equal(parsec_prof_sample(NULL, bad[i], 1), -EINVAL);
    }
    assert_int_equal(parsec_prof_end(NULL, parsec_prof_begin(NULL, -1, POOL, 1, NULL), NULL),
                     -EINVAL);
    assert_int_equal(parsec_prof_emit(NULL, last, POOL, 1, NULL, PARSEC_PROF_READY + 1), -EINVAL);
    const trace_t *trace = finish_trace();
    assert_true(trace->is_whole);
    assert_int_equal(trace->nb_items, 1);
}

static void a_payload_is_exact_at_either_end_and_absent_is_not_zero(void **state)
{
    (void)state;
    typedef struct {
        int8_t a;
        int64_t b;
        int16_t c;
    } payload_t;
    static const payload_t zero, full = {INT8_MIN, INT64_MIN + 1, INT16_MAX};
    start_trace();
    int type = parsec_prof_type("padded", PARSEC_PROF_ROLE_TASK, "a{int8_t};b{int64_t};c{int16_t}");
    for (int ends = 0; ends < 4; ends++)
        parsec_prof_end(NULL, parsec_prof_begin(NULL, type, POOL, ends, ends & 1 ? &zero : NULL),
                        ends & 2 ? &full : NULL);
    const trace_t *trace = finish_trace();
    for (int ends = 0; ends < 4; ends++) {
        const dbp_span_t *span = &nth(trace, DBP_ITEM_SPAN, ends)->span;
        assert_int_equal((span->begin_payload != NULL) | (span->end_payload != NULL) << 1, ends);
        if (span->begin_payload)
            assert_memory_equal(span->begin_payload, &zero, sizeof zero);
        if (span->end_payload)
            assert_memory_equal(span->end_payload, &full, sizeof full);
    }
}

static void payloads_of_every_size_are_copied_to_the_byte(void **state)
{
    (void)state;
    static uint8_t bytes[PARSEC_PROF_MAX_PAYLOAD];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(i * 37 + 1);
    start_trace();
    for (int size = 1; size <= 140; size++) {
        char name[32];
        int length = size < 140 ? size : PARSEC_PROF_MAX_PAYLOAD;
        snprintf(name, sizeof name, "text{char[%d]}", length);
        int type = parsec_prof_type(name, PARSEC_PROF_ROLE_NONE, name);
        assert_int_equal(parsec_prof_mark(NULL, type, POOL, length, bytes + sizeof bytes - length),
                         0);
    }
    const trace_t *trace = finish_trace();
    assert_int_equal(trace->nb_items, 140);
    for (size_t i = 0; i < trace->nb_items; i++) {
        const dbp_mark_t *mark = &trace->items[i].mark;
        assert_memory_equal(mark->payload, bytes + sizeof bytes - mark->id, mark->id);
    }
}

static const char *rank_information(const trace_t *trace, const char *key)
{
    static char value[PARSEC_PROF_MAX_INFORMATION + 1];
    const dbp_node_t *node = dbp_run_node(trace->run, 0);
    for (size_t i = 0; i < node->nb_information; i++)
        if (strcmp(node->information[i].key, key) == 0 &&
            dbp_run_whole_value(trace->run, &node->information[i], value, sizeof value) == 0)
            return value;
    return "absent";
}

static void texts_are_kept_up_to_their_limits_and_refused_past_them(void **state)
{
    (void)state;
    char *text = calloc(PARSEC_PROF_MAX_INFORMATION + 2, 1);
    memset(text, 'x', PARSEC_PROF_MAX_INFORMATION + 1);
    const char *name = text + PARSEC_PROF_MAX_INFORMATION + 1 - PARSEC_PROF_MAX_NAME;
    assert_int_equal(parsec_prof_add_information("early", "kept"), 0);
    start_trace();
    assert_int_equal(parsec_prof_add_information("long", text), -E2BIG);
    assert_int_equal(parsec_prof_add_information("long", text + 1), 0);
    assert_int_equal(parsec_prof_add_information(NULL, ""), -EINVAL);
    assert_int_equal(plain_type(name - 1), -E2BIG);
    assert_contains(parsec_prof_last_error(), "4095");
    assert_true(plain_type(name) > 0);
    assert_int_equal(parsec_prof_string(name - 1), -E2BIG);
    assert_int_equal(parsec_prof_string(""), 0);
    assert_true(parsec_prof_string(name) > 0 &&
                parsec_prof_string(name) == parsec_prof_string(name));
    assert_null(parsec_prof_stream_open(name - 1, PARSEC_PROF_STREAM_WORKER, 0));
    assert_int_equal(parsec_prof_type("big", PARSEC_PROF_ROLE_NONE, "a{char[65536]};b{int}"),
                     -EINVAL);
    assert_int_equal(parsec_prof_type("odd", PARSEC_PROF_ROLE_COUNTERS, "a{double}"), -EINVAL);
    const trace_t *trace = finish_trace();
    assert_string_equal(rank_information(trace, "early"), "kept");
    assert_true(strcmp(rank_information(trace, "long"), text + 1) == 0);
    free(text);
}

static void define_too_many(void)
{
    int key = 0, last = 0;
    for (int i = 0; key >= 0; i++) {
        char name[32];
        snprintf(name, sizeof name, "%d", i);
        last = key;
        key = plain_type(name);
    }
    assert_true(last == PARSEC_PROF_MAX_TYPES && key == -E2BIG);
    start_trace();
    record_spans(last, 0, 1);
    parsec_prof_fini();
}

static void the_last_type_works_and_one_more_is_refused(void **state)
{
    (void)state;
    assert_int_equal(in_child(define_too_many), 0);
    assert_int_equal(nth(read_trace(TRACE), DBP_ITEM_SPAN, 0)->span.type,
                     PARSEC_PROF_MAX_TYPES - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(threads_that_define_a_name_at_once_get_one_key),
        RECORDER_TEST(another_definition_of_a_name_is_refused_with_both),
        RECORDER_TEST(a_bad_key_is_an_error_that_leaves_the_trace_sound),
        RECORDER_TEST(a_payload_is_exact_at_either_end_and_absent_is_not_zero),
        RECORDER_TEST(payloads_of_every_size_are_copied_to_the_byte),
        RECORDER_TEST(texts_are_kept_up_to_their_limits_and_refused_past_them),
        RECORDER_TEST(the_last_type_works_and_one_more_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
