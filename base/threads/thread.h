/* Threads, signals and sleeping, in the ways that leave the host undisturbed. */
#ifndef PP_BASE_THREADS_THREAD_H
#define PP_BASE_THREADS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* The other models may allocate on first use, which a signal handler must not. */
#define PP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define PP_MILLISECOND INT64_C(1000000)
#define PP_SECOND INT64_C(1000000000)

/* Starts a thread that has all signals blocked. Returns 0 or an errno value. */
int pp_spawn(pthread_t *thread, void *(*run)(void *), void *argument);

/* For a thread of ours: whether all but `count` have ended, the main one by pthread_exit(). */
bool pp_are_last_threads(unsigned count);

/* Blocks every signal, so that a write cannot kill the host with SIGPIPE or SIGXFSZ. */
void pp_block_signals(sigset_t *before);
/* Blocks every signal but those of faults, which would kill the process if they were blocked. */
void pp_defer_signals(sigset_t *before);
/* Undoes either, and discards the signal that comes with the errno value `error`. */
void pp_restore_signals(const sigset_t *before, int error);

static inline void pp_resume_signals(const sigset_t *before)
{
    pp_restore_signals(before, 0);
}

/* Defers signals until the end of the block. A handler's fork() would wait for ever for a malloc()
 * that it had interrupted, as our I/O thread gives every host several threads. */
#define PP_DEFER_SIGNALS                                                                           \
    sigset_t deferred_signals __attribute__((cleanup(pp_resume_signals)));                         \
    pp_defer_signals(&deferred_signals)

/* Says that a thread from pp_spawn() keeps its signals blocked, so these need no system call. */
void pp_keep_signals_blocked(bool stays);

/* Sleeps while *word is `expected`, for at most that long. It may return early, and is no
 * cancellation point. */
void pp_wait(uint32_t *word, uint32_t expected, int64_t nanoseconds);
void pp_wake(uint32_t *word);
void pp_sleep(int64_t nanoseconds);

/* Returns once every other thread's earlier stores are visible here, and ours there. This spares
 * the fast path a fence. Preparing makes it quicker. */
void pp_fence_others(void);
void pp_prepare_fence(void);

#endif
