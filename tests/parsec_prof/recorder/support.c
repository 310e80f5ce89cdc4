/* support.h. It does not call the recorder, so a test may load that as it likes. */
#include "tests/parsec_prof/recorder/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[4096];
static trace_t trace;
static struct {
    pthread_mutex_t lock;
    int count;
    char first[2048];
} warnings = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Children start threads of their own, and some are meant to die. */
const char *__tsan_default_options(void);
const char *__tsan_default_options(void)
{
    return "die_after_fork=0:atexit_sleep_ms=0";
}

#ifdef UNDER_QEMU
static const bool is_under_qemu = true;
#else
static const bool is_under_qemu = false;
#endif

bool qemu_prevents(const char *check, const char *reason)
{
    if (is_under_qemu)
        print_message("Not run under qemu: %s, as %s.\n", check, reason);
    return is_under_qemu;
}

void set(const char *name, const char *value)
{
    char variable[128];
    snprintf(variable, sizeof variable, "PARSEC_MCA_%s", name);
    setenv(variable, value, 1);
}

int enter_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "%s/recorder-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    char *temporary = strdup(getenv("TMPDIR") ?: "/tmp");
    clearenv();
    setenv("TMPDIR", temporary, 1);
    free(temporary);
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return -1;
    setenv("HOME", folder, 1);
    set("profile_filename", "t");
    set("profile_live_dir", folder); /* beside the trace, whatever the file system */
    warnings.count = 0;
    warnings.first[0] = '\0';
    return 0;
}

static void free_trace(void)
{
    for (size_t i = 0; i < trace.nb_items; i++) {
        const dbp_item_t *item = &trace.items[i];
        if (item->kind == DBP_ITEM_SPAN) {
            free((void *)item->span.begin_payload);
            free((void *)item->span.end_payload);
        } else if (item->kind == DBP_ITEM_MARK) {
            free((void *)item->mark.payload);
        } else if (item->kind == DBP_ITEM_COUNTERS) {
            free((void *)item->counters.values);
        } else if (item->kind == DBP_ITEM_ERROR) {
            free((void *)item->error.reason);
        }
    }
    free(trace.items);
    dbp_run_close(trace.run);
    dbp_inputs_free(trace.inputs);
    memset(&trace, 0, sizeof trace);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path);
}

int leave_folder(void **state)
{
    (void)state;
    free_trace();
    return chdir("/") || nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void keep_warning(const char *message, void *context)
{
    (void)context;
    pthread_mutex_lock(&warnings.lock);
    if (warnings.count++ == 0)
        snprintf(warnings.first, sizeof warnings.first, "%s", message);
    pthread_mutex_unlock(&warnings.lock);
}

int nb_warnings(void)
{
    return warnings.count;
}

const char *first_warning(void)
{
    return warnings.first;
}

void fail_with(const char *text, const char *part, const char *file, int line)
{
    print_error("'%s' is not in '%s'\n", part, text);
    _fail(file, line);
}

static void keep_message(dbp_level_t level, const char *text, void *context)
{
    (void)level, (void)context;
    size_t used = strlen(trace.messages);
    snprintf(trace.messages + used, sizeof trace.messages - used, "%s\n", text);
}

static void *copy(const void *bytes, size_t size)
{
    return bytes ? memcpy(malloc(size + 1), bytes, size) : NULL;
}

static void keep_item(dbp_item_t item)
{
    if (item.kind == DBP_ITEM_SPAN) {
        size_t size = dbp_run_type(trace.run, item.span.type)->payload_size;
        item.span.begin_payload = copy(item.span.begin_payload, size);
        item.span.end_payload = copy(item.span.end_payload, size);
    } else if (item.kind == DBP_ITEM_MARK) {
        size_t size = dbp_run_type(trace.run, item.mark.type)->payload_size;
        item.mark.payload = copy(item.mark.payload, size);
    } else if (item.kind == DBP_ITEM_COUNTERS) {
        size_t count = 0;
        while (dbp_run_counter(trace.run, count))
            count++;
        item.counters.values = copy(item.counters.values, count * sizeof(int64_t));
    } else if (item.kind == DBP_ITEM_ERROR) {
        item.error.reason = strdup(item.error.reason);
    }
    if ((trace.nb_items & (trace.nb_items + 1)) == 0)
        trace.items = reallocarray(trace.items, 2 * trace.nb_items + 1, sizeof item);
    trace.items[trace.nb_items++] = item;
    trace.counts[item.kind]++;
}

const trace_t *try_trace(const char *path)
{
    free_trace();
    dbp_options_t options = {.size = sizeof options, .message = keep_message};
    if (dbp_inputs_find(1, &path, &options, &trace.inputs) < 0 ||
        dbp_run_open(trace.inputs, DBP_ONLY_RUN, &trace.run) < 0)
        return NULL;
    int status;
    for (const dbp_item_t *item; (status = dbp_run_next(trace.run, &item)) > 0;)
        if (item->kind != DBP_ITEM_SCHEDULING)
            keep_item(*item);
    const dbp_node_t *node = dbp_run_node(trace.run, 0);
    for (size_t i = 0; i < node->nb_streams; i++)
        trace.nb_events += node->streams[i].nb_events;
    trace.nb_dropped = node->nb_dropped;
    trace.is_whole = dbp_run_is_whole(trace.run);
    return status == 0 ? &trace : NULL;
}

const trace_t *read_trace(const char *path)
{
    if (!try_trace(path))
        fail_msg("%s", trace.messages);
    return &trace;
}

const dbp_item_t *nth(const trace_t *from, dbp_item_kind_t kind, size_t index)
{
    for (size_t i = 0; i < from->nb_items; i++)
        if (from->items[i].kind == kind && index-- == 0)
            return &from->items[i];
    fail_msg("too few items of kind %d", kind);
    abort();
}

uint64_t count_in_gaps(const trace_t *from, const char *cause)
{
    uint64_t count = 0;
    for (size_t i = 0; i < from->nb_items; i++)
        if (from->items[i].kind == DBP_ITEM_GAP && strcmp(from->items[i].gap.cause, cause) == 0)
            count += from->items[i].gap.count;
    return count;
}

bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

int64_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

void run_threads(int count, void *(*run)(void *), void *argument)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    for (int i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run, argument), 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

int in_child(void (*run)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        /* Else a failed assertion or a signal would resume the tests in the child. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        signal(SIGSEGV, SIG_DFL);
        signal(SIGBUS, SIG_DFL);
        alarm(120);
        run();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}
