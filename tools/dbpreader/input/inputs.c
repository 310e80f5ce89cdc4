/* Checks the options, and reads the identity of each file that was given. */
#include "tools/dbpreader/input/inputs.h"

#include "base/text/parse.h"
#include "tools/dbpreader/input/trace_file.h"
#include "tools/dbpreader/labels.h"
#include "tools/dbpreader/messages.h"

#include <errno.h>
#include <sys/stat.h>

enum { MAX_FAILURES_SHOWN = 10 };

typedef struct {
    source_sink_t sink;
    dbp_inputs_t *inputs;
    trace_file_t trace;
} identifier_t;

static int take_identity(source_sink_t *sink, const source_identity_t *identity)
{
    identifier_t *identifier = (identifier_t *)sink;
    dbp_inputs_t *inputs = identifier->inputs;
    if (identity->rank < 0 || identity->rank >= DBP_MAX_RANKS || identity->nb_ranks > DBP_MAX_RANKS)
        return dbp_source_fail(sink, -EBADMSG,
                               "its header gives rank %d of %d, and the limit is %d ranks",
                               identity->rank, identity->nb_ranks, DBP_MAX_RANKS);
    input_t input = {identifier->trace.file.path, *identity, NULL, inputs->traces.count};
    const char **texts[] = {&input.identity.traced_ranks, &input.identity.run_id,
                            &input.identity.label,        &input.identity.hostname,
                            &input.identity.live_path,    &input.identity.boot_id};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (!(*texts[i] = pp_names_keep(&inputs->texts, *texts[i] ? *texts[i] : "")))
            return -ENOMEM;
    return pp_array_add(&inputs->traces, input) ? 0 : -ENOMEM;
}

/* A glob may catch an earlier conversion, which is then no input, so that it can be written anew.
 */
static void pass_over(dbp_inputs_t *inputs, const char *path, const char *reason)
{
    dbp_say(&inputs->options, DBP_LEVEL_NOTE, "passing over %s: %s", path, reason);
    for (size_t i = 0; i < inputs->given.count; i++)
        if (inputs->given.items[i] == path)
            inputs->given.items[i] = "";
}

/* A trace that is past reading costs its rank. Anything else is the caller's mistake, and fails. */
static int identify(dbp_inputs_t *inputs, const char *path)
{
    /* It takes no damage: opening the run finds the same, and reports it. */
    identifier_t identifier = {.sink.identity = take_identity, .inputs = inputs};
    const char *failure = identifier.sink.failure;
    trace_file_t *trace = &identifier.trace;
    int status =
        dbp_trace_file_open(trace, &identifier.sink, path, inputs->options.spill_folder, true);
    bool is_trace =
        status == 0 || ((status == -ENODATA || status == -ENOEXEC) && dbp_path_is_trace(path));
    if (status == 0)
        status = trace->format->identify(&trace->file, &identifier.sink);
    dbp_trace_file_close(trace);
    if (status == -EMEDIUMTYPE)
        pass_over(inputs, path, failure);
    if (status >= 0 || status == -EMEDIUMTYPE)
        return 0;
    const char *reason = pp_names_keep(&inputs->texts, *failure ? failure : strerror(-status));
    if (status == -ENOMEM || !reason)
        return dbp_fail_resource(&inputs->options, -ENOMEM);
    if (!is_trace)
        return dbp_fail(&inputs->options, status, "%s: %s", path, reason);
    size_t stem;
    unreadable_t file = {path, reason, status, dbp_path_rank(path, ".prof", &stem)};
    if (!pp_array_add(&inputs->unreadable, file))
        return dbp_fail_resource(&inputs->options, -ENOMEM);
    return 0;
}

static int refuse_all(const dbp_inputs_t *inputs)
{
    const unreadable_t *files = inputs->unreadable.items;
    size_t count = inputs->unreadable.count;
    if (!count)
        return dbp_fail(&inputs->options, -ENOENT, "no trace was given; name the .prof files");
    for (size_t i = 0; i < count && i < MAX_FAILURES_SHOWN; i++)
        dbp_say(&inputs->options, DBP_LEVEL_FAILURE, "%s: %s", files[i].path, files[i].reason);
    if (count > MAX_FAILURES_SHOWN)
        dbp_say(&inputs->options, DBP_LEVEL_FAILURE, "%zu more file%s cannot be read either",
                count - MAX_FAILURES_SHOWN, pp_plural(count - MAX_FAILURES_SHOWN));
    return files->status;
}

static int check_options(const dbp_options_t *options)
{
    int64_t time;
    const char *times[] = {options->from, options->to};
    for (size_t i = 0; i < 2; i++)
        if (times[i] && !pp_parse_time(times[i], &time))
            return dbp_fail(options, -EINVAL, "'%s' is not a time such as 1.5s or 200us", times[i]);
    if (options->ranks && pp_list_has(options->ranks, 0) < 0)
        return dbp_fail(options, -EINVAL, "'%s' is not a list of ranks such as 0,4-7",
                        options->ranks);
    if (options->taskpools && pp_list_has(options->taskpools, 0) < 0)
        return dbp_fail(options, -EINVAL, "'%s' is not a list of taskpools such as 2,4-7",
                        options->taskpools);
    return 0;
}

static int find(dbp_inputs_t *inputs, size_t count, const char *const *paths)
{
    path_list_t traces = {0};
    int status = check_options(&inputs->options);
    if (status == 0)
        status = dbp_paths_expand(inputs, count, paths, &traces);
    for (size_t i = 0; i < traces.count && status == 0; i++)
        status = identify(inputs, traces.items[i]);
    pp_array_free(&traces);
    if (status < 0)
        return status;
    return inputs->traces.count ? dbp_groups_make(inputs) : refuse_all(inputs);
}

/* `options` may be of an earlier version, and shorter, or of a later one. */
static int copy_options(const dbp_options_t *options, dbp_options_t *known)
{
    if (options->size < offsetof(dbp_options_t, spill_folder))
        return dbp_fail(known, -EINVAL, "set the options' `size` to sizeof(dbp_options_t)");
    memcpy(known, options, options->size < sizeof *known ? options->size : sizeof *known);
    bool is_known = (unsigned)known->align <= DBP_ALIGN_IF_NEEDED && !known->reserved;
    for (size_t i = sizeof *known; i < options->size; i++)
        is_known &= !((const char *)options)[i];
    return is_known
               ? 0
               : dbp_fail(known, -EINVAL,
                          "an option needs a later libdbpreader, or the options were not zeroed");
}

int dbp_inputs_find(size_t count, const char *const *paths, const dbp_options_t *options,
                    dbp_inputs_t **inputs)
{
    dbp_options_t known = {0};
    *inputs = NULL;
    if (options && copy_options(options, &known) < 0)
        return -EINVAL;
    if (!(*inputs = calloc(1, sizeof **inputs)))
        return dbp_fail_resource(&known, -ENOMEM);
    (*inputs)->options = known;
    int status = find(*inputs, count, paths);
    if (status < 0) {
        dbp_inputs_free(*inputs);
        *inputs = NULL;
    }
    return status;
}

size_t dbp_inputs_nb_runs(const dbp_inputs_t *inputs)
{
    return inputs->runs.count;
}

const input_t *dbp_inputs_trace(const dbp_inputs_t *inputs, size_t run, size_t index)
{
    run = run == DBP_ONLY_RUN ? dbp_groups_only_run(inputs) : run;
    bool exists = run < inputs->runs.count && index < inputs->runs.items[run].count;
    return exists ? &inputs->runs.items[run].traces[index] : NULL;
}

const char *dbp_inputs_path(const dbp_inputs_t *inputs, size_t run, size_t index)
{
    const input_t *trace = dbp_inputs_trace(inputs, run, index);
    return trace ? trace->path : NULL;
}

const char *dbp_inputs_unreadable(const dbp_inputs_t *inputs, size_t index, const char **reason)
{
    if (index >= inputs->unreadable.count)
        return NULL;
    *reason = inputs->unreadable.items[index].reason;
    return inputs->unreadable.items[index].path;
}

static bool is_file(const char *path, const struct stat *file)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static bool has_file(const path_list_t *list, const struct stat *file)
{
    for (size_t i = 0; i < list->count; i++)
        if (is_file(list->items[i], file))
            return true;
    return false;
}

int dbp_inputs_contain(const dbp_inputs_t *inputs, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return 0;
    for (size_t i = 0; i < inputs->traces.count; i++)
        if (is_file(inputs->traces.items[i].identity.live_path, &file))
            return 1;
    return has_file(&inputs->given, &file) || has_file(&inputs->graphs, &file);
}

void dbp_inputs_free(dbp_inputs_t *inputs)
{
    if (!inputs)
        return;
    pp_names_free(&inputs->texts);
    pp_array_free(&inputs->given);
    pp_array_free(&inputs->graphs);
    pp_array_free(&inputs->traces);
    pp_array_free(&inputs->unreadable);
    pp_array_free(&inputs->runs);
    free(inputs);
}
