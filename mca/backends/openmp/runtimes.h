/* Finds the function that a call would have reached without this library. A process may hold
 * several OpenMP runtimes, as Python does when its packages each bring a copy, and a call that went
 * to another one than the rest of its object's calls would give wrong results. */
#ifndef PP_BACKENDS_OPENMP_RUNTIMES_H
#define PP_BACKENDS_OPENMP_RUNTIMES_H

#include "base/threads/atomic.h"
#include "base/threads/thread.h"

/* A function that libomp and its relatives define, and that we do not wrap. */
#define LLVM_MARKER "__kmpc_global_thread_num"

enum { RUNTIME_MAX_FUNCTIONS = 128 };

typedef enum { RUNTIME_UNSEEN, RUNTIME_RECORDED, RUNTIME_NOT_RECORDED } runtime_state_t;

/* One runtime, as seen through one ABI. It is never freed. */
typedef struct runtime {
    const void *marker;    /* the address of the ABI's marker in it; NULL once it is unloaded */
    bool is_llvm;          /* libomp, under whatever name, or a relative of it */
    bool is_global;        /* it was in the global scope from the start */
    bool has_all_memory;   /* as GCC passes `omp_all_memory`, from release 13 on */
    runtime_state_t state; /* for the ABI's wrappers */
    void *functions[RUNTIME_MAX_FUNCTIONS];
    struct runtime *next;
} runtime_t;

/* The calls that one family of compilers makes. */
typedef struct abi {
    const char *prefix;        /* of their names */
    const char *marker;        /* a function that every such runtime has, and that we do not wrap */
    const void *linked_marker; /* its address, if it was in the global scope when we were loaded */
    const char *library;       /* the runtime for a caller that has none */
    /* The rest starts as zero. */
    runtime_t *global; /* the one that every call goes to, if there is one */
    runtime_t *runtimes;
    struct caller *callers;
    struct abi *next;
} abi_t;

/* The function of the program that this library has called, if any. A call that ends that function
 * returns into this library, and so does not show where it comes from. */
extern PP_THREAD_LOCAL const void *runtime_running_body;

/* The outlined function of the region that this thread is asking libomp to start, which OMPT does
 * not report. It is NULL once the region has begun. */
extern PP_THREAD_LOCAL const void *runtime_forked_body;

/* The return address of this thread's last call for a barrier in libomp, which reports some of them
 * without one. It is NULL once that barrier has begun. */
extern PP_THREAD_LOCAL const void *runtime_barrier_caller;

/* For the functions below. */
runtime_t *runtime_find(abi_t *abi, const void *address);
void *runtime_find_function(runtime_t *runtime, unsigned index, const char *name)
    __attribute__((cold));

/* The runtime of the code at `caller`. */
static inline runtime_t *runtime_of(abi_t *abi, const void *caller)
{
    runtime_t *global = pp_load_acquire(&abi->global); /* with its members */
    return pp_likely(global) ? global : runtime_find(abi, caller);
}

/* `index` is the ABI's own number for the name. If no object has the function, the process ends as
 * the loader would have ended it. */
static inline void *runtime_function(runtime_t *runtime, unsigned index, const char *name)
{
    void *function = pp_load_relaxed(&runtime->functions[index]);
    return pp_likely(function) ? function : runtime_find_function(runtime, index, name);
}

/* Forgets the callers and runtimes whose code is gone. */
void runtimes_forget_unloaded(void);

#endif
