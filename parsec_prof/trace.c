/* The life of a trace: initialisation, finalisation, exit() and fork(). */
#include "parsec_prof/trace.h"

#include "parsec_prof/budget/budget.h"
#include "parsec_prof/config/family.h"
#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/filter/filter.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/stack.h"
#include "parsec_prof/stream/gate.h"
#include "parsec_prof/stream/stream.h"
#include "parsec_prof/writer/topology.h"
#include "parsec_prof/writer/writer.h"

#include <stdio.h>
#include <unistd.h>

enum { EXIT_WAIT_MS = 5000 };

/* Under PP_LOCK_TRACE. */
static struct {
    unsigned users;
    uint64_t nb_traces;
    pid_t owner;
    int start_status; /* why the users have no trace */
    char start_error[PP_MESSAGE_SIZE];
    parsec_prof_stats_t stats; /* of the last trace */
    pp_path_t path;
    pp_writer_t *abandoned; /* one that a stream may still write to */
} recorder;

unsigned parsec_prof_version(void)
{
    return PARSEC_PROF_VERSION;
}

/* A later run of the same name may have moved the trace aside. */
static void update_path(pp_writer_t *writer)
{
    pthread_mutex_lock(&writer->writing);
    pp_handle_locate(&writer->output.file);
    recorder.path = writer->output.file.path;
    pthread_mutex_unlock(&writer->writing);
}

/* exit() may come from a signal handler that interrupted malloc(), and then nothing can be freed.
 */
static int stop(bool may_free)
{
    pp_writer_t *writer = pp_writer;
    pp_lock(PP_LOCK_DEFINITIONS);
    pp_gate_close();
    pp_unlock(PP_LOCK_DEFINITIONS);
    bool is_settled = pp_streams_settle();
    pp_topology_wait();
    pp_writer_stop(writer);
    pp_lock(PP_LOCK_DEFINITIONS);
    if (!is_settled)
        pp_streams_cut(writer, !may_free);
    pp_budget_stop(writer);
    pp_filter_release();
    pp_store_relaxed(&pp_writer, NULL);
    pp_unlock(PP_LOCK_DEFINITIONS);

    int status = pp_writer_close(writer, !is_settled, &recorder.stats);
    if (may_free)
        update_path(writer);
    if (is_settled && may_free)
        pp_writer_free(writer);
    else
        recorder.abandoned = writer;
    return status;
}

static int start(void)
{
    pp_writer_t *writer;
    int status = pp_writer_open(recorder.nb_traces + 1, &writer);
    if (!writer)
        return status;
    recorder.nb_traces++;
    recorder.owner = getpid();
    memcpy(recorder.path.text, writer->output.path, sizeof writer->output.path);
    pp_prepare_fence();

    pp_lock(PP_LOCK_DEFINITIONS);
    pp_store_relaxed(&pp_writer, writer);
    bool is_whole = pp_types_replay() == 0 && pp_strings_replay() == 0;
    pp_information_replay();
    pp_filter_hold();
    pp_filter_describe();
    pp_budget_start(writer);
    if (writer->config.topology)
        pp_topology_replay();
    pp_streams_replay();
    pp_writer_log_clocks(writer); /* two readings give a rate, however soon a kill comes */
    if (is_whole) {
        pp_writer_start(writer);
        pp_gate_open();
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
    return is_whole ? 0 : stop(true);
}

static int add_user(void *unused)
{
    (void)unused;
    pp_lock(PP_LOCK_TRACE);
    recorder.users++;
    /* A later user may have named a trace where the first did not. */
    if (!pp_writer && recorder.start_status == 0 && (recorder.start_status = start()) < 0)
        snprintf(recorder.start_error, sizeof recorder.start_error, "%s", parsec_prof_last_error());
    int status = recorder.start_status;
    if (status < 0)
        pp_fail(-status, "%s", recorder.start_error);
    bool needs_topology = pp_writer && pp_writer->config.topology;
    pp_unlock(PP_LOCK_TRACE);
    /* Without the lock: hwloc calls dlopen(), and so waits for a constructor that may call us. */
    if (needs_topology)
        pp_topology_request();
    return status;
}

int parsec_prof_init(void)
{
    PP_KEEP_ERRNO;
    return pp_call_with_stack(add_user, NULL);
}

bool pp_trace_has_users(void)
{
    pp_lock(PP_LOCK_TRACE);
    bool has_users = recorder.users > 0;
    pp_unlock(PP_LOCK_TRACE);
    return has_users;
}

static int drop_user(void *unused)
{
    (void)unused;
    int status = 0;
    pp_lock(PP_LOCK_TRACE);
    if (recorder.users > 0 && --recorder.users == 0) {
        if (pp_writer)
            status = stop(true);
        else if (recorder.start_status < 0)
            status = pp_fail(-recorder.start_status, "%s", recorder.start_error);
        recorder.start_status = 0;
    }
    pp_unlock(PP_LOCK_TRACE);
    return status;
}

int parsec_prof_fini(void)
{
    PP_KEEP_ERRNO;
    return pp_call_with_stack(drop_user, NULL);
}

static int flush(void *unused)
{
    (void)unused;
    int status = 0;
    pp_lock(PP_LOCK_TRACE);
    if (pp_writer) {
        pp_lock(PP_LOCK_DEFINITIONS);
        pp_writer_log_clocks(pp_writer);
        pp_budget_flush(pp_writer);
        pp_unlock(PP_LOCK_DEFINITIONS);
        pp_drain(pp_writer, PP_DRAIN_ALL);
        status = pp_fault_status(&pp_writer->fault);
    }
    pp_unlock(PP_LOCK_TRACE);
    return status;
}

int parsec_prof_flush(void)
{
    PP_KEEP_ERRNO;
    return pp_call_with_stack(flush, NULL);
}

int parsec_prof_trace_stats(parsec_prof_stats_t *stats)
{
    if (!stats || stats->size < sizeof *stats)
        return pp_fail(EINVAL, "the statistics must start with their own size");
    pp_lock(PP_LOCK_TRACE);
    if (pp_writer)
        pp_writer_stats(pp_writer, &recorder.stats);
    recorder.stats.size = sizeof *stats;
    *stats = recorder.stats;
    pp_unlock(PP_LOCK_TRACE);
    return 0;
}

static int follow_trace(void *writer)
{
    update_path(writer);
    return 0;
}

int parsec_prof_trace_path(char *buffer, size_t size)
{
    PP_KEEP_ERRNO;
    pp_lock(PP_LOCK_TRACE);
    if (pp_writer)
        pp_call_with_stack(follow_trace, pp_writer);
    int length = snprintf(buffer, buffer ? size : 0, "%s", recorder.path.text);
    pp_unlock(PP_LOCK_TRACE);
    return length;
}

/* The child has no trace, and can start one of its own. */
static void after_fork(void)
{
    PP_KEEP_ERRNO;
    pp_gate_forget();
    pp_streams_forget();
    pp_budget_stop(NULL);
    pp_filter_forget();
    if (pp_writer) {
        pp_family_inherit(pp_writer->output.claim.family);
        pp_writer_disown(pp_writer);
        recorder.abandoned = pp_writer;
    }
    pp_writer = NULL;
    recorder.users = 0;
    recorder.start_status = 0;
    recorder.path.text[0] = '\0';
    recorder.stats = (parsec_prof_stats_t){0};
}

__attribute__((constructor(102))) static void at_load(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

static int stop_at_exit(void *unused)
{
    (void)unused;
    return stop(false);
}

/* Last of all, as the host's own destructors may record. Where exit() is called from inside the
 * recorder, as by a warning handler, the trace is left as after a kill. */
__attribute__((destructor(101))) static void at_exit(void)
{
    if (pp_lock_held() || pp_is_draining() || !pp_lock_within(PP_LOCK_TRACE, EXIT_WAIT_MS))
        return;
    if (pp_writer && recorder.owner == getpid())
        pp_call_on_spare_stack(stop_at_exit, NULL);
    pp_unlock(PP_LOCK_TRACE);
}
