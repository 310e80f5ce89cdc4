/* Completes the trace of a process that ends cleanly but runs no exit handlers: a forked worker
 * that calls _exit(0), as those of Python's multiprocessing do, a caller of quick_exit(0), or the
 * parent that daemon() ends. Any other status may come from the handler of a crash, and such a
 * trace is to say that it did not finish. */
#include <dlfcn.h>
#include <errno.h>
#include <parsec_prof/base.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The recorder is preloaded after us, so we cannot link it. */
extern void parsec_prof_prepare_exit(void) __attribute__((weak, visibility("default")));

static void (*next_exit)(int), (*next_quick_exit)(int);
static bool is_quick_exit_clean;
static _Thread_local bool is_in_daemon __attribute__((tls_model("initial-exec")));

/* It is registered first, and so runs after the program's own handlers. */
static void end_quickly(void)
{
    if (is_quick_exit_clean && parsec_prof_prepare_exit)
        parsec_prof_prepare_exit();
}

/* It is done early, as the caller may be a signal handler. */
__attribute__((constructor)) static void find_exit(void)
{
    next_exit = dlsym(RTLD_NEXT, "_exit");
    next_quick_exit = dlsym(RTLD_NEXT, "quick_exit");
    at_quick_exit(end_quickly);
}

PARSEC_PROF_API void _exit(int status)
{
    if (status == 0 && parsec_prof_prepare_exit)
        parsec_prof_prepare_exit();
    if (next_exit)
        next_exit(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

PARSEC_PROF_API void _Exit(int status)
{
    _exit(status);
}

PARSEC_PROF_API void quick_exit(int status)
{
    is_quick_exit_clean = status == 0;
    if (next_quick_exit)
        next_quick_exit(status);
    _exit(status);
}

/* daemon() ends the parent by an _exit() inside the C library, which passes us by. */
static void end_parent(void)
{
    if (is_in_daemon && parsec_prof_prepare_exit)
        parsec_prof_prepare_exit();
}

static void watch_forks(void)
{
    pthread_atfork(NULL, end_parent, NULL);
}

PARSEC_PROF_API int daemon(int nochdir, int noclose)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int (*next)(int, int) = dlsym(RTLD_NEXT, "daemon");
    if (!next) {
        errno = ENOSYS;
        return -1;
    }
    pthread_once(&once, watch_forks);
    is_in_daemon = true;
    int result = next(nochdir, noclose);
    is_in_daemon = false;
    return result;
}
