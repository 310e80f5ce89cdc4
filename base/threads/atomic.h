/* Atomic access to plain variables, since many of ours are words of a shared file. */
#ifndef PP_BASE_THREADS_ATOMIC_H
#define PP_BASE_THREADS_ATOMIC_H

/* For counters and hints, on which no other memory depends. */
#define pp_load_relaxed(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)
#define pp_store_relaxed(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELAXED)
#define pp_add_relaxed(pointer, value) __atomic_fetch_add(pointer, value, __ATOMIC_RELAXED)

/* Whoever acquires a released value also sees all that was written before it. */
#define pp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define pp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

/* For sleeping and waking: of two threads that swap, the later sees what the earlier had done. */
#define pp_exchange_acq_rel(pointer, value) __atomic_exchange_n(pointer, value, __ATOMIC_ACQ_REL)

/* Keeps the compiler from moving memory accesses across it, for a signal handler's sake. */
#define pp_compiler_fence() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#define pp_likely(condition) __builtin_expect(!!(condition), 1)
#define pp_unlikely(condition) __builtin_expect(!!(condition), 0)

#endif
