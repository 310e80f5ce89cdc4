/* A host that loads the library late, and unloads it while its threads still run. */
#include "tests/parsec_prof/recorder/support.h"

#include <dlfcn.h>
#include <stdlib.h>

#define FIND(library, name) ((__typeof__(&(name)))dlsym(library, #name))

static pthread_barrier_t barrier;

static void *mark_and_linger(void *library)
{
    int type = FIND(library, parsec_prof_type)("task", PARSEC_PROF_ROLE_TASK, NULL);
    FIND(library, parsec_prof_emit)(NULL, type, POOL, 1, NULL, PARSEC_PROF_MARK);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void load_and_unload(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(LIBRARY, RTLD_NOW);
        assert_non_null(library);
        assert_int_equal(FIND(library, parsec_prof_init)(), 0);
        pthread_t thread;
        pthread_create(&thread, NULL, mark_and_linger, library);
        pthread_barrier_wait(&barrier);
        if (round == 0)
            assert_int_equal(FIND(library, parsec_prof_fini)(), 0);
        dlclose(library);
        pthread_barrier_wait(&barrier);
        pthread_join(thread, NULL);
    }
    exit(0);
}

static void unloading_is_safe_with_or_without_finalising(void **state)
{
    (void)state;
    assert_int_equal(in_child(load_and_unload), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_MARK] == 1);
    trace = read_trace(TRACE ".old-1");
    assert_true(trace->is_whole && trace->counts[DBP_ITEM_MARK] == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(unloading_is_safe_with_or_without_finalising),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
