/* The recorder's locks, and what fork() does with them. */
#include "parsec_prof/host/lock.h"

#include "base/threads/thread.h"

static pthread_mutex_t locks[PP_NB_LOCKS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                             PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

/* What each lock's holder gets back with it. */
static struct {
    int cancel_state;
    sigset_t signals; /* only for the first lock that it took */
} holders[PP_NB_LOCKS];

static PP_THREAD_LOCAL volatile int held;

static void begin_holding(sigset_t *signals)
{
    if (held == 0)
        pp_defer_signals(signals);
    held++;
}

static void end_holding(const sigset_t *signals)
{
    if (--held == 0)
        pp_restore_signals(signals, 0);
}

static void note_holder(pp_lock_t lock, const sigset_t *signals)
{
    if (held == 1)
        holders[lock].signals = *signals;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holders[lock].cancel_state);
}

void pp_lock(pp_lock_t lock)
{
    sigset_t signals;
    begin_holding(&signals);
    pthread_mutex_lock(&locks[lock]);
    note_holder(lock, &signals);
}

void pp_unlock(pp_lock_t lock)
{
    int state = holders[lock].cancel_state;
    sigset_t signals = holders[lock].signals;
    pthread_mutex_unlock(&locks[lock]);
    end_holding(&signals);
    pthread_setcancelstate(state, NULL);
}

bool pp_lock_within(pp_lock_t lock, unsigned milliseconds)
{
    sigset_t signals;
    begin_holding(&signals);
    for (unsigned waited = 0; pthread_mutex_trylock(&locks[lock]) != 0; waited++) {
        if (waited == milliseconds) {
            end_holding(&signals);
            return false;
        }
        pp_sleep(PP_MILLISECOND);
    }
    note_holder(lock, &signals);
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
