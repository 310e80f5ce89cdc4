/* The recorder's locks, and what fork() does with them. */
#include "parsec_prof/util/lock.h"

#include <pthread.h>
#include <time.h>

static pthread_mutex_t locks[PP_NB_LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                             PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

void pp_lock(pp_lock_t lock)
{
    pthread_mutex_lock(&locks[lock]);
}

void pp_unlock(pp_lock_t lock)
{
    pthread_mutex_unlock(&locks[lock]);
}

bool pp_lock_within(pp_lock_t lock, unsigned milliseconds)
{
    for (unsigned waited = 0; pthread_mutex_trylock(&locks[lock]) != 0; waited++) {
        if (waited == milliseconds)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return true;
}

static void lock_all(void)
{
    for (int lock = 0; lock < PP_NB_LOCKS; lock++)
        pp_lock(lock);
}

static void unlock_all(void)
{
    for (int lock = PP_NB_LOCKS - 1; lock >= 0; lock--)
        pp_unlock(lock);
}

/* Registered before any handler of a caller, whose locks fork() therefore takes first. */
__attribute__((constructor(101))) static void guard_fork(void)
{
    pthread_atfork(lock_all, unlock_all, unlock_all);
}
