/* The drop-in's state, its lock, and its last error. */
#include "mca/backends/parsec/dropin.h"
#include "parsec_prof/host/message.h"

#include <pthread.h>
#include <stdio.h>

int parsec_profile_enabled;
dropin_state_t dropin;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(const char *) last_error = "";

/* The thread that held the lock does not exist in a forked child. */
static void renew_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, renew_lock);
}

void dropin_lock(void)
{
    pthread_mutex_lock(&lock);
}

void dropin_unlock(void)
{
    bool direct = dropin.phase == DROPIN_STARTED && !dropin.observed;
    dropin.nb_direct = direct ? dropin.nb_keywords : 0;
    pthread_mutex_unlock(&lock);
}

int dropin_fail(int code, const char *text)
{
    /* Workers can be refused at every task, and should not fight over this cache line. */
    if (last_error != text)
        last_error = text;
    return -code;
}

int dropin_fail_as_recorder(int code)
{
    static char copy[PP_MESSAGE_SIZE];
    snprintf(copy, sizeof copy, "%s", parsec_prof_last_error());
    return dropin_fail(code, copy);
}

char *parsec_profiling_strerror(void)
{
    return (char *)last_error;
}

void parsec_profiling_enable(void)
{
    parsec_profile_enabled = 1;
}

void parsec_profiling_disable(void)
{
    parsec_profile_enabled = 0;
}
