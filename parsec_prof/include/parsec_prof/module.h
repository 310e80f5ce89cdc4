/* Writing a PINS module: a shared object pins_NAME.so that defines `parsec_prof_module`.
 *
 * A module links nothing of ours, and calls the recorder through the table that it is given, so it
 * also works in a host that has the static library. Once loaded, it is never unloaded.
 *
 * `init` comes before every other callback, and `fini` after the last has returned; the pair may be
 * repeated. `hook` runs on many threads at once. A forked child gets no callback until it starts
 * PINS anew. An end can come without its begin, if that was before `init`. Callbacks may change
 * errno. They must not write to standard output. */
#ifndef PARSEC_PROF_MODULE_H
#define PARSEC_PROF_MODULE_H

#include <parsec_prof/pins.h>

PARSEC_PROF_BEGIN_DECLS

/* Changes only when modules must be rebuilt. The structs below can grow at their end without that,
 * and new hooks reach only the modules that ask for them. To run with an earlier release than its
 * own, a module tests a struct's `size`, a task's too, before it uses a newer member. */
#define PARSEC_PROF_MODULE_VERSION 1

/* A task class. */
typedef struct parsec_prof_class_info {
    size_t size;
    int key;
    uint32_t index; /* small and unique: from 0 up, in the order of definition */
    const char *name;
    const char *parameters; /* the field string; empty if there are none */
} parsec_prof_class_info_t;

/* Members with the name of a function parsec_prof_NAME() are that function. The table lasts as long
 * as the process, and any thread may use it. */
typedef struct parsec_prof_module_api {
    size_t size;
    void (*warn)(const char *format, ...) PARSEC_PROF_PRINTF(1, 2);
    const char *(*last_error)(void);
    int (*param_get)(const char *name, char *buffer, size_t size);
    int (*rank)(void);
    int (*trace_path)(char *buffer, size_t size);
    uint64_t (*now)(void);
    int (*add_information)(const char *key, const char *value);
    int (*stream_add_information)(parsec_prof_stream_t *stream, const char *key, const char *value);
    int (*type)(const char *name, parsec_prof_role_t role, const char *fields);
    int (*type_define)(const parsec_prof_type_spec_t *spec);
    parsec_prof_string_t (*string)(const char *text);
    int (*emit)(parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                const void *payload, uint32_t kind);
    int (*sample)(parsec_prof_stream_t *stream, int type, double value);
    int (*sample_int)(parsec_prof_stream_t *stream, int type, int64_t value);
    int (*counters)(parsec_prof_stream_t *stream, parsec_prof_span_t span, int set,
                    const int64_t *values);
    int (*link)(parsec_prof_stream_t *stream, uint32_t kind, parsec_prof_span_t from, int from_rank,
                parsec_prof_span_t to, int to_rank, uint64_t bytes);

    /* The class with this key, or NULL. It takes no lock, and the result lasts. */
    const parsec_prof_class_info_t *(*find_class)(int key);
    /* Writes a task's parameters as "m=1, n=2", cut to fit `size`. */
    void (*describe_parameters)(const parsec_prof_task_t *task, char *buffer, size_t size);
} parsec_prof_module_api_t;

/* One call of a hook. It lasts, with all that it points to, until the callback returns. */
typedef struct parsec_prof_hook_event {
    size_t size;
    unsigned hook;                /* a parsec_prof_hook_t, or that of a phase */
    int worker;                   /* the number of the calling thread */
    void *local;                  /* what the module's `worker_begin` returned for it */
    parsec_prof_stream_t *stream; /* where its span is; NULL means the calling thread's */
    /* Task hooks; regions, which have only an identity; phases, where it may be NULL: */
    const parsec_prof_task_t *task;
    int recorded; /* for an end or a suspension: whether it is in the trace */
    /* Links: */
    int from_rank, to_rank;
    parsec_prof_span_t from, to;
    uint64_t bytes;
    uint32_t taskpool; /* for the hooks of taskpools */
    /* That of the region or the task's class, which lasts; or of a taskpool that begins, if any: */
    const char *name;
} parsec_prof_hook_event_t;

enum {
    /* It writes to the trace. Selecting it starts one, and without one it does not run. */
    PARSEC_PROF_MODULE_RECORDS = 1,
    /* It needs the spans of tasks: selecting it selects task_profiler. */
    PARSEC_PROF_MODULE_NEEDS_SPANS = 2,
    /* It measures tasks. Modules are called before a span's begin is recorded and after its end is;
     * this one is called last before and first after, so that it can give the span counters. */
    PARSEC_PROF_MODULE_INNERMOST = 4
};

/* Any callback may be NULL. */
typedef struct parsec_prof_module {
    size_t size;      /* sizeof(parsec_prof_module_t) */
    unsigned version; /* PARSEC_PROF_MODULE_VERSION */
    unsigned flags;   /* a library that does not know one of them refuses the module */
    const char *name; /* the NAME of its file */
    const char *help;
    /* NULL, or ended by an entry with no name. Call them pins_NAME_*. While the module runs,
     * `param_get` gives their fallback where the user set nothing. */
    const parsec_prof_param_t *params;
    uint64_t hooks; /* the PARSEC_PROF_HOOK_BIT() of each that `hook` is to get */

    /* Returns 0, or a negative errno value after a warning that says why it cannot run. */
    int (*init)(const parsec_prof_module_api_t *api, void **state);
    void (*fini)(void *state);
    /* Runs on the worker's thread, before its first hook. */
    void *(*worker_begin)(void *state, int worker);
    /* Runs for one worker at a time: on its thread if that ends first, and else on the thread that
     * ends PINS. */
    void (*worker_end)(void *state, void *local);
    void (*hook)(void *state, const parsec_prof_hook_event_t *event);
} parsec_prof_module_t;

/* What a module defines. */
PARSEC_PROF_API extern const parsec_prof_module_t parsec_prof_module;

/* ---- Listing, for tools ---- */

/* `file` is NULL for a built-in module. If the file is no usable module, `module` is NULL and
 * `problem` says why. The arguments last until the visitor returns. */
typedef void parsec_prof_module_visitor_fn(const char *name, const parsec_prof_module_t *module,
                                           const char *file, const char *problem, void *context);

/* Loads, without starting it, every module that could be selected, and visits them by name. */
PARSEC_PROF_API int parsec_prof_pins_list(parsec_prof_module_visitor_fn *visit, void *context);

PARSEC_PROF_END_DECLS

#endif
