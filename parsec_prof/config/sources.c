/* Keeps what the host has set, reads the other sources, and looks a name up in all of them. */
#include "parsec_prof/config/sources.h"

#include "base/threads/thread.h"
#include "parsec_prof/config/launcher.h"
#include "parsec_prof/config/registry.h"
#include "parsec_prof/config/table.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/host/stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef struct setting {
    struct setting *next;
    char *value; /* follows the name */
    char name[];
} setting_t;

/* Guarded by PP_LOCK_PARAMS. */
static struct {
    setting_t *set, *defaults;
    pp_buffer_t arguments; /* empty until the host gives some */
    unsigned disabled;
} host;

static void read_file(pp_sources_t *sources)
{
    const char *home = secure_getenv("HOME");
    if (!home || !*home ||
        snprintf(sources->path, PATH_MAX, "%s/.parsec/mca-params.conf", home) >= PATH_MAX)
        return;
    pp_buffer_add_text_file(&sources->file, sources->path);
    int error = sources->file.error;
    /* Behind a home folder that is closed to us, nothing says that there is a file. */
    if (error == ENOENT || error == ENOTDIR || (error == EACCES && access(sources->path, F_OK)))
        pp_buffer_clear(&sources->file);
}

void pp_sources_open(pp_sources_t *sources)
{
    memset(sources, 0, sizeof *sources);
    pp_lock(PP_LOCK_PARAMS);
    sources->enabled = ~host.disabled;
    pp_slice_t given = pp_buffer_text(&host.arguments);
    if (sources->enabled & PARSEC_PROF_SOURCE_COMMAND_LINE)
        pp_buffer_add(&sources->arguments, given.at, given.length);
    pp_unlock(PP_LOCK_PARAMS);

    /* The user of a set-user-id program must not choose the files that it writes and loads. */
    if (getauxval(AT_SECURE))
        sources->enabled = 0;
    if (!given.length && sources->enabled & PARSEC_PROF_SOURCE_COMMAND_LINE) {
        sources->own_command_line = true;
        pp_buffer_add_file(&sources->arguments, "/proc/self/cmdline");
        if (sources->arguments.error == ENOENT) /* /proc is not mounted */
            pp_buffer_clear(&sources->arguments);
    }
    if (sources->enabled & PARSEC_PROF_SOURCE_FILE)
        read_file(sources);
}

void pp_sources_close(pp_sources_t *sources)
{
    pp_buffer_clear(&sources->arguments);
    pp_buffer_clear(&sources->file);
}

static void visit_host(setting_t *const *list, pp_pair_fn *visit, void *context)
{
    pp_lock(PP_LOCK_PARAMS);
    for (const setting_t *setting = *list; setting; setting = setting->next)
        visit(&(pp_pair_t){.name = pp_slice(setting->name), .value = pp_slice(setting->value)},
              context);
    pp_unlock(PP_LOCK_PARAMS);
}

/* Open MPI's parameters share the prefix, so `is_shared` passes over the names that are not ours.
 */
static void visit_variables(const char *prefix, bool is_shared, pp_pair_fn *visit, void *context)
{
    for (char **entry = pp_environment(); entry && *entry; entry++) {
        if (strncmp(*entry, prefix, strlen(prefix)) != 0)
            continue;
        const char *start = *entry + strlen(prefix), *equals = strchr(start, '=');
        pp_slice_t name = {start, equals ? (size_t)(equals - start) : 0};
        if (equals && (!is_shared || pp_name_is_ours(name) || pp_name_meant(name)))
            visit(&(pp_pair_t){.name = name, .value = pp_slice(equals + 1)}, context);
    }
}

void pp_sources_visit(const pp_sources_t *sources, pp_source_t source, pp_pair_fn *visit,
                      void *context)
{
    pp_slice_t arguments = pp_buffer_text(&sources->arguments);
    bool has_environment = sources->enabled & PARSEC_PROF_SOURCE_ENVIRONMENT;
    switch (source) {
    case PP_FROM_COMMAND_LINE:
        pp_arguments_parse(sources->own_command_line ? pp_arguments_options(arguments) : arguments,
                           visit, context);
        break;
    case PP_FROM_LATE_PAIRS:
        if (sources->own_command_line && pp_parsec_is_linked())
            pp_arguments_parse(pp_arguments_after_options(arguments), visit, context);
        break;
    case PP_FROM_RUN:
        if (has_environment)
            visit_variables(PP_RUN_MCA, false, visit, context);
        break;
    case PP_FROM_MPIRUN:
        if (has_environment)
            visit_variables(PP_MPIRUN_MCA, true, visit, context);
        break;
    case PP_FROM_ENVIRONMENT:
        if (has_environment)
            visit_variables("PARSEC_MCA_", false, visit, context);
        break;
    case PP_FROM_FILE:
        pp_file_parse(pp_buffer_text(&sources->file), visit, context);
        break;
    default:
        visit_host(source == PP_FROM_SET ? &host.set : &host.defaults, visit, context);
    }
}

typedef struct {
    const char *name;
    pp_value_t *value;
    bool joins, found;
} search_t;

static void append(pp_value_t *value, pp_slice_t text)
{
    if (value->length < value->size)
        snprintf(value->text + value->length, value->size - value->length, "%.*s", (int)text.length,
                 text.at);
    value->length += text.length;
}

static void match(const pp_pair_t *pair, void *context)
{
    search_t *search = context;
    if (!pair->value.at || !pp_slice_is(pair->name, search->name))
        return;
    if (search->found && search->joins && search->value->line == pair->line)
        append(search->value, pp_slice(","));
    else
        search->value->length = 0;
    append(search->value, pair->value);
    search->value->line = pair->line;
    search->found = true;
}

bool pp_sources_find(const pp_sources_t *sources, pp_source_t strongest, const char *name,
                     pp_value_t *value)
{
    /* PaRSEC joins the values of any name that a command line repeats; ours may take just one. */
    const pp_param_t *param = pp_param_named(pp_slice(name));
    for (value->source = strongest; value->source < PP_NB_SOURCES; value->source++) {
        bool is_typed =
            value->source == PP_FROM_COMMAND_LINE || value->source == PP_FROM_LATE_PAIRS;
        bool joins = is_typed && (!param || param->is_list);
        search_t search = {.name = name, .value = value, .joins = joins};
        pp_sources_visit(sources, value->source, match, &search);
        if (search.found)
            return true;
    }
    return false;
}

typedef struct {
    const char *name;
    pp_value_t value;
} lookup_t;

static int look_up(void *argument)
{
    lookup_t *lookup = argument;
    const char *name = lookup->name;
    pp_value_t *value = &lookup->value;
    pp_sources_t sources;
    pp_sources_open(&sources);
    bool found = pp_sources_find(&sources, PP_FROM_SET, name, value);
    bool unsure = (sources.arguments.error == ENOMEM && value->source > PP_FROM_COMMAND_LINE) ||
                  (sources.file.error == ENOMEM && value->source > PP_FROM_FILE);
    pp_sources_close(&sources);
    if (unsure)
        return pp_fail(ENOMEM, "out of memory while reading the parameter %s", name);
    return found ? (int)value->length : pp_fail(ENOENT, "the parameter %s is not set", name);
}

int parsec_prof_param_get(const char *name, char *buffer, size_t size)
{
    PP_KEEP_ERRNO;
    if (!name || (!buffer && size))
        return pp_fail(EINVAL, "parsec_prof_param_get needs a name and a buffer");
    if (size)
        buffer[0] = '\0';
    return pp_call_with_stack(look_up, &(lookup_t){name, {.text = buffer, .size = size}});
}

/* Puts `setting`, which may be NULL, in the place of the one with that name. */
static void replace(setting_t **list, const char *name, setting_t *setting)
{
    pp_lock(PP_LOCK_PARAMS);
    while (*list && strcmp((*list)->name, name) != 0)
        list = &(*list)->next;
    setting_t *old = *list, *rest = old ? old->next : NULL;
    if (setting)
        setting->next = rest;
    *list = setting ? setting : rest;
    pp_unlock(PP_LOCK_PARAMS);
    free(old);
}

typedef struct {
    const pp_param_t *param;
    const char *value;
} trial_t;

static int is_valid(void *argument)
{
    const trial_t *trial = argument;
    pp_config_t scratch;
    return pp_param_read(trial->param, trial->value, &scratch);
}

static int store(setting_t **list, const char *name, const char *value)
{
    PP_KEEP_ERRNO;
    PP_DEFER_SIGNALS;
    if (!name || !*name)
        return pp_fail(EINVAL, "a parameter needs a name");
    setting_t *setting = NULL;
    if (value) {
        const pp_param_t *param = pp_param_named(pp_slice(name));
        if (param && !pp_call_with_stack(is_valid, &(trial_t){param, value}))
            return pp_fail(EINVAL, "%s cannot be \"%.200s\": use %s", name, value, param->choices);
        size_t name_size = strlen(name) + 1, value_size = strlen(value) + 1;
        setting = malloc(sizeof *setting + name_size + value_size);
        if (!setting)
            return pp_fail(ENOMEM, "out of memory while setting the parameter %s", name);
        memcpy(setting->name, name, name_size);
        setting->value = memcpy(setting->name + name_size, value, value_size);
    }
    replace(list, name, setting);
    return 0;
}

int parsec_prof_param_set(const char *name, const char *value)
{
    return store(&host.set, name, value);
}

int parsec_prof_param_set_default(const char *name, const char *value)
{
    return store(&host.defaults, name, value);
}

/* Adds to the earlier calls: a second library is handed what the first one has left of argv. */
int parsec_prof_param_take_args(int *argc, char **argv)
{
    PP_KEEP_ERRNO;
    pp_lock(PP_LOCK_PARAMS);
    size_t before = host.arguments.length;
    if (argc && argv)
        pp_arguments_add(&host.arguments, *argc, argv);
    else
        pp_buffer_clear(&host.arguments);
    int error = host.arguments.error;
    if (error) {
        host.arguments.length = before;
        host.arguments.error = 0;
    }
    pp_unlock(PP_LOCK_PARAMS);
    if (error)
        return pp_fail(error, "cannot keep the command line: %s", pp_strerror(error));
    if (argc && argv)
        *argc = pp_arguments_remove(*argc, argv, pp_name_is_only_ours);
    return 0;
}

void parsec_prof_param_set_sources(unsigned sources)
{
    pp_lock(PP_LOCK_PARAMS);
    host.disabled = ~sources;
    pp_unlock(PP_LOCK_PARAMS);
}
