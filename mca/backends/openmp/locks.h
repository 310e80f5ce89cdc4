/* Tells whether a thread will have to wait for a lock. Most locks are free when they are asked for,
 * and those leave nothing in the trace. */
#ifndef PP_BACKENDS_OPENMP_LOCKS_H
#define PP_BACKENDS_OPENMP_LOCKS_H

#include <stdint.h>

/* Changes the count of the threads that hold or want the lock, and returns the count before. */
int lock_add_users(uint64_t lock, int change);

#endif
