/* When a trace gets the topology. It is loaded once in a process, so each trace has its own. */
#include "tests/parsec_prof/recorder/support.h"

#include <signal.h>

static void finish(void)
{
    start_trace();
    parsec_prof_fini();
}

static void get_killed(void)
{
    start_trace();
    raise(SIGKILL);
}

static void finish_twice_and_last_without(void)
{
    finish();
    set("profile_topology", "off");
    finish();
}

static bool has_topology(void (*run)(void))
{
    in_child(run);
    const dbp_node_t *node = dbp_run_node(read_trace(TRACE)->run, 0);
    for (size_t i = 0; i < node->nb_information; i++)
        if (strcmp(node->information[i].key, "HWLOC-XML") == 0)
            return strstr(node->information[i].value, "<topology") != NULL;
    return false;
}

static void a_finished_run_has_it(void **state)
{
    (void)state;
    assert_int_equal(has_topology(finish), WITH_HWLOC);
}

static void a_killed_run_has_it(void **state)
{
    (void)state;
    assert_int_equal(has_topology(get_killed), WITH_HWLOC);
}

static void it_can_be_left_out(void **state)
{
    (void)state;
    assert_false(has_topology(finish_twice_and_last_without));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(a_finished_run_has_it),
        RECORDER_TEST(a_killed_run_has_it),
        RECORDER_TEST(it_can_be_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
