/* Pushes a range at each begin, and pops it once it and all those inside it have ended. */
#include "mca/common/ranges.h"

#include "mca/common/open_spans.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <sys/auxv.h>

static pp_range_calls_t tool_calls;
static pp_open_group_t group;

void pp_ranges_use(pp_range_calls_t calls)
{
    tool_calls = calls;
    group = (pp_open_group_t){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static bool take_from(void *library, const pp_range_tool_t *tool)
{
    pp_range_calls_t calls = {(int (*)(const char *))dlsym(library, tool->push),
                              (int (*)(void))dlsym(library, tool->pop)};
    pp_ranges_use(calls);
    return calls.push && calls.pop;
}

/* The library stays loaded, as tools hook into it. */
static bool load(const char *name, const pp_range_tool_t *tool)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    return library && take_from(library, tool);
}

int pp_ranges_load(const parsec_prof_module_api_t *api, const pp_range_tool_t *tool)
{
    char chosen[PATH_MAX];
    /* Whoever starts a set-user-ID program must not choose the code that it loads. */
    if (!getauxval(AT_SECURE) && api->param_get(tool->parameter, chosen, sizeof chosen) > 0) {
        if (load(chosen, tool))
            return 0;
        api->warn("%s: %.600s is no library with %s and %s; correct %s", tool->module, chosen,
                  tool->push, tool->pop, tool->parameter);
        return -ENOENT;
    }
    if (take_from(RTLD_DEFAULT, tool))
        return 0;
    for (const char *const *name = tool->libraries; *name; name++)
        if (load(*name, tool))
            return 0;
    api->warn("%s: cannot find %s; run under the profiler, or give the library's path in %s",
              tool->module, tool->libraries[0], tool->parameter);
    return -ENOENT;
}

void *pp_ranges_worker_begin(void *state, int worker)
{
    (void)state, (void)worker;
    return pp_open_spans_new(&group);
}

static void pop(size_t count)
{
    while (count-- > 0)
        tool_calls.pop();
}

/* Ranges belong to their thread, so those of another cannot be closed. */
void pp_ranges_worker_end(void *state, void *local)
{
    (void)state;
    pp_open_spans_t *open = local;
    if (open && pthread_equal(open->thread, pthread_self()))
        pop(open->spans.count);
    pp_open_spans_free(open);
}

void pp_ranges_hook(void *state, const parsec_prof_hook_event_t *event)
{
    (void)state;
    pp_open_spans_t *open = event->local;
    if (!open)
        return;
    bool begins = !pp_hook_closes(event->hook);
    if (!begins)
        pp_open_spans_end(open, event->task->identity);
    pop(pp_open_spans_trim(open));
    if (begins && pp_open_spans_begin(open, event->task->identity, true))
        tool_calls.push(event->name);
}
