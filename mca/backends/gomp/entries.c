/* Stands in front of libgomp's entry points. libomp offers them too, and reports its caller's
 * address to the OMPT tool: so a wrapper that records nothing must end in a jump, and has no local
 * variable whose address is taken. */
#include "mca/backends/gomp/gomp.h"
#include "mca/backends/openmp/backend.h"
#include "mca/backends/openmp/constructs.h"

#define NOT_INLINED __attribute__((noinline)) static

/* ---- The runtime of a call ---- */

/* The call that ends a construct is often its function's last, and then seems to come from that
 * function's caller. So where runtimes differ, it goes to that of the call that began it. */
typedef enum { WORK, TASKGROUP, EXCLUSION } construct_t;
enum { MAX_NESTING = 12 };

static PP_THREAD_LOCAL struct {
    runtime_t *runtimes[MAX_NESTING];
    uint8_t kinds[MAX_NESTING];
    unsigned count;
} open_constructs;

/* libomp begins some of its loops through a second entry point, so those cannot be counted. */
static inline runtime_t *at_begin(construct_t kind, const void *caller)
{
    runtime_t *runtime = runtime_of(&gomp_abi, caller);
    if (pp_likely(runtime->is_global) || (runtime->is_llvm && kind != EXCLUSION))
        return runtime;
    unsigned top = open_constructs.count++;
    if (top < MAX_NESTING) {
        open_constructs.runtimes[top] = runtime;
        open_constructs.kinds[top] = kind;
    }
    return runtime;
}

static inline runtime_t *at_end(construct_t kind, const void *caller)
{
    runtime_t *runtime = runtime_of(&gomp_abi, caller);
    if (pp_likely(runtime->is_global) || (runtime->is_llvm && kind != EXCLUSION) ||
        !open_constructs.count)
        return runtime;
    unsigned top = open_constructs.count - 1;
    if (top < MAX_NESTING && open_constructs.kinds[top] != kind)
        return runtime;
    open_constructs.count = top;
    return top < MAX_NESTING ? open_constructs.runtimes[top] : runtime;
}

#define CALLER __builtin_return_address(0)
#define CALL(name) ((call_t){CALLER, #name})
#define OF_CALLER runtime_of(&gomp_abi, CALLER)
#define OF_BODY runtime_of(&gomp_abi, (const void *)body)
#define AT_BEGIN(kind) at_begin(kind, CALLER)
#define AT_END(kind) at_end(kind, CALLER)

/* Heads the definition of a wrapper. */
#define WRAPPER(result, name, ...)                                                                 \
    PARSEC_PROF_API result name(__VA_ARGS__);                                                      \
    result name(__VA_ARGS__)

/* The same for a wrapper that only takes the calls which ask for this version of the name. */
#define VERSIONED_WRAPPER(result, version, name, ...)                                              \
    __asm__(".symver wrap_" #name ", " #name "@" version);                                         \
    WRAPPER(result, wrap_##name, __VA_ARGS__)

#define REAL(name) ((__typeof__(&(name)))GOMP_FUNCTION(runtime, name))
#define VERSIONED_REAL(name) ((__typeof__(&wrap_##name))GOMP_FUNCTION(runtime, name))

/* The shape of the entry points whose wrappers are written out below. */
#define WRITTEN_OUT(...)

/* ---- Regions ---- */

/* For each form of region: the parameters after `data`, their names, the work that is combined
 * with it, and its runtime. The body ends that work with a call, unless the schedule is static. */
#define PLAIN_PARAMETERS unsigned nb_threads
#define PLAIN_ARGUMENTS nb_threads
#define PLAIN_WORK NO_WORK, 0
#define PLAIN_RUNTIME OF_BODY
#define SECTIONS_PARAMETERS unsigned nb_threads, unsigned count
#define SECTIONS_ARGUMENTS nb_threads, count
#define SECTIONS_WORK SITE_SECTIONS, count
#define SECTIONS_RUNTIME at_begin(WORK, (const void *)body)
#define RUNTIME_LOOP_PARAMETERS unsigned nb_threads, long start, long end, long step
#define RUNTIME_LOOP_ARGUMENTS nb_threads, start, end, step
#define RUNTIME_LOOP_WORK SITE_LOOP, gomp_count(start, end, step)
#define RUNTIME_LOOP_RUNTIME SECTIONS_RUNTIME
#define CHUNKED_LOOP_PARAMETERS RUNTIME_LOOP_PARAMETERS, long chunk
#define CHUNKED_LOOP_ARGUMENTS RUNTIME_LOOP_ARGUMENTS, chunk
#define CHUNKED_LOOP_WORK RUNTIME_LOOP_WORK
#define CHUNKED_LOOP_RUNTIME SECTIONS_RUNTIME
#define STATIC_LOOP_PARAMETERS CHUNKED_LOOP_PARAMETERS
#define STATIC_LOOP_ARGUMENTS CHUNKED_LOOP_ARGUMENTS
#define STATIC_LOOP_WORK RUNTIME_LOOP_WORK
#define STATIC_LOOP_RUNTIME OF_BODY

/* libomp reports the region itself, but not its body. */
static inline bool records_region(runtime_t *runtime, body_t *body)
{
    if (runtime->is_llvm)
        runtime_forked_body = (const void *)body;
    return gomp_records(runtime);
}

#define FORK(...)                                                                                  \
    (records_region(runtime, body) ? gomp_fork(runtime, body, data, nb_threads, __VA_ARGS__) : NULL)

#define REGION(name, form)                                                                         \
    WRAPPER(void, name, body_t *body, void *data, form##_PARAMETERS, unsigned flags)               \
    {                                                                                              \
        runtime_t *runtime = form##_RUNTIME;                                                       \
        team_t *team = FORK(form##_WORK);                                                          \
        if (!team) {                                                                               \
            REAL(name)(body, data, form##_ARGUMENTS, flags);                                       \
            return;                                                                                \
        }                                                                                          \
        REAL(name)(gomp_run_member, team, form##_ARGUMENTS, flags);                                \
        gomp_join();                                                                               \
    }

#define REGION_START(name, form)                                                                   \
    WRAPPER(void, name, body_t *body, void *data, form##_PARAMETERS)                               \
    {                                                                                              \
        runtime_t *runtime = form##_RUNTIME;                                                       \
        team_t *team = FORK(form##_WORK);                                                          \
        if (!team) {                                                                               \
            REAL(name)(body, data, form##_ARGUMENTS);                                              \
            return;                                                                                \
        }                                                                                          \
        REAL(name)(gomp_run_member, team, form##_ARGUMENTS);                                       \
        gomp_begin_master(team);                                                                   \
    }

WRAPPER(void, GOMP_parallel_end, void)
{
    runtime_t *runtime = OF_CALLER;
    if (!gomp_is_recording(runtime) || !gomp_end_master()) {
        REAL(GOMP_parallel_end)();
        return;
    }
    REAL(GOMP_parallel_end)();
    gomp_join();
}

WRAPPER(unsigned, GOMP_parallel_reductions, body_t *body, void *data, unsigned nb_threads,
        unsigned flags)
{
    runtime_t *runtime = OF_BODY;
    team_t *team = FORK(PLAIN_WORK);
    if (!team)
        return REAL(GOMP_parallel_reductions)(body, data, nb_threads, flags);
    team->reductions = *(void **)data;
    unsigned team_size = REAL(GOMP_parallel_reductions)(gomp_run_member, team, nb_threads, flags);
    gomp_join();
    return team_size;
}

typedef void run_teams_t(body_t *body, void *data, unsigned count, unsigned limit, unsigned flags);

NOT_INLINED void record_teams(run_teams_t *real, body_t *body, void *data, unsigned count,
                              unsigned limit, unsigned flags)
{
    real(gomp_run_team, &(team_t){.body = body, .data = data}, count, limit, flags);
}

WRAPPER(void, GOMP_teams_reg, body_t *body, void *data, unsigned count, unsigned limit,
        unsigned flags)
{
    runtime_t *runtime = OF_BODY;
    if (records_region(runtime, body))
        record_teams(REAL(GOMP_teams_reg), body, data, count, limit, flags);
    else
        REAL(GOMP_teams_reg)(body, data, count, limit, flags);
}

/* ---- Loops and sections ---- */

NOT_INLINED void begin_work(unsigned site_kind, const void *address, bool is_known, uint64_t count)
{
    gomp_begin_work(site_kind, address, is_known ? &count : NULL);
}

/* A loop's parameters are its iterations, given as a range or as the counts of a nest, and then its
 * schedule. */
#define SIGNED_BOUND long
#define UNSIGNED_BOUND unsigned long long
#define SIGNED_RANGE_PARAMETERS long start, long end, long step
#define SIGNED_RANGE_ARGUMENTS start, end, step
#define SIGNED_RANGE_COUNT gomp_count(start, end, step)
#define UNSIGNED_RANGE_PARAMETERS                                                                  \
    bool is_up, UNSIGNED_BOUND start, UNSIGNED_BOUND end, UNSIGNED_BOUND step
#define UNSIGNED_RANGE_ARGUMENTS is_up, start, end, step
#define UNSIGNED_RANGE_COUNT gomp_count_unsigned(is_up, start, end, step)
#define SIGNED_COUNTS_PARAMETERS unsigned depth, long *counts
#define SIGNED_COUNTS_ARGUMENTS depth, counts
#define SIGNED_COUNTS_COUNT (uint64_t) counts[0]
#define UNSIGNED_COUNTS_PARAMETERS unsigned depth, UNSIGNED_BOUND *counts
#define UNSIGNED_COUNTS_ARGUMENTS depth, counts
#define UNSIGNED_COUNTS_COUNT counts[0]
#define NO_CHUNK_PARAMETERS(bound) __typeof__(bound) *low, __typeof__(bound) *high
#define NO_CHUNK_ARGUMENTS low, high
#define CHUNK_PARAMETERS(bound) bound chunk, NO_CHUNK_PARAMETERS(bound)
#define CHUNK_ARGUMENTS chunk, low, high
#define SCHEDULE_PARAMETERS(bound)                                                                 \
    long schedule, CHUNK_PARAMETERS(bound), uintptr_t *reductions, void **memory
#define SCHEDULE_ARGUMENTS schedule, chunk, low, high, reductions, memory

/* Without `low`, the program divides the loop itself, and passes a range that means nothing. */
#define LOOP(name, sign, iterations, schedule)                                                     \
    WRAPPER(bool, name, sign##_##iterations##_PARAMETERS, schedule##_PARAMETERS(sign##_BOUND))     \
    {                                                                                              \
        runtime_t *runtime = AT_BEGIN(WORK);                                                       \
        if (gomp_records(runtime))                                                                 \
            begin_work(SITE_LOOP, CALLER, low != NULL, sign##_##iterations##_COUNT);               \
        return REAL(name)(sign##_##iterations##_ARGUMENTS, schedule##_ARGUMENTS);                  \
    }

WRAPPER(unsigned, GOMP_sections_start, unsigned count)
{
    runtime_t *runtime = AT_BEGIN(WORK);
    if (gomp_records(runtime))
        begin_work(SITE_SECTIONS, CALLER, true, count);
    return REAL(GOMP_sections_start)(count);
}

WRAPPER(unsigned, GOMP_sections2_start, unsigned count, uintptr_t *reductions, void **memory)
{
    runtime_t *runtime = AT_BEGIN(WORK);
    if (gomp_records(runtime))
        begin_work(SITE_SECTIONS, CALLER, true, count);
    return REAL(GOMP_sections2_start)(count, reductions, memory);
}

WRAPPER(bool, GOMP_single_start, void)
{
    runtime_t *runtime = OF_CALLER;
    if (!gomp_is_recording(runtime))
        return REAL(GOMP_single_start)();
    bool is_chosen = REAL(GOMP_single_start)();
    if (is_chosen)
        gomp_begin_single(CALLER);
    else
        gomp_end_work();
    return is_chosen;
}

WRAPPER(void *, GOMP_single_copy_start, void)
{
    runtime_t *runtime = OF_CALLER;
    if (!gomp_records(runtime))
        return REAL(GOMP_single_copy_start)();
    return gomp_start_copy(REAL(GOMP_single_copy_start), CALL(GOMP_single_copy_start));
}

#define WORK_END(name, ...)                                                                        \
    WRAPPER(void, name, void)                                                                      \
    {                                                                                              \
        runtime_t *runtime = AT_END(WORK);                                                         \
        if (gomp_is_recording(runtime))                                                            \
            gomp_end_work();                                                                       \
        REAL(name)();                                                                              \
    }

/* ---- Waits ---- */

/* libomp reports the wait itself, but some barriers without their caller. */
static inline bool records_wait(runtime_t *runtime, fixed_type_t type, const void *caller)
{
    if (runtime->is_llvm && type == TYPE_BARRIER)
        runtime_barrier_caller = caller;
    return gomp_records(runtime);
}

/* Makes a call that has no result, as a wait of this type if the condition holds. */
#define CALL_AS_WAIT(condition, type, name, ...)                                                   \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            REAL(name)(__VA_ARGS__);                                                               \
            return;                                                                                \
        }                                                                                          \
        gomp_begin_wait(type, CALL(name));                                                         \
        REAL(name)(__VA_ARGS__);                                                                   \
        gomp_end_wait();                                                                           \
    } while (0)

#define WAIT(name, type, its_runtime)                                                              \
    WRAPPER(void, name, void)                                                                      \
    {                                                                                              \
        runtime_t *runtime = its_runtime;                                                          \
        CALL_AS_WAIT(records_wait(runtime, type, CALLER), type, name);                             \
    }

#define WAIT_WITH_ARGUMENT(name, type, argument_t)                                                 \
    WRAPPER(void, name, argument_t argument)                                                       \
    {                                                                                              \
        runtime_t *runtime = OF_CALLER;                                                            \
        CALL_AS_WAIT(gomp_records(runtime), type, name, argument);                                 \
    }

#define CANCELLABLE_BARRIER(name, its_runtime)                                                     \
    WRAPPER(bool, name, void)                                                                      \
    {                                                                                              \
        runtime_t *runtime = its_runtime;                                                          \
        if (!records_wait(runtime, TYPE_BARRIER, CALLER))                                          \
            return REAL(name)();                                                                   \
        gomp_begin_wait(TYPE_BARRIER, CALL(name));                                                 \
        bool is_cancelled = REAL(name)();                                                          \
        gomp_end_wait();                                                                           \
        return is_cancelled;                                                                       \
    }

WRAPPER(void, GOMP_workshare_task_reduction_unregister, bool is_cancelled)
{
    runtime_t *runtime = OF_CALLER;
    CALL_AS_WAIT(!is_cancelled && gomp_records(runtime), TYPE_BARRIER,
                 GOMP_workshare_task_reduction_unregister, is_cancelled);
}

WRAPPER(void, GOMP_taskgroup_start, void)
{
    runtime_t *runtime = AT_BEGIN(TASKGROUP);
    REAL(GOMP_taskgroup_start)();
}

/* ---- Mutual exclusion ---- */

/* Counts a user of the lock, recorded or not, and returns whether a wait is to be recorded. A
 * thread that need not wait is noted as the holder. */
static inline bool must_wait(const runtime_t *runtime, uintptr_t lock)
{
    if (runtime->is_llvm)
        return false;
    if (lock_add_user(lock))
        return gomp_is_recording(runtime);
    lock_note_holder(lock);
    return false;
}

static inline void release(const runtime_t *runtime, uintptr_t lock)
{
    if (!runtime->is_llvm)
        lock_remove_user(lock);
}

/* Makes a call that takes the lock, as a wait of this type if the condition holds. */
#define CALL_AS_LOCK_WAIT(condition, type, lock, name, call)                                       \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            call;                                                                                  \
            return;                                                                                \
        }                                                                                          \
        gomp_begin_lock_wait(type, lock, CALL(name));                                              \
        call;                                                                                      \
        gomp_end_lock_wait(lock);                                                                  \
    } while (0)

/* A runtime has one lock for the critical sections without a name, and one for atomic updates. */
#define EXCLUSION_START(name, type)                                                                \
    WRAPPER(void, name, void)                                                                      \
    {                                                                                              \
        runtime_t *runtime = AT_BEGIN(EXCLUSION);                                                  \
        uintptr_t lock = (uintptr_t)runtime->marker + (type);                                      \
        CALL_AS_LOCK_WAIT(must_wait(runtime, lock), type, lock, name, REAL(name)());               \
    }

#define EXCLUSION_END(name, type)                                                                  \
    WRAPPER(void, name, void)                                                                      \
    {                                                                                              \
        runtime_t *runtime = AT_END(EXCLUSION);                                                    \
        release(runtime, (uintptr_t)runtime->marker + (type));                                     \
        REAL(name)();                                                                              \
    }

WRAPPER(void, GOMP_critical_name_start, void **name)
{
    runtime_t *runtime = AT_BEGIN(EXCLUSION);
    uintptr_t lock = (uintptr_t)name;
    CALL_AS_LOCK_WAIT(must_wait(runtime, lock), TYPE_CRITICAL, lock, GOMP_critical_name_start,
                      REAL(GOMP_critical_name_start)(name));
}

WRAPPER(void, GOMP_critical_name_end, void **name)
{
    runtime_t *runtime = AT_END(EXCLUSION);
    release(runtime, (uintptr_t)name);
    REAL(GOMP_critical_name_end)(name);
}

WRAPPER(void, GOMP_ordered_start, void)
{
    runtime_t *runtime = OF_CALLER;
    uintptr_t lock = gomp_records(runtime) ? gomp_ordered_lock() : 0;
    CALL_AS_LOCK_WAIT(lock, TYPE_ORDERED, lock, GOMP_ordered_start, REAL(GOMP_ordered_start)());
}

static inline int test_lock(int (*test)(void *lock), void *lock)
{
    int result = test(lock);
    if (result)
        lock_note_holder((uintptr_t)lock);
    return result;
}

#define TEST_LOCK(name, ...)                                                                       \
    VERSIONED_WRAPPER(int, "OMP_3.0", name, void *lock)                                            \
    {                                                                                              \
        runtime_t *runtime = OF_CALLER;                                                            \
        if (runtime->is_llvm)                                                                      \
            return VERSIONED_REAL(name)(lock);                                                     \
        return test_lock(VERSIONED_REAL(name), lock);                                              \
    }

/* A lock that is free is taken by testing it. */
#define SET_LOCK(name, test)                                                                       \
    VERSIONED_WRAPPER(void, "OMP_3.0", name, void *lock)                                           \
    {                                                                                              \
        runtime_t *runtime = OF_CALLER;                                                            \
        if (runtime->is_llvm || !test_lock(VERSIONED_REAL(test), lock))                            \
            CALL_AS_LOCK_WAIT(gomp_is_recording(runtime), TYPE_LOCK, (uintptr_t)lock, name,        \
                              VERSIONED_REAL(name)(lock));                                         \
    }

/* ---- Tasks ---- */

WRAPPER(void, GOMP_task, body_t *body, void *data, copy_t *copy, long size, long alignment,
        bool may_defer, unsigned flags, void **depend, int priority, void *event)
{
    runtime_t *runtime = OF_BODY;
    create_task_t *create =
        gomp_records(runtime) && gomp_stack_has_room() ? gomp_task : REAL(GOMP_task);
    create(body, data, copy, size, alignment, may_defer, flags, depend, priority, event);
}

WRAPPER(void, GOMP_taskwait_depend_nowait, void **depend)
{
    runtime_t *runtime = OF_CALLER;
    if (gomp_records(runtime))
        gomp_empty_task(runtime, CALLER, depend);
    else
        REAL(GOMP_taskwait_depend_nowait)(depend);
}

NOT_INLINED void record_taskloop(runtime_t *runtime, taskloop_t loop)
{
    gomp_taskloop(runtime, &loop);
}

#define TASKLOOP(name, bound_t, is_unsigned)                                                       \
    WRAPPER(void, name, body_t *body, void *data, copy_t *copy, long size, long alignment,         \
            unsigned flags, unsigned long nb_tasks, int priority, bound_t start, bound_t end,      \
            bound_t step)                                                                          \
    {                                                                                              \
        runtime_t *runtime = OF_BODY;                                                              \
        if (gomp_records(runtime))                                                                 \
            record_taskloop(runtime, (taskloop_t){body, data, copy, size, alignment, flags,        \
                                                  nb_tasks, priority, (uint64_t)start,             \
                                                  (uint64_t)end, (uint64_t)step, is_unsigned});    \
        else                                                                                       \
            REAL(name)                                                                             \
        (body, data, copy, size, alignment, flags, nb_tasks, priority, start, end, step);          \
    }

/* Fortran passes the event by value too. */
#define FULFILL(name, ...)                                                                         \
    VERSIONED_WRAPPER(void, "OMP_5.0.1", name, uintptr_t event)                                    \
    {                                                                                              \
        runtime_t *runtime = OF_CALLER;                                                            \
        if (pp_load_relaxed(&runtime->state) == RUNTIME_RECORDED)                                  \
            gomp_fulfill_event(event);                                                             \
        VERSIONED_REAL(name)(event);                                                               \
    }

#define ENTRY(name, shape, ...) shape(name, __VA_ARGS__)
#include "mca/backends/gomp/entries.def"
