/* Signal handlers that record, or that end the process, in the middle of a recording. */
#include "tests/parsec_prof/recorder/support.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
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

static int stalled[2], released[2];

static void stall(int signal)
{
    if (write(stalled[1], &signal, 1) != 1 || read(released[0], &signal, 1) != 1)
        _exit(1);
    mprotect(page, 8, PROT_READ);
}

static void *record_unreadable(void *status)
{
    record_spans(plain_type("task"), 0, 500);
    int type = parsec_prof_type("mark", PARSEC_PROF_ROLE_NONE, "n{uint64_t}");
    *(int *)status = parsec_prof_mark(NULL, type, POOL, 0, page);
    return NULL;
}

static void finish_beside_a_stalled_thread(void)
{
    page = mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pipe(stalled) == 0 && pipe(released) == 0);
    signal(SIGSEGV, stall);
    start_trace();
    pthread_t thread;
    int status = -1;
    pthread_create(&thread, NULL, record_unreadable, &status);
    char byte;
    assert_int_equal(read(stalled[0], &byte, 1), 1);
    parsec_prof_fini();
    assert_int_equal(write(released[1], &byte, 1), 1);
    pthread_join(thread, NULL);
    assert_true(status == 0 && get_stats().written == 1000 && get_stats().dropped == 1);
    assert_int_equal(nb_warnings(), 1);
    assert_contains(first_warning(), "stalled");
}

static void an_event_in_which_a_thread_is_stalled_at_the_end_is_counted(void **state)
{
    (void)state;
    assert_int_equal(in_child(finish_beside_a_stalled_thread), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(!trace->is_whole && trace->nb_events == 1000 && trace->nb_dropped == 1);
    assert_int_equal(count_in_gaps(trace, "unfinished"), 1);
    assert_null(strstr(trace->messages, "missing"));
}

static void pause_or_resume(int signal)
{
    (void)signal;
    (handled++ % 2 ? parsec_prof_resume : parsec_prof_pause)();
}

static void fork_and_wait(int signal)
{
    (void)signal;
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    handled++;
}

static void (*on_tick)(int);

/* Nearly all of the loop's time is spent under one of the recorder's locks. */
static void define_under_a_timer(void)
{
    timer_t watchdog; /* alarm() and setitimer() are one timer */
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGKILL}, &watchdog);
    timer_settime(watchdog, 0, &(struct itimerspec){.it_value.tv_sec = 30}, NULL);
    start_trace();
    plain_type("task");
    handled = 0;
    signal(SIGALRM, on_tick);
    uint64_t marks = 0;
    for (int round = 0; round < 40; round++) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL);
        while (handled == round)
            marks += parsec_prof_mark(NULL, plain_type("task"), POOL, 0, NULL) == 0;
    }
    assert_int_equal(finish_trace()->counts[DBP_ITEM_MARK], marks);
}

static void a_handler_can_pause_and_resume(void **state)
{
    (void)state;
    on_tick = pause_or_resume;
    assert_int_equal(in_child(define_under_a_timer), 0);
}

static void a_handler_can_fork(void **state)
{
    (void)state;
    on_tick = fork_and_wait;
    assert_int_equal(in_child(define_under_a_timer), 0);
}

static pid_t forked = -1;

static void fork_and_return(int signal)
{
    (void)signal;
    mprotect(page, 8, PROT_READ);
    forked = fork();
}

static void fork_inside_a_record(void)
{
    page = mmap(NULL, 8, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = fork_and_return, .sa_flags = SA_RESETHAND},
              NULL);
    start_trace();
    int status;
    record_unreadable(&status);
    if (forked == 0)
        _exit(0);
    assert_true(waitpid(forked, &status, 0) == forked && status == 0);
    assert_int_equal(finish_trace()->nb_events, 1001);
}

static void a_child_can_return_from_a_handler_into_a_record(void **state)
{
    (void)state;
    assert_int_equal(in_child(fork_inside_a_record), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(a_handlers_event_is_recorded_or_counted),
        RECORDER_TEST(an_event_inside_another_is_dropped_and_the_other_is_whole),
        RECORDER_TEST(exit_inside_a_record_completes_the_trace_without_it),
        RECORDER_TEST(an_event_in_which_a_thread_is_stalled_at_the_end_is_counted),
        RECORDER_TEST(a_handler_can_pause_and_resume),
        RECORDER_TEST(a_handler_can_fork),
        RECORDER_TEST(a_child_can_return_from_a_handler_into_a_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
