/* Ordinary things that a host does, which the recorder's threads and locks must not upset. */
#include "tests/parsec_prof/recorder/support.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int foreign_reads;

/* Takes the place of the C library's, for hwloc too. */
__attribute__((visibility("default"))) char *getenv(const char *name)
{
    if (syscall(SYS_gettid) != getpid())
        __atomic_fetch_add(&foreign_reads, 1, __ATOMIC_RELAXED);
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

/* It would crash if the host called setenv() meanwhile. This must be the first trace. */
static void no_thread_of_ours_reads_the_environment(void **state)
{
    (void)state;
    start_trace();
    record_spans(plain_type("task"), 0, 100000);
    assert_true(finish_trace()->is_whole);
    assert_int_equal(foreign_reads, 0);
}

static void record_much(void)
{
    record_spans(plain_type("task"), 0, 10000);
}

static void *record_late(void *unused)
{
    usleep(1200000); /* for longer than the I/O thread takes to look */
    record_much();
    return unused;
}

void __lsan_do_leak_check(void) __attribute__((weak));

static void end_the_main_thread_first(void)
{
    if (__lsan_do_leak_check)
        __lsan_do_leak_check(); /* instead of at exit, when cmocka's stack is gone */
    /* Not alarm(): with only our thread left, every signal is blocked. */
    timer_t timer;
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGKILL}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 30}, NULL);
    set("profile_buffer_size", "8K");
    set("profile_flush_period", "1h");
    set("profile_io_threads", "3");
    start_trace();
    atexit(record_much);
    pthread_t thread;
    pthread_create(&thread, NULL, record_late, NULL);
    pthread_detach(thread);
    pthread_exit(NULL);
}

void __asan_init(void) __attribute__((weak));
void __tsan_init(void) __attribute__((weak));

static void the_process_ends_with_the_hosts_last_thread(void **state)
{
    (void)state;
    if (__tsan_init)
        skip(); /* its own thread never ends */
    if (qemu_prevents(__func__, "qemu has a thread of its own, and emulates /proc/self/exe"))
        skip();
    assert_int_equal(in_child(end_the_main_thread_first), 0);
    const trace_t *trace = read_trace(TRACE);
    assert_true(trace->is_whole && !exists(TRACE ".live"));
    assert_int_equal(trace->counts[DBP_ITEM_SPAN], 20000);
}

static void allocate_until_told_to_exit(void)
{
    start_trace();
    record_much();
    signal(SIGPROF, exit);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
    alarm(20);
    for (void *volatile block;; free(block))
        block = malloc(5000);
}

static void exit_in_a_handler_that_interrupted_malloc_does_not_hang(void **state)
{
    (void)state;
    if (__tsan_init || __asan_init)
        skip(); /* their own exit handlers allocate */
    for (int run = 0; run < 10; run++) {
        assert_int_equal(in_child(allocate_until_told_to_exit), W_EXITCODE(SIGPROF, 0));
        assert_true(read_trace(TRACE)->is_whole);
    }
}

static void names_in_warnings_and_errors_stay_text(void **state)
{
    (void)state;
    parsec_prof_set_warning_handler(keep_warning, NULL);
    set("profile_filename", "\x1B[2J\n\xFF\u00e9/t");
    assert_true(parsec_prof_init() < 0);
    assert_contains(first_warning(), "\\x1B[2J\\n\\xFF\u00e9/t");
    assert_contains(parsec_prof_last_error(), "\\x1B[2J\\n\\xFF\u00e9/t");
    parsec_prof_fini();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(no_thread_of_ours_reads_the_environment),
        RECORDER_TEST(the_process_ends_with_the_hosts_last_thread),
        RECORDER_TEST(exit_in_a_handler_that_interrupted_malloc_does_not_hang),
        RECORDER_TEST(names_in_warnings_and_errors_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
