/* Starting and ending PINS, and what exit() and fork() do to it. */
#include "mca/pins/modules.h"
#include "parsec_prof/util/lock.h"
#include "parsec_prof/util/message.h"
#include "parsec_prof/writer/topology.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

uint64_t parsec_prof_pins_hooks;

static struct {
    pthread_mutex_t lock; /* taken before the workers' lock, and both before the recorder's */
    unsigned users;
    bool ends_at_exit;
    pp_pins_selection_t selection;
    int status; /* the first failure of a start */
    char error[PP_MESSAGE_SIZE];
} pins = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void publish_hooks(void)
{
    /* Relaxed: only a hint to the inline tests. */
    __atomic_store_n(&parsec_prof_pins_hooks, pp_profiler_hooks | pp_module_hooks,
                     __ATOMIC_RELAXED);
}

/* It runs before the recorder's destructor closes the trace. task_profiler holds nothing, and goes
 * on for the tasks of later exit handlers. */
static void end_at_exit(void)
{
    PP_KEEP_ERRNO;
    if (pp_lock_held() || pthread_mutex_trylock(&pins.lock) != 0)
        return;
    pp_modules_stop();
    publish_hooks();
    pthread_mutex_unlock(&pins.lock);
}

static void note(int status)
{
    if (status < 0 && pins.status == 0) {
        pins.status = status;
        snprintf(pins.error, sizeof pins.error, "%s", parsec_prof_last_error());
    }
}

static int start_recorder(bool needs_trace)
{
    char first;
    if (!needs_trace || parsec_prof_param_get("profile_filename", &first, 1) >= 0)
        return parsec_prof_init();
    parsec_prof_param_default("profile_filename", "<app>");
    int status = parsec_prof_init();
    parsec_prof_param_default("profile_filename", NULL);
    return status;
}

static int start(unsigned flags)
{
    pins.status = 0;
    note(pp_pins_select(flags, &pins.selection));
    note(start_recorder(pins.selection.needs_trace));
    if (pins.selection.task_profiler && parsec_prof_is_on())
        note(pp_profiler_start(pins.selection.needs_spans));
    /* hwloc loads plug-ins, and PAPI_library_init() overruns a buffer if the process maps a library
     * while it runs. */
    if (pins.selection.count > 0)
        pp_topology_wait();
    note(pp_modules_start(&pins.selection));
    publish_hooks();
    if (pp_module_hooks && !pins.ends_at_exit)
        pins.ends_at_exit = atexit(end_at_exit) == 0;
    return pins.status < 0 ? pp_fail(-pins.status, "%s", pins.error) : 0;
}

int parsec_prof_pins_init(unsigned flags)
{
    PP_KEEP_ERRNO;
    pthread_mutex_lock(&pins.lock);
    int status = pins.users++ == 0 ? start(flags) : parsec_prof_init();
    pthread_mutex_unlock(&pins.lock);
    return status;
}

int parsec_prof_pins_fini(void)
{
    PP_KEEP_ERRNO;
    pthread_mutex_lock(&pins.lock);
    int status = 0;
    if (pins.users > 0) {
        if (--pins.users == 0) {
            pp_profiler_hooks = 0;
            pp_modules_stop();
            publish_hooks();
        }
        status = parsec_prof_fini();
    }
    pthread_mutex_unlock(&pins.lock);
    return status;
}

static void before_fork(void)
{
    pp_workers_lock();
}

/* fork() does not wait for `pins.lock`, as a module may fork while it starts. */
static void in_child(void)
{
    pins.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pins.users = 0;
    pp_profiler_hooks = 0;
    pp_modules_forget();
    publish_hooks();
    pp_workers_keep_only_caller();
    pp_workers_unlock();
}

__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(before_fork, pp_workers_unlock, in_child);
}
