/* Our own threads: how they share the rings, and where they run. */
#include "tests/parsec_prof/recorder/support.h"

#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SPANS = 40000, WORKERS = 6, MAX_THREADS = 8 };

/* Gives the CPUs of each I/O thread, in the order of their start, and returns how many there are.
 */
static size_t get_io_cpus(cpu_set_t cpus[MAX_THREADS])
{
    glob_t names;
    size_t count = 0;
    glob("/proc/self/task/*/comm", GLOB_NOSORT, NULL, &names);
    for (size_t i = 0; i < names.gl_pathc && count < MAX_THREADS; i++) {
        char name[32] = "";
        FILE *file = fopen(names.gl_pathv[i], "r");
        pid_t thread = (pid_t)strtol(names.gl_pathv[i] + strlen("/proc/self/task/"), NULL, 10);
        count += file && fgets(name, sizeof name, file) && strcmp(name, "parsec_prof-io\n") == 0 &&
                 sched_getaffinity(thread, sizeof *cpus, &cpus[count]) == 0;
        if (file)
            fclose(file);
    }
    globfree(&names);
    return count;
}

static void *record_and_flush(void *unused)
{
    char name[32];
    for (int part = 0; part < 10; part++) {
        snprintf(name, sizeof name, "task %d of %d", part, (int)gettid());
        record_spans(plain_type(name), (uint64_t)part * SPANS / 10, SPANS / 10);
        if (part % 4 == 0)
            parsec_prof_flush();
    }
    return unused;
}

static void several_threads_write_every_event_once_and_in_order(void **state)
{
    (void)state;
    set("profile_io_threads", "4");
    set("profile_buffer_size", "16K");
    start_trace();
    run_threads(WORKERS, record_and_flush, NULL);
    cpu_set_t cpus[MAX_THREADS];
    assert_int_equal(get_io_cpus(cpus), 4);
    const trace_t *trace = finish_trace();
    assert_true(trace->is_whole);
    uint64_t next[WORKERS] = {0};
    for (const dbp_item_t *item = trace->items; item < trace->items + trace->nb_items; item++)
        if (item->kind == DBP_ITEM_SPAN)
            assert_int_equal(item->span.id, next[item->span.stream]++);
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], WORKERS * SPANS);
    assert_int_equal(get_io_cpus(cpus), 0);
}

static long resident_bytes(void)
{
    char text[128] = "", *rest;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(text, sizeof text, file));
    fclose(file);
    assert_true(strtol(text, &rest, 10) > 0);
    return strtol(rest, NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void a_large_ring_takes_little_memory_for_a_few_events(void **state)
{
    (void)state;
    set("profile_buffer_size", "256M");
    set("profile_live_dir", "none");
    start_trace();
    long before = resident_bytes();
    record_spans(plain_type("task"), 0, 3);
    parsec_prof_flush();
    long after = resident_bytes();
    parsec_prof_fini();
    assert_true(after - before < 24 << 20); /* a chunk is 32 MiB, and a huge page 2 */
}

typedef bool wish_fn(const cpu_set_t *io, int cpu);

/* Binds this thread to its CPU, records, and waits for the I/O threads to be as wished. */
static void check_placement(int cpu, size_t nb_threads, wish_fn *wish)
{
    cpu_set_t all, one, io[MAX_THREADS];
    sched_getaffinity(0, sizeof all, &all);
    if (CPU_COUNT(&all) < 2)
        skip();
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
    start_trace();
    record_spans(plain_type("task"), 0, 3);
    bool is_placed = false;
    for (int waited = 0; waited < 20000 && !is_placed; waited++, usleep(1000))
        is_placed = get_io_cpus(io) == nb_threads && wish(io, cpu);
    parsec_prof_fini();
    sched_setaffinity(0, sizeof all, &all);
    assert_true(is_placed);
}

static bool is_elsewhere(const cpu_set_t *io, int cpu)
{
    return !CPU_ISSET(cpu, io);
}

static bool is_just_there(const cpu_set_t *io, int cpu)
{
    return CPU_ISSET(cpu, io) && CPU_COUNT(io) == 1;
}

static void the_io_thread_keeps_off_a_workers_core(void **state)
{
    (void)state;
    check_placement(sched_getcpu(), 1, is_elsewhere);
}

static void the_host_can_choose_the_io_threads_core(void **state)
{
    (void)state;
    int cpu = sched_getcpu();
    char text[16];
    snprintf(text, sizeof text, "%d", cpu);
    set("profile_io_core", text);
    check_placement(cpu, 1, is_just_there);
}

/* hwloc is told that CPUs 0 and 1 are a NUMA node each. This must be the first trace. */
static void the_threads_are_spread_over_the_nodes(void **state)
{
    (void)state;
    cpu_set_t all, io[MAX_THREADS];
    sched_getaffinity(0, sizeof all, &all);
    if (!WITH_HWLOC || !CPU_ISSET(0, &all) || !CPU_ISSET(1, &all))
        skip();
    setenv("HWLOC_SYNTHETIC", "numa:2 core:1 pu:1", 1);
    set("profile_io_threads", "4");
    set("profile_flush_period", "1ms");
    start_trace();
    int placed = 0;
    for (int waited = 0; waited < 20000 && placed < 4; waited++, usleep(1000)) {
        size_t count = get_io_cpus(io);
        placed = 0;
        for (size_t i = 0; i < count; i++)
            placed += CPU_ISSET(i % 2, &io[i]) && !CPU_ISSET(1 - i % 2, &io[i]);
    }
    parsec_prof_fini();
    assert_int_equal(placed, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(the_threads_are_spread_over_the_nodes),
        RECORDER_TEST(several_threads_write_every_event_once_and_in_order),
        RECORDER_TEST(a_large_ring_takes_little_memory_for_a_few_events),
        RECORDER_TEST(the_io_thread_keeps_off_a_workers_core),
        RECORDER_TEST(the_host_can_choose_the_io_threads_core),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
