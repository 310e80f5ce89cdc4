/* Arrays that outgrow the memory that they may take. */
#include "base/storage/paged.h"
#include "base/threads/thread.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MEGABYTE = 1 << 20, PAGE = 4096 };

static long resident_megabytes_of_files(void)
{
    char line[256];
    long kilobytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    assert_non_null(status);
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "RssFile:", 8) || !strncmp(line, "RssShmem:", 9))
            kilobytes += strtol(strchr(line, ':') + 1, NULL, 10);
    fclose(status);
    return kilobytes >> 10;
}

static void an_array_keeps_its_bytes_when_it_moves_to_a_file(void **state)
{
    (void)state;
    size_t size = 0;
    unsigned char *bytes = NULL;
    for (size_t megabytes = 1; megabytes < 600; megabytes += 149) {
        assert_non_null(bytes = pp_paged_grow(bytes, megabytes * MEGABYTE, NULL));
        for (; size < megabytes * MEGABYTE; size += PAGE) {
            assert_int_equal(bytes[size], 0);
            bytes[size] = (unsigned char)(size / PAGE % 251);
        }
    }
    for (size_t at = 0; at < size; at += PAGE)
        assert_int_equal(bytes[at], at / PAGE % 251);
    for (int tries = 0; tries < 1000 && resident_megabytes_of_files() > 256; tries++)
        pp_sleep(10 * PP_MILLISECOND);
    assert_in_range(resident_megabytes_of_files(), 0, 256);
    pp_paged_free(bytes);
}

static void a_missing_folder_leaves_the_array_as_it_was(void **state)
{
    (void)state;
    char *bytes = pp_paged_grow(NULL, 10, "no such folder");
    assert_non_null(bytes);
    bytes[9] = 'x';
    assert_null(pp_paged_grow(bytes, (size_t)600 * MEGABYTE, "no such folder"));
    assert_int_equal(errno, ENOENT);
    assert_int_equal(bytes[9], 'x');
    pp_paged_free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_keeps_its_bytes_when_it_moves_to_a_file),
        cmocka_unit_test(a_missing_folder_leaves_the_array_as_it_was)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
