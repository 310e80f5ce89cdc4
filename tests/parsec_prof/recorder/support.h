/* What the recorder's tests share: a fresh folder, captured warnings, and traces read back. */
#ifndef TESTS_RECORDER_SUPPORT_H
#define TESTS_RECORDER_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <parsec_prof.h>
#include <parsec_prof/reader.h>
#include <pthread.h>
#include <string.h>

#define TRACE "t-0.prof"
#define POOL 7

/* A test that starts in an empty folder, where an initialisation records into TRACE. */
#define RECORDER_TEST(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
int enter_folder(void **state);
int leave_folder(void **state);

/* Whether a check must be left out, as the tests run under qemu-user. It then says why. */
bool qemu_prevents(const char *check, const char *reason);

/* Sets a parameter, until the test ends. */
void set(const char *name, const char *value);

/* Pass it to parsec_prof_set_warning_handler(). */
void keep_warning(const char *message, void *context);
int nb_warnings(void);
const char *first_warning(void);

#define assert_contains(text, part)                                                                \
    (strstr((text), (part)) ? (void)0 : fail_with((text), (part), __FILE__, __LINE__))
void fail_with(const char *text, const char *part, const char *file, int line);

typedef struct {
    dbp_inputs_t *inputs;
    dbp_run_t *run;
    dbp_item_t *items; /* with their own copies of what they point to */
    size_t nb_items, counts[DBP_ITEM_ERROR + 1];
    uint64_t nb_events, nb_dropped; /* as the streams and the rank count them */
    bool is_whole;
    char messages[4096];
} trace_t;

/* The result lasts until the next call, or the end of the test. NULL if it cannot be read. */
const trace_t *try_trace(const char *path);
const trace_t *read_trace(const char *path);
/* Fails the test if there is no such item. */
const dbp_item_t *nth(const trace_t *from, dbp_item_kind_t kind, size_t index);
/* The sum of the counts of the gaps with this cause. */
uint64_t count_in_gaps(const trace_t *from, const char *cause);

bool exists(const char *path);
int64_t size_of(const char *path);

void run_threads(int count, void *(*run)(void *), void *argument);
/* Runs a function in a child, which then calls _exit(0). Returns the status of wait(). */
int in_child(void (*run)(void));

/* Spans with the ids `first` to `first + count - 1`, on the calling thread's stream. */
static inline void record_spans(int type, uint64_t first, uint64_t count)
{
    for (uint64_t id = first; id < first + count; id++)
        parsec_prof_end(NULL, parsec_prof_begin(NULL, type, POOL, id, NULL), NULL);
}

static inline int plain_type(const char *name)
{
    return parsec_prof_type(name, PARSEC_PROF_ROLE_TASK, NULL);
}

static inline parsec_prof_stats_t get_stats(void)
{
    parsec_prof_stats_t stats = {.size = sizeof stats};
    parsec_prof_trace_stats(&stats);
    return stats;
}

static inline void start_trace(void)
{
    parsec_prof_set_warning_handler(keep_warning, NULL);
    assert_int_equal(parsec_prof_init(), 0);
}

/* Finalises, and reads TRACE. */
static inline const trace_t *finish_trace(void)
{
    assert_int_equal(parsec_prof_fini(), 0);
    return read_trace(TRACE);
}

#endif
