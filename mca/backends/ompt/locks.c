/* Waits for locks, critical sections and ordered sections. */
#include "mca/backends/ompt/tool.h"
#include "mca/backends/openmp/constructs.h"
#include "mca/backends/openmp/threads.h"

#include <dlfcn.h>
#include <link.h>

enum { NB_TESTS = 2 };

/* libomp 14 reports a test of a lock as a wait, and says nothing when the test fails. The function
 * that calls us tells the two apart. */
static struct {
    uintptr_t start, size;
} tests[NB_TESTS];

void locks_start(const void *runtime)
{
    static const char *const names[NB_TESTS] = {"__kmpc_test_lock", "__kmpc_test_nest_lock"};
    Dl_info info;
    void *library = dladdr(runtime, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    for (size_t i = 0; i < NB_TESTS; i++) {
        void *function = dlsym(library ? library : RTLD_DEFAULT, names[i]), *symbol = NULL;
        if (function && dladdr1(function, &info, &symbol, RTLD_DL_SYMENT) && symbol) {
            tests[i].start = (uintptr_t)function;
            tests[i].size = ((const ElfW(Sym) *)symbol)->st_size;
        }
    }
    if (library)
        dlclose(library);
}

static bool is_test(ompt_mutex_t kind, uintptr_t caller)
{
    for (size_t i = 0; i < NB_TESTS; i++)
        if (caller - tests[i].start < tests[i].size)
            return true;
    return kind == ompt_mutex_test_lock || kind == ompt_mutex_test_nest_lock;
}

void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                      ompt_wait_id_t lock, const void *address)
{
    (void)hint, (void)implementation, (void)address;
    ENTER_THREAD;
    thread->is_trying_lock = is_test(kind, (uintptr_t)__builtin_return_address(0));
    if (thread->is_trying_lock)
        return;
    /* An iteration waits for its turn even while no other is in the section. */
    thread->is_awaiting_lock = kind == ompt_mutex_ordered || lock_add_users(lock, 1) > 0;
    if (thread->is_awaiting_lock)
        frame_begin_wait(thread->top, backend.types[kind == ompt_mutex_ordered    ? TYPE_ORDERED
                                                    : kind == ompt_mutex_critical ? TYPE_CRITICAL
                                                                                  : TYPE_LOCK]);
}

static void end_wait(thread_t *thread)
{
    if (thread->is_awaiting_lock)
        frame_end_wait(thread->top);
    thread->is_awaiting_lock = false;
}

void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    (void)kind, (void)address;
    ENTER_THREAD;
    if (thread->is_trying_lock)
        lock_add_users(lock, 1);
    end_wait(thread);
}

void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    (void)address;
    ENTER_THREAD;
    if (kind != ompt_mutex_ordered)
        lock_add_users(lock, -1);
}

/* The owner of a nestable lock has taken it again, and still counts once. */
void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock, const void *address)
{
    (void)address;
    ENTER_THREAD;
    if (endpoint == ompt_scope_begin && !thread->is_trying_lock)
        lock_add_users(lock, -1);
    end_wait(thread);
}
