/* Hooks at awkward times and with bad arguments. The echo module aborts if it is called out of
 * order. */
#include <errno.h>
#include <libgen.h>
#include <parsec_prof/pins.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static atomic_bool stop;
static atomic_uint nb_tasks, nb_warnings;

static void count_warning(const char *message, void *context)
{
    (void)message, (void)context;
    nb_warnings++;
}

static void run_task(uint64_t id)
{
    parsec_prof_task_t task = parsec_prof_task_make(parsec_prof_task_class("T", NULL), 0, id, NULL);
    parsec_prof_task_ready(&task);
    parsec_prof_task_begin(&task);
    parsec_prof_task_t inner = parsec_prof_task_make(task.identity.type, 0, ~id, NULL);
    parsec_prof_task_spawn(task.identity, inner.identity);
    parsec_prof_task_enter(&inner, &task);
    parsec_prof_task_leave(&inner, &task);
    parsec_prof_task_end(&task);
    parsec_prof_phase_begin(PARSEC_PROF_PHASE_RELEASE_DEPS, &task);
    parsec_prof_task_dependency(task.identity, task.identity);
    parsec_prof_phase_end(PARSEC_PROF_PHASE_RELEASE_DEPS, &task);
}

static void *run_tasks(void *name)
{
    if (name)
        parsec_prof_worker_begin(PARSEC_PROF_NO_WORKER, name);
    for (int i = 0; i < 200; i++)
        run_task(nb_tasks++);
    return NULL;
}

static void *start_threads(void *name)
{
    pthread_t thread;
    while (!stop)
        if (pthread_create(&thread, NULL, run_tasks, name) == 0)
            pthread_join(thread, NULL);
    return NULL;
}

static void hooks_and_threads_race_with_init_and_fini(void **state)
{
    (void)state;
    pthread_t threads[2];
    parsec_prof_param_set("pins", "task_profiler,echo,alperf,print_steals");
    assert_int_equal(pthread_create(&threads[0], NULL, start_threads, NULL), 0);
    assert_int_equal(pthread_create(&threads[1], NULL, start_threads, "named"), 0);
    for (int round = 0; round < 30; round++) {
        assert_int_equal(parsec_prof_pins_init(0), 0);
        for (unsigned before = nb_tasks; nb_tasks - before < 500;)
            sched_yield();
        assert_int_equal(parsec_prof_pins_fini(), 0);
        parsec_prof_stats_t stats = {.size = sizeof stats};
        parsec_prof_trace_stats(&stats);
        assert_true(stats.written >= 490 * 11);
    }
    stop = true;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

static void calls_are_counted(void **state)
{
    (void)state;
    parsec_prof_param_set("pins", "echo");
    assert_int_equal(parsec_prof_init(), 0);
    assert_int_equal(parsec_prof_pins_init(0), 0);
    assert_int_equal(parsec_prof_pins_init(0), 0);
    assert_int_equal(parsec_prof_pins_fini(), 0);
    assert_true(parsec_prof_pins_has_observers());
    assert_int_equal(parsec_prof_pins_fini(), 0);
    assert_false(parsec_prof_pins_has_observers());
    assert_false(parsec_prof_pins_wants(PARSEC_PROF_HOOK_EXEC_BEGIN));
    assert_int_equal(parsec_prof_pins_fini(), 0);
    assert_true(parsec_prof_is_on()); /* the unmatched call took nothing from the other user */
    assert_int_equal(parsec_prof_fini(), 0);
}

static void errno_is_kept(void **state)
{
    (void)state;
    parsec_prof_param_set("pins", "task_profiler,echo,missing");
    errno = EPROTO;
    int status = parsec_prof_pins_init(0);
    parsec_prof_worker_begin(3, "three");
    run_task(1);
    parsec_prof_worker_end();
    parsec_prof_pins_fini();
    assert_int_equal(errno, EPROTO);
    assert_int_equal(status, -ENOENT);
}

static void bad_arguments_are_harmless(void **state)
{
    (void)state;
    parsec_prof_param_set("pins", "task_profiler,echo,alperf");
    assert_int_equal(parsec_prof_pins_init(2), -EINVAL);
    assert_int_equal(parsec_prof_pins_fini(), 0);
    assert_int_equal(parsec_prof_pins_init(0), 0);
    assert_int_equal(parsec_prof_task_class(NULL, NULL), -EINVAL);
    assert_int_equal(parsec_prof_task_class("U", "x{nonsense}"), -EINVAL);
    assert_int_equal(parsec_prof_task_class_adopt(0, "U"), -EINVAL);
    assert_int_equal(parsec_prof_worker_begin(-2, NULL), -EINVAL);
    unsigned before = nb_warnings;
    for (int key = -1; key < 2 * PARSEC_PROF_MAX_TYPES; key += PARSEC_PROF_MAX_TYPES - 1) {
        parsec_prof_task_t task = parsec_prof_task_make(key, 0, 0, NULL);
        for (unsigned hook = 0; hook < 70; hook++) {
            parsec_prof_task_hook(hook, &task);
            parsec_prof_task_hook(hook, NULL);
            parsec_prof_pins_observe(hook, NULL, NULL);
        }
    }
    assert_int_equal(nb_warnings - before, 1);
    parsec_prof_phase_end(PARSEC_PROF_PHASE_RELEASE_DEPS, NULL);
    parsec_prof_phase_begin(99, NULL);
    assert_int_equal(parsec_prof_pins_fini(), 0);
    parsec_prof_stats_t stats = {.size = sizeof stats};
    parsec_prof_trace_stats(&stats);
    assert_int_equal(stats.written, 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    char folder[] = "/tmp/test_pins_XXXXXX", name[64];
    if (!mkdtemp(folder))
        return 1;
    snprintf(name, sizeof name, "%s/trace", folder);
    parsec_prof_param_set_sources(0);
    parsec_prof_param_set("profile_filename", name);
    parsec_prof_param_set("profile_keep", "0");
    parsec_prof_param_set("pins_path", dirname(argv[0]));
    parsec_prof_param_set("pins_echo_mode", "quiet");
    parsec_prof_set_warning_handler(count_warning, NULL);
    const struct CMUnitTest tests[] = {cmocka_unit_test(hooks_and_threads_race_with_init_and_fini),
                                       cmocka_unit_test(calls_are_counted),
                                       cmocka_unit_test(errno_is_kept),
                                       cmocka_unit_test(bad_arguments_are_harmless)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    parsec_prof_trace_path(name, sizeof name);
    unlink(name);
    rmdir(folder);
    return failures;
}
