/* Signal handlers that record, or that end the process, in the middle of a recording. */
#include "tests/recorder/support.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static int in_handler;
static volatile sig_atomic_t handled, kept, dropped;

static void mark(int signal)
{
    (void)signal;
    uint64_t id = handled++;
    int status = parsec_prof_mark(NULL, in_handler, POOL, id, &id);
    kept += status == 0;
    dropped += status == -ENOBUFS;
}

static void tick_every(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void a_handlers_event_is_recorded_or_counted(void **state)
{
    (void)state;
    set("profile_buffer_size", "16K");
    start_trace();
    in_handler = parsec_prof_type("in handler", PARSEC_PROF_ROLE_NONE, "copy{uint64_t}");
    int type = plain_type("task");
    record_spans(type, 0, 1);
    signal(SIGALRM, mark);
    tick_every(100);
    uint64_t spans = 1;
    for (; handled < 400; spans += 100)
        record_spans(type, spans, 100);
    tick_every(0);
    signal(SIGALRM, SIG_IGN);

    const trace_t *trace = finish_trace();
    assert_int_equal(kept + dropped, handled);
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], spans);
    assert_int_equal(trace->counts[DBP_ITEM_MARK], kept);
    assert_int_equal(trace->nb_dropped, dropped);
    for (size_t i = 0; i < trace->nb_items; i++) {
        const dbp_item_t *item = &trace->items[i];
        if (item->kind == DBP_ITEM_MARK)
            assert_true(item->mark.id == *(const uint64_t *)item->mark.payload);
        else if (item->kind == DBP_ITEM_SPAN)
            assert_true(item->span.id == (uint64_t)item->span.row);
    }
}

static void *page;
static void (*on_fault)(int);

static void handle_fault(int signal)
{
    mprotect(page, 8, PROT_READ);
    on_fault(signal);
}

/* The payload cannot be read, so the handler is sure to run half-way through a record. */
static void interrupt_a_record(void)
{
    page = mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, handle_fault);
    start_trace();
    in_handler = parsec_prof_type("in handler", PARSEC_PROF_ROLE_NONE, "copy{uint64_t}");
    record_spans(plain_type("task"), 0, 1);
    parsec_prof_mark(NULL, in_handler, POOL, 0, page);
    record_spans(plain_type("task"), 1, 1);
    parsec_prof_fini();
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), "signal handler");
}

static void an_event_inside_another_is_dropped_and_the_other_is_whole(void **state)
{
    (void)state;
    on_fault = mark;
    assert_int_equal(in_child(interrupt_a_record), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->counts[DBP_ITEM_SPAN] == 2 && trace->counts[DBP_ITEM_MARK] == 1);
    assert_int_equal(count_in_gaps(trace, "signal"), 1);
}

static void leave(int signal)
{
    (void)signal;
    exit(0);
}

static void exit_inside_a_record_completes_the_trace_without_it(void **state)
{
    (void)state;
    on_fault = leave;
    assert_int_equal(in_child(interrupt_a_record), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && trace->nb_items == 1);
}

static int stalled[2];

static void stall(int signal)
{
    if (write(stalled[1], &signal, 1) == 1)
        pause();
}

static void *record_unreadable(void *unused)
{
    parsec_prof_mark(NULL, parsec_prof_type("mark", PARSEC_PROF_ROLE_NONE, "n{uint64_t}"), POOL, 0,
                     page);
    return unused;
}

static void finish_beside_a_stalled_thread(void)
{
    page = mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(pipe(stalled), 0);
    signal(SIGSEGV, stall);
    start_trace();
    pthread_t thread;
    pthread_create(&thread, NULL, record_unreadable, NULL);
    char byte;
    assert_int_equal(read(stalled[0], &byte, 1), 1);
    parsec_prof_fini();
    _exit(nb_warnings() == 1 && strstr(first_warning(), "stalled") ? 0 : 1);
}

static void finishing_warns_of_a_thread_that_is_stalled_in_an_event(void **state)
{
    (void)state;
    assert_int_equal(in_child(finish_beside_a_stalled_thread), 0);
    assert_true(read_trace(TRACE)->is_whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(a_handlers_event_is_recorded_or_counted),
        RECORDER_TEST(an_event_inside_another_is_dropped_and_the_other_is_whole),
        RECORDER_TEST(exit_inside_a_record_completes_the_trace_without_it),
        RECORDER_TEST(finishing_warns_of_a_thread_that_is_stalled_in_an_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
