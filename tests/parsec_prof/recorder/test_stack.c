/* Threads and signal handlers that have little stack. */
#include "tests/parsec_prof/recorder/support.h"

#include <limits.h>
#include <parsec_prof/pins.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALL = 16 << 10, GUARD = 64 << 10, NB_SPANS = 5000 };

void __asan_init(void) __attribute__((weak));
void __tsan_init(void) __attribute__((weak));

static void expect_whole_trace_from(void (*run)(void))
{
    if (__asan_init || __tsan_init)
        skip(); /* their own frames are too large */
    assert_int_equal(in_child(run), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && !exists(TRACE ".live"));
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], NB_SPANS);
}

static void *call_everything(void *unused)
{
    char value[16];
    parsec_prof_param_set("profile_compression", "on");
    parsec_prof_param_get("profile_compression", value, sizeof value);
    parsec_prof_pins_init(0);
    parsec_prof_task_class("class", "n{int32_t}");
    parsec_prof_stream_close(parsec_prof_stream_open("s", PARSEC_PROF_STREAM_WORKER, 0));
    parsec_prof_type("malformed", PARSEC_PROF_ROLE_NONE, "{");
    parsec_prof_warn("a warning");
    record_spans(plain_type("task"), 0, NB_SPANS / 2);
    parsec_prof_flush();
    record_spans(plain_type("task"), 0, NB_SPANS / 2);
    parsec_prof_pins_fini();
    return unused;
}

static void trace_on_the_smallest_thread(void)
{
    parsec_prof_set_warning_handler(keep_warning, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_attr_setguardsize(&attributes, GUARD); /* which no large frame steps over */
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, call_everything, NULL), 0);
    pthread_join(thread, NULL);
}

static void the_smallest_thread_can_make_a_trace(void **state)
{
    (void)state;
    expect_whole_trace_from(trace_on_the_smallest_thread);
}

static void handle_on_a_small_stack(void (*handler)(int))
{
    char *memory =
        mmap(NULL, GUARD + SMALL, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, GUARD, PROT_NONE);
    assert_int_equal(sigaltstack(&(stack_t){.ss_sp = memory + GUARD, .ss_size = SMALL}, NULL), 0);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    start_trace();
    record_spans(plain_type("task"), 0, NB_SPANS);
    raise(SIGTERM);
}

static void leave(int signal)
{
    (void)signal;
    exit(0);
}

static void finalise(int signal)
{
    (void)signal;
    parsec_prof_fini();
}

static void exit_in_a_handler(void)
{
    handle_on_a_small_stack(leave);
}

static void finalise_in_a_handler(void)
{
    handle_on_a_small_stack(finalise);
}

static void a_handler_on_a_small_stack_can_exit(void **state)
{
    (void)state;
    expect_whole_trace_from(exit_in_a_handler);
}

static void a_handler_on_a_small_stack_can_finalise(void **state)
{
    (void)state;
    expect_whole_trace_from(finalise_in_a_handler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(the_smallest_thread_can_make_a_trace),
        RECORDER_TEST(a_handler_on_a_small_stack_can_exit),
        RECORDER_TEST(a_handler_on_a_small_stack_can_finalise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
