/* Gives each test an empty environment, an empty home folder, and a log of the warnings. */
#ifndef TESTS_CONFIG_FIXTURE_H
#define TESTS_CONFIG_FIXTURE_H

#include <errno.h>
#include <parsec_prof.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
#define COUNT(array) (sizeof(array) / sizeof *(array))

int set_up(void **state);
int tear_down(void **state);

const char *file_path(void);
void write_file(const char *text);
void write_bytes(const char *bytes, size_t length);

/* Sets variables that are written as "A=1 B=2". */
void set_variables(const char *assignments);

/* Passes "app WORDS..." to parsec_prof_param_take_args(), and returns the words that it leaves. */
const char *pass_arguments(const char *words);

/* A parameter's value, or "(unset)". */
const char *value_of(const char *name);

/* Checks that there was one warning since the last check, and that it has each of the parts. */
#define expect_warning(...) check_warning((const char *[]){__VA_ARGS__, NULL})
void check_warning(const char *const *parts);

#endif
