/* The parameter file reads the same however it was typed and saved. */
#include "parsec_prof/config/config.h"
#include "tests/parsec_prof/config/fixture.h"

#include <sys/stat.h>
#include <uchar.h>

static void spellings_of_one_setting(void **state)
{
    (void)state;
    static const char *const files[] = {
        "pins=a b",
        "pins = a b\r\nother = c\r\n",
        "other = c\rpins = a b\r",
        "\ufeffpins = a b\n",
        "\n \t pins\t =  a b \t\n\n",
        "\u00a0pins\u00a0=\u00a0a b\u00a0\n",
        "pins = \"a b\"\n",
        "pins = 'a b'  # it's quoted\n",
        "pins = \u201ca b\u201d\r\n",
        "pins = a b# comment\n",
        "pins = old\npins = a b\n# pins = x\n  // pins = y\n",
        "/* one\npins = x\n*/ /**/ pins = a b\n/* pins = y\npins = z",
        "!?\n= x\npins = a b\x1a",
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        write_file(files[i]);
        assert_string_equal(value_of("pins"), "a b");
    }
}

static void values_keep_what_is_theirs(void **state)
{
    (void)state;
    write_file("a = \" x#1 \"\nb = /tmp//x/*y\nc = S*:perf::X:u=1\nd = it's\ne =\nf = 'x','y'\n");
    assert_string_equal(value_of("a"), " x#1 ");
    assert_string_equal(value_of("b"), "/tmp//x/*y");
    assert_string_equal(value_of("c"), "S*:perf::X:u=1");
    assert_string_equal(value_of("d"), "it's");
    assert_string_equal(value_of("e"), "");
    assert_string_equal(value_of("f"), "'x','y'");
}

static void utf16_of_either_order_with_or_without_a_mark(void **state)
{
    (void)state;
    static const char16_t text[] = u"\ufeffpins = \u00e9\u65e5\U0001f600\r\n";
    for (int variant = 0; variant < 4; variant++) {
        size_t big = variant & 1, length = 0;
        char bytes[sizeof text];
        for (const char16_t *unit = text + variant / 2; *unit; unit++, length += 2) {
            bytes[length + big] = (char)*unit;
            bytes[length + !big] = (char)(*unit >> 8);
        }
        write_bytes(bytes, length);
        assert_string_equal(value_of("pins"), "\u00e9\u65e5\U0001f600");
    }
}

static void a_line_of_ours_that_is_not_understood_gets_a_warning(void **state)
{
    (void)state;
    static const char *const files[] = {
        "\r\nprofile_keep 5\r\n",          "\nprofile_keep: 5\n",
        "\n--mca profile_keep 5\n",        "\nexport PARSEC_MCA_profile_keep=5\n",
        "\nPARSEC_MCA_profile_keep = 5\n",
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        pp_config_t config;
        write_file(files[i]);
        pp_config_read(&config);
        expect_warning(file_path(), "line 2", " profile_keep");
        assert_int_equal(config.keep, UINT_MAX);
    }
}

static void a_folder_is_reported_and_a_pipe_not_waited_for(void **state)
{
    (void)state;
    pp_config_t config;
    assert_int_equal(mkdir(file_path(), 0700), 0);
    pp_config_read(&config);
    expect_warning("cannot read", file_path(), "directory");
    assert_int_equal(remove(file_path()), 0);
    assert_int_equal(mkfifo(file_path(), 0600), 0);
    assert_string_equal(value_of("pins"), "(unset)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(spellings_of_one_setting),
        TEST(values_keep_what_is_theirs),
        TEST(utf16_of_either_order_with_or_without_a_mark),
        TEST(a_line_of_ours_that_is_not_understood_gets_a_warning),
        TEST(a_folder_is_reported_and_a_pipe_not_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
