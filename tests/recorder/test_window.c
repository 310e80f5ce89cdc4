/* Which types the budget chooses from a chunk of joint records. */
#include "parsec_prof/budget/window.h"
#include "parsec_prof/format/joint.h"
#include "parsec_prof/format/words.h"
#include "tests/recorder/support.h"

#include <stdlib.h>

enum { TASK = 5, NB_TASKS = 100, EVENT_TICKS = 10 };

/* The first type that a budget of 1% throttles among tasks of this length, or 0. */
static int first_chosen(uint64_t length)
{
    uint64_t words[2 * NB_TASKS * PP_WORD_OVERHEAD], *at = words;
    pp_word_state_t last = {0};
    for (uint64_t id = 0; id < NB_TASKS; id++) {
        at = pp_words_put(at, &last, PP_ENTER, TASK, 0, id, last.time + 1, 0);
        at = pp_words_put(at, &last, PP_LEAVE, TASK, 0, id, last.time + length, 0);
    }
    pp_window_t *window = pp_window_new(0.01, EVENT_TICKS);
    assert_non_null(window);
    int type = *pp_window_weigh(window, words, at);
    free(window);
    return type;
}

static void entering_and_leaving_cost_a_task_two_events(void **state)
{
    (void)state;
    assert_int_equal(first_chosen(190 * EVENT_TICKS), TASK);
    assert_int_equal(first_chosen(210 * EVENT_TICKS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entering_and_leaving_cost_a_task_two_events)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
