/* Stands in front of the functions of libomp that take what OMPT does not report well. Each
 * must end in a jump: the runtime reports its return address. */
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
PARSEC_PROF_API int32_t __kmpc_cancel_barrier(void *place, int32_t thread);

enum {
    INDEX___kmpc_cancel_barrier,
    INDEX___kmpc_fork_call,
    INDEX___kmpc_fork_teams,
    INDEX___kmpc_omp_task_with_deps,
    INDEX___kmpc_omp_wait_deps,
    INDEX___kmpc_omp_taskwait_deps_51
};

extern void __kmpc_global_thread_num(void) __attribute__((weak, visibility("default")));

static abi_t abi = {.prefix = "__kmpc_",
                    .marker = LLVM_MARKER,
                    .linked_marker = (const void *)__kmpc_global_thread_num,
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

int32_t __kmpc_cancel_barrier(void *place, int32_t thread)
{
    runtime_barrier_caller = __builtin_return_address(0);
    return REAL(__kmpc_cancel_barrier, __builtin_return_address(0))(place, thread);
}

/* These functions take any number of words after the body, which is their third argument, and C
 * cannot pass those on. So a few instructions save the registers that hold arguments, call
 * note_NAME() with the body, and jump to its result. On other processors, regions are named by
 * their return addresses. */
#if defined(__x86_64__)
#define FORWARD(name)                                                                              \
    "endbr64\n"                                                                                    \
    ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax\n push %\\r\n .cfi_adjust_cfa_offset 8\n .endr\n"     \
    "mov %rdx, %rdi\n call note_" #name "\n mov %rax, %r11\n"                                      \
    ".irp r, rax, r9, r8, rcx, rdx, rsi, rdi\n pop %\\r\n .cfi_adjust_cfa_offset -8\n .endr\n"     \
    "jmp *%r11\n"
#elif defined(__aarch64__)
#define FORWARD(name)                                                                              \
    "hint 34\n" /* bti c */                                                                        \
    "stp x29, x30, [sp, -80]!\n .cfi_adjust_cfa_offset 80\n .cfi_rel_offset x30, 8\n"              \
    "stp x0, x1, [sp, 16]\n stp x2, x3, [sp, 32]\n stp x4, x5, [sp, 48]\n stp x6, x7, [sp, 64]\n"  \
    "mov x0, x2\n bl note_" #name "\n mov x16, x0\n"                                               \
    "ldp x0, x1, [sp, 16]\n ldp x2, x3, [sp, 32]\n ldp x4, x5, [sp, 48]\n ldp x6, x7, [sp, 64]\n"  \
    "ldp x29, x30, [sp], 80\n .cfi_adjust_cfa_offset -80\n .cfi_restore x30\n"                     \
    "br x16\n"
#endif

#ifdef FORWARD
#define FORK(name)                                                                                 \
    PARSEC_PROF_API void name(void);                                                               \
    __attribute__((used)) static void *note_##name(const void *body)                               \
    {                                                                                              \
        runtime_forked_body = body;                                                                \
        return (void *)REAL(name, body);                                                           \
    }                                                                                              \
    __asm__(                                                                                       \
        ".pushsection .text\n .p2align 4\n .globl " #name "\n .type " #name ", %function\n" #name  \
        ":\n .cfi_startproc\n" FORWARD(name) ".cfi_endproc\n"                                      \
                                             ".size " #name ", . - " #name "\n .popsection\n");

FORK(__kmpc_fork_call)
FORK(__kmpc_fork_teams)
#endif

void *entries_wrapper(const char *name)
{
#ifdef FORWARD
    if (strcmp(name, "__kmpc_fork_call") == 0)
        return (void *)__kmpc_fork_call;
    if (strcmp(name, "__kmpc_fork_teams") == 0)
        return (void *)__kmpc_fork_teams;
#endif
    if (strcmp(name, "__kmpc_cancel_barrier") == 0)
        return (void *)__kmpc_cancel_barrier;
    if (strcmp(name, "__kmpc_omp_task_with_deps") == 0)
        return (void *)__kmpc_omp_task_with_deps;
    if (strcmp(name, "__kmpc_omp_wait_deps") == 0)
        return (void *)__kmpc_omp_wait_deps;
    if (strcmp(name, "__kmpc_omp_taskwait_deps_51") == 0)
        return (void *)__kmpc_omp_taskwait_deps_51;
    return NULL;
}
