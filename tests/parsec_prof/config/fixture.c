/* What the tests of the parameters share. A warning that no test expected fails that test. */
#include "tests/parsec_prof/config/fixture.h"

#include <sys/stat.h>
#include <unistd.h>

static char home[64], folder[96], path[128], warning[2048];
static int nb_warnings;

static void note_warning(const char *message, void *context)
{
    (void)context;
    snprintf(warning, sizeof warning, "%s", message);
    nb_warnings++;
}

int set_up(void **state)
{
    (void)state;
    snprintf(home, sizeof home, "/tmp/parsec_prof_home_XXXXXX");
    assert_non_null(mkdtemp(home));
    snprintf(folder, sizeof folder, "%s/.parsec", home);
    snprintf(path, sizeof path, "%s/mca-params.conf", folder);
    clearenv();
    setenv("HOME", home, 1);
    for (size_t i = 0; parsec_prof_param_describe(i); i++) {
        parsec_prof_param_set(parsec_prof_param_describe(i)->name, NULL);
        parsec_prof_param_set_default(parsec_prof_param_describe(i)->name, NULL);
    }
    parsec_prof_param_take_args(NULL, NULL);
    parsec_prof_param_set_sources(PARSEC_PROF_SOURCE_ALL);
    parsec_prof_set_rank(-1, -1, NULL);
    parsec_prof_set_warning_handler(note_warning, NULL);
    nb_warnings = 0;
    return mkdir(folder, 0700);
}

int tear_down(void **state)
{
    (void)state;
    remove(path);
    rmdir(folder);
    rmdir(home);
    if (nb_warnings)
        fail_msg("unexpected warning: %s", warning);
    return 0;
}

const char *file_path(void)
{
    return path;
}

void write_bytes(const char *bytes, size_t length)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

void write_file(const char *text)
{
    write_bytes(text, strlen(text));
}

void set_variables(const char *assignments)
{
    char copy[1024], *rest = copy;
    snprintf(copy, sizeof copy, "%s", assignments);
    for (char *value; (value = strsep(&rest, " ")) && *value;) {
        const char *name = strsep(&value, "=");
        assert_int_equal(setenv(name, value ? value : "", 1), 0);
    }
}

const char *pass_arguments(const char *words)
{
    static char left[1024];
    char copy[1024], *rest = copy, *argv[64];
    int argc = 0;
    snprintf(copy, sizeof copy, "app %s", words);
    while ((argv[argc] = strsep(&rest, " ")))
        argc++;
    assert_int_equal(parsec_prof_param_take_args(&argc, argv), 0);
    assert_string_equal(argv[0], "app");
    assert_null(argv[argc]);
    left[0] = '\0';
    for (int i = 1, used = 0; i < argc; i++)
        used += snprintf(left + used, sizeof left - used, "%s%s", i > 1 ? " " : "", argv[i]);
    return left;
}

const char *value_of(const char *name)
{
    static char value[256];
    int length = parsec_prof_param_get(name, value, sizeof value);
    if (length == -ENOENT)
        return "(unset)";
    assert_int_equal(length, strlen(value));
    return value;
}

void check_warning(const char *const *parts)
{
    assert_int_equal(nb_warnings, 1);
    nb_warnings = 0;
    for (; *parts; parts++)
        if (!strstr(warning, *parts))
            fail_msg("\"%s\" is not in: %s", *parts, warning);
}
