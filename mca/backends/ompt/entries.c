/* Stands in front of the functions of libomp that take `depend` lists. Each must end in a jump: the
 * runtime reports its return address. */
#include "mca/backends/ompt/tool.h"

#include "mca/backends/openmp/runtimes.h"

#include <parsec_prof.h>

typedef struct {
    void *shared;
    const void *body;
} task_t;

PARSEC_PROF_API int32_t __kmpc_omp_task_with_deps(void *place, int32_t thread, task_t *task,
                                                  int32_t count, llvm_depend_t *list,
                                                  int32_t other_count, llvm_depend_t *others);
PARSEC_PROF_API void __kmpc_omp_wait_deps(void *place, int32_t thread, int32_t count,
                                          llvm_depend_t *list, int32_t other_count,
                                          llvm_depend_t *others);
PARSEC_PROF_API void __kmpc_omp_taskwait_deps_51(void *place, int32_t thread, int32_t count,
                                                 llvm_depend_t *list, int32_t other_count,
                                                 llvm_depend_t *others, int32_t has_nowait);

enum {
    INDEX___kmpc_omp_task_with_deps,
    INDEX___kmpc_omp_wait_deps,
    INDEX___kmpc_omp_taskwait_deps_51
};

extern void __kmpc_fork_call(void) __attribute__((weak, visibility("default")));

static abi_t abi = {.prefix = "__kmpc_",
                    .marker = ENTRIES_MARKER,
                    .linked_marker = (const void *)__kmpc_fork_call,
                    .library = "libomp.so.5"};

#define REAL(name, caller)                                                                         \
    ((__typeof__(&(name)))runtime_function(runtime_of(&abi, caller), INDEX_##name, #name))

PP_THREAD_LOCAL passed_list_t passed_list;

static inline void note_list(int32_t count, const llvm_depend_t *list, int32_t other_count,
                             const llvm_depend_t *others)
{
    uint32_t first = count > 0 ? (uint32_t)count : 0;
    uint32_t second = other_count > 0 ? (uint32_t)other_count : 0;
    passed_list = (passed_list_t){{list, others, first, first + second}, NULL, true};
}

int32_t __kmpc_omp_task_with_deps(void *place, int32_t thread, task_t *task, int32_t count,
                                  llvm_depend_t *list, int32_t other_count, llvm_depend_t *others)
{
    note_list(count, list, other_count, others);
    return REAL(__kmpc_omp_task_with_deps, task->body)(place, thread, task, count, list,
                                                       other_count, others);
}

/* The runtime does not report a wait for nothing. */
static inline void note_wait(int32_t count, const llvm_depend_t *list, int32_t other_count,
                             const llvm_depend_t *others, const void *caller)
{
    if (passed_list.is_known && passed_list.wait_caller && passed_list.list.items == list)
        caller = passed_list.wait_caller; /* the runtime has called one wrapper from the other */
    note_list(count, list, other_count, others);
    passed_list.wait_caller = caller;
    passed_list.is_known = passed_list.list.count > 0;
}

void __kmpc_omp_wait_deps(void *place, int32_t thread, int32_t count, llvm_depend_t *list,
                          int32_t other_count, llvm_depend_t *others)
{
    note_wait(count, list, other_count, others, __builtin_return_address(0));
    REAL(__kmpc_omp_wait_deps, __builtin_return_address(0))
    (place, thread, count, list, other_count, others);
}

void __kmpc_omp_taskwait_deps_51(void *place, int32_t thread, int32_t count, llvm_depend_t *list,
                                 int32_t other_count, llvm_depend_t *others, int32_t has_nowait)
{
    note_wait(count, list, other_count, others, __builtin_return_address(0));
    REAL(__kmpc_omp_taskwait_deps_51, __builtin_return_address(0))
    (place, thread, count, list, other_count, others, has_nowait);
}

void *entries_wrapper(const char *name)
{
    if (strcmp(name, "__kmpc_omp_task_with_deps") == 0)
        return (void *)__kmpc_omp_task_with_deps;
    if (strcmp(name, "__kmpc_omp_wait_deps") == 0)
        return (void *)__kmpc_omp_wait_deps;
    if (strcmp(name, "__kmpc_omp_taskwait_deps_51") == 0)
        return (void *)__kmpc_omp_taskwait_deps_51;
    return NULL;
}
