/* Records the calls that programs make to GCC's runtime, libgomp, which has no interface for tools.
 * entries.c stands in front of its entry points, and tells the functions below what each call is.
 */
#ifndef PP_BACKENDS_GOMP_GOMP_H
#define PP_BACKENDS_GOMP_GOMP_H

#include "mca/backends/openmp/runtimes.h"
#include "mca/backends/openmp/threads.h"

typedef void body_t(void *data);
typedef void copy_t(void *to, void *from);

/* The runtime's functions that this folder calls, numbered for runtime_function(). */
enum {
#define ENTRY(name, ...) INDEX_##name,
#include "mca/backends/gomp/entries.def"
    INDEX_omp_get_max_threads,
    INDEX_omp_get_num_threads,
    INDEX_omp_get_thread_num,
    NB_GOMP_FUNCTIONS
};
_Static_assert((int)NB_GOMP_FUNCTIONS <= RUNTIME_MAX_FUNCTIONS, "a runtime has room for them");

#define GOMP_FUNCTION(runtime, name) runtime_function(runtime, INDEX_##name, #name)
#define GOMP_QUERY(runtime, name) ((int (*)(void))GOMP_FUNCTION(runtime, name))()

/* ---- gomp.c ---- */

extern abi_t gomp_abi __attribute__((visibility("hidden")));

/* Starts the backend for the runtime and for the calling thread, as far as that is still to do. */
bool gomp_start(runtime_t *runtime) __attribute__((cold));

/* For a thread that the runtime has started. */
void gomp_begin_worker(void) __attribute__((cold));

/* Whether a call is to be recorded, if nothing is to be started for it. Locks start nothing, since
 * a program's allocator may take them on any thread, the recorder's included. */
static inline bool gomp_is_recording(const runtime_t *runtime)
{
    return pp_likely(pp_load_relaxed(&runtime->state) == RUNTIME_RECORDED && this_thread &&
                     !pp_load_relaxed(&this_thread->is_busy));
}

/* Whether a call is to be recorded. It is not if the runtime is LLVM's, which reports it itself. */
static inline bool gomp_records(runtime_t *runtime)
{
    return gomp_is_recording(runtime) ||
           (pp_load_relaxed(&runtime->state) != RUNTIME_NOT_RECORDED && gomp_start(runtime));
}

/* A recorded task that runs inside another needs some 350 bytes more of the stack. So in a deep
 * recursion, tasks pass through unrecorded once half of the stack is in use. */
bool gomp_measure_stack(void);

static inline bool gomp_stack_has_room(void)
{
    enum { SHALLOW = 64 };
    return pp_likely(!this_thread || this_thread->top->depth < SHALLOW) || gomp_measure_stack();
}

/* Calls a function that the compiler has outlined from a construct. */
static inline void gomp_run_body(body_t *body, void *data)
{
    const void *outer = runtime_running_body;
    runtime_running_body = (const void *)body;
    body(data);
    runtime_running_body = outer;
}

/* ---- regions.c ---- */

enum { NO_WORK = -1 };

/* Begins a region, whose members then run gomp_run_member() with the result as data. `work` is the
 * kind of site of a loop or sections that are combined with it, or NO_WORK. NULL if the region is
 * not to be recorded. */
team_t *gomp_fork(runtime_t *runtime, body_t *body, void *data, unsigned nb_threads, int work,
                  uint64_t count);
void gomp_run_member(void *team);
void gomp_join(void);

/* Where the program calls the body itself, between two calls, as GCC did before 4.9. The second
 * returns whether the innermost region is such a one, which gomp_join() is then to end. */
void gomp_begin_master(team_t *team);
bool gomp_end_master(void);

/* For a league, whose teams the runtime runs one after another. It takes a team_t with a body. */
void gomp_run_team(void *league);

void gomp_begin_work(unsigned site_kind, const void *address, const uint64_t *count);
void gomp_end_work(void);

/* For the thread that runs a `single`. */
void gomp_begin_single(const void *address);

/* Takes the place of the runtime's GOMP_single_copy_start(), which it calls. */
void *gomp_start_copy(void *(*start)(void), call_t call);

/* Around a barrier, or a wait for tasks. */
void gomp_begin_wait(fixed_type_t type, call_t call);
void gomp_end_wait(void);

/* Around the wait for a lock that another thread has. The end notes that this thread has it. */
void gomp_begin_lock_wait(fixed_type_t type, uintptr_t lock, call_t call);
void gomp_end_lock_wait(uintptr_t lock);

/* The lock that stands for the ordered sections of this thread's team; 0 in a team of one. */
uintptr_t gomp_ordered_lock(void);

/* ---- tasks.c ---- */

typedef void create_task_t(body_t *body, void *data, copy_t *copy, long size, long alignment,
                           bool may_defer, unsigned flags, void **depend, int priority,
                           void *event);

/* These take the place of the runtime's functions, which they call. */
create_task_t gomp_task;
void gomp_empty_task(runtime_t *runtime, const void *address, void **depend);

typedef struct {
    body_t *body;
    void *data;
    copy_t *copy;
    long size, alignment;
    unsigned flags;
    unsigned long nb_tasks; /* or the grain size, as the flags say */
    int priority;
    uint64_t start, end, step; /* with their signs extended, unless `is_unsigned` */
    bool is_unsigned;
} taskloop_t;

void gomp_taskloop(runtime_t *runtime, const taskloop_t *loop);

/* The number of a loop's iterations. `step` is negative, in two's complement, unless `is_up`. */
static inline uint64_t gomp_count_unsigned(bool is_up, uint64_t start, uint64_t end, uint64_t step)
{
    uint64_t low = is_up ? start : end, high = is_up ? end : start;
    return low < high && step ? (high - low - 1) / (is_up ? step : -step) + 1 : 0;
}

static inline uint64_t gomp_count(int64_t start, int64_t end, int64_t step)
{
    const uint64_t sign = UINT64_C(1) << 63;
    return gomp_count_unsigned(step > 0, (uint64_t)start ^ sign, (uint64_t)end ^ sign,
                               (uint64_t)step);
}

/* ---- detached.c ---- */

/* Call it once, before the others. */
void gomp_prepare_events(void);

/* A detached task's event is first seen by its creator, or by its body if that begins sooner. Both
 * pass it to gomp_note_event(), after the creator has called gomp_expect_event(). */
void gomp_expect_event(uint64_t word);
void gomp_note_event(uint64_t word, uintptr_t event);
void gomp_fulfill_event(uintptr_t event);

/* ---- unknown.c ---- */

/* From now on, says in the trace which entry points the program uses that are not recorded. Call it
 * once. */
void gomp_watch_imports(void);

#endif
