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

/* The place of a nestable lock among those that the thread holds, or NULL. 0 finds a free place. */
static uintptr_t *find_nest_lock(thread_t *thread, uintptr_t lock)
{
    for (size_t i = 0; i < MAX_NEST_LOCKS; i++)
        if (thread->nest_locks[i] == lock)
            return &thread->nest_locks[i];
    return NULL;
}

static bool is_nestable(ompt_mutex_t kind)
{
    return kind == ompt_mutex_nest_lock || kind == ompt_mutex_test_nest_lock;
}

/* An iteration waits for its turn even while no other is in the ordered section. */
static bool must_wait(thread_t *thread, ompt_mutex_t kind, uintptr_t lock)
{
    if (kind == ompt_mutex_ordered)
        return thread->top->member.team_size > 1;
    return lock_add_user(lock) && !(is_nestable(kind) && find_nest_lock(thread, lock));
}

static void begin_wait(thread_t *thread, ompt_mutex_t kind, uintptr_t lock, const void *address)
{
    if (kind == ompt_mutex_ordered)
        lock_begin_wait(thread, TYPE_ORDERED, lock,
                        (call_t){address, "__kmpc_ordered GOMP_ordered_start"});
    else if (kind == ompt_mutex_critical)
        lock_begin_wait(thread, TYPE_CRITICAL, lock,
                        (call_t){address, "__kmpc_critical* GOMP_critical*_start"});
    else
        lock_begin_wait(thread, TYPE_LOCK, lock,
                        (call_t){address, "omp_set_*lock __kmpc_atomic_* GOMP_atomic_start"});
}

void on_mutex_acquire(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                      ompt_wait_id_t lock, const void *address)
{
    (void)hint, (void)implementation;
    ENTER_THREAD;
    thread->is_trying_lock = is_test(kind, (uintptr_t)__builtin_return_address(0));
    thread->is_awaiting_lock = !thread->is_trying_lock && must_wait(thread, kind, lock);
    if (thread->is_awaiting_lock)
        begin_wait(thread, kind, lock, address);
}

static void end_wait(thread_t *thread, uintptr_t lock)
{
    if (thread->is_awaiting_lock)
        lock_end_wait(thread, lock);
    thread->is_awaiting_lock = false;
}

void on_mutex_acquired(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    (void)address;
    ENTER_THREAD;
    if (thread->is_trying_lock)
        lock_add_user(lock);
    end_wait(thread, lock);
    lock_note_holder(lock);
    uintptr_t *place = is_nestable(kind) ? find_nest_lock(thread, 0) : NULL;
    if (place)
        *place = lock;
}

void on_mutex_released(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    (void)address;
    ENTER_THREAD;
    if (kind != ompt_mutex_ordered)
        lock_remove_user(lock);
    uintptr_t *place = is_nestable(kind) ? find_nest_lock(thread, lock) : NULL;
    if (place)
        *place = 0;
}

/* The owner of a nestable lock has taken it again, and still counts once. */
void on_nest_lock(ompt_scope_endpoint_t endpoint, ompt_wait_id_t lock, const void *address)
{
    (void)address;
    ENTER_THREAD;
    if (endpoint == ompt_scope_begin && !thread->is_trying_lock)
        lock_remove_user(lock);
    end_wait(thread, lock);
}
