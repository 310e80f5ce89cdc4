/* Kills a recorder at random moments, and compares what is recovered with what its threads counted.
 * Usage: recorder_kill [KILLS [SEED]] */
#include "tests/parsec_prof/recorder/random.h"
#include "tests/parsec_prof/recorder/support.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NB_THREADS = 4, EVENTS_PER_TYPE = 700, EVENTS_PER_STREAM = 5000 };

typedef struct {
    _Alignas(64) uint64_t started, returned, dropped;
} progress_t;

static progress_t *progress; /* shared with the child */
static uint64_t nb_kills = 50, seed = 1;
static int next_thread;

static uint64_t scrambled(uint64_t number)
{
    return next_random(&number);
}

/* The taskpool names the thread, and the id and payload follow from the event's number. New types
 * and new streams keep coming, so that the kill can also fall among those. */
static void *record(void *unused)
{
    int thread = __atomic_fetch_add(&next_thread, 1, __ATOMIC_RELAXED), type = 0;
    progress_t *own = &progress[thread];
    parsec_prof_stream_t *stream = NULL;
    for (uint64_t n = 0;; n++) {
        if (n % EVENTS_PER_TYPE == 0) {
            char name[] = {(char)('a' + n / EVENTS_PER_TYPE % 26), (char)('0' + thread), '\0'};
            type = parsec_prof_type(name, PARSEC_PROF_ROLE_NONE, "n{uint64_t};check{uint64_t}");
        }
        if (thread > 0 && n % EVENTS_PER_STREAM == 0) {
            parsec_prof_stream_close(stream);
            stream = parsec_prof_stream_open("s", PARSEC_PROF_STREAM_WORKER, 0);
        }
        if (thread == 1 && n % 3000 == 2999)
            parsec_prof_flush();
        const uint64_t payload[] = {n, scrambled(n)};
        __atomic_store_n(&own->started, n + 1, __ATOMIC_SEQ_CST);
        own->dropped +=
            parsec_prof_mark(stream, type, thread, n % 3 ? n : ~n, n % 2 ? payload : NULL) != 0;
        __atomic_store_n(&own->returned, n + 1, __ATOMIC_SEQ_CST);
    }
    return unused;
}

static void record_and_die(void)
{
    static const int signals[] = {SIGKILL, SIGKILL, SIGKILL, SIGSEGV, SIGABRT, 0};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    start_trace();
    for (int i = 0; i < NB_THREADS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, record, NULL);
        pthread_detach(thread);
    }
    usleep(random_below(&seed, 1 + random_below(&seed, 20000)));
    int signal = signals[random_below(&seed, sizeof signals / sizeof *signals)];
    if (signal)
        raise(signal);
}

static void check_recovery(const trace_t *trace, bool may_drop)
{
    uint64_t found[NB_THREADS] = {0}, next[NB_THREADS] = {0}, dropped = 0, in_flight = 0;
    for (size_t i = 0; i < trace->nb_items; i++) {
        const dbp_mark_t *mark = &trace->items[i].mark;
        if (trace->items[i].kind != DBP_ITEM_MARK)
            continue;
        assert_in_range(mark->taskpool, 0, NB_THREADS - 1);
        uint64_t n = (int64_t)mark->id < 0 ? ~mark->id : mark->id;
        const uint64_t *payload = mark->payload;
        assert_true(may_drop ? n >= next[mark->taskpool] : n == next[mark->taskpool]);
        assert_true(n % 2 ? payload && payload[0] == n && payload[1] == scrambled(n) : !payload);
        assert_int_equal(dbp_run_type(trace->run, mark->type)->name[0],
                         'a' + n / EVENTS_PER_TYPE % 26);
        next[mark->taskpool] = n + 1;
        found[mark->taskpool]++;
    }
    for (int thread = 0; thread < NB_THREADS; thread++) {
        const progress_t *own = &progress[thread];
        assert_in_range(found[thread] + own->dropped, own->returned, own->started);
        assert_true(next[thread] <= own->started);
        dropped += own->dropped;
        in_flight += own->started - own->returned;
    }
    assert_in_range(trace->nb_dropped, dropped, dropped + in_flight);
    assert_int_equal(trace->counts[DBP_ITEM_ERROR], 1); /* that the run did not finish */
    assert_false(trace->is_whole);
}

static void no_event_is_lost_doubled_or_invented(void **state)
{
    (void)state;
    static const char *const sizes[] = {"8K", "32K", "1M"}, *const periods[] = {"1ms", "1s"};
    size_t bytes = NB_THREADS * sizeof *progress;
    progress = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    set("profile_keep", "0");
    uint64_t events = 0;
    for (uint64_t kill = 0; kill < nb_kills; kill++) {
        bool may_drop = random_below(&seed, 4) == 0;
        set("profile_overflow", may_drop ? "drop" : "block");
        set("profile_buffer_size", sizes[random_below(&seed, 3)]);
        set("profile_io_threads", random_below(&seed, 2) ? "1" : "3");
        set("profile_flush_period", periods[random_below(&seed, 2)]);
        memset(progress, 0, bytes);
        in_child(record_and_die);
        const trace_t *trace = read_trace(TRACE);
        check_recovery(trace, may_drop);
        events += trace->counts[DBP_ITEM_MARK];
    }
    print_message("%llu events in %llu kills\n", (unsigned long long)events,
                  (unsigned long long)nb_kills);
    assert_true(events > 0);
}

int main(int argc, char **argv)
{
    nb_kills = argc > 1 ? strtoull(argv[1], NULL, 10) : nb_kills;
    seed = argc > 2 ? strtoull(argv[2], NULL, 10) : seed;
    const struct CMUnitTest tests[] = {RECORDER_TEST(no_event_is_lost_doubled_or_invented)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
