/* The contracts of reader.h that no tool relies on, with the golden traces. */
#include <errno.h>
#include <parsec_prof/reader.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char *const traces[] = {GOLDEN "/golden-1.prof", GOLDEN "/golden-0.prof"};

static void count_failure(dbp_level_t level, const char *text, void *count)
{
    (void)text;
    *(int *)count += level == DBP_LEVEL_FAILURE;
}

static int find_with(const dbp_options_t *options)
{
    dbp_inputs_t *inputs;
    int status = dbp_inputs_find(2, traces, options, &inputs);
    assert_true((status < 0) == !inputs);
    dbp_inputs_free(inputs);
    return status;
}

static void options_of_other_versions(void **state)
{
    (void)state;
    int failures = 0;
    struct {
        dbp_options_t known;
        uint64_t later;
    } options = {{.size = sizeof options, .message = count_failure, .context = &failures}, 0};
    assert_int_equal(find_with(&options.known), 0);
    options.later = 1;
    assert_int_equal(find_with(&options.known), -EINVAL);
    options.known.size = sizeof options.known;
    options.known.align = DBP_ALIGN_IF_NEEDED + 1;
    assert_int_equal(find_with(&options.known), -EINVAL);
    options.known.size = offsetof(dbp_options_t, align);
    assert_int_equal(find_with(&options.known), 0);
    assert_int_equal(failures, 2);
}

static void counts_agree_with_the_lists(const dbp_run_t *run)
{
    size_t types = dbp_run_nb_types(run), strings = dbp_run_nb_strings(run);
    size_t counters = dbp_run_nb_counters(run);
    assert_true(dbp_run_nb_nodes(run) == 2 && dbp_run_node(run, 1) && !dbp_run_node(run, 2));
    assert_true(dbp_run_type(run, types - 1) && !dbp_run_type(run, types));
    assert_true(dbp_run_string(run, strings - 1) && !dbp_run_string(run, strings));
    assert_true(dbp_run_counter(run, counters - 1) && !dbp_run_counter(run, counters));
}

static void a_value_needs_room_for_its_zero(const dbp_run_t *run)
{
    const dbp_information_t *pair = dbp_run_node(run, 0)->information;
    char *value = malloc(pair->whole_length + 1);
    assert_int_equal(dbp_run_whole_value(run, pair, value, pair->whole_length), -ERANGE);
    assert_int_equal(dbp_run_whole_value(run, pair, value, pair->whole_length + 1), 0);
    assert_int_equal(strlen(value), pair->whole_length);
    free(value);
}

static void lists_and_values(void **state)
{
    (void)state;
    int failures = 0;
    dbp_options_t options = {
        .size = sizeof options, .message = count_failure, .context = &failures};
    dbp_inputs_t *inputs;
    dbp_run_t *run;
    assert_int_equal(dbp_version(), PARSEC_PROF_VERSION);
    assert_int_equal(dbp_inputs_find(2, traces, &options, &inputs), 0);
    assert_string_equal(dbp_inputs_path(inputs, 0, 0), traces[1]);
    assert_string_equal(dbp_inputs_path(inputs, 0, 1), traces[0]);
    assert_true(!dbp_inputs_path(inputs, 0, 2) && !dbp_inputs_path(inputs, 1, 0));
    assert_int_equal(dbp_run_open(inputs, DBP_ONLY_RUN, &run), 0);
    counts_agree_with_the_lists(run);
    a_value_needs_room_for_its_zero(run);
    assert_int_equal(failures, 1);
    dbp_run_close(run);
    dbp_inputs_free(inputs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(options_of_other_versions),
                                       cmocka_unit_test(lists_and_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
