/* The papi module: gives each task span the increase of some counters during it.
 *
 * The counters are read once before the begin is recorded and once after the end. The reading at
 * the edge of a span inside another serves both, and the inner one's increase is its own alone. */
#include "base/containers/array.h"
#include "mca/common/nesting.h"
#include "mca/common/support.h"
#include "mca/pins/papi/meter.h"
#include "parsec_prof/hooks/shared.h"

#include <parsec_prof/module.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const parsec_prof_class_info_t *class;
    uint64_t spans, duration, read_cost; /* in nanoseconds; a span adds the cost of one read */
} class_time_t;

/* The measured spans of each class, by the class's index. */
typedef PP_ARRAY(class_time_t) class_times_t;

/* A class is too short to measure if its mean span lasts less than MIN_READS reads. */
enum { MIN_READS = 10, MIN_SPANS = 10, MAX_NAMED = 8 };

/* Without memory the times are dropped, which can only lose a warning. */
static void add_time(class_times_t *times, const class_time_t *more)
{
    if (!more->class || !pp_array_extend(times, (size_t)more->class->index + 1))
        return;
    class_time_t *sum = &times->items[more->class->index];
    sum->class = more->class;
    sum->spans += more->spans;
    sum->duration += more->duration;
    sum->read_cost += more->read_cost;
}

/* Adds `from` to `times`, and frees it. */
static void class_times_merge(class_times_t *times, class_times_t *from)
{
    for (size_t i = 0; i < from->count; i++)
        add_time(times, &from->items[i]);
    pp_array_free(from);
}

/* Gives one warning if any class is too short, and frees `times`. */
static void warn_of_short_classes(class_times_t *times, const parsec_prof_module_api_t *api)
{
    char names[MAX_NAMED * 128] = "";
    size_t used = 0, nb_short = 0;
    double read_cost = 0;
    for (size_t i = 0; i < times->count; i++) {
        const class_time_t *sum = &times->items[i];
        if (sum->spans < MIN_SPANS || sum->duration >= MIN_READS * sum->read_cost)
            continue;
        read_cost = (double)sum->read_cost / (double)sum->spans;
        if (nb_short++ < MAX_NAMED)
            used +=
                snprintf(names + used, sizeof names - used, "%s%.80s (%.1f us)", used ? ", " : "",
                         sum->class->name, (double)sum->duration / (double)sum->spans / 1e3);
    }
    if (nb_short > MAX_NAMED)
        snprintf(names + used, sizeof names - used, " and %zu more", nb_short - MAX_NAMED);
    if (nb_short > 0)
        api->warn("papi: these classes are too short to measure well, as their counters include a "
                  "read of %.1f us: %s. A rate such as F100 in pins_papi_event slows them less",
                  read_cost / 1e3, names);
    pp_array_free(times);
}

typedef struct {
    pp_counters_t counters;
    pthread_mutex_t lock; /* for beginning and ending workers */
    class_times_t times;
    size_t nb_workers;
} papi_t;

typedef struct {
    pp_meter_t meter;
    pp_nesting_t nesting;                 /* a frame's tag is the mask of its counters */
    int64_t reading[PP_MAX_COUNTERS + 1]; /* the time comes after the last counter */
    uint64_t read_cost;
    bool has_begun, has_missed_span;
    class_times_t times;
} worker_t;

static void fini(void *state)
{
    papi_t *papi = state;
    const parsec_prof_module_api_t *api = papi->counters.api;
    for (size_t i = 0; i < papi->counters.count && papi->nb_workers > 0; i++)
        if (!papi->counters.list[i].wanted)
            api->warn("papi: %s was never counted, as no worker started on a socket and core that "
                      "pins_papi_event gives it",
                      papi->counters.list[i].name);
    warn_of_short_classes(&papi->times, api);
    pthread_mutex_destroy(&papi->lock);
    free(papi->counters.text);
    free(papi);
}

static int init(const parsec_prof_module_api_t *api, void **state)
{
    papi_t *papi = *state = calloc(1, sizeof *papi);
    if (!papi)
        return pp_module_no_memory(api, "papi");
    pthread_mutex_init(&papi->lock, NULL);
    int status = pp_counters_choose(&papi->counters, api);
    if (status < 0)
        fini(papi);
    return status;
}

static void take_reading(worker_t *worker)
{
    const pp_counters_t *counters = worker->meter.counters;
    uint64_t partial = pp_meter_read(&worker->meter, worker->reading);
    worker->reading[counters->count] = (int64_t)counters->api->now();
    pp_nesting_advance(&worker->nesting, worker->reading);
    pp_frame_t *frame = partial ? pp_nesting_frame(&worker->nesting, 0) : NULL;
    if (frame && frame->tag & partial) {
        pp_meter_tell_partial(&worker->meter, frame->tag & partial);
        frame->tag &= ~partial;
    }
}

static uint64_t time_a_reading(worker_t *worker)
{
    const int64_t *time = &worker->reading[worker->meter.counters->count];
    int64_t least = INT64_MAX;
    for (int i = 0; i < 8; i++) {
        int64_t before = *time;
        take_reading(worker);
        if (*time - before < least)
            least = *time - before;
    }
    return least;
}

static void *worker_begin(void *state, int number)
{
    papi_t *papi = state;
    worker_t *worker = calloc(1, sizeof *worker);
    if (!worker || !pp_nesting_init(&worker->nesting, papi->counters.count + 1)) {
        papi->counters.api->warn("papi: no memory for the counters of worker %d", number);
        papi->counters.api->add_information(
            PP_MISSED_KEY, "The counters of some workers were not read, as memory ran out.");
        free(worker);
        return NULL;
    }
    pthread_mutex_lock(&papi->lock);
    papi->nb_workers++;
    pp_meter_open(&worker->meter, &papi->counters);
    pthread_mutex_unlock(&papi->lock);
    worker->read_cost = time_a_reading(worker);
    return worker;
}

static void worker_end(void *state, void *local)
{
    papi_t *papi = state;
    worker_t *worker = local;
    if (!worker)
        return;
    pthread_mutex_lock(&papi->lock);
    pp_meter_close(&worker->meter);
    class_times_merge(&papi->times, &worker->times);
    pthread_mutex_unlock(&papi->lock);
    pp_nesting_free(&worker->nesting);
    free(worker);
}

static bool is_measured(const worker_t *worker, uint32_t level)
{
    const pp_frame_t *frame = pp_nesting_frame(&worker->nesting, level);
    return frame && frame->tag;
}

/* A stream's first event makes its ring, which takes long enough to spoil a task's counters. */
static void mark_start(const parsec_prof_module_api_t *api, const parsec_prof_hook_event_t *event)
{
    api->emit(event->stream, api->type("PAPI_START", PARSEC_PROF_ROLE_NONE, NULL),
              PARSEC_PROF_NO_TASKPOOL, event->worker, NULL, PARSEC_PROF_MARK);
}

static void begin_span(worker_t *worker, const parsec_prof_hook_event_t *event)
{
    if (!worker->has_begun)
        mark_start(worker->meter.counters->api, event);
    worker->has_begun = true;
    uint64_t due = pp_meter_due(&worker->meter);
    if (due || is_measured(worker, 0))
        take_reading(worker);
    pp_nesting_open(&worker->nesting, event->task->identity, due);
}

static void end_span(worker_t *worker, const parsec_prof_hook_event_t *event)
{
    const pp_counters_t *counters = worker->meter.counters;
    parsec_prof_span_t task = event->task->identity;
    if (is_measured(worker, 0) || is_measured(worker, 1))
        take_reading(worker);
    const pp_frame_t *frame = pp_nesting_close(&worker->nesting, task);
    if (!frame && event->recorded && !worker->has_missed_span) {
        worker->has_missed_span = true;
        counters->api->add_information(PP_MISSED_KEY, "The counters of spans that ended on another "
                                                      "thread, or out of turn, were not read.");
    }
    uint64_t measured = frame && event->recorded ? frame->tag & worker->meter.working : 0;
    if (!measured)
        return;
    int64_t values[PP_MAX_COUNTERS];
    for (size_t i = 0; i < counters->count; i++)
        values[i] = measured >> i & 1 ? frame->totals[i] : PARSEC_PROF_NOT_READ;
    counters->api->counters(event->stream, task, counters->type, values);
    add_time(&worker->times, &(class_time_t){counters->api->find_class(task.type), 1,
                                             frame->totals[counters->count], worker->read_cost});
}

static void hook(void *state, const parsec_prof_hook_event_t *event)
{
    (void)state;
    worker_t *worker = event->local;
    if (!worker || !worker->meter.working)
        return;
    if (!pp_hook_closes(event->hook))
        begin_span(worker, event);
    else
        end_span(worker, event);
}

static const parsec_prof_param_t params[] = {
    {"pins_papi_event", "",
     "Counters, separated by commas, each as [S<socket>:][C<core>:][F<rate>:]COUNTER; the rate is "
     "a number of tasks or a time. If it is not set: PAPI_TOT_CYC and PAPI_TOT_INS, or without "
     "hardware counters perf::TASK-CLOCK and perf::PAGE-FAULTS."},
    {0}};

const parsec_prof_module_t parsec_prof_module = {
    PP_MODULE("papi"),
    .flags =
        PARSEC_PROF_MODULE_RECORDS | PARSEC_PROF_MODULE_NEEDS_SPANS | PARSEC_PROF_MODULE_INNERMOST,
    .help = "Gives each task's span the increase of hardware or software counters during it.",
    .params = params,
    .hooks = PP_SPAN_HOOKS,
    PP_MODULE_CALLBACKS};
