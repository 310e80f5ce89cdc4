/* Goes from roster entries to traces. Files of earlier runs are never taken for this one's. */
#include "tools/parsec-prof/run/outcome.h"

#include "tools/base/file.h"
#include "tools/base/labels.h"
#include "tools/common/console.h"
#include "tools/common/selection.h"
#include "tools/dbpreader/input/inputs.h"
#include "tools/dbpreader/native/recover.h"
#include "tools/parsec-prof/report/report.h"

#include <sys/stat.h>

/* Both times are from the clock of the process that made the entry. */
static bool is_trace_of(const char *path, const pp_roster_entry_t *entry)
{
    dbp_inputs_t *inputs = access(path, R_OK) == 0 ? pp_find_quietly(1, &path) : NULL;
    bool is_its = inputs && inputs->traces.count == 1 &&
                  inputs->traces.items->identity.start_wall >= entry->wall;
    dbp_inputs_free(inputs);
    return is_its;
}

/* A process that finds its name in use adds its process id. */
static void add_trace(run_outcome_t *outcome, const pp_roster_entry_t *entry)
{
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%s-pid%d-%d.prof", entry->text, entry->pid, entry->rank);
    if (!is_trace_of(path, entry)) {
        snprintf(path, sizeof path, "%s-%d.prof", entry->text, entry->rank);
        if (!is_trace_of(path, entry))
            return;
    }
    run_paths_t *list = entry->kind == PP_ROSTER_TRACE ? &outcome->traces : &outcome->child_traces;
    bool is_new = pp_names_find(&outcome->texts, path, strlen(path)) < 0;
    const char *kept = pp_names_keep(&outcome->texts, path);
    if (is_new && (!kept || !pp_array_add(list, kept)))
        pp_complain("out of memory: %s is left out", path);
}

void run_outcome_read(run_outcome_t *outcome, int fd)
{
    struct stat file;
    char *all = fstat(fd, &file) == 0 ? malloc(file.st_size + 1) : NULL;
    int64_t size = all ? pp_read_at(fd, all, file.st_size, 0) : 0;
    pp_roster_entry_t entry;
    for (const char *at = all; size > 0 && pp_roster_next(&at, all + size, &entry);) {
        entry.text = pp_names_keep(&outcome->texts, entry.text);
        if (!entry.text || !pp_array_add(&outcome->entries, entry))
            break;
        if (entry.kind == PP_ROSTER_TRACE || entry.kind == PP_ROSTER_CHILD_TRACE)
            add_trace(outcome, &entry);
    }
    free(all);
}

const char *run_outcome_find(const run_outcome_t *outcome, pp_roster_kind_t kind)
{
    for (size_t i = 0; i < outcome->entries.count; i++)
        if (outcome->entries.items[i].kind == kind)
            return outcome->entries.items[i].text;
    return NULL;
}

static void recover_all(const run_paths_t *paths)
{
    dbp_inputs_t *inputs = pp_find_quietly(paths->count, paths->items);
    for (size_t i = 0; inputs && i < inputs->traces.count; i++) {
        const input_t *trace = &inputs->traces.items[i];
        char message[1024];
        if (!trace->identity.finished &&
            dbp_native_recover(trace->path, NULL, message, sizeof message) < 0)
            pp_complain("%s: %s", trace->path, message);
    }
    dbp_inputs_free(inputs);
}

void run_outcome_recover(const run_outcome_t *outcome)
{
    recover_all(&outcome->traces);
    recover_all(&outcome->child_traces);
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
    while (status > 0 && item->kind == DBP_ITEM_ERROR && item->error.type < 0);
    dbp_run_close(run);
    return status != 0;
}

/* One trace at a time: the first usually settles it, however large the job. */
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

static void summarise_run(const input_run_t *run)
{
    const char **paths = calloc(run->count, sizeof *paths);
    if (!paths)
        return;
    for (size_t i = 0; i < run->count; i++)
        paths[i] = shortened(run->traces[i].path);
    report_summarise_files(run->count, paths, stderr);
    if (run->count == 1)
        pp_complain("for more: parsec-prof report %s", paths[0]);
    else
        pp_complain("for more, give `parsec-prof report` the %zu traces %s to %s", run->count,
                    paths[0], paths[run->count - 1]);
    free(paths);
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

void run_outcome_summarise(const run_outcome_t *outcome)
{
    dbp_inputs_t *inputs = pp_find_quietly(outcome->traces.count, outcome->traces.items);
    for (size_t i = 0; inputs && i < inputs->runs.count; i++)
        if (has_events(inputs, i) || has_missed(inputs, i))
            summarise_run(&inputs->runs.items[i]);
    dbp_inputs_free(inputs);
    size_t count = outcome->child_traces.count;
    if (count)
        pp_complain("children left %zu trace%s, not summed up here: %s%s", count, pp_plural(count),
                    shortened(outcome->child_traces.items[0]), count > 1 ? " ..." : "");
}

void run_outcome_free(run_outcome_t *outcome)
{
    pp_names_free(&outcome->texts);
    pp_array_free(&outcome->entries);
    pp_array_free(&outcome->traces);
    pp_array_free(&outcome->child_traces);
}
