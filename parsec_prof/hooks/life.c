/* Starting and ending PINS, and what exit() and fork() do to it. */
#include "parsec_prof/config/table.h"
#include "parsec_prof/filter/filter.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/host/stack.h"
#include "parsec_prof/program.h"
#include "parsec_prof/regions/regions.h"
#include "parsec_prof/trace.h"
#include "parsec_prof/writer/writer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PATIENCE_S = 3 };

uint64_t parsec_prof_pins_hooks;

static struct {
    pthread_mutex_t lock;   /* taken before the workers' lock, and both before the recorder's */
    atomic_bool is_overdue; /* someone has given up waiting for its holder */
    atomic_uint users;
    atomic_uint inherited_users; /* in a forked child, whose calls only count for the recorder */
    bool is_running;
    bool ends_at_exit;
    bool holds_filter;
    atomic_bool has_regions;
    pp_pins_selection_t selection;
    int status; /* the first failure of a start */
    char error[PP_MESSAGE_SIZE];
} pins = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Set while this thread holds or awaits `pins.lock`. */
static PP_THREAD_LOCAL bool is_inside;

static bool wait_for_lock(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += pins.is_overdue ? 0 : PATIENCE_S;
    if (pthread_mutex_timedlock(&pins.lock, &deadline) == 0) {
        pins.is_overdue = false;
        return true;
    }
    if (!atomic_exchange(&pins.is_overdue, true))
        parsec_prof_warn(
            "another thread has been starting or ending PINS for %d s, and may be "
            "waiting to load a library; until it is done, tasks and regions are missed",
            PATIENCE_S);
    PP_MISSED_ONCE("Tasks and regions may be missing from while PINS was slow to start or to end.");
    return false;
}

/* The holder runs modules and loads libraries, so it may be waiting for the caller: for a module's
 * callback, or for a library's constructor, which has the dynamic loader's lock. Hence this can
 * fail. */
static bool lock(void)
{
    if (is_inside)
        return false;
    is_inside = true; /* also for a warning handler that has regions */
    return is_inside = wait_for_lock();
}

static void unlock(void)
{
    pthread_mutex_unlock(&pins.lock);
    is_inside = false;
}

/* Regions follow their tasks, and modules are told of excluded ones, through the hooks of spans. */
static void publish_hooks(void)
{
    uint64_t hooks = pp_profiler_hooks | pp_module_hooks;
    if ((pins.has_regions && pp_gate_had_listeners()) ||
        hooks & (PP_SPAN_HOOKS | PP_EXCLUDED_HOOKS))
        hooks |= PP_SPAN_HOOKS;
    /* Relaxed: only a hint to the inline tests. */
    __atomic_store_n(&parsec_prof_pins_hooks, hooks, __ATOMIC_RELAXED);
}

/* Modules need the filter even where there is no trace. */
static void hold_filter(bool is_needed)
{
    if (pins.holds_filter == is_needed)
        return;
    pins.holds_filter = is_needed;
    pp_lock(PP_LOCK_DEFINITIONS);
    (is_needed ? pp_filter_hold : pp_filter_release)();
    pp_unlock(PP_LOCK_DEFINITIONS);
}

static int stop_modules(void *unused)
{
    (void)unused;
    pp_modules_stop();
    hold_filter(false);
    publish_hooks();
    return 0;
}

/* It runs before the recorder's destructor closes the trace. task_profiler holds nothing, and goes
 * on for the tasks of later exit handlers. */
static void end_at_exit(void)
{
    PP_KEEP_ERRNO;
    if (pp_lock_held() || pthread_mutex_trylock(&pins.lock) != 0)
        return;
    pp_call_on_spare_stack(stop_modules, NULL);
    pthread_mutex_unlock(&pins.lock);
}

static void note(int status)
{
    if (status < 0 && pins.status == 0) {
        pins.status = status;
        snprintf(pins.error, sizeof pins.error, "%s", parsec_prof_last_error());
    }
}

static int start_recorder(const pp_pins_selection_t *selection)
{
    if (!selection->needs_trace || parsec_prof_param_get("profile_filename", NULL, 0) >= 0)
        return parsec_prof_init();
    parsec_prof_param_set_default("profile_filename", "<app>");
    int status = parsec_prof_init();
    parsec_prof_param_set_default("profile_filename", NULL);
    return status;
}

static int start_with_flags(void *argument)
{
    unsigned flags = *(unsigned *)argument;
    pp_cpu_reading_t before = pp_cpu_read_own();
    pins.is_running = true;
    pins.status = 0;
    pp_profiler_hooks = 0; /* those of a forked child's parent */
    note(pp_pins_select(flags, &pins.selection));
    note(start_recorder(&pins.selection));
    if (pins.selection.task_profiler && parsec_prof_is_on())
        note(pp_profiler_start(pins.selection.needs_spans));
    /* hwloc loads plug-ins, and PAPI_library_init() overruns a buffer if the process maps a library
     * while it runs. */
    if (pins.selection.count > 0)
        pp_topology_wait();
    hold_filter(pins.selection.count > 0);
    note(pp_modules_start(&pins.selection));
    if (pp_module_hooks)
        pp_gate_want_regions();
    publish_hooks();
    if (pp_module_hooks && !pins.ends_at_exit) {
        pins.ends_at_exit = atexit(end_at_exit) == 0;
        parsec_prof_before_exit(end_at_exit);
    }
    pp_program_discount(&before);
    return pins.status < 0 ? pp_fail(-pins.status, "%s", pins.error) : 0;
}

static int start(unsigned flags)
{
    return pp_call_with_stack(start_with_flags, &flags);
}

int parsec_prof_pins_init(unsigned flags)
{
    PP_KEEP_ERRNO;
    pins.users++;
    bool is_locked = lock();
    int status = is_locked && !pins.is_running ? start(flags) : parsec_prof_init();
    if (is_locked)
        unlock();
    else if (!is_inside)
        return pp_fail(EBUSY, "another thread is still starting or ending PINS");
    if (flags > PARSEC_PROF_PINS_BESIDE_PARSEC)
        return pp_fail(EINVAL, "parsec_prof_pins_init() ignores unknown flags (%#x)", flags);
    return status;
}

/* False if there was none. */
static bool drop_user(atomic_uint *count)
{
    unsigned users = *count;
    while (users > 0 && !atomic_compare_exchange_weak(count, &users, users - 1)) {
    }
    return users > 0;
}

static void stop(void)
{
    pins.is_running = false;
    pp_profiler_hooks = 0;
    pp_call_with_stack(stop_modules, NULL);
}

int parsec_prof_pins_fini(void)
{
    PP_KEEP_ERRNO;
    if (!drop_user(&pins.users))
        return drop_user(&pins.inherited_users) ? parsec_prof_fini() : 0;
    if (pins.users == 0 && lock()) {
        if (pins.users == 0)
            stop();
        unlock();
    }
    return parsec_prof_fini(); /* without the lock, as a slow disk can hold it up */
}

/* If that starts nothing it is undone, so that a later call of the host's is still the first. */
static void start_unasked(void)
{
    pins.users++;
    start(pp_parsec_is_linked() ? PARSEC_PROF_PINS_BESIDE_PARSEC : 0);
    if (pp_gate_had_listeners())
        return;
    drop_user(&pins.users);
    stop();
    parsec_prof_fini();
}

bool pp_pins_start_for_regions(void)
{
    if (pins.has_regions)
        return true;
    if (!lock())
        return false;
    if (!pins.has_regions) {
        if (!pp_gate_had_listeners() && !pp_trace_has_users())
            start_unasked();
        pp_gate_doubt_regions();
        pins.has_regions = true;
        publish_hooks();
    }
    unlock();
    return true;
}

static void before_fork(void)
{
    pp_workers_lock();
}

/* fork() does not wait for `pins.lock`, as a module may fork while it starts. */
static void in_child(void)
{
    pins.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pins.is_overdue = pins.is_running = false;
    pins.inherited_users = parsec_prof_is_on() ? pins.inherited_users + pins.users : 0;
    pins.users = 0;
    /* A child that may yet be traced keeps task_profiler, which holds nothing. */
    if (!parsec_prof_is_on())
        pp_profiler_hooks = 0;
    else if (pp_module_hooks)
        pp_trace_child_misses("The modules of PINS, such as papi, do not run in a forked child.");
    pins.holds_filter = false;
    pp_modules_forget();
    pp_regions_forget_begins();
    pp_regions_forget_parked();
    publish_hooks();
    pp_workers_keep_only_caller();
    pp_workers_unlock();
}

__attribute__((constructor)) static void guard_fork(void)
{
    pthread_atfork(before_fork, pp_workers_unlock, in_child);
}
