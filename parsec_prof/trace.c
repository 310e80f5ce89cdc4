/* The life of a trace: initialisation, finalisation, exit() and fork().
 *
 * Below `parsec-prof run` a process has one trace, however many pairs of calls its libraries make.
 * The last parsec_prof_fini() then only suspends it: the file is a finished trace, which the next
 * parsec_prof_init() continues. */
#include "parsec_prof/trace.h"

#include "parsec_prof/budget/budget.h"
#include "parsec_prof/config/config.h"
#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/filter/filter.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/stack.h"
#include "parsec_prof/program.h"
#include "parsec_prof/stream/emit.h"
#include "parsec_prof/stream/stream.h"
#include "parsec_prof/writer/writer.h"

#include <link.h>
#include <stdio.h>
#include <unistd.h>

enum {
    EXIT_WAIT_MS = 5000,
    MAX_EXIT_FUNCTIONS = 32,
    /* An untraced child is asked whether it has become a daemon at so many events, and from then on
     * once in a millisecond. */
    EAGER_CHECKS = 4096
};

/* Under PP_LOCK_TRACE. */
static struct {
    unsigned users;
    uint64_t nb_traces;
    pid_t owner;      /* this process, unless it was made without the fork handlers */
    int start_status; /* why the users have no trace */
    char start_error[PP_MESSAGE_SIZE];
    parsec_prof_stats_t stats; /* of the last trace */
    pp_path_t path;
    pp_writer_t *abandoned; /* one that a stream may still write to */
    void (*exit_functions[MAX_EXIT_FUNCTIONS])(void);
    unsigned nb_exit_functions;
} recorder;

/* In a forked child that has no trace so far, while pp_gate_may_open. Under PP_LOCK_TRACE. */
static struct {
    const pp_writer_t *writer; /* of the traced ancestor */
    unsigned users;
    const char *missed;
    unsigned nb_checks;
    uint64_t next_check; /* read without the lock */
} inherited;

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

/* Returns whether every event that was being recorded has been finished. */
static bool stop_recording(void)
{
    pp_lock(PP_LOCK_DEFINITIONS);
    pp_gate_close();
    if (pp_tree_close())
        pp_writer_inform(
            pp_writer, PP_MISSED_KEY,
            "Child processes were not recorded; `parsec-prof run --children` traces them.");
    pp_unlock(PP_LOCK_DEFINITIONS);
    bool is_quiescent = pp_streams_quiesce();
    if (is_quiescent)
        pp_streams_settle(pp_writer);
    pp_topology_wait();
    pp_writer_stop(pp_writer);
    pp_lock(PP_LOCK_DEFINITIONS);
    pp_owners_finish();
    pp_filter_release();
    pp_unlock(PP_LOCK_DEFINITIONS);
    return is_quiescent;
}

/* exit() may come from a signal handler that interrupted malloc(), and then nothing can be freed.
 */
static int close_trace(bool is_quiescent, bool may_free)
{
    pp_writer_t *writer = pp_writer;
    pp_lock(PP_LOCK_DEFINITIONS);
    if (!is_quiescent)
        pp_streams_cut(writer, !may_free);
    pp_budget_stop(writer);
    pp_program_log();
    pp_store_relaxed(&pp_writer, NULL);
    pp_unlock(PP_LOCK_DEFINITIONS);

    int status = pp_writer_close(writer, !is_quiescent, &recorder.stats);
    if (may_free) {
        update_path(writer);
        pp_lock(PP_LOCK_DEFINITIONS);
        pp_tokens_expire(writer->open_spans);
        pp_unlock(PP_LOCK_DEFINITIONS);
    }
    if (is_quiescent && may_free)
        pp_writer_free(writer);
    else
        recorder.abandoned = writer;
    return status;
}

static int stop(bool may_free)
{
    if (!pp_writer->is_suspended)
        return close_trace(stop_recording(), may_free);
    pp_writer_resume(pp_writer);
    return close_trace(true, may_free);
}

static int stop_or_suspend(void)
{
    bool is_quiescent = stop_recording();
    if (!is_quiescent || !pp_writer->config.is_launched)
        return close_trace(is_quiescent, true);
    pp_lock(PP_LOCK_DEFINITIONS);
    pp_writer_log_clocks(pp_writer);
    pp_budget_flush(pp_writer);
    pp_unlock(PP_LOCK_DEFINITIONS);
    if (!pp_writer_suspend(pp_writer))
        return close_trace(true, true);
    pp_writer_stats(pp_writer, &recorder.stats);
    return 0;
}

static bool names_same_trace(const pp_config_t *earlier)
{
    pp_config_t config;
    pp_config_read(&config);
    return strcmp(config.filename, earlier->filename) == 0 &&
           strcmp(config.label, earlier->label) == 0 &&
           strcmp(config.run_id, earlier->run_id) == 0 && config.rank == earlier->rank &&
           config.nb_ranks == earlier->nb_ranks;
}

/* Continues a suspended trace, or closes it if the host has named another or taken the file. */
static void resume(void)
{
    if (!names_same_trace(&pp_writer->config) || !pp_writer_resume(pp_writer)) {
        stop(true);
        return;
    }
    pp_lock(PP_LOCK_DEFINITIONS);
    pp_information_replay();
    pp_filter_hold();
    pp_tree_open();
    pp_writer_start(pp_writer);
    pp_gate_open(false);
    pp_unlock(PP_LOCK_DEFINITIONS);
}

/* `parent` is NULL unless an event of a forked child starts the trace. */
static int start(const pp_writer_t *parent)
{
    pp_writer_t *writer;
    int status = pp_writer_open(recorder.nb_traces + 1, parent, &writer);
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
    if (parent && inherited.missed)
        pp_writer_inform(writer, PP_MISSED_KEY, inherited.missed);
    if (parent && pp_tree_was_untraced())
        pp_writer_inform(
            writer, PP_MISSED_KEY,
            "This forked child's first events, before it became a daemon, were not recorded.");
    pp_tree_open();
    (parent ? pp_filter_hold_inherited : pp_filter_hold)();
    pp_filter_describe();
    pp_budget_start(writer);
    if (writer->config.topology)
        pp_topology_replay();
    pp_program_log();
    pp_streams_replay();
    pp_writer_log_clocks(writer); /* two readings give a rate, however soon a kill comes */
    if (is_whole) {
        pp_writer_start(writer);
        pp_gate_open(parent != NULL);
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
    return is_whole ? 0 : stop(true);
}

static void start_for_users(const pp_writer_t *parent)
{
    if ((recorder.start_status = start(parent)) < 0)
        snprintf(recorder.start_error, sizeof recorder.start_error, "%s", parsec_prof_last_error());
    pp_gate_stop_waiting();
}

static int add_user(void *unused)
{
    (void)unused;
    pp_cpu_reading_t before = pp_cpu_read_own();
    pp_lock(PP_LOCK_TRACE);
    recorder.users++;
    if (pp_writer && pp_writer->is_suspended)
        resume();
    /* A later user may have named a trace where the first did not. */
    if (!pp_writer && recorder.start_status == 0)
        start_for_users(NULL);
    int status = recorder.start_status;
    if (status < 0)
        pp_fail(-status, "%s", recorder.start_error);
    bool needs_topology = pp_writer && pp_writer->config.topology;
    pp_unlock(PP_LOCK_TRACE);
    /* Without the lock: hwloc calls dlopen(), and so waits for a constructor that may call us. */
    if (needs_topology)
        pp_topology_request();
    pp_program_discount(&before);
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
    if (pp_gate_may_open && --inherited.users == 0)
        pp_gate_stop_waiting();
    if (recorder.users > 0 && --recorder.users == 0) {
        if (pp_writer)
            status = stop_or_suspend();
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
    if (pp_writer && !pp_writer->is_suspended) {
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

static int start_inherited(void *unused)
{
    (void)unused;
    pp_cpu_reading_t before = pp_cpu_read_own();
    recorder.users = inherited.users;
    start_for_users(inherited.writer);
    pp_program_discount(&before);
    return 0;
}

void pp_trace_continue_in_child(void)
{
    PP_KEEP_ERRNO;
    uint64_t now = pp_monotonic();
    if (now < pp_load_relaxed(&inherited.next_check) || pp_lock_held() ||
        recorder.owner != getpid())
        return;
    pp_lock(PP_LOCK_TRACE);
    if (pp_gate_may_open && pp_tree_traces_fork(&inherited.writer->config))
        pp_call_on_spare_stack(start_inherited, NULL);
    else if (inherited.nb_checks < EAGER_CHECKS)
        inherited.nb_checks++;
    else
        pp_store_relaxed(&inherited.next_check, now + PP_MILLISECOND);
    pp_unlock(PP_LOCK_TRACE);
}

void pp_trace_child_misses(const char *sentence)
{
    inherited.missed = sentence;
}

/* The child has no trace. It can start one of its own, and one of its events may. */
static void after_fork(void)
{
    PP_KEEP_ERRNO;
    bool is_parent_traced = pp_writer && !pp_writer->is_suspended;
    bool may_continue = is_parent_traced || pp_gate_may_open;
    if (is_parent_traced) {
        inherited.writer = pp_writer;
        inherited.users = recorder.users;
    }
    if (may_continue)
        pp_tree_inherit(inherited.writer->output.location.tree_id, recorder.owner,
                        is_parent_traced);
    inherited.nb_checks = inherited.next_check = 0;
    recorder.owner = getpid();
    pp_gate_forget(may_continue);
    pp_streams_forget();
    pp_program_restart(recorder.nb_traces);
    pp_budget_stop(NULL);
    pp_filter_forget();
    if (pp_writer) {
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

/* Where exit() is called from inside the recorder, as by a warning handler, the trace is left as
 * after a kill. */
static void complete_at_exit(void)
{
    if (pp_lock_held() || pp_is_draining() || !pp_lock_within(PP_LOCK_TRACE, EXIT_WAIT_MS))
        return;
    if (pp_writer && recorder.owner == getpid())
        pp_call_on_spare_stack(stop_at_exit, NULL);
    if (recorder.owner == getpid())
        pp_gate_stop_waiting();
    pp_unlock(PP_LOCK_TRACE);
}

int parsec_prof_before_exit(void (*function)(void))
{
    if (!function)
        return pp_fail(EINVAL, "parsec_prof_before_exit() needs a function");
    pp_lock(PP_LOCK_TRACE);
    unsigned count = recorder.nb_exit_functions;
    if (count < MAX_EXIT_FUNCTIONS) {
        recorder.exit_functions[count] = function;
        pp_store_release(&recorder.nb_exit_functions, count + 1); /* publishes the function */
    }
    pp_unlock(PP_LOCK_TRACE);
    return count < MAX_EXIT_FUNCTIONS
               ? 0
               : pp_fail(E2BIG, "there are already %d functions to call before the exit",
                         MAX_EXIT_FUNCTIONS);
}

void parsec_prof_prepare_exit(void)
{
    PP_KEEP_ERRNO;
    if (!pp_load_relaxed(&pp_writer) || recorder.owner != getpid() || pp_lock_held() ||
        pp_is_draining())
        return;
    pp_program_note_exit();
    for (unsigned i = pp_exchange_acq_rel(&recorder.nb_exit_functions, 0); i-- > 0;)
        recorder.exit_functions[i]();
    complete_at_exit();
}

static void end_process(int status, void *unused)
{
    (void)status, (void)unused;
    parsec_prof_prepare_exit();
    if (!pp_load_relaxed(&pp_writer))
        complete_at_exit();
}

#pragma weak _DYNAMIC

/* The shared library is never unloaded. A plug-in that has the static one in it may be. */
static bool stays_loaded(void)
{
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FLAGS_1)
            return entry->d_un.d_val & DF_1_NODELETE;
    return false;
}

/* The destructors of the host's libraries may record, and under a backend they come after this one.
 * An exit handler that is added now runs after all of them. */
__attribute__((destructor(101))) static void at_unload(void)
{
    pp_program_note_exit();
    if (!stays_loaded() || on_exit(end_process, NULL) != 0)
        complete_at_exit();
}
