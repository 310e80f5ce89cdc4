/* Ordinary things that a host does, which the recorder's threads and locks must not upset. */
#include "tests/recorder/support.h"

#include <stdlib.h>
#include <sys/syscall.h>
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        RECORDER_TEST(no_thread_of_ours_reads_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
