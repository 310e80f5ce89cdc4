/* sampler: keeps an outside profiler on exactly while some thread is in an included region or task.
 * Of the included and the excluded ones that a thread is in, the innermost decides. */
#include "mca/common/open_spans.h"
#include "mca/common/support.h"
#include "mca/pins/sampler/perf.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>

static const parsec_prof_param_t params[] = {
    {"pins_sampler_perf", "", "What perf record got for --control: fifo:CONTROL,ACK or fd:N,M."},
    {0}};

static struct sampler {
    const parsec_prof_module_api_t *api;
    pp_open_group_t workers;
    pthread_mutex_t switching; /* held while `inside` leaves or reaches 0 */
    atomic_long inside;        /* threads */
    void (*hpctoolkit[2])(void);
    pp_perf_t perf;
} sampler;

static void switch_tools(bool on)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* HPCToolkit is off during the wait for perf. */
    if (!on && sampler.hpctoolkit[false])
        sampler.hpctoolkit[false]();
    const char *problem = pp_perf_switch(&sampler.perf, on);
    if (problem)
        sampler.api->warn("sampler: %s, and is no longer switched", problem);
    if (on && sampler.hpctoolkit[true])
        sampler.hpctoolkit[true]();
    pthread_setcancelstate(cancel_state, NULL);
}

/* `inside` leaves 0 only once the tools are on, so no thread gets ahead of them. */
static void count_thread(bool enters)
{
    long step = enters ? 1 : -1, count = atomic_load(&sampler.inside);
    while (count > 0 && count + step > 0)
        if (atomic_compare_exchange_weak(&sampler.inside, &count, count + step))
            return;
    pthread_mutex_lock(&sampler.switching);
    if (enters && atomic_load(&sampler.inside) == 0)
        switch_tools(true);
    if (atomic_fetch_add(&sampler.inside, step) + step == 0)
        switch_tools(false);
    pthread_mutex_unlock(&sampler.switching);
}

static void open_perf(const char *control)
{
    char text[2 * PATH_MAX];
    const char *problem = pp_perf_open(&sampler.perf, strcpy(text, control)); /* NOLINT: it fits */
    if (problem)
        sampler.api->warn("sampler: %s cannot be \"%.600s\": %s", params[0].name, control, problem);
}

static int init(const parsec_prof_module_api_t *api, void **state)
{
    (void)state;
    sampler = (struct sampler){.api = api,
                               .workers = {PTHREAD_MUTEX_INITIALIZER, NULL, count_thread},
                               .switching = PTHREAD_MUTEX_INITIALIZER,
                               .perf = {-1, -1}};
    void *start = dlsym(RTLD_DEFAULT, "hpctoolkit_sampling_start");
    void *stop = dlsym(RTLD_DEFAULT, "hpctoolkit_sampling_stop");
    if (start && stop) {
        sampler.hpctoolkit[true] = (void (*)(void))start;
        sampler.hpctoolkit[false] = (void (*)(void))stop;
    }
    char control[2 * PATH_MAX];
    if (api->param_get(params[0].name, control, sizeof control) > 0)
        open_perf(control);
    else if (!start || !stop)
        api->warn("sampler: there is no profiler to switch; run under hpcrun, or set %s",
                  params[0].name);
    if (!sampler.hpctoolkit[true] && sampler.perf.control < 0)
        return -ENOENT;
    switch_tools(false);
    return 0;
}

static void fini(void *state)
{
    (void)state;
    pp_perf_close(&sampler.perf);
}

static void *worker_begin(void *state, int worker)
{
    (void)state, (void)worker;
    return pp_open_spans_new(&sampler.workers);
}

static void worker_end(void *state, void *local)
{
    (void)state;
    pp_open_spans_free(local);
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    (void)state;
    if (!event->local)
        return;
    bool begins = !pp_hook_closes(event->hook);
    if (!begins)
        pp_open_spans_end(event->local, event->task->identity);
    pp_open_spans_trim(event->local);
    if (begins)
        pp_open_spans_begin(event->local, event->task->identity,
                            event->hook != PARSEC_PROF_HOOK_EXCLUDED_BEGIN);
}

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("sampler"),
    .help = "Turns HPCToolkit or perf record on only inside the included regions and tasks.",
    .params = params, .hooks = PP_SPAN_HOOKS | PP_REGION_HOOKS | PP_EXCLUDED_HOOKS,
    PP_MODULE_CALLBACKS};
