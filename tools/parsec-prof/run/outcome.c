/* Goes from registry entries to traces. Files of earlier runs are never taken for this one's. */
#include "tools/parsec-prof/run/run.h"

#include "base/files/file.h"
#include "parsec_prof/folder/folder.h"
#include "tools/cli/console.h"
#include "tools/cli/selection.h"
#include "tools/dbpreader/labels.h"
#include "tools/parsec-prof/report/report.h"

#include <sys/stat.h>

static bool names_trace(const pp_registry_entry_t *entry)
{
    return entry->kind == PP_REGISTRY_TRACE || entry->kind == PP_REGISTRY_CHILD_TRACE;
}

static bool is_trace_of(const pp_run_file_t *file, const pp_registry_entry_t *entry)
{
    pp_trace_head_t head;
    return pp_trace_head_read(pp_run_file_path(entry->text, file).text, &head) &&
           head.nonce == entry->nonce;
}

/* The listing of the last name that needed one. */
typedef struct {
    const char *base;
    pp_listing_t files;
} listing_cache_t;

static bool find_trace(const pp_registry_entry_t *entry, listing_cache_t *cache,
                       pp_run_file_t *found)
{
    pp_run_file_t plain = pp_run_file_name(entry->rank, 0, 0);
    if (is_trace_of(&plain, entry)) {
        *found = plain;
        return true;
    }
    if (cache->base != entry->text)
        pp_listing_read(cache->base = entry->text, &cache->files);
    for (size_t i = 0; i < cache->files.count; i++) {
        *found = cache->files.items[i];
        if (found->rank != entry->rank || found->is_live)
            continue;
        bool is_of_other_process =
            found->has_pid && strtol(found->tail + strlen("-pid"), NULL, 10) != entry->pid;
        if (!is_of_other_process && is_trace_of(found, entry))
            return true;
    }
    return false;
}

static void add_trace(run_outcome_t *outcome, const pp_registry_entry_t *entry, pp_run_file_t file)
{
    run_paths_t *list =
        entry->kind == PP_REGISTRY_TRACE ? &outcome->traces : &outcome->child_traces;
    pp_path_t path = pp_run_file_path(entry->text, &file);
    const char *kept = pp_names_keep(&outcome->texts, path.text);
    if (!kept || !pp_array_add(list, kept))
        pp_complain("out of memory: %s is left out", path.text);
    if (list == &outcome->traces && !outcome->summary_path) {
        pp_run_file_t summary = {PP_SUMMARY_TAIL, .age = file.age};
        outcome->summary_path =
            pp_names_keep(&outcome->texts, pp_run_file_path(entry->text, &summary).text);
    }
}

/* Equal texts of entries are one pointer. */
static void lock_names(run_outcome_t *outcome)
{
    run_paths_t locked = {0};
    for (size_t i = 0; i < outcome->entries.count; i++) {
        const pp_registry_entry_t *entry = &outcome->entries.items[i];
        bool is_new = names_trace(entry);
        for (size_t j = 0; j < locked.count && is_new; j++)
            is_new = locked.items[j] != entry->text;
        pp_name_lock_t *lock =
            is_new && pp_array_add(&locked, entry->text) ? pp_array_push(&outcome->locks) : NULL;
        if (lock)
            pp_name_lock(lock, entry->text, false, PP_NAME_PATIENCE_MS);
    }
    pp_array_free(&locked);
}

void run_outcome_unlock(run_outcome_t *outcome)
{
    for (size_t i = 0; i < outcome->locks.count; i++)
        pp_name_unlock(&outcome->locks.items[i]);
    outcome->locks.count = 0;
}

void run_outcome_locate(run_outcome_t *outcome, bool keeps_locks)
{
    lock_names(outcome);
    outcome->traces.count = outcome->child_traces.count = 0;
    outcome->summary_path = NULL;
    listing_cache_t cache = {0};
    for (size_t i = 0; i < outcome->entries.count; i++) {
        const pp_registry_entry_t *entry = &outcome->entries.items[i];
        pp_run_file_t file;
        if (names_trace(entry) && find_trace(entry, &cache, &file))
            add_trace(outcome, entry, file);
    }
    pp_array_free(&cache.files);
    if (!keeps_locks)
        run_outcome_unlock(outcome);
}

void run_outcome_read(run_outcome_t *outcome, int fd)
{
    struct stat file;
    char *all = fstat(fd, &file) == 0 ? malloc(file.st_size + 1) : NULL;
    int64_t size = all ? pp_read_at(fd, all, file.st_size, 0) : 0;
    pp_registry_entry_t entry;
    for (const char *at = all; size > 0 && pp_registry_next(&at, all + size, &entry);) {
        entry.text = pp_names_keep(&outcome->texts, entry.text);
        if (!entry.text || !pp_array_add(&outcome->entries, entry))
            break;
    }
    free(all);
}

const char *run_outcome_find(const run_outcome_t *outcome, pp_registry_kind_t kind)
{
    for (size_t i = 0; i < outcome->entries.count; i++)
        if (outcome->entries.items[i].kind == kind)
            return outcome->entries.items[i].text;
    return NULL;
}

/* A daemon's trace is still being written, and is left to it. */
static void recover_all(const run_paths_t *paths)
{
    pp_selection_t selection;
    pp_selection_init(&selection);
    for (size_t i = 0; i < paths->count; i++) {
        pp_trace_head_t head;
        if (pp_trace_head_read(paths->items[i], &head) && !head.is_being_written &&
            dbp_inputs_find(1, &paths->items[i], &selection.options, &selection.inputs) == 0)
            dbp_inputs_recover(selection.inputs, 0, 0, NULL, NULL);
        pp_selection_free(&selection);
    }
}

void run_outcome_recover(run_outcome_t *outcome)
{
    run_outcome_locate(outcome, true);
    recover_all(&outcome->traces);
    recover_all(&outcome->child_traces);
    run_outcome_unlock(outcome);
}

static bool has_events(const dbp_inputs_t *inputs, size_t index)
{
    dbp_run_t *run;
    if (dbp_run_open(inputs, index, &run) < 0)
        return true; /* the summary will say what is wrong */
    const dbp_item_t *item;
    int status;
    do
        status = dbp_run_next(run, &item);
    while (status > 0 && (item->kind == DBP_ITEM_SCHEDULING ||
                          (item->kind == DBP_ITEM_ERROR && item->error.type < 0)));
    dbp_run_close(run);
    return status != 0;
}

/* One trace at a time: the first usually has events, however large the job. */
bool run_outcome_has_events(const run_outcome_t *outcome)
{
    bool found = false;
    for (size_t i = 0; i < outcome->traces.count && !found; i++) {
        dbp_inputs_t *inputs = pp_find_quietly(1, &outcome->traces.items[i]);
        found = inputs && has_events(inputs, 0);
        dbp_inputs_free(inputs);
    }
    return found;
}

static const char *shortened(const char *path)
{
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;
    return length && strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1
                                                                             : path;
}

static void summarise_run(const dbp_inputs_t *inputs, size_t run)
{
    run_paths_t paths = {0};
    for (const char *path; (path = dbp_inputs_path(inputs, run, paths.count));)
        if (!pp_allocated(pp_array_add(&paths, shortened(path))))
            break;
    if (!paths.count)
        return;
    report_summarise_files(paths.count, paths.items, stderr);
    if (paths.count == 1)
        pp_complain("for more: parsec-prof report %s", paths.items[0]);
    else
        pp_complain("for more, give `parsec-prof report` the %zu traces %s to %s", paths.count,
                    paths.items[0], paths.items[paths.count - 1]);
    pp_array_free(&paths);
}

/* A run without events still gets a summary if its trace says what was missed. */
static bool has_missed(const dbp_inputs_t *inputs, size_t index)
{
    dbp_run_t *run;
    bool found = false;
    if (dbp_run_open(inputs, index, &run) == 0)
        for (size_t i = 0; i < dbp_run_nb_nodes(run); i++)
            found |= dbp_run_node(run, i)->nb_missed > 0;
    dbp_run_close(run);
    return found;
}

static void summarise_runs(size_t count, const char *const *paths)
{
    dbp_inputs_t *inputs = pp_find_quietly(count, paths);
    for (size_t i = 0; inputs && i < dbp_inputs_nb_runs(inputs); i++)
        if (has_events(inputs, i) || has_missed(inputs, i))
            summarise_run(inputs, i);
    dbp_inputs_free(inputs);
}

/* What follows ".prof": nothing, or the age. */
static const char *age_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return strcmp(dot, ".prof") == 0 ? "" : dot;
}

static int by_age(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    int order = strverscmp(age_of(b), age_of(a));
    return order ? order : strverscmp(a, b);
}

void run_outcome_summarise(run_outcome_t *outcome)
{
    /* A process that made several traces of one name has moved its own earlier ones aside. */
    run_paths_t *traces = &outcome->traces;
    pp_array_sort(traces, by_age);
    for (size_t first = 0, end; first < traces->count; first = end) {
        const char *age = age_of(traces->items[first]);
        for (end = first; end < traces->count && strcmp(age_of(traces->items[end]), age) == 0;)
            end++;
        summarise_runs(end - first, traces->items + first);
    }
    size_t count = outcome->child_traces.count;
    if (count)
        pp_complain("children left %zu trace%s, not summed up here: %s%s", count, pp_plural(count),
                    shortened(outcome->child_traces.items[0]), count > 1 ? " ..." : "");
}

void run_outcome_free(run_outcome_t *outcome)
{
    pp_names_free(&outcome->texts);
    pp_array_free(&outcome->entries);
    pp_array_free(&outcome->locks);
    pp_array_free(&outcome->traces);
    pp_array_free(&outcome->child_traces);
}
