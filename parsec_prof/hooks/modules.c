/* Runs the loadable modules.
 *
 * Ending them must wait for the hooks in progress. A worker sets its `busy` flag and then reads
 * pp_module_hooks; the thread that stops clears pp_module_hooks and then reads every flag. All four
 * accesses are sequentially consistent, so either the worker sees that the modules are gone, or it
 * is waited for. */
#include "parsec_prof/hooks/modules.h"

#include "parsec_prof/host/message.h"

#include <stdio.h>
#include <string.h>

/* No hook has this bit. It keeps the mask from 0 for modules that want no hook at all. */
#define RUNNING PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_PHASES - 1)

enum { PATIENCE_MS = 5000 };

_Atomic uint64_t pp_module_hooks;

static struct {
    parsec_prof_module_t modules[PP_MAX_MODULES];
    void *states[PP_MAX_MODULES];
    size_t count;
    bool stuck; /* a worker never left a callback, and may still use all of this */
} running;

/* An entry of `running.modules` is filled before its `init`, and cleared after its `fini`. */
static int param_or_fallback(const char *name, char *buffer, size_t size)
{
    int length = parsec_prof_param_get(name, buffer, size);
    for (size_t i = 0; length == -ENOENT && i < PP_MAX_MODULES; i++)
        for (const parsec_prof_param_t *param = running.modules[i].params; param && param->name;
             param++)
            if (param->fallback && strcmp(param->name, name) == 0)
                return snprintf(buffer, size, "%s", param->fallback);
    return length;
}

static const parsec_prof_module_api_t api = {
    .size = sizeof api,
    .warn = parsec_prof_warn,
    .last_error = parsec_prof_last_error,
    .param_get = param_or_fallback,
    .rank = parsec_prof_rank,
    .trace_path = parsec_prof_trace_path,
    .now = parsec_prof_now,
    .add_information = parsec_prof_add_information,
    .stream_add_information = parsec_prof_stream_add_information,
    .type = parsec_prof_type,
    .type_define = parsec_prof_type_define,
    .string = parsec_prof_string,
    .emit = parsec_prof_emit,
    .sample = parsec_prof_sample,
    .sample_int = parsec_prof_sample_int,
    .counters = parsec_prof_counters,
    .link = parsec_prof_link,
    .find_class = pp_class_find,
    .describe_parameters = pp_class_describe_parameters,
};

static int start_module(const parsec_prof_module_t *module)
{
    running.modules[running.count] = *module;
    running.states[running.count] = NULL;
    int status = module->init ? module->init(&api, &running.states[running.count]) : 0;
    if (status < 0) {
        running.modules[running.count] = (parsec_prof_module_t){0};
        return pp_fail(-status, "the module %s could not start: %s", module->name,
                       pp_strerror(-status));
    }
    running.count++;
    return 0;
}

int pp_modules_start(const pp_pins_selection_t *selection)
{
    if (running.stuck && selection->count > 0)
        return pp_fail(EBUSY, "modules cannot start again, as a worker never left one of them");
    int status = 0;
    uint64_t hooks = 0;
    for (size_t i = 0; i < selection->count; i++) {
        const parsec_prof_module_t *module = &selection->modules[i];
        if ((module->flags & PARSEC_PROF_MODULE_RECORDS) && !parsec_prof_is_on())
            continue;
        int started = start_module(module);
        if (started < 0)
            status = started;
        else
            hooks |= RUNNING | (module->hook ? module->hooks : 0);
    }
    atomic_store(&pp_module_hooks, hooks);
    return status;
}

static void leave(pp_worker_t *worker)
{
    /* Release: what the callbacks wrote is seen by the thread that ends the modules. */
    atomic_store_explicit(&worker->busy, false, memory_order_release);
}

/* False if no module runs, or if this thread is in a callback already. */
static bool enter(pp_worker_t *worker)
{
    if (atomic_exchange(&worker->busy, true))
        return false;
    if (!atomic_load(&pp_module_hooks)) {
        leave(worker);
        return false;
    }
    if (!worker->attached) {
        for (size_t i = 0; i < running.count; i++)
            worker->locals[i] =
                running.modules[i].worker_begin
                    ? running.modules[i].worker_begin(running.states[i], worker->number)
                    : NULL;
        worker->attached = true;
    }
    return true;
}

void pp_modules_begin_worker(pp_worker_t *worker)
{
    if (enter(worker))
        leave(worker);
}

void pp_modules_end_worker(pp_worker_t *worker)
{
    if (!worker->attached)
        return;
    worker->attached = false;
    for (size_t i = running.count; i-- > 0;)
        if (running.modules[i].worker_end)
            running.modules[i].worker_end(running.states[i], worker->locals[i]);
}

void pp_modules_call(parsec_prof_hook_event_t *event)
{
    PP_KEEP_ERRNO;
    pp_worker_t *worker = pp_worker();
    if (!worker || !enter(worker))
        return;
    event->size = sizeof *event;
    event->worker = worker->number;
    bool backwards = pp_hook_closes(event->hook);
    for (size_t n = 0; n < running.count; n++) {
        size_t i = backwards ? running.count - 1 - n : n;
        const parsec_prof_module_t *module = &running.modules[i];
        if (module->hook && (module->hooks & PARSEC_PROF_HOOK_BIT(event->hook))) {
            event->local = worker->locals[i];
            module->hook(running.states[i], event);
        }
    }
    leave(worker);
}

/* The wait has an end, because a signal handler may call exit() in the middle of a callback. */
static bool wait_for_workers(const pp_worker_t *worker)
{
    for (unsigned waited = 0; worker;) {
        if (!atomic_load(&worker->busy))
            worker = worker->next;
        else if (worker == pp_this_worker || waited++ == PATIENCE_MS)
            return false;
        else
            pp_sleep(PP_MILLISECOND);
    }
    return true;
}

void pp_modules_stop(void)
{
    if (!atomic_exchange(&pp_module_hooks, 0))
        return;
    pp_worker_t *first = pp_workers_lock();
    running.stuck = !wait_for_workers(first);
    for (pp_worker_t *worker = first; worker && !running.stuck; worker = worker->next)
        pp_modules_end_worker(worker);
    pp_workers_unlock();
    if (running.stuck) {
        parsec_prof_warn("a thread is still inside a module, so the modules cannot be ended");
        return;
    }
    while (running.count > 0) {
        parsec_prof_module_t *module = &running.modules[--running.count];
        if (module->fini)
            module->fini(running.states[running.count]);
        *module = (parsec_prof_module_t){0};
    }
}

void pp_modules_forget(void)
{
    atomic_store(&pp_module_hooks, 0);
    /* The states stay, as another thread may have been changing them. */
    memset(running.modules, 0, sizeof running.modules);
    running.count = 0;
    running.stuck = false;
}
