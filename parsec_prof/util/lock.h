/* The recorder's locks. fork() takes them all, so that a child never inherits one that is held. */
#ifndef PP_UTIL_LOCK_H
#define PP_UTIL_LOCK_H

#include <stdbool.h>

/* A thread that holds one lock may only take those listed after it, and cannot be cancelled. */
typedef enum {
    PP_LOCK_TRACE,       /* starting and ending a trace */
    PP_LOCK_DEFINITIONS, /* types, strings, streams and information, and their log */
    PP_LOCK_PARAMS,
    PP_LOCK_WARNINGS, /* the drain waits for this one, so its holder has signals blocked */
    PP_NB_LOCKS
} pp_lock_t;

void pp_lock(pp_lock_t lock);
void pp_unlock(pp_lock_t lock);

/* Gives up after `milliseconds`: for exit(), which a handler may call while this thread holds it.
 * Not for PP_LOCK_WARNINGS. */
bool pp_lock_within(pp_lock_t lock, unsigned milliseconds);

/* Whether this thread holds or awaits a lock: a signal handler that finds so must not take one. */
bool pp_lock_held(void);

/* For the drain, which waits for no other lock: the holder may be stopped in a signal handler that
 * waits for room in a ring. */
static inline bool pp_try_lock(pp_lock_t lock)
{
    return !pp_lock_held() && pp_lock_within(lock, 0);
}

#endif
