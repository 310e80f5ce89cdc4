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
        "pins = \"a b\"\n",
        "pins = 'a b'  # it's quoted\n",
        "# \u201ccaf\xe9\u201d\npins = a b # \u00a0\n",
        "pins = a b# comment\n",
        "pins = old\npins = a b\n# pins = x\n  // pins = y\n",
        "/* one\npins = x\n*/ /**/ pins = a b\n/* pins = y\npins = z",
        "!?\n= x\npins = a b",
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

static void utf16_is_refused_with_its_cause(void **state)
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
        pp_config_read(&(pp_config_t){0});
        expect_warning(file_path(), "UTF-16", "save it as UTF-8");
        assert_string_equal(value_of("pins"), "(unset)");
    }
}

static void a_pasted_or_latin1_line_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"pins = \u201ca b\u201d", "curly quotes"},
        {"pins = \u2018a\u2019", "curly quotes"},
        {"pins = \u201da\u201d", "curly quotes"},
        {"pins = \u2019a\u2019", "curly quotes"},
        {"\u00a0pins = a", "no-break space"},
        {"pins \u00a0= a", "no-break space"},
        {"pins = 'a'\u202f", "no-break space"},
        {"pins = a\u200b", "zero-width space"},
        {"\ufeffpins = a", "byte-order mark"},
        {"pins = a\x1a", "Ctrl-Z"},
        {"pins = caf\xe9", "not UTF-8"},
        {"pins = '\xed\xa0\x80'", "not UTF-8"},
        {"pins = \xf4\x90\x80\x80", "not UTF-8"},
        {"pins = \xc0\xaf", "not UTF-8"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[100];
        snprintf(text, sizeof text, "other = '\u201c\u65e5\u00a0'\n%s", cases[i][0]);
        write_file(text);
        pp_config_read(&(pp_config_t){0});
        expect_warning(file_path(), "line 2", cases[i][1]);
        assert_string_equal(value_of("pins"), "(unset)");
        assert_string_equal(value_of("other"), "\u201c\u65e5\u00a0");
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
        TEST(a_pasted_or_latin1_line_is_refused_with_its_cause),
        TEST(utf16_is_refused_with_its_cause),
        TEST(a_line_of_ours_that_is_not_understood_gets_a_warning),
        TEST(a_folder_is_reported_and_a_pipe_not_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
