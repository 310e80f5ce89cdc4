/* Checks the selection flags as they come, so that a bad value is a usage error. */
#include "tools/cli/selection.h"

#include "base/text/parse.h"
#include "tools/cli/console.h"

static void show_message(dbp_level_t level, const char *text, void *context)
{
    (void)context;
    pp_complain("%s%s", level == DBP_LEVEL_NOTE ? "note: " : "", text);
}

void pp_selection_init(pp_selection_t *selection)
{
    *selection = (pp_selection_t){.options = {.size = sizeof(dbp_options_t)}};
    selection->options.message = show_message;
}

static bool check_window(const dbp_options_t *options, const char *flag, const char *value)
{
    int64_t from, to;
    if (!pp_parse_time(value, &from)) {
        pp_complain("%s needs a time with its unit (ns, us, ms, s, min or h), not '%s'", flag,
                    value);
        return false;
    }
    if (options->from && options->to && pp_parse_time(options->from, &from) &&
        pp_parse_time(options->to, &to) && to < from) {
        pp_complain("--to %s is before --from %s", options->to, options->from);
        return false;
    }
    return true;
}

static bool require(bool holds, const char *what, const char *value)
{
    if (!holds)
        pp_complain("%s, not '%s'", what, value);
    return holds;
}

static bool add_dot(pp_selection_t *selection, const char *value)
{
    if (!pp_allocated(pp_array_add(&selection->dot, value)))
        return false;
    selection->options.dot = selection->dot.items;
    selection->options.nb_dot = selection->dot.count;
    return true;
}

bool pp_selection_take(pp_selection_t *selection, int code, const char *value)
{
    dbp_options_t *options = &selection->options;
    switch (code) {
    case PP_FLAG_FROM:
        options->from = value;
        return check_window(options, "--from", value);
    case PP_FLAG_TO:
        options->to = value;
        return check_window(options, "--to", value);
    case PP_FLAG_RANKS:
        options->ranks = value;
        return require(pp_list_has(value, 0) >= 0, "--ranks needs a list such as 0,4-7", value);
    case PP_FLAG_TYPES:
        options->types = value;
        return require(value[strspn(value, ", ")], "--types needs names or globs", value);
    case PP_FLAG_TASKPOOL:
        options->taskpools = value;
        return require(pp_list_has(value, 0) >= 0, "--taskpool needs a list such as 2,4-7", value);
    case PP_FLAG_DOT:
        return require(*value, "--dot needs files", value) && add_dot(selection, value);
    case PP_FLAG_ALIGN:
        options->align = DBP_ALIGN_ALWAYS;
        return true;
    case PP_FLAG_SPILL_DIR:
        options->spill_folder = value;
        return require(*value, "--spill-dir needs a folder", value);
    default:
        return false;
    }
}

int pp_selection_open(pp_selection_t *selection, int count, char *const *paths)
{
    if (count <= 0) {
        pp_complain("no trace was given: name its files or their folder, or see --help");
        return PP_EXIT_USAGE;
    }
    if (dbp_inputs_find((size_t)count, (const char *const *)paths, &selection->options,
                        &selection->inputs) < 0 ||
        dbp_run_open(selection->inputs, DBP_ONLY_RUN, &selection->run) < 0)
        return PP_EXIT_FAILED;
    return PP_EXIT_DONE;
}

void pp_show_reading(double fraction)
{
    if (fraction < 0)
        pp_progress_end();
    else
        pp_progress("reading", fraction);
}

void pp_selection_free(pp_selection_t *selection)
{
    dbp_run_close(selection->run);
    dbp_inputs_free(selection->inputs);
    pp_array_free(&selection->dot);
    pp_selection_init(selection);
}

static void keep_quiet(dbp_level_t level, const char *text, void *context)
{
    (void)level, (void)text, (void)context;
}

dbp_inputs_t *pp_find_quietly(size_t count, const char *const *paths)
{
    dbp_options_t options = {.size = sizeof options, .message = keep_quiet};
    dbp_inputs_t *inputs;
    return count && dbp_inputs_find(count, paths, &options, &inputs) == 0 ? inputs : NULL;
}

int pp_exit_code(const dbp_run_t *run)
{
    return dbp_run_is_whole(run) ? PP_EXIT_DONE : PP_EXIT_DAMAGED;
}
