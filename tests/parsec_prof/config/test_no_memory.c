/* The parameters when allocations fail. The linker routes the library's through this file. */
#include "parsec_prof/config/config.h"
#include "tests/parsec_prof/config/fixture.h"

void *__real_malloc(size_t size), *__real_realloc(void *old, size_t size);
void *__wrap_malloc(size_t size), *__wrap_realloc(void *old, size_t size);

static int allowed = INT_MAX; /* allocations that will still succeed */
static char long_text[40000];

void *__wrap_malloc(size_t size)
{
    return allowed-- > 0 ? __real_malloc(size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
    return allowed-- > 0 ? __real_realloc(old, size) : NULL;
}

static void ordinary_sources_need_no_memory(void **state)
{
    (void)state;
    pp_config_t config;
    allowed = INT_MAX;
    parsec_prof_param_set("profile_label", "mine");
    write_file("profile_keep = 5\n");
    set_variables("PARSEC_MCA_profile_overflow=drop PMI_RANK=1");
    allowed = 0;
    pass_arguments("--mca profile_filename run");
    pp_config_read(&config);
    assert_string_equal(config.label, "mine");
    assert_string_equal(config.filename, "run");
    assert_true(config.drop && config.keep == 5 && config.rank == 1);
}

static void a_call_that_fails_changes_nothing(void **state)
{
    (void)state;
    allowed = INT_MAX;
    parsec_prof_param_set("pins", "before");
    pass_arguments("--mca profile_keep 1");
    memset(long_text, 'x', sizeof long_text - 1);
    char *argv[] = {"app", "--mca", "profile_keep", "2", long_text, NULL};
    int argc = 5;
    allowed = 0;
    assert_int_equal(parsec_prof_param_set("pins", "after"), -ENOMEM);
    assert_int_equal(parsec_prof_param_take_args(&argc, argv), -ENOMEM);
    assert_int_equal(argc, 5);
    assert_string_equal(value_of("pins"), "before");
    assert_string_equal(value_of("profile_keep"), "1");
}

static void a_long_file_is_read_whole_or_reported(void **state)
{
    (void)state;
    snprintf(long_text, sizeof long_text, "profile_keep = 1\n%30000s\nprofile_keep = 5\n", "");
    write_file(long_text);
    allowed = 0;
    assert_int_equal(parsec_prof_param_get("profile_keep", NULL, 0), -ENOMEM);
    pp_config_t config;
    for (int successes = 0; allowed = successes, pp_config_read(&config), allowed < 0;
         successes++) {
        expect_warning("cannot read", file_path(), "memory");
        assert_int_equal(config.keep, UINT_MAX);
    }
    assert_int_equal(config.keep, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ordinary_sources_need_no_memory),
        TEST(a_call_that_fails_changes_nothing),
        TEST(a_long_file_is_read_whole_or_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
