/* PINS: the hooks that a task runtime calls, and that feed the modules which the user selects.
 *
 * A hook is called on the thread where the thing happens, and concerns that thread's stream (see
 * parsec_prof_stream_bind()). With nothing listening it is one inline test. Hooks are harmless at
 * any time, also before, after or during parsec_prof_pins_init() and parsec_prof_pins_fini(), but
 * they are not for signal handlers. The rules on errors and threads are those of parsec_prof.h.
 * No call keeps a pointer that it is given: texts are copied. */
#ifdef PARSEC_PROF_DISABLE
#include <parsec_prof/idle.h>
#endif

#ifndef PARSEC_PROF_PINS_H
#define PARSEC_PROF_PINS_H

#include <parsec_prof.h>

PARSEC_PROF_BEGIN_DECLS

/* ---- The process ---- */

enum {
    /* PaRSEC is in the process: `mca_pins` and `profile_dot` are its own, and only `pins` selects
     * our modules. */
    PARSEC_PROF_PINS_BESIDE_PARSEC = 1
};

/* Calls parsec_prof_init() and starts the modules that the parameters select; if they select none
 * and a trace is being recorded, that is task_profiler. A module that cannot start gets a warning
 * and makes the call fail, while the others run; an unknown flag makes it fail too. Calls are
 * counted, and the first one selects: match every call, even one that failed, with one
 * parsec_prof_pins_fini(). */
PARSEC_PROF_API int parsec_prof_pins_init(unsigned flags);

/* The last matching call ends the modules; so does exit(). Then it calls parsec_prof_fini(). */
PARSEC_PROF_API int parsec_prof_pins_fini(void);

/* ---- Workers ---- */

#define PARSEC_PROF_NO_WORKER (-1)

/* Makes the calling thread worker `number`, until parsec_prof_worker_end() or the thread's end.
 * With a name, it also opens a stream of that name and binds it. A thread that passes
 * PARSEC_PROF_NO_WORKER, or calls hooks without this call, gets the lowest number that is free.
 * A thread that is a worker already first ends as that one. */
PARSEC_PROF_API int parsec_prof_worker_begin(int number, const char *name);
PARSEC_PROF_API void parsec_prof_worker_end(void);

/* ---- Tasks ---- */

/* Defines a task class, and returns its key, which is that of its type in the trace. `parameters`
 * is NULL, or describes a struct as the `fields` of parsec_prof_type() do. The same definition
 * gives the same key again. Classes last as long as the process. */
PARSEC_PROF_API int parsec_prof_task_class(const char *name, const char *parameters);

/* Makes a class of a type that the host has defined itself. Modules see no parameters. Returns
 * `type`. */
PARSEC_PROF_API int parsec_prof_task_class_adopt(int type, const char *name);

/* What a hook is told about a task. PINS keeps no pointer to it, so it can be moved, or built for
 * one call; but an end or a suspension needs the `state` that its begin or resumption left, so
 * one hook at a time may have it. Get it from parsec_prof_task_make(), as it can grow. */
typedef struct parsec_prof_task {
    size_t size;                 /* sizeof(parsec_prof_task_t) */
    parsec_prof_span_t identity; /* `type` is the key of its class */
    const void *parameters;      /* NULL, or the struct that the class describes */
    int32_t priority;
    int32_t stolen_from; /* whom it was taken from to begin or resume, or PARSEC_PROF_NO_WORKER */
    uint64_t state;      /* private; 0 at first */
} parsec_prof_task_t;

static inline parsec_prof_task_t parsec_prof_task_make(int task_class, uint32_t taskpool,
                                                       uint64_t id, const void *parameters)
{
    parsec_prof_task_t task = {sizeof task, {id, task_class, taskpool}, parameters,
                               0,           PARSEC_PROF_NO_WORKER,      0};
    return task;
}

/* The runtime's own work around tasks. */
typedef enum parsec_prof_phase {
    PARSEC_PROF_PHASE_SELECT = 0,        /* looking for a task to run */
    PARSEC_PROF_PHASE_PREPARE_INPUT = 1, /* getting its data */
    PARSEC_PROF_PHASE_COMPLETE_EXEC = 2, /* all that follows its body */
    PARSEC_PROF_PHASE_RELEASE_DEPS = 3,  /* telling its successors */
    PARSEC_PROF_PHASE_SCHEDULE = 4,      /* queueing tasks that became ready */
    PARSEC_PROF_PHASE_ACTIVATE_CB = 5,   /* handling an activation from another rank */
    PARSEC_PROF_PHASE_DATA_FLUSH = 6     /* sending data back to its owner */
} parsec_prof_phase_t;

/* The numbers stay below 64. */
typedef enum parsec_prof_hook {
    PARSEC_PROF_HOOK_EXEC_BEGIN = 0,
    PARSEC_PROF_HOOK_EXEC_END = 1,
    PARSEC_PROF_HOOK_RESUME = 2,
    PARSEC_PROF_HOOK_SUSPEND = 3,
    PARSEC_PROF_HOOK_CREATED = 4,
    PARSEC_PROF_HOOK_READY = 5,
    PARSEC_PROF_HOOK_DEPENDENCY = 6,
    PARSEC_PROF_HOOK_SPAWN = 7,
    PARSEC_PROF_HOOK_TASKPOOL_BEGIN = 8,
    PARSEC_PROF_HOOK_TASKPOOL_END = 9,
    /* For modules only. A suspension is an end to them, and a resumption a begin. */
    PARSEC_PROF_HOOK_REGION_BEGIN = 10,
    PARSEC_PROF_HOOK_REGION_END = 11,
    /* In place of the usual hooks, around a region or a task that a filter excludes by name. */
    PARSEC_PROF_HOOK_EXCLUDED_BEGIN = 12,
    PARSEC_PROF_HOOK_EXCLUDED_END = 13,
    PARSEC_PROF_HOOK_PHASES = 32 /* the first of those that the two macros below give */
} parsec_prof_hook_t;

#define PARSEC_PROF_HOOK_PHASE_BEGIN(phase) (PARSEC_PROF_HOOK_PHASES + 2 * (unsigned)(phase))
#define PARSEC_PROF_HOOK_PHASE_END(phase) (PARSEC_PROF_HOOK_PHASE_BEGIN(phase) + 1)
#define PARSEC_PROF_HOOK_BIT(hook) ((uint64_t)1 << ((hook) % 64))

/* Private: use parsec_prof_pins_wants(). */
PARSEC_PROF_DATA uint64_t parsec_prof_pins_hooks;

/* Whether any module listens to a hook. Test it before working out what only the hook needs. */
static inline int parsec_prof_pins_wants(unsigned hook)
{
    uint64_t hooks = PARSEC_PROF_HINT(parsec_prof_pins_hooks);
    return (int)__builtin_expect((hooks & PARSEC_PROF_HOOK_BIT(hook)) != 0, 0);
}

/* What the inline functions below call when a module listens, and what other languages bind to. The
 * hook of a link, or one that opens or closes a task's span, can have PARSEC_PROF_SAME_TIME. An
 * unknown one is ignored. */
PARSEC_PROF_HOT_API void parsec_prof_pins_task(unsigned hook, parsec_prof_task_t *task);
PARSEC_PROF_HOT_API void parsec_prof_pins_phase(unsigned hook, const parsec_prof_task_t *task);
PARSEC_PROF_HOT_API void parsec_prof_pins_link(unsigned hook, parsec_prof_span_t from,
                                               int from_rank, parsec_prof_span_t to, int to_rank,
                                               uint64_t bytes);
PARSEC_PROF_HOT_API void parsec_prof_pins_enter(parsec_prof_task_t *task,
                                                parsec_prof_task_t *outer);
PARSEC_PROF_HOT_API void parsec_prof_pins_leave(parsec_prof_task_t *task,
                                                parsec_prof_task_t *outer);

/* Private, for our backends: the same for two tasks of one taskpool and without parameters, if one
 * record can say it. If not, they do nothing and return 0. */
PARSEC_PROF_HOT_API int parsec_prof_pins_try_enter(parsec_prof_task_t *task,
                                                   parsec_prof_task_t *outer);
PARSEC_PROF_HOT_API int parsec_prof_pins_try_leave(parsec_prof_task_t *task,
                                                   parsec_prof_task_t *outer);

/* Private too: a spawn, unless `parent` is NULL, and the child's dependencies on the tasks
 * `before`. All are of one taskpool, and of types that are defined; only the parent's may be 0. */
PARSEC_PROF_HOT_API void parsec_prof_pins_spawn_after(const parsec_prof_span_t *parent,
                                                      parsec_prof_span_t child,
                                                      const parsec_prof_span_t *before,
                                                      size_t count);

/* Calls the task hook with this number. */
static inline void parsec_prof_task_hook(unsigned hook, parsec_prof_task_t *task)
{
    if (parsec_prof_pins_wants(hook))
        parsec_prof_pins_task(hook, task);
}

/* The task exists from now on. */
static inline void parsec_prof_task_created(parsec_prof_task_t *task)
{
    parsec_prof_task_hook(PARSEC_PROF_HOOK_CREATED, task);
}

/* The task could begin or resume from now on. Call it before another worker can take the task. */
static inline void parsec_prof_task_ready(parsec_prof_task_t *task)
{
    parsec_prof_task_hook(PARSEC_PROF_HOOK_READY, task);
}

/* Around the task's body. Other tasks may run inside it. It may end on another thread, but then
 * that span has no counters. End a task before its successors can begin. */
static inline void parsec_prof_task_begin(parsec_prof_task_t *task)
{
    parsec_prof_task_hook(PARSEC_PROF_HOOK_EXEC_BEGIN, task);
}

static inline void parsec_prof_task_end(parsec_prof_task_t *task)
{
    parsec_prof_task_hook(PARSEC_PROF_HOOK_EXEC_END, task);
}

/* Around a time in which a task that has begun does not run, as when it yields or waits. It may
 * resume on any thread. To show the wait, record a span with PARSEC_PROF_ROLE_WAIT in between. */
static inline void parsec_prof_task_suspend(parsec_prof_task_t *task)
{
    parsec_prof_task_hook(PARSEC_PROF_HOOK_SUSPEND, task);
}

static inline void parsec_prof_task_resume(parsec_prof_task_t *task)
{
    parsec_prof_task_hook(PARSEC_PROF_HOOK_RESUME, task);
}

/* Around a task that runs in the midst of `outer`, which is NULL if there is none. The first
 * suspends `outer` and begins `task`; the second ends `task` and resumes `outer`. Each costs about
 * as much as one hook if the two are of one taskpool and have no parameters, and if no module but
 * task_profiler runs. */
static inline void parsec_prof_task_enter(parsec_prof_task_t *task, parsec_prof_task_t *outer)
{
    if (parsec_prof_pins_wants(PARSEC_PROF_HOOK_EXEC_BEGIN))
        parsec_prof_pins_enter(task, outer);
}

static inline void parsec_prof_task_leave(parsec_prof_task_t *task, parsec_prof_task_t *outer)
{
    if (parsec_prof_pins_wants(PARSEC_PROF_HOOK_EXEC_END))
        parsec_prof_pins_leave(task, outer);
}

/* ---- Tasks whose spans the host records itself ---- */

/* Or-ed into the hook of an end that is observed, but was not recorded. */
#define PARSEC_PROF_HOOK_UNRECORDED 0x10000u

/* Runs the modules for a task whose spans the host records itself, on `stream`. Call it just before
 * recording a begin or a resumption, and just after recording an end or a suspension, with that
 * hook. Counters are then given to the span. The task needs no `state`. */
PARSEC_PROF_HOT_API void parsec_prof_pins_observe(unsigned hook, const parsec_prof_task_t *task,
                                                  parsec_prof_stream_t *stream);

/* Whether parsec_prof_pins_observe() has any module to run. Ask after parsec_prof_pins_init(). */
PARSEC_PROF_API int parsec_prof_pins_has_observers(void);

/* ---- Links. They take identities, so a task may be long gone, or not yet created. ---- */

/* `to` may not begin before `from` has ended. Either can be on another rank; report the dependency
 * on one of the two. `bytes` is the size of what `to` gets from `from`, or 0. */
static inline void parsec_prof_task_dependency_across(parsec_prof_span_t from, int from_rank,
                                                      parsec_prof_span_t to, int to_rank,
                                                      uint64_t bytes)
{
    if (parsec_prof_pins_wants(PARSEC_PROF_HOOK_DEPENDENCY))
        parsec_prof_pins_link(PARSEC_PROF_HOOK_DEPENDENCY, from, from_rank, to, to_rank, bytes);
}

static inline void parsec_prof_task_dependency(parsec_prof_span_t from, parsec_prof_span_t to)
{
    parsec_prof_task_dependency_across(from, PARSEC_PROF_THIS_RANK, to, PARSEC_PROF_THIS_RANK, 0);
}

/* `parent`, which is running, creates `child`. A parent of type 0 means the innermost span that is
 * open on the stream. */
static inline void parsec_prof_task_spawn(parsec_prof_span_t parent, parsec_prof_span_t child)
{
    if (parsec_prof_pins_wants(PARSEC_PROF_HOOK_SPAWN))
        parsec_prof_pins_link(PARSEC_PROF_HOOK_SPAWN, parent, PARSEC_PROF_THIS_RANK, child,
                              PARSEC_PROF_THIS_RANK, 0);
}

/* ---- Phases and taskpools ---- */

/* Phases nest, and end on the thread where they began. `task` is the one concerned, or NULL; the
 * begin's gives the span its taskpool and id. */
static inline void parsec_prof_phase_begin(parsec_prof_phase_t phase,
                                           const parsec_prof_task_t *task)
{
    if (parsec_prof_pins_wants(PARSEC_PROF_HOOK_PHASE_BEGIN(phase)))
        parsec_prof_pins_phase(PARSEC_PROF_HOOK_PHASE_BEGIN(phase), task);
}

static inline void parsec_prof_phase_end(parsec_prof_phase_t phase, const parsec_prof_task_t *task)
{
    if (parsec_prof_pins_wants(PARSEC_PROF_HOOK_PHASE_END(phase)))
        parsec_prof_pins_phase(PARSEC_PROF_HOOK_PHASE_END(phase), task);
}

/* A taskpool is a set of tasks that the host numbers, such as one graph. `name` may be NULL. */
PARSEC_PROF_API void parsec_prof_taskpool_begin(uint32_t taskpool, const char *name);
PARSEC_PROF_API void parsec_prof_taskpool_end(uint32_t taskpool);

PARSEC_PROF_END_DECLS

#endif
