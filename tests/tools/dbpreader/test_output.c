/* An output appears whole or not at all, and leaves no other file. */
#include "tools/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[] = "output-XXXXXX";

static int enter_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

/* Fails if any test left a temporary file. */
static int leave_folder(void **state)
{
    (void)state;
    return chdir("..") || rmdir(folder);
}

static long size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static void start(pp_output_t *output, const char *path, const char *text)
{
    assert_int_equal(pp_output_open(output, path, NULL), 0);
    fputs(text, pp_output_stream(output));
}

/* In a child, as the handlers belong to the process that opened the first output. */
static void signal_removes_the_temporary_file(void **state)
{
    (void)state;
    int status;
    if (fork() == 0) {
        pp_output_t output;
        start(&output, "out", "text");
        raise(SIGTERM);
        _exit(0);
    }
    wait(&status);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    assert_int_equal(leave_folder(NULL), 0);
    assert_int_equal(mkdir(folder, 0700) || chdir(folder), 0);
}

static volatile sig_atomic_t signals_again;

/* Takes the place of the C library's, so that a second signal can come in the midst of cleaning up,
 * as `timeout` sends it. */
int unlink(const char *name)
{
    if (signals_again) {
        signals_again = 0;
        kill(getpid(), SIGINT);
        poll(NULL, 0, 50);
    }
    return unlinkat(AT_FDCWD, name, 0);
}

/* ThreadSanitizer may put a signal off until the thread's next call, so pause() could hang. */
static void *wait_for_signals(void *argument)
{
    for (;;)
        usleep(1000);
    return argument;
}

static void second_signal_does_not_cut_the_cleaning_short(void **state)
{
    (void)state;
    int status;
    if (fork() == 0) {
        pp_output_t output;
        pthread_t thread;
        signal(SIGINT, SIG_DFL);
        start(&output, "out", "text");
        pthread_create(&thread, NULL, wait_for_signals, NULL);
        signals_again = 1;
        pthread_kill(thread, SIGINT);
        wait_for_signals(NULL);
    }
    wait(&status);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
    assert_int_equal(leave_folder(NULL), 0);
    assert_int_equal(mkdir(folder, 0700) || chdir(folder), 0);
}

static void only_a_commit_replaces_the_file(void **state)
{
    (void)state;
    pp_output_t output;
    start(&output, "out", "one");
    assert_int_equal(size_of("out"), -1);
    assert_int_equal(pp_output_commit(&output), 0);
    start(&output, "out", "three");
    pp_output_discard(&output);
    assert_int_equal(size_of("out"), 3);
    assert_int_equal(symlink("out", "link"), 0);
    start(&output, "link", "four");
    assert_int_equal(pp_output_commit(&output), 0);
    assert_int_equal(size_of("out"), 4);
    assert_int_equal(unlink("link") || unlink("out"), 0);
}

static void failures_leave_nothing(void **state)
{
    (void)state;
    pp_output_t output;
    struct rlimit limit;
    assert_int_equal(pp_output_open(&output, "missing/out", NULL), -ENOENT);
    assert_int_equal(pp_output_open(&output, ".", NULL), -EISDIR);
    start(&output, "out", "more than two bytes");
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, limit.rlim_max});
    int status = pp_output_commit(&output);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_int_equal(status, -EFBIG);
    assert_int_equal(size_of("out"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signal_removes_the_temporary_file),
        cmocka_unit_test(second_signal_does_not_cut_the_cleaning_short),
        cmocka_unit_test(only_a_commit_replaces_the_file),
        cmocka_unit_test(failures_leave_nothing),
    };
    return cmocka_run_group_tests(tests, enter_folder, NULL) || leave_folder(NULL);
}
