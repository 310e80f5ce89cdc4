/* Which types the budget chooses from a chunk of joint records. */
#include "parsec_prof/budget/budget.h"
#include "parsec_prof/format/joint.h"
#include "parsec_prof/format/words.h"
#include "tests/parsec_prof/recorder/support.h"

#include <stdlib.h>

enum { TASK = 5, OUTER = 6, NB_TASKS = 600, EVENT_TICKS = 10 };

static uint64_t *put_switch(uint64_t *at, pp_word_state_t *last, unsigned kind, uint64_t id,
                            bool is_outermost, uint64_t ticks)
{
    at = pp_words_put(at, last, kind, TASK, 0, id, last->time + ticks, PP_OTHER_WORDS);
    at[PP_OTHER_ID] = is_outermost ? 0 : id - 1;
    at[PP_OTHER_TYPE] = is_outermost ? OUTER : TASK;
    return at + PP_OTHER_WORDS;
}

/* The first type that a budget of 1% throttles, or 0. Tasks run `depth` inside one another, each
 * for `length` ticks of its own. */
static int first_chosen(uint64_t depth, uint64_t length)
{
    static uint64_t words[2 * NB_TASKS * (PP_WORD_OVERHEAD + PP_OTHER_WORDS)];
    uint64_t *at = words;
    pp_word_state_t last = {0};
    for (uint64_t first = 0; first < NB_TASKS; first += depth) {
        for (uint64_t level = 0; level < depth; level++)
            at = put_switch(at, &last, PP_ENTER, first + level, level == 0, 1);
        for (uint64_t level = depth; level-- > 0;)
            at = put_switch(at, &last, PP_LEAVE, first + level, level == 0, length);
    }
    pp_window_t *window = pp_window_new(0.01, EVENT_TICKS);
    assert_non_null(window);
    int type = *pp_window_weigh(window, words, at);
    free(window);
    return type;
}

static void a_task_is_two_events_against_its_own_time_at_any_depth(void **state)
{
    (void)state;
    static const uint64_t depths[] = {1, 20, 300};
    for (size_t i = 0; i < sizeof depths / sizeof *depths; i++) {
        assert_int_equal(first_chosen(depths[i], 190 * EVENT_TICKS), TASK);
        assert_int_equal(first_chosen(depths[i], 210 * EVENT_TICKS), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_is_two_events_against_its_own_time_at_any_depth)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
