/* Reads the lists of modules in the parameters, and works out what they imply. */

#include "parsec_prof/hooks/modules.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/hooks/task_profiler.h"
#include "parsec_prof/host/message.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    pp_pins_selection_t *selection;
    bool chosen; /* the user has named something valid, so the default does not apply */
    int status;
} choice_t;

static int add_module(pp_pins_selection_t *selection, const char *name)
{
    for (size_t i = 0; i < selection->count; i++)
        if (strcmp(selection->modules[i].name, name) == 0)
            return 0;
    parsec_prof_module_t module;
    int status = pp_module_load(name, &module);
    if (status < 0)
        return status;
    if (strcmp(name, pp_task_profiler.name) == 0) {
        selection->task_profiler = selection->needs_trace = true;
        return 0;
    }
    if (selection->count == PP_MAX_MODULES)
        return pp_fail(E2BIG, "at most %d modules can run; %s is left out", PP_MAX_MODULES, name);
    if (module.flags & PARSEC_PROF_MODULE_NEEDS_SPANS)
        selection->task_profiler = selection->needs_spans = selection->needs_trace = true;
    if (module.flags & PARSEC_PROF_MODULE_RECORDS)
        selection->needs_trace = true;
    size_t at = selection->count++;
    for (; at > 0 && (selection->modules[at - 1].flags & PARSEC_PROF_MODULE_INNERMOST); at--)
        selection->modules[at] = selection->modules[at - 1];
    selection->modules[at] = module;
    return 0;
}

/* Returns whether `status` is a success. */
static bool check(choice_t *choice, const char *parameter, int status)
{
    if (status < 0) {
        parsec_prof_warn("%s: %s", parameter, parsec_prof_last_error());
        choice->status = status;
    }
    return status >= 0;
}

static void add_list(choice_t *choice, const char *parameter)
{
    char *list = pp_param_copy(parsec_prof_param_get, parameter, ""), *rest;
    if (!list) {
        check(choice, parameter, pp_fail(ENOMEM, "no memory to read the list of modules"));
        return;
    }
    for (char *name = list; (name = strtok_r(name, PP_PINS_SEPARATORS, &rest)); name = NULL)
        if (strcmp(name, "none") == 0 ||
            check(choice, parameter, add_module(choice->selection, name)))
            choice->chosen = true;
    free(list);
}

/* As in PaRSEC, giving the graph's file a name is what asks for it. */
static void add_profile_dot(choice_t *choice)
{
    char value[16];
    if (parsec_prof_param_get("profile_dot", value, sizeof value) > 0 &&
        strcmp(value, "<none>") != 0)
        check(choice, "profile_dot", add_module(choice->selection, "profile_dot"));
}

int pp_pins_select(unsigned flags, pp_pins_selection_t *selection)
{
    memset(selection, 0, sizeof *selection);
    choice_t choice = {.selection = selection};
    add_list(&choice, "pins");
    if (!(flags & PARSEC_PROF_PINS_BESIDE_PARSEC)) {
        add_list(&choice, "mca_pins");
        add_profile_dot(&choice);
    }
    selection->task_profiler |= !choice.chosen;
    return choice.status;
}
