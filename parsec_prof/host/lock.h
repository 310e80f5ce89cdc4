/* The recorder's locks. fork() takes them all, so that a child never inherits one that is held. */
#ifndef PP_HOST_LOCK_H
#define PP_HOST_LOCK_H

#include <stdbool.h>

/* A thread that holds one lock may only take those listed after it, and gives them back in reverse
 * order. Meanwhile it cannot be cancelled, and its signals wait: so a handler can take them too, by
 * fork(), exit() or a call of ours. */
typedef enum {
    PP_LOCK_TRACE,       /* starting and ending a trace */
    PP_LOCK_DEFINITIONS, /* types, strings, streams and information, and their log */
    PP_LOCK_PARAMS,
    PP_LOCK_WARNINGS,
    PP_NB_LOCKS
} pp_lock_t;

void pp_lock(pp_lock_t lock);
void pp_unlock(pp_lock_t lock);

/* Gives up after `milliseconds`. */
bool pp_lock_within(pp_lock_t lock, unsigned milliseconds);

/* Whether this thread holds or awaits a lock. Code of the host that finds so must not take one: it
 * is a warning handler, a replacement of malloc(), or the handler of a fault. */
bool pp_lock_held(void);

/* For the drain, which waits for no lock but PP_LOCK_WARNINGS: the holder may be running code of
 * the host that waits for room in a ring. */
static inline bool pp_try_lock(pp_lock_t lock)
{
    return !pp_lock_held() && pp_lock_within(lock, 0);
}

#endif
