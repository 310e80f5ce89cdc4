/* The runtime of small_parsec.h. It has one worker, and the id of a task is ten times its k. */
#include "small_parsec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RELEASE_DEPS_BEGIN = 4, EXEC_BEGIN = 10, EXEC_END = 11, NB_HOOKS = 16 };

typedef struct worker worker_t;
typedef void callback_t(worker_t *worker, const task_t *task, void *data);

struct worker {
    parsec_profiling_stream_t *stream;
    callback_t *callbacks[NB_HOOKS];
    void *data[NB_HOOKS];
};

typedef struct {
    const void *component;
    void (*unused[4])(void *);
    void (*thread_init)(worker_t *), (*thread_fini)(worker_t *);
    void (*register_properties)(void);
#ifdef UNKNOWN_RELEASE
    void (*added_later)(void);
#endif
} module_t;

typedef int release_fn(worker_t *worker, const task_t *to, const task_t *from, const void *flow,
                       void *data, int from_rank, int to_rank, int vp, void *repository, void *key,
                       int *nb_released);

static struct {
    int rank, nb_ranks, phase_keys[2];
    bool has_profiler;
    worker_t worker;
} context;

#pragma GCC visibility push(default)
extern const module_t parsec_pins_task_profiler_module;
int parsec_pins_register_callback(worker_t *worker, int hook, callback_t *callback, void *data);
int parsec_pins_unregister_callback(worker_t *worker, int hook, callback_t *callback, void **data);
void parsec_pins_init(void *unused);
int parsec_context_query(void *unused, int command, ...);
char *parsec_task_snprintf(char *text, size_t size, const task_t *task);
release_fn parsec_release_dep_fct, dtd_release_dep_fct;
#pragma GCC visibility pop

int parsec_pins_register_callback(worker_t *worker, int hook, callback_t *callback, void *data)
{
    worker->callbacks[hook] = callback;
    worker->data[hook] = data;
    return 0;
}

int parsec_pins_unregister_callback(worker_t *worker, int hook, callback_t *callback, void **data)
{
    if (worker->callbacks[hook] != callback)
        abort();
    *data = worker->data[hook];
    return 0;
}

static void on_release(worker_t *worker, const task_t *task, void *data)
{
    (void)data;
    PARSEC_PROFILING_TRACE(worker->stream, context.phase_keys[0], 10 * (uint64_t)task->k,
                           task->taskpool, &task->class->number);
}

static void on_begin(worker_t *worker, const task_t *task, void *data)
{
    (void)data;
    PARSEC_PROFILING_TRACE(worker->stream, task->class->keys[0], 10 * (uint64_t)task->k,
                           task->taskpool, NULL);
}

static void *fill_parameters(void *payload, const void *data, size_t size)
{
    const task_t *task = data;
    return memcpy(payload, (int32_t[]){task->class->number, task->k}, size);
}

static void on_end(worker_t *worker, const task_t *task, void *data)
{
    (void)data;
    PARSEC_PROFILING_TRACE_FLAGS_INFO_FN(worker->stream, task->class->keys[1],
                                         10 * (uint64_t)task->k, task->taskpool, fill_parameters,
                                         task, PARSEC_PROFILING_EVENT_TIME_AT_START);
}

static callback_t *const profiler[NB_HOOKS] = {
    [RELEASE_DEPS_BEGIN] = on_release, [EXEC_BEGIN] = on_begin, [EXEC_END] = on_end};

static void thread_init(worker_t *worker)
{
    for (int hook = 0; hook < NB_HOOKS; hook++)
        if (profiler[hook])
            parsec_pins_register_callback(worker, hook, profiler[hook], malloc(16));
}

static void thread_fini(worker_t *worker)
{
    for (int hook = 0; hook < NB_HOOKS; hook++) {
        void *data = NULL;
        if (profiler[hook])
            parsec_pins_unregister_callback(worker, hook, profiler[hook], &data);
        free(data);
    }
}

const module_t parsec_pins_task_profiler_module = {.thread_init = thread_init,
                                                   .thread_fini = thread_fini};

void parsec_pins_init(void *unused)
{
    (void)unused;
    const char *modules = getenv("PARSEC_MCA_mca_pins");
    context.has_profiler = modules && strstr(modules, "task_profiler");
    parsec_profiling_add_dictionary_keyword("PARSEC RUNTIME::RELEASE_DEPS", "fill:#FF0000", 4,
                                            "tcid{int32_t}", &context.phase_keys[0],
                                            &context.phase_keys[1]);
}

int parsec_context_query(void *unused, int command, ...)
{
    (void)unused;
    return command == 0 ? context.nb_ranks : context.rank;
}

char *parsec_task_snprintf(char *text, size_t size, const task_t *task)
{
    snprintf(text, size, "%s(%d)", task->class->name, task->k);
    return text;
}

int parsec_release_dep_fct(worker_t *worker, const task_t *to, const task_t *from, const void *flow,
                           void *data, int from_rank, int to_rank, int vp, void *repository,
                           void *key, int *nb_released)
{
    (void)worker, (void)flow, (void)data, (void)vp, (void)repository, (void)key;
    *nb_released += from->rank == from_rank && to->rank == to_rank;
    return 7;
}

__attribute__((alias("parsec_release_dep_fct"))) release_fn dtd_release_dep_fct;

void parsec_init(int argc, char **argv, int rank, int nb_ranks)
{
    context.rank = rank;
    context.nb_ranks = nb_ranks;
    for (int i = 0; i + 2 < argc; i++) {
        char name[128];
        snprintf(name, sizeof name, "PARSEC_MCA_%s", argv[i + 1]);
        if (strcmp(argv[i], "--mca") == 0)
            setenv(name, argv[i + 2], 1);
    }
    const char *name = getenv("PARSEC_MCA_profile_filename");
    if (name && (parsec_profiling_init(rank) || parsec_profiling_dbp_start(name, "small")))
        abort();
    parsec_pins_init(&context);
    context.worker.stream = parsec_profiling_stream_init(0, "PaRSEC Thread 0 of VP 0 Bound on 0");
    if (context.has_profiler)
        parsec_pins_task_profiler_module.thread_init(&context.worker);
    parsec_profiling_start();
}

void small_fini(void)
{
    if (context.has_profiler)
        parsec_pins_task_profiler_module.thread_fini(&context.worker);
    parsec_profiling_fini();
}

void small_define(task_class_t *class, const char *name)
{
    parsec_profiling_add_dictionary_keyword(name, "fill:#00FF00", 8, "tcid{int32_t};k{int32_t}",
                                            &class->keys[0], &class->keys[1]);
}

void small_execute(const task_t *task, void (*body)(const task_t *task))
{
    worker_t *worker = &context.worker;
    if (context.has_profiler)
        worker->callbacks[EXEC_BEGIN](worker, task, worker->data[EXEC_BEGIN]);
    body(task);
    if (context.has_profiler)
        worker->callbacks[EXEC_END](worker, task, worker->data[EXEC_END]);
}

void small_run_on_gpu(const task_t *task)
{
    static parsec_profiling_stream_t *gpu;
    gpu = gpu ? gpu : parsec_profiling_stream_init(0, "GPU 0-0");
    uint64_t id = 10 * (uint64_t)task->k;
    parsec_profiling_trace_flags(context.worker.stream, task->class->keys[1], id, task->taskpool,
                                 NULL, PARSEC_PROFILING_EVENT_RESCHEDULED);
    for (int end = 0; end < 2; end++)
        parsec_profiling_trace(gpu, task->class->keys[end], id, task->taskpool, NULL);
}

void small_release(const task_t *from, const task_t *to, bool is_dtd)
{
    release_fn *volatile release = is_dtd ? dtd_release_dep_fct : parsec_release_dep_fct;
    int nb_released = 0;
    if (release(&context.worker, to, from, NULL, NULL, from->rank, to->rank, 0, NULL, NULL,
                &nb_released) != 7 ||
        nb_released != 1)
        abort();
}
