/* task_profiler: its parameters, which choose the hooks that it records. */
#include "parsec_prof/hooks/task_profiler.h"

#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PHASE(name)                                                                                \
    (3 * PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_PHASE_BEGIN(PARSEC_PROF_PHASE_##name)))

typedef struct {
    const char *name;
    uint64_t hooks;
} choice_t;

static const choice_t events[] = {{"select", PHASE(SELECT)},
                                  {"prepare_input", PHASE(PREPARE_INPUT)},
                                  {"exec", PP_SPAN_HOOKS},
                                  {"complete_exec", PHASE(COMPLETE_EXEC)},
                                  {"release_deps", PHASE(RELEASE_DEPS)},
                                  {"schedule", PHASE(SCHEDULE)},
                                  {"activate_cb", PHASE(ACTIVATE_CB)},
                                  {"data_flush", PHASE(DATA_FLUSH)},
                                  {0}};

static const choice_t graph[] = {{"created", PP_HOOK(CREATED)},
                                 {"ready", PP_HOOK(READY)},
                                 {"dependency", PP_HOOK(DEPENDENCY)},
                                 {"spawn", PP_HOOK(SPAWN)},
                                 {"taskpool", PP_HOOK(TASKPOOL_BEGIN) | PP_HOOK(TASKPOOL_END)},
                                 {0}};

enum { EVENT, GRAPH };
static const parsec_prof_param_t params[] = {
    [EVENT] = {"pins_task_profiler_event", "release_deps,exec_begin",
               "The hooks that get spans: exec (the tasks), select, prepare_input, complete_exec, "
               "release_deps, schedule, activate_cb, data_flush; or all, or none."},
    [GRAPH] = {"pins_task_profiler_graph", "all",
               "What is recorded along with the tasks: created, ready, dependency, spawn, "
               "taskpool; or all, or none."},
    {0}};

const parsec_prof_module_t pp_task_profiler = {
    .size = sizeof pp_task_profiler,
    .version = PARSEC_PROF_MODULE_VERSION,
    .flags = PARSEC_PROF_MODULE_RECORDS,
    .name = "task_profiler",
    .help = "Records a span for each task and runtime phase, with ready times and links.",
    .params = params};

_Atomic uint64_t pp_profiler_hooks;

static bool names(const char *word, const char *name)
{
    size_t length = strlen(name);
    return strncasecmp(word, name, length) == 0 &&
           (!word[length] || !strcasecmp(word + length, "_begin") ||
            !strcasecmp(word + length, "_end"));
}

static uint64_t hooks_of_word(const char *word, const char *parameter, const choice_t *choices)
{
    uint64_t hooks = 0;
    char valid[256] = "";
    for (size_t used = 0; choices->name; choices++) {
        if (names(word, choices->name) || strcasecmp(word, "all") == 0)
            hooks |= choices->hooks;
        used += snprintf(valid + used, sizeof valid - used, "%s, ", choices->name);
    }
    if (!hooks && strcasecmp(word, "none") != 0)
        parsec_prof_warn("%s: \"%.100s\" is ignored; choose from %sall or none", parameter, word,
                         valid);
    return hooks;
}

static int read_hooks(const parsec_prof_param_t *param, const choice_t *choices, uint64_t *hooks)
{
    char *list = pp_param_copy(parsec_prof_param_get, param->name, param->fallback), *rest;
    if (!list)
        return pp_fail(ENOMEM, "no memory to read %s", param->name);
    for (char *word = list; (word = strtok_r(word, PP_PINS_SEPARATORS, &rest)); word = NULL)
        *hooks |= hooks_of_word(word, param->name, choices);
    free(list);
    return 0;
}

int pp_profiler_start(bool needs_spans)
{
    uint64_t hooks = needs_spans ? PP_SPAN_HOOKS : 0;
    int status = read_hooks(&params[EVENT], events, &hooks);
    if (status == 0 && (hooks & PP_SPAN_HOOKS))
        status = read_hooks(&params[GRAPH], graph, &hooks);
    if (status < 0)
        parsec_prof_warn("task_profiler: %s", parsec_prof_last_error());
    pp_profiler_hooks = hooks;
    return status;
}

uint32_t pp_profile_failed(const parsec_prof_task_t *task, int status)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (status == -EINVAL && !atomic_flag_test_and_set(&warned))
        parsec_prof_warn("tasks of class %d are not recorded: that is no key from "
                         "parsec_prof_task_class()",
                         task->identity.type);
    if (status == -EINVAL)
        PP_MISSED_ONCE("Tasks whose class was not defined were not recorded.");
    return (uint32_t)status;
}
