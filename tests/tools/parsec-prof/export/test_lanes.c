/* Lanes: spans nest on lane 0, never overlap on the others, and take no more lanes than needed. */
#include "tools/parsec-prof/export/events/lanes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

typedef struct {
    int64_t begin, end;
    lane_rule_t rule;
    uint32_t lane, depth;
} span_t;

static void places_each_kind_of_span(void **state)
{
    static const span_t spans[] = {
        {0, 100, LANE_NEST, 0, 0},   {0, 50, LANE_NEST, 0, 1},    {10, 50, LANE_NEST, 0, 2},
        {20, 60, LANE_NEST, 1, 0},   {30, 40, LANE_FLAT, 2, 0},   {50, 50, LANE_NEST, 0, 1},
        {50, 100, LANE_NEST, 0, 1},  {55, 58, LANE_EXTRA, 2, 0},  {60, 200, LANE_NEST, 1, 0},
        {100, 110, LANE_FLAT, 0, 0}, {120, 130, LANE_EXTRA, 2, 0}};
    lanes_t lanes = {0};
    (void)state;
    for (const span_t *span = spans; span < spans + sizeof spans / sizeof *spans; span++) {
        lane_place_t place = lanes_place(&lanes, span->begin, span->end, 0, span->rule);
        assert_int_equal(place.lane, span->lane);
        assert_int_equal(place.depth, span->depth);
    }
    lanes_free(&lanes);
}

static void keeps_to_its_limits(void **state)
{
    static const struct {
        span_t span;
        uint32_t type;
        bool is_shared;
    } cases[] = {
        {{0, 90, LANE_NEST, 0, 0}, 0, false},        {{1, 80, LANE_NEST, 0, 1}, 0, false},
        {{2, 70, LANE_NEST, 1, 0}, 0, false},        {{3, 60, LANE_NEST, 1, 1}, 0, false},
        {{4, 5, LANE_NEST, 2, 0}, 0, false},         {{6, 7, LANE_NEST, 2, 0}, 0, false},
        {{8, 20, LANE_EXTRA, 3, 0}, 0, false},       {{9, 95, LANE_NEST, 4, 0}, 7, true},
        {{10, 96, LANE_EXTRA, 5, 0}, 8, true},       {{11, 97, LANE_EXTRA, 4, 0}, 7, true},
        {{20, 98, LANE_EXTRA, 3, 0}, 7, false},      {{21, 99, LANE_UNFINISHED, 6, 0}, 0, false},
        {{22, 99, LANE_UNFINISHED, 6, 1}, 0, false}, {{23, 99, LANE_UNFINISHED, 7, 0}, 0, false},
        {{24, 100, LANE_UNFINISHED, 8, 0}, 0, false}};
    lanes_t lanes = {.limits = {.depth = 2, .extra = 1}};
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const span_t *span = &cases[i].span;
        lane_place_t place = lanes_place(&lanes, span->begin, span->end, cases[i].type, span->rule);
        assert_int_equal(place.lane, span->lane);
        assert_int_equal(place.depth, span->depth);
        assert_int_equal(place.is_shared, cases[i].is_shared);
    }
    lanes_free(&lanes);
}

static void check_against_earlier(const span_t *spans, size_t count)
{
    const span_t *span = &spans[count];
    uint32_t enclosing = 0, lower = 0;
    for (const span_t *other = spans; other < span; other++) {
        if (other->end <= span->begin)
            continue;
        lower += other->lane && other->lane < span->lane;
        if (other->lane == span->lane) {
            assert_true(span->lane == 0 && span->end <= other->end);
            enclosing++;
        }
    }
    assert_int_equal(span->depth, enclosing);
    assert_int_equal(lower, span->lane ? span->lane - 1 : 0);
}

static void random_spans_keep_the_rules(void **state)
{
    static span_t spans[3000];
    lanes_t lanes = {0};
    unsigned seed = 6;
    (void)state;
    for (size_t i = 0; i < sizeof spans / sizeof *spans; i++) {
        span_t *span = &spans[i];
        span->begin = (i ? spans[i - 1].begin : -100) + rand_r(&seed) % 3;
        span->end = span->begin + rand_r(&seed) % (i % 7 ? 6 : 200);
        lane_place_t place = lanes_place(&lanes, span->begin, span->end, 0, rand_r(&seed) % 3);
        span->lane = place.lane;
        span->depth = place.depth;
        check_against_earlier(spans, i);
    }
    lanes_free(&lanes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(places_each_kind_of_span),
                                       cmocka_unit_test(keeps_to_its_limits),
                                       cmocka_unit_test(random_spans_keep_the_rules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
