/* The recorder's locks, and what fork() does with them. */
#include "parsec_prof/util/lock.h"

#include "parsec_prof/util/thread.h"

static pthread_mutex_t locks[PP_NB_LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                             PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static int cancel_states[PP_NB_LOCKS]; /* of each lock's holder */
static sigset_t warner_signals;        /* of the holder of PP_LOCK_WARNINGS */
static PP_THREAD_LOCAL volatile int held;

void pp_lock(pp_lock_t lock)
{
    sigset_t signals;
    if (lock == PP_LOCK_WARNINGS)
        pp_shield(&signals);
    held++;
    pthread_mutex_lock(&locks[lock]);
    if (lock == PP_LOCK_WARNINGS)
        warner_signals = signals;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_states[lock]);
}

void pp_unlock(pp_lock_t lock)
{
    int state = cancel_states[lock];
    sigset_t signals;
    if (lock == PP_LOCK_WARNINGS)
        signals = warner_signals;
    pthread_mutex_unlock(&locks[lock]);
    held--;
    if (lock == PP_LOCK_WARNINGS)
        pp_unshield(&signals, 0);
    pthread_setcancelstate(state, NULL);
}

bool pp_lock_within(pp_lock_t lock, unsigned milliseconds)
{
    held++;
    for (unsigned waited = 0; pthread_mutex_trylock(&locks[lock]) != 0; waited++) {
        if (waited == milliseconds) {
            held--;
            return false;
        }
        pp_sleep(PP_MILLISECOND);
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_states[lock]);
    return true;
}

bool pp_lock_held(void)
{
    return held > 0;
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
