/* Which source wins, and what happens to a command line. */
#include "parsec_prof/config/config.h"
#include "tests/parsec_prof/config/fixture.h"

#include <pthread.h>

static void each_source_beats_those_below_it(void **state)
{
    (void)state;
    assert_string_equal(value_of("pins"), "(unset)");
    parsec_prof_param_set_default("pins", "default");
    assert_string_equal(value_of("pins"), "default");
    write_file("pins = file\n");
    assert_string_equal(value_of("pins"), "file");
    set_variables("PARSEC_MCA_pins=environment");
    assert_string_equal(value_of("pins"), "environment");
    pass_arguments("--mca pins arguments");
    assert_string_equal(value_of("pins"), "arguments");
    parsec_prof_param_set("pins", "first");
    parsec_prof_param_set("pins", "second");
    assert_string_equal(value_of("pins"), "second");
    parsec_prof_param_set("pins", NULL);
    assert_string_equal(value_of("pins"), "arguments");

    parsec_prof_param_set_sources(PARSEC_PROF_SOURCE_ENVIRONMENT | PARSEC_PROF_SOURCE_FILE);
    assert_string_equal(value_of("pins"), "environment");
    parsec_prof_param_set_sources(PARSEC_PROF_SOURCE_FILE);
    assert_string_equal(value_of("pins"), "file");
    parsec_prof_param_set_sources(0);
    assert_string_equal(value_of("pins"), "default");
}

static void an_empty_value_hides_weaker_sources(void **state)
{
    (void)state;
    write_file("pins = papi\n");
    set_variables("PARSEC_MCA_pins=");
    assert_string_equal(value_of("pins"), "");
}

static void get_behaves_like_snprintf_and_keeps_errno(void **state)
{
    (void)state;
    char small[7];
    pass_arguments("--mca other abcd --mca other efgh");
    errno = EXDEV;
    assert_int_equal(parsec_prof_param_get("other", NULL, 0), 9);
    assert_int_equal(parsec_prof_param_get("other", small, sizeof small), 9);
    assert_string_equal(small, "abcd,e");
    assert_int_equal(parsec_prof_param_get("othe", small, sizeof small), -ENOENT);
    assert_int_equal(parsec_prof_param_get(NULL, small, sizeof small), -EINVAL);
    assert_int_equal(parsec_prof_param_get("other", NULL, 1), -EINVAL);
    assert_int_equal(errno, EXDEV);
}

static void only_our_pairs_are_removed(void **state)
{
    (void)state;
    assert_string_equal(
        pass_arguments("-n 4 --mca pins papi --mca mca_sched lfq -mca profile_dot g "
                       "--gmca pins_papi_event X --mca profile_filename run in"),
        "-n 4 --mca mca_sched lfq in");
    assert_string_equal(value_of("mca_sched"), "lfq");
    assert_string_equal(value_of("profile_dot"), "g");
    assert_string_equal(value_of("pins_papi_event"), "X");
}

static void nothing_after_two_dashes_is_read(void **state)
{
    (void)state;
    assert_string_equal(pass_arguments("--mca pins a -- --mca pins b"), "-- --mca pins b");
    assert_string_equal(value_of("pins"), "a");
}

static void a_repeated_list_is_joined_and_another_value_replaced(void **state)
{
    (void)state;
    pass_arguments("--mca pins a --mca profile_keep 1 --mca pins b --mca profile_keep 5");
    assert_string_equal(value_of("pins"), "a,b");
    assert_string_equal(value_of("profile_keep"), "5");
}

static void a_second_library_does_not_undo_the_first(void **state)
{
    (void)state;
    pass_arguments(pass_arguments("--mca pins a --mca other b"));
    assert_string_equal(value_of("pins"), "a");
    assert_string_equal(value_of("other"), "b");
}

static void a_pair_without_a_value_spoils_no_other(void **state)
{
    (void)state;
    assert_string_equal(pass_arguments("--mca profile_keep --mca pins a --mca"), "--mca");
    assert_string_equal(value_of("pins"), "a");
    pp_config_t config;
    pp_config_read(&config);
    expect_warning("profile_keep on the command line", "--mca profile_keep VALUE");
}

static void *set_and_read(void *name)
{
    for (int i = 0; i < 200; i++) {
        char written[16], read[16];
        snprintf(written, sizeof written, "%d", i);
        parsec_prof_param_set(name, written);
        parsec_prof_set_rank(i, -1, written);
        if (parsec_prof_param_get(name, read, sizeof read) < 0 || strcmp(read, written) != 0)
            return name;
        pp_config_t config;
        pp_config_read(&config);
        parsec_prof_param_set(name, NULL);
    }
    return NULL;
}

static void threads_can_set_and_read_at_once(void **state)
{
    (void)state;
    char *names[] = {"pins", "profile_keep", "profile_label", "other"};
    pthread_t threads[COUNT(names)];
    for (size_t i = 0; i < COUNT(names); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, set_and_read, names[i]), 0);
    for (size_t i = 0; i < COUNT(names); i++) {
        void *misread;
        pthread_join(threads[i], &misread);
        assert_null(misread);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_source_beats_those_below_it),
        TEST(an_empty_value_hides_weaker_sources),
        TEST(get_behaves_like_snprintf_and_keeps_errno),
        TEST(only_our_pairs_are_removed),
        TEST(nothing_after_two_dashes_is_read),
        TEST(a_repeated_list_is_joined_and_another_value_replaced),
        TEST(a_second_library_does_not_undo_the_first),
        TEST(a_pair_without_a_value_spoils_no_other),
        TEST(threads_can_set_and_read_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
