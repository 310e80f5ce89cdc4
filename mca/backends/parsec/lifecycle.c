/* From init to fini: opening, starting, discarding and completing traces. */
#include "base/files/path.h"
#include "mca/backends/parsec/dropin.h"
#include "parsec_prof/dictionary/parsec_names.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct {
    char base[PATH_MAX]; /* absolute, as the host may change folder before a reset */
    char label[128];     /* as long as PaRSEC's */
    _Atomic uint64_t zero;
} run;

static int locked(int (*step)(void))
{
    dropin_lock();
    int status = step();
    dropin_unlock();
    return status;
}

/* Whether we stand in for a libparsec of release 3.0, which calls start from its communication
 * thread: after the workers have begun, or with one rank never. */
static bool under_release_3(void)
{
    return dlsym(RTLD_NEXT, "parsec_profiling_ts_trace_flags") &&
           !dlsym(RTLD_NEXT, "parsec_profiling_ts_trace_flags_info_fn");
}

static void record_time_zero(void)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, (uint64_t)run.zero);
    if (parsec_prof_is_on())
        parsec_prof_add_information(PP_PARSEC_TIME_ZERO, text);
}

static int start(void)
{
    if (dropin.phase == DROPIN_OPEN) {
        run.zero = parsec_prof_now();
        record_time_zero();
        dropin.phase = DROPIN_STARTED;
    }
    return 0;
}

/* The recorder reads its parameters when it starts, so ours need not stay set. */
static int start_recorder(void)
{
    int status = parsec_prof_set_rank(dropin.rank, -1, NULL);
    if (status == 0)
        status = parsec_prof_param_set("profile_filename", run.base);
    if (status < 0)
        return dropin_fail_as_recorder(-status);
    parsec_prof_param_set("profile_label", run.label);
    parsec_prof_param_set_default("profile_topology", "start");
    status = parsec_prof_init();
    if (status < 0) {
        dropin_fail_as_recorder(-status);
        parsec_prof_fini();
    } else {
        /* A module that cannot start has had its warning, and costs only its own data. */
        parsec_prof_pins_init(PARSEC_PROF_PINS_BESIDE_PARSEC);
    }
    parsec_prof_param_set("profile_filename", NULL);
    parsec_prof_param_set("profile_label", NULL);
    return status;
}

static int open_trace(void)
{
    int status = start_recorder();
    if (status < 0)
        return status;
    dropin.observed = parsec_prof_pins_has_observers();
    dropin.refused = false;
    dropin.phase = DROPIN_OPEN;
    return 0;
}

static int close_trace(void)
{
    if (dropin.phase == DROPIN_OPEN && dropin.refused)
        parsec_prof_warn("the trace %s-%d.prof has no events, because parsec_profiling_start was "
                         "never called",
                         run.base, dropin.rank);
    dropin.phase = DROPIN_INITIALISED;
    dropin.nb_direct = 0;
    parsec_prof_pins_fini();
    int status = parsec_prof_fini();
    return status < 0 ? dropin_fail_as_recorder(-status) : 0;
}

static int name_run(const char *base, const char *label)
{
    if (!base || !*base)
        return dropin_fail(EINVAL, "parsec_profiling_dbp_start needs the base of a file name");
    if (pp_absolute_path(base, run.base, sizeof run.base) >= sizeof run.base)
        return dropin_fail(ENAMETOOLONG, "the trace's path is too long: choose a shorter one");
    snprintf(run.label, sizeof run.label, "%s", label ? label : "");
    return 0;
}

/* A process has one trace at a time, which may not be the one that the caller has named. */
static void warn_if_elsewhere(const char *base)
{
    char text[PATH_MAX], named[PATH_MAX];
    if (parsec_prof_param_get("profile_filename", text, sizeof text) >= 0 &&
        pp_absolute_path(text, named, sizeof named) < sizeof named && strcmp(named, run.base) == 0)
        return;
    parsec_prof_trace_path(text, sizeof text);
    parsec_prof_warn("%s is already being recorded, so it also gets the events meant for %s", text,
                     base);
}

static int begin_trace(const char *base, const char *label)
{
    if (dropin.phase == DROPIN_IDLE)
        return dropin_fail(EPERM, "call parsec_profiling_init before parsec_profiling_dbp_start");
    int status = dropin.phase >= DROPIN_OPEN ? close_trace() : 0;
    if (status == 0)
        status = name_run(base, label);
    if (status < 0)
        return status;
    if (parsec_prof_is_on())
        warn_if_elsewhere(base);
    status = open_trace();
    if (status < 0)
        return status;
    dropin_repeat_information();
    return under_release_3() ? start() : 0;
}

static int dump(void)
{
    if (dropin.phase == DROPIN_INITIALISED)
        return dropin_fail(EPERM, "no trace is open: call parsec_profiling_dbp_start before "
                                  "parsec_profiling_dbp_dump");
    return dropin.phase == DROPIN_IDLE ? 0 : close_trace();
}

/* A trace only grows, so forgetting its events means replacing it. */
static int reset(void)
{
    if (dropin.phase != DROPIN_STARTED || !parsec_prof_is_on())
        return 0;
    char path[PATH_MAX];
    parsec_prof_trace_path(path, sizeof path);
    close_trace();
    bool shared = parsec_prof_is_on();
    if (!shared)
        unlink(path);
    int status = open_trace();
    if (status < 0)
        return status;
    dropin.phase = DROPIN_STARTED;
    if (shared)
        return dropin_fail(EBUSY, "the trace cannot be reset, as other parts of this process "
                                  "record into it");
    dropin_repeat_information();
    record_time_zero();
    return 0;
}

static int finish(void)
{
    if (dropin.phase == DROPIN_IDLE)
        return dropin_fail(EPERM, "parsec_profiling_fini came without parsec_profiling_init");
    int status = dropin.phase >= DROPIN_OPEN ? close_trace() : 0;
    dropin_forget_keywords();
    dropin.phase = DROPIN_IDLE;
    parsec_profile_enabled = 0;
    return status;
}

static int initialise(int rank)
{
    if (dropin.phase != DROPIN_IDLE)
        return dropin_fail(EALREADY, "parsec_profiling_init was already called");
    /* Not in fini, where a racing event could still be using its stream. */
    dropin_end_streams();
    dropin.rank = rank;
    dropin.phase = DROPIN_INITIALISED;
    parsec_profile_enabled = 1;
    return 0;
}

int parsec_profiling_init(int rank)
{
    dropin_lock();
    int status = initialise(rank);
    dropin_unlock();
    return status;
}

int parsec_profiling_dbp_start(const char *base, const char *label)
{
    dropin_lock();
    int status = begin_trace(base, label);
    dropin_unlock();
    return status;
}

void parsec_profiling_start(void)
{
    locked(start);
}

int parsec_profiling_reset(void)
{
    return locked(reset);
}

int parsec_profiling_dbp_dump(void)
{
    return locked(dump);
}

int parsec_profiling_fini(void)
{
    return locked(finish);
}

uint64_t parsec_profiling_get_time(void)
{
    uint64_t zero = run.zero;
    return parsec_prof_now() - zero;
}
