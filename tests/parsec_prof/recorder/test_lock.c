/* The one lock that an I/O thread waits for. */
#include "parsec_prof/host/lock.h"
#include "tests/parsec_prof/recorder/support.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t nb_signals;

static void count_signal(int number)
{
    (void)number;
    nb_signals++;
}

/* Such a handler could wait for room in a ring, while the I/O thread waits to warn of a fault. */
static void no_handler_interrupts_its_holder(void **state)
{
    (void)state;
    signal(SIGUSR1, count_signal);
    pp_lock(PP_LOCK_WARNINGS);
    raise(SIGUSR1);
    int while_held = nb_signals;
    pp_unlock(PP_LOCK_WARNINGS);
    assert_int_equal(while_held, 0);
    assert_int_equal(nb_signals, 1);
}

static bool blocks_just_one(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, SIGUSR2) && !sigismember(&blocked, SIGUSR1);
}

static void a_fork_leaves_both_processes_the_hosts_mask(void **state)
{
    (void)state;
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &one, NULL);
    pid_t child = fork();
    if (child == 0)
        _exit(!blocks_just_one());
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(blocks_just_one());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_handler_interrupts_its_holder),
        cmocka_unit_test(a_fork_leaves_both_processes_the_hosts_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
