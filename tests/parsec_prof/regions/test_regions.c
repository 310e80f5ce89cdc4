/* What the calls of parsec_prof/region.h return, at their limits and on many threads. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <errno.h>
#include <parsec_prof/pins.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NB_THREADS = 8, NB_NAMES = 2000, NB_FIBERS = 500 };

static char folder[] = "/tmp/parsec_prof-regions-XXXXXX";
static _Atomic int nb_warnings;

static void count_warning(const char *message, void *context)
{
    (void)message, (void)context;
    nb_warnings++;
}

static int start(void **state)
{
    (void)state;
    nb_warnings = 0;
    return parsec_prof_pins_init(0);
}

static int stop(void **state)
{
    (void)state;
    char path[4096];
    parsec_prof_pins_fini();
    parsec_prof_trace_path(path, sizeof path);
    return unlink(path);
}

static uint64_t count_events(void)
{
    parsec_prof_stats_t stats = {.size = sizeof stats};
    parsec_prof_flush();
    parsec_prof_trace_stats(&stats);
    return stats.written;
}

static void on_threads(void *(*run)(void *), void *arguments, size_t size)
{
    pthread_t threads[NB_THREADS];
    for (size_t i = 0; i < NB_THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run, (char *)arguments + i * size), 0);
    for (size_t i = 0; i < NB_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void bad_names_and_handles_are_refused(void **state)
{
    (void)state;
    static char too_long[PARSEC_PROF_MAX_NAME + 2];
    memset(too_long, 'x', sizeof too_long - 1);
    errno = EDOM;
    assert_int_equal(parsec_prof_region_begin("outer"), 0);
    assert_int_equal(parsec_prof_region_begin(NULL), -EINVAL);
    assert_int_equal(parsec_prof_region_begin(""), -EINVAL);
    assert_int_equal(parsec_prof_region_begin(too_long), -E2BIG);
    assert_int_equal(parsec_prof_region_end(too_long), -E2BIG);
    assert_int_equal(parsec_prof_region_end(NULL), -EINVAL);
    assert_int_equal(parsec_prof_region_enter(0), -EINVAL);
    assert_int_equal(parsec_prof_region_leave(0), -EINVAL);
    assert_int_equal(parsec_prof_region_enter(PARSEC_PROF_MAX_TYPES + 1), -EINVAL);
    assert_int_equal(parsec_prof_region_define(NULL), -EINVAL);
    assert_int_equal(parsec_prof_region_end("outer"), 0);
    assert_int_equal(errno, EDOM);
    assert_int_equal(nb_warnings, 1);
    assert_int_equal(count_events(), 2);
}

static void names_that_differ_in_one_byte_are_apart(void **state)
{
    (void)state;
    char name[41] = "";
    int last = 0;
    for (size_t length = 1; length < sizeof name; length++)
        for (size_t at = 0; at < length; at++) {
            memset(name, 'a', length);
            name[at] = 'b';
            int region = parsec_prof_region(name);
            assert_true(region > last);
            assert_int_equal(parsec_prof_region_find(name, length), last = region);
            assert_int_equal(parsec_prof_region_enter(region), 0);
            assert_int_equal(parsec_prof_region_end(name), 0);
        }
}

static void *define_all(void *result)
{
    for (int i = 0; i < NB_NAMES; i++) {
        char name[40];
        snprintf(name, sizeof name, i % 2 ? "%d" : "a longer name, %d, with an end", i);
        parsec_prof_region_begin(name);
        ((int *)result)[i] = parsec_prof_region(name);
        parsec_prof_region_end(name);
    }
    return NULL;
}

static void threads_agree_on_names(void **state)
{
    (void)state;
    static int handles[NB_THREADS][NB_NAMES];
    on_threads(define_all, handles, sizeof *handles);
    for (int i = 1; i < NB_THREADS; i++)
        assert_memory_equal(handles[0], handles[i], sizeof *handles);
    assert_int_equal(count_events(), 2 * NB_THREADS * NB_NAMES);
    assert_int_equal(nb_warnings, 0);
}

static void *suspend_fibers(void *fibers)
{
    for (parsec_prof_task_t *task = fibers; task < (parsec_prof_task_t *)fibers + NB_FIBERS;
         task++) {
        parsec_prof_task_begin(task);
        PARSEC_PROF_REGION_BEGIN("outer");
        PARSEC_PROF_REGION_BEGIN("inner");
        parsec_prof_task_suspend(task);
    }
    return NULL;
}

static void *finish_fibers(void *fibers)
{
    for (parsec_prof_task_t *task = fibers; task < (parsec_prof_task_t *)fibers + NB_FIBERS;
         task++) {
        parsec_prof_task_resume(task);
        PARSEC_PROF_REGION_END("inner");
        PARSEC_PROF_REGION_END("outer");
        parsec_prof_task_end(task);
    }
    return NULL;
}

static void many_fibers_keep_their_regions(void **state)
{
    (void)state;
    static parsec_prof_task_t fibers[NB_THREADS * NB_FIBERS];
    for (int i = 0; i < NB_THREADS * NB_FIBERS; i++)
        fibers[i] = parsec_prof_task_make(parsec_prof_task_class("fiber", NULL), 0, i, NULL);
    on_threads(suspend_fibers, fibers, NB_FIBERS * sizeof *fibers);
    on_threads(finish_fibers, fibers, NB_FIBERS * sizeof *fibers);
    assert_int_equal(count_events(), 12 * NB_THREADS * NB_FIBERS);
    assert_int_equal(nb_warnings, 0);
}

static void regions_past_the_deepest_are_skipped(void **state)
{
    (void)state;
    int region = parsec_prof_region("deep"), failures = 0;
    for (int i = 0; i < PARSEC_PROF_MAX_REGION_DEPTH + 5; i++)
        failures += parsec_prof_region_enter(region) == -ENOMEM;
    assert_int_equal(failures, 5);
    for (int i = 0; i < PARSEC_PROF_MAX_REGION_DEPTH + 5; i++)
        assert_int_equal(parsec_prof_region_leave(region), i < 5 ? PARSEC_PROF_SKIPPED : 0);
    assert_int_equal(count_events(), 2 * PARSEC_PROF_MAX_REGION_DEPTH);
    assert_int_equal(nb_warnings, 1);
}

static void only_what_cannot_matter_is_ignored(void **state)
{
    (void)state;
    assert_true(parsec_prof_region_is_ignored(parsec_prof_region("excluded")));
    assert_false(parsec_prof_region_is_ignored(parsec_prof_region("outer")));
    assert_int_equal(parsec_prof_region_push_scope(parsec_prof_region("excluded")), 0);
}

static void a_region_does_not_end_in_a_later_trace(void **state)
{
    parsec_prof_task_t fiber =
        parsec_prof_task_make(parsec_prof_task_class("fiber", NULL), 0, 0, 0);
    assert_int_equal(parsec_prof_region_begin("outer"), 0);
    parsec_prof_pause();
    parsec_prof_task_begin(&fiber);
    parsec_prof_resume();
    assert_int_equal(parsec_prof_region_begin("inner"), 0);
    assert_int_equal(stop(state), 0);
    assert_int_equal(start(state), 0);
    parsec_prof_task_suspend(&fiber);
    assert_int_equal(parsec_prof_region_begin("new"), 0);
    assert_int_equal(parsec_prof_region_end("new"), 0);
    assert_int_equal(parsec_prof_region_end("outer"), PARSEC_PROF_SKIPPED);
    assert_int_equal(count_events(), 2);
    assert_int_equal(nb_warnings, 0);
}

int main(void)
{
    char name[64];
    if (!mkdtemp(folder))
        return 1;
    snprintf(name, sizeof name, "%s/run", folder);
    parsec_prof_param_set_sources(0);
    parsec_prof_param_set("profile_filename", name);
    parsec_prof_param_set("profile_exclude", "excluded");
    parsec_prof_set_warning_handler(count_warning, NULL);
#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)
    const struct CMUnitTest tests[] = {TEST(bad_names_and_handles_are_refused),
                                       TEST(names_that_differ_in_one_byte_are_apart),
                                       TEST(threads_agree_on_names),
                                       TEST(many_fibers_keep_their_regions),
                                       TEST(regions_past_the_deepest_are_skipped),
                                       TEST(only_what_cannot_matter_is_ignored),
                                       TEST(a_region_does_not_end_in_a_later_trace)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(folder);
    return failures;
}
