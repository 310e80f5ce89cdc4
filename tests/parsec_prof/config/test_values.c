/* What each parameter takes, and the warnings for what it does not. */
#include "parsec_prof/config/config.h"
#include "tests/parsec_prof/config/fixture.h"

static pp_config_t config;

static const pp_config_t *with(const char *name, const char *value)
{
    assert_int_equal(parsec_prof_param_set(name, value), 0);
    pp_config_read(&config);
    return &config;
}

static void defaults(void **state)
{
    (void)state;
    pp_config_read(&config);
    assert_string_equal(config.filename, "");
    assert_string_equal(config.label, "config_values");
    assert_string_equal(config.traced_ranks, "");
    assert_false(config.drop);
    assert_int_equal(config.compression, PP_COMPRESSION_AUTO);
    assert_int_equal(config.live, PP_LIVE_AUTO);
    assert_int_equal(config.keep, UINT_MAX);
    assert_int_equal(config.ring_size, 1 << 20);
    assert_int_equal(config.flush_period, 1000000000);
    assert_int_equal(config.io_cores[0], PP_IO_CORE_AUTO);
    assert_true(config.cycle_counter);
}

static void good_values(void **state)
{
    (void)state;
    assert_true(with("profile_overflow", " DROP ")->drop);
    assert_false(with("profile_overflow", "")->drop);
    assert_int_equal(with("profile_compression", "on")->compression, PP_COMPRESSION_ON);
    assert_int_equal(with("profile_compression", "Off")->compression, PP_COMPRESSION_OFF);
    assert_int_equal(with("profile_live_dir", "none")->live, PP_LIVE_NONE);
    assert_int_equal(with("profile_live_dir", "/dev/shm")->live, PP_LIVE_FOLDER);
    assert_string_equal(config.live_folder, "/dev/shm");
    assert_int_equal(with("profile_keep", "0")->keep, 0);
    assert_int_equal(with("profile_buffer_size", "8K")->ring_size, 8192);
    assert_int_equal(with("profile_buffer_size", "8193")->ring_size, 16384);
    assert_int_equal(with("profile_buffer_size", "1G")->ring_size, 1 << 30);
    assert_int_equal(with("profile_flush_period", "2.5ms")->flush_period, 2500000);
    assert_int_equal(with("profile_io_core", "any")->io_cores[9], PP_IO_CORE_ANY);
    assert_memory_equal(with("profile_io_core", "3")->io_cores, ((int[]){3, 3}), 2 * sizeof(int));
    assert_memory_equal(with("profile_io_core", "7,2-3")->io_cores, ((int[]){2, 3, 7, 2}),
                        4 * sizeof(int));
    assert_int_equal(with("profile_io_threads", "64")->io_threads, 64);
    assert_false(with("profile_topology", "off")->topology);
    assert_false(with("profile_clock", "monotonic")->cycle_counter);
}

static void file_names(void **state)
{
    (void)state;
    setenv("HOME", "/home/ada", 1);
    assert_string_equal(with("profile_filename", "<none>")->filename, "");
    assert_string_equal(with("profile_filename", "<app>")->filename, "config_values");
    assert_string_equal(with("profile_filename", "a b/<app>.1")->filename, "a b/config_values.1");
    assert_string_equal(with("profile_filename", "~/out/")->filename,
                        "/home/ada/out/config_values");
}

static void a_long_path_is_refused_and_a_long_label_cut(void **state)
{
    (void)state;
    char text[6001] = "";
    for (size_t i = 0; i + 1 < sizeof text; i += 2)
        memcpy(text + i, "\u00e9", 3);
    assert_int_equal(strlen(with("profile_label", text)->label), 254);
    setenv("PARSEC_MCA_profile_filename", text, 1);
    pp_config_read(&config);
    expect_warning("profile_filename", "...\"", "under 4000 bytes");
    assert_string_equal(config.filename, "");
}

static void only_the_listed_ranks_record(void **state)
{
    (void)state;
    with("profile_filename", "run");
    parsec_prof_set_rank(5, 8, NULL);
    assert_string_equal(with("profile_ranks", "0,4-7")->filename, "run");
    assert_string_equal(with("profile_ranks", "0,6-7")->filename, "");
    assert_string_equal(config.traced_ranks, "0,6-7");
    assert_string_equal(with("profile_ranks", "all")->filename, "run");
}

static void a_bad_value_gets_one_warning_and_the_default(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"profile_overflow", "dropp", "block or drop"},
        {"profile_compression", "zstd", "auto, on or off"},
        {"profile_max_size", "1K", "at least 64K"},
        {"profile_keep", "-1", "0 to 1000"},
        {"profile_keep", "1001", "0 to 1000"},
        {"profile_ranks", "3-1", "0,4-7"},
        {"profile_buffer_size", "8191", "8K to 1G"},
        {"profile_buffer_size", "1025M", "8K to 1G"},
        {"profile_flush_period", "5", "with its unit"},
        {"profile_flush_period", "-1s", "1ms to 24h"},
        {"profile_io_core", "-1", "auto, any or"},
        {"profile_io_core", "3,1024", "below 1024"},
        {"profile_io_threads", "0", "1 to 64"},
        {"profile_io_threads", "65", "1 to 64"},
        {"profile_topology", "on", "auto, start or off"},
        {"profile_clock", "tsc", "auto or monotonic"},
    };
    pp_config_t clean;
    pp_config_read(&clean);
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *name = cases[i][0], *value = cases[i][1], *choices = cases[i][2];
        assert_int_equal(parsec_prof_param_set(name, value), -EINVAL);
        assert_int_equal(parsec_prof_param_set_default(name, value), -EINVAL);
        assert_non_null(strstr(parsec_prof_last_error(), choices));

        char line[128];
        snprintf(line, sizeof line, "# tuning\n%s = %s\n", name, value);
        write_file(line);
        pp_config_read(&config);
        expect_warning(name, value, choices, file_path(), "line 2");
        assert_memory_equal(&config, &clean, sizeof config);
    }
}

static void a_bad_value_gives_way_to_the_hosts_default(void **state)
{
    (void)state;
    parsec_prof_param_set_default("profile_keep", "7");
    set_variables("PARSEC_MCA_profile_keep=3\r");
    pp_config_read(&config);
    expect_warning("PARSEC_MCA_profile_keep in the environment", "3\\x0d", "Going on with 7");
    assert_int_equal(config.keep, 7);
}

static void near_misses_get_a_hint(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--mca profile_filenam x", "did you mean profile_filename?"},
        {"--mca profile_file x", "did you mean profile_filename?"},
        {"--mca PROFILE-KEEP 1", "did you mean profile_keep?"},
        {"--mca pnis papi", "did you mean pins?"},
        {"--mca pins_papi_events x", "did you mean pins_papi_event?"},
        {"--mca pins=papi", "write --mca pins VALUE"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        parsec_prof_param_take_args(NULL, NULL);
        pass_arguments(cases[i][0]);
        pp_config_read(&config);
        expect_warning("on the command line", cases[i][1]);
    }
}

static void the_names_of_parsec_and_of_modules_draw_no_complaint(void **state)
{
    (void)state;
    write_file("profile_keys = 9\nprofile_buffer_pages = 9\nprofile_file_resize = 9\n"
               "profile_dot = g\nprofile_rusage = 1\npins_papi = 1\npins_mine_depth = 3\n"
               "mca_sched = lfq\nmca_device = cuda\nruntime_num_cores\nnot a setting\n");
    assert_int_equal(with("pins", "papi")->keep, UINT_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(defaults),
        TEST(good_values),
        TEST(file_names),
        TEST(a_long_path_is_refused_and_a_long_label_cut),
        TEST(only_the_listed_ranks_record),
        TEST(a_bad_value_gets_one_warning_and_the_default),
        TEST(a_bad_value_gives_way_to_the_hosts_default),
        TEST(near_misses_get_a_hint),
        TEST(the_names_of_parsec_and_of_modules_draw_no_complaint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
