/* thread.h on Linux. */
#include "base/threads/thread.h"

#include "base/threads/float_state.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

extern char __libc_single_threaded __attribute__((weak)); /* glibc 2.32 and later */

int pp_spawn(pthread_t *thread, void *(*run)(void *), void *argument)
{
    PP_KEEP_FLOAT_STATE; /* the thread would inherit the host's traps */
    sigset_t before;
    pp_block_signals(&before);
    int error = pthread_create(thread, NULL, run, argument);
    pp_restore_signals(&before, 0);
    return error;
}

/* It opens no file, as that would take a descriptor which the host may have just freed for dup().
 * The folder has two links, and one for each thread. A main thread that has ended still counts, but
 * no longer has a program. */
bool pp_are_last_threads(unsigned count)
{
    struct stat tasks;
    char first;
    return readlink("/proc/self/exe", &first, 1) < 0 && errno == ENOENT &&
           stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 2 + 1 + count;
}

static PP_THREAD_LOCAL bool stays_blocked;

void pp_keep_signals_blocked(bool stays)
{
    stays_blocked = stays;
}

void pp_block_signals(sigset_t *before)
{
    sigset_t all;
    sigfillset(&all);
    if (stays_blocked)
        *before = all;
    else
        pthread_sigmask(SIG_BLOCK, &all, before);
}

void pp_defer_signals(sigset_t *before)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t deferred;
    sigfillset(&deferred);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&deferred, faults[i]);
    if (stays_blocked)
        *before = deferred;
    else
        pthread_sigmask(SIG_BLOCK, &deferred, before);
}

void pp_restore_signals(const sigset_t *before, int error)
{
    if (error == EPIPE || error == EFBIG) {
        sigset_t raised;
        sigemptyset(&raised);
        sigaddset(&raised, error == EPIPE ? SIGPIPE : SIGXFSZ);
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    if (!stays_blocked)
        pthread_sigmask(SIG_SETMASK, before, NULL);
}

void pp_wait(uint32_t *word, uint32_t expected, int64_t nanoseconds)
{
    struct timespec timeout = {nanoseconds / PP_SECOND, nanoseconds % PP_SECOND};
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, expected, &timeout, NULL, 0);
}

void pp_wake(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void pp_sleep(int64_t nanoseconds)
{
    uint32_t never = 0;
    pp_wait(&never, 0, nanoseconds);
}

static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

void pp_prepare_fence(void)
{
    /* Registering is free for a process of one thread, and takes milliseconds for any other. */
    if (&__libc_single_threaded && __libc_single_threaded)
        membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void pp_fence_others(void)
{
    if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0)
        return;
    /* Where the call is forbidden: no processor holds a store back for milliseconds. */
    for (int i = 0; i < 10; i++)
        pp_sleep(PP_MILLISECOND);
}
