/* Starts the backend when a runtime is first used, and ends it with the process. */
#include "mca/backends/openmp/backend.h"

#include "base/text/parse.h"
#include "mca/backends/common/backend.h"
#include "mca/backends/common/call_sites.h"
#include "mca/backends/openmp/constructs.h"
#include "mca/backends/openmp/runtimes.h"
#include "parsec_prof/host/message.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_WINDOW = 20000000, LEAST_WINDOW = 16 };

backend_t backend;

static const struct {
    const char *name;
    parsec_prof_role_t role;
    unsigned traits;
    const char *fields;
} types[NB_TYPES] = {
    [TYPE_SERIAL] = {"omp serial", PARSEC_PROF_ROLE_TASK, PARSEC_PROF_KIND_THREAD, NULL},
    [TYPE_FORK] = {"omp fork", PARSEC_PROF_ROLE_RUNTIME, 0, NULL},
    [TYPE_JOIN] = {"omp join", PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_JOIN, MEETING_FIELDS},
    [TYPE_BARRIER] = {"omp barrier", PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_BARRIER,
                      MEETING_FIELDS},
    [TYPE_TASKWAIT] = {"omp taskwait", PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_TYPE_CALL, SITE_FIELD},
    [TYPE_TASKGROUP] = {"omp taskgroup", PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_TYPE_CALL, SITE_FIELD},
    [TYPE_DEPEND] = {"omp depend", PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_TYPE_CALL, SITE_FIELD},
    [TYPE_THROTTLE] = {"omp throttle", PARSEC_PROF_ROLE_WAIT,
                       PARSEC_PROF_TYPE_CALL | PARSEC_PROF_TYPE_COMPLETES, SITE_FIELD},
    [TYPE_LOCK] = {"omp lock", PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_LOCK, LOCK_FIELDS},
    [TYPE_CRITICAL] = {"omp critical", PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_LOCK, LOCK_FIELDS},
    [TYPE_ORDERED] = {"omp ordered", PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_LOCK, LOCK_FIELDS},
    [TYPE_FULFILL] = {"omp fulfill", PARSEC_PROF_ROLE_NONE, 0, NULL}};

int backend_define(const char *name, parsec_prof_role_t role, unsigned traits, const char *fields)
{
    parsec_prof_type_spec_t spec = {
        .size = sizeof spec, .name = name, .fields = fields, .role = role, .flags = traits};
    int type = parsec_prof_type_define(&spec);
    return type > 0 && role == PARSEC_PROF_ROLE_TASK ? parsec_prof_task_class_adopt(type, name)
                                                     : type;
}

static bool define_types(void)
{
    for (size_t i = 0; i < NB_TYPES; i++) {
        backend.types[i] =
            backend_define(types[i].name, types[i].role, types[i].traits, types[i].fields);
        if (backend.types[i] < 0)
            return false;
    }
    return true;
}

static size_t read_window(void)
{
    char text[32];
    uint64_t window;
    if (parsec_prof_param_get("pins_ompt_window", text, sizeof text) < 0)
        return DEFAULT_WINDOW;
    if (pp_parse_count(text, UINT32_MAX, &window) && window >= LEAST_WINDOW)
        return window;
    parsec_prof_warn("pins_ompt_window: \"%s\" is ignored; give a number from %d up", text,
                     LEAST_WINDOW);
    return DEFAULT_WINDOW;
}

/* Modules end in an exit handler that runs after this one, and are to see the task's end. */
static void end_task_at_exit(void)
{
    pp_store_relaxed(&backend.is_exiting, true);
    if (this_thread && this_thread->is_busy) /* a signal handler has called exit() */
        return;
    ENTER_THREAD;
    frame_end(thread->top);
}

static void start_once(void)
{
    pp_backend_start();
    backend.has_modules = parsec_prof_pins_has_observers();
    bool is_wanted = parsec_prof_is_on() || backend.has_modules;
    if (!is_wanted || !define_types() || !sites_start()) {
        if (is_wanted)
            backend_missed(&(bool){false}, "OpenMP was not recorded: %s.",
                           parsec_prof_last_error());
        parsec_prof_pins_fini();
        return;
    }
    backend.window = read_window();
    backend.has_spawns = parsec_prof_pins_wants(PARSEC_PROF_HOOK_SPAWN);
    backend.has_dependences = parsec_prof_pins_wants(PARSEC_PROF_HOOK_DEPENDENCY);
    locks_inspect_allocator();
    pp_prepare_fence();
    pthread_atfork(NULL, NULL, threads_forget_in_child);
    atexit(end_task_at_exit);
    parsec_prof_before_exit(threads_stop);
    parsec_prof_before_exit(end_task_at_exit);
    backend.is_started = true;
}

bool backend_start(const char *runtime)
{
    PP_KEEP_ERRNO;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sigset_t signals;
    /* A handler may fork or exit, and would find the recorder half started. */
    pp_block_signals(&signals);
    pthread_once(&once, start_once);
    pp_restore_signals(&signals, 0);
    if (!backend.is_started || pp_load_relaxed(&threads_are_stopped))
        return false;
    parsec_prof_add_information("openmp_runtime", runtime);
    return true;
}

void backend_missed(bool *is_reported, const char *format, ...)
{
    if (pp_load_relaxed(is_reported) || pp_exchange_acq_rel(is_reported, true))
        return;
    PP_KEEP_ERRNO;
    char sentence[384];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    parsec_prof_warn("ompt: %s", sentence);
    parsec_prof_add_information(PP_MISSED_KEY, sentence);
}

/* ---- dlclose(), after which the next library may get the same addresses ---- */

PP_THREAD_LOCAL unsigned backend_nb_dlcloses;

PARSEC_PROF_API int dlclose(void *handle)
{
    __typeof__(&dlclose) next = dlsym(RTLD_NEXT, "dlclose");
    void (*before)(void) = pp_load_relaxed(&backend.before_unload);
    if (before)
        before();
    backend_nb_dlcloses++;
    int status = next ? next(handle) : 0;
    backend_nb_dlcloses--;
    runtimes_forget_unloaded();
    sites_forget_unloaded();
    pp_call_sites_forget_unloaded();
    threads_forget_bodies();
    return status;
}
