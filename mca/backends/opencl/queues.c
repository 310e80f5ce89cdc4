/* The driver tells of each command's end on a thread of its own, so one lock guards all the state
 * and makes each stream's writers take turns. The driver is never called with it held. */
#include "mca/backends/opencl/opencl.h"

#include "base/containers/map.h"
#include "base/threads/atomic.h"
#include "base/threads/thread.h"
#include "mca/backends/opencl/device_clock.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"

#include <parsec_prof/pins.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_PATIENCE_MS = 200 };

typedef struct {
    parsec_prof_stream_t *stream;
    cl_device_id device;
    int references; /* the program's */
    size_t nb_pending;
    bool is_forced, is_in_order;
    parsec_prof_span_t last;       /* the latest command */
    uint64_t device_end, host_end; /* of the command that was recorded last */
} queue_t;

typedef struct {
    parsec_prof_span_t command; /* of type 0 for a marker that stands for several */
    int references;
} event_t;

typedef struct {
    queue_t *queue;
    parsec_prof_span_t identity;
    command_payload_t payload;
    command_times_t times;
} pending_t;

#define HANDLE_MAP(value_type)                                                                     \
    {                                                                                              \
        .key_size = sizeof(void *), .value_size = sizeof(value_type)                               \
    }

static struct {
    pthread_mutex_t lock;
    pp_map_t queues, events, clocks;
    unsigned nb_queues;
    size_t nb_pending, nb_failed, nb_lost;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .queues = HANDLE_MAP(queue_t *),
           .events = HANDLE_MAP(event_t),
           .clocks = HANDLE_MAP(device_clock_t)};

static void tell_missing(const char *key, size_t count, const char *cause)
{
    if (!count)
        return;
    char text[24];
    snprintf(text, sizeof text, "%zu", count);
    parsec_prof_add_information(key, text);
    parsec_prof_warn("opencl: %zu command%s no span: %s", count, count == 1 ? " has" : "s have",
                     cause);
}

/* The sentences do not wait for the counts, as the trace may end before exit(). */
static void count_spanless(bool has_failed)
{
    pp_add_relaxed(has_failed ? &state.nb_failed : &state.nb_lost, 1);
    if (has_failed)
        PP_MISSED_ONCE("OpenCL commands that ended with an error have no spans.");
    else
        PP_MISSED_ONCE(
            "Some OpenCL commands have no spans, as the driver gave no times or memory ran out.");
}

/* A driver may let clFinish() return before it has told us of the last commands. */
static void end_at_exit(void)
{
    PP_KEEP_ERRNO;
    if (!parsec_prof_is_on())
        return;
    for (int i = 0; i < EXIT_PATIENCE_MS && pp_load_acquire(&state.nb_pending); i++)
        pp_sleep(PP_MILLISECOND);
    if (pp_load_relaxed(&state.nb_pending))
        PP_MISSED_ONCE("OpenCL commands that were unfinished at exit have no spans.");
    tell_missing("opencl_unfinished", pp_load_relaxed(&state.nb_pending),
                 "unfinished at exit; call clFinish() first");
    tell_missing("opencl_failed", pp_load_relaxed(&state.nb_failed),
                 "the driver reported an error");
    tell_missing("opencl_untimed", pp_load_relaxed(&state.nb_lost),
                 "the driver gave no times, or memory ran out");
}

static queue_t *find_queue(cl_command_queue handle)
{
    queue_t **queue = pp_map_find(&state.queues, &handle);
    return queue ? *queue : NULL;
}

static void free_if_unused(queue_t *queue)
{
    if (queue->references > 0 || queue->nb_pending)
        return;
    parsec_prof_stream_close(queue->stream);
    free(queue);
}

/* Two devices can have one name, so they are numbered as their first queues are made. */
static void name_device(const queue_t *queue, const char *device_name)
{
    static pp_map_t numbers = {.key_size = sizeof(cl_device_id), .value_size = sizeof(unsigned)};
    static unsigned nb_devices;
    bool is_new;
    unsigned *number = pp_map_put(&numbers, &queue->device, &is_new);
    if (!number)
        return;
    if (is_new)
        *number = nb_devices++;
    char text[320];
    snprintf(text, sizeof text, "OpenCL device %u (%s)", *number, device_name);
    parsec_prof_stream_add_information(queue->stream, "device", text);
}

static bool insert_queue(cl_command_queue handle, queue_t *queue, const char *device_name)
{
    if (find_queue(handle))
        return false;
    char name[320];
    snprintf(name, sizeof name, "OpenCL queue %u (%s)", state.nb_queues, device_name);
    queue->stream =
        parsec_prof_stream_open(name, PARSEC_PROF_STREAM_DEVICE, PARSEC_PROF_STREAM_SUPPLIED_TIME);
    queue_t **place = queue->stream ? pp_map_put(&state.queues, &handle, NULL) : NULL;
    if (!place)
        return false;
    *place = queue;
    name_device(queue, device_name);
    if (state.nb_queues++ == 0)
        atexit(end_at_exit); /* only now, so that it runs before the driver's own handlers */
    return true;
}

void queues_add(cl_command_queue handle, bool is_forced)
{
    PP_KEEP_ERRNO;
    queue_t *queue = malloc(sizeof *queue);
    if (!queue)
        return;
    *queue = (queue_t){.references = 1, .is_forced = is_forced};
    cl_command_queue_properties properties = 0;
    char name[256] = "";
    __typeof__(&clGetCommandQueueInfo) ask = DRIVER(clGetCommandQueueInfo);
    ask(handle, CL_QUEUE_DEVICE, sizeof queue->device, &queue->device, NULL);
    ask(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    DRIVER(clGetDeviceInfo)(queue->device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    if (properties & CL_QUEUE_ON_DEVICE)
        PP_MISSED_ONCE("OpenCL kernels that a device enqueues by itself are not recorded.");
    queue->is_in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    pthread_mutex_lock(&state.lock);
    if (!insert_queue(handle, queue, name)) {
        queue->references = 0;
        free_if_unused(queue);
    }
    pthread_mutex_unlock(&state.lock);
}

bool queues_is_forced(cl_command_queue handle)
{
    if (!parsec_prof_is_on())
        return false;
    pthread_mutex_lock(&state.lock);
    const queue_t *queue = find_queue(handle);
    bool is_forced = queue && queue->is_forced;
    pthread_mutex_unlock(&state.lock);
    return is_forced;
}

void queues_count(cl_command_queue handle, int change)
{
    if (!host_is_recording())
        return;
    pthread_mutex_lock(&state.lock);
    queue_t **place = pp_map_find(&state.queues, &handle), *queue = place ? *place : NULL;
    if (queue && (queue->references += change) == 0) {
        pp_map_remove(&state.queues, place);
        free_if_unused(queue);
    }
    pthread_mutex_unlock(&state.lock);
}

void queues_count_event(cl_event handle, int change)
{
    if (!host_is_recording())
        return;
    pthread_mutex_lock(&state.lock);
    event_t *event = pp_map_find(&state.events, &handle);
    if (event && (event->references += change) == 0)
        pp_map_remove(&state.events, event);
    pthread_mutex_unlock(&state.lock);
}

static bool read_times(cl_event event, command_times_t *times)
{
    const cl_profiling_info names[] = {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_START,
                                       CL_PROFILING_COMMAND_END};
    uint64_t *values[] = {&times->queued, &times->start, &times->end};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (DRIVER(clGetEventProfilingInfo)(event, names[i], sizeof(cl_ulong), values[i], NULL))
            return false;
    if (times->queued > times->start || !times->queued)
        times->queued = times->start;
    return times->start && times->end >= times->start;
}

static bool record_span(pending_t *pending)
{
    queue_t *queue = pending->queue;
    const command_times_t *times = &pending->times;
    device_clock_t *clock = pp_map_put(&state.clocks, &queue->device, NULL);
    if (!clock)
        return false;
    uint64_t begin = device_clock_place(clock, times), duration = times->end - times->start;
    /* A correction of the offset must not make commands overlap that did not. */
    if (times->start >= queue->device_end && begin < queue->host_end)
        begin = queue->host_end;
    queue->device_end = times->end;
    queue->host_end = begin + duration;
    pending->payload.queued_ns = times->start - times->queued;
    parsec_prof_span_at(queue->stream, pending->identity, begin, duration, &pending->payload);
    return true;
}

/* `event` is NULL if the driver would not take the callback. */
static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *data)
{
    PP_KEEP_ERRNO;
    pending_t *pending = data;
    pending->times.reported = parsec_prof_now();
    bool has_times = event && status == CL_COMPLETE && read_times(event, &pending->times);
    pthread_mutex_lock(&state.lock);
    if (!has_times || !record_span(pending))
        count_spanless(status < 0);
    pending->queue->nb_pending--;
    free_if_unused(pending->queue);
    pp_store_release(&state.nb_pending, state.nb_pending - 1); /* to end_at_exit() */
    pthread_mutex_unlock(&state.lock);
    free(pending);
}

static void miss_dependencies(void)
{
    PP_MISSED_ONCE("Dependencies that lead through OpenCL markers or barriers are not linked.");
}

static void keep_event(cl_event handle, parsec_prof_span_t command)
{
    event_t *event = pp_map_put(&state.events, &handle, NULL);
    if (event)
        *event = (event_t){command, 1};
    else
        PP_MISSED_ONCE("Some dependencies of OpenCL commands are not linked, as memory ran out.");
}

void queues_mark(const command_t *marker, bool is_barrier)
{
    PP_KEEP_ERRNO;
    pthread_mutex_lock(&state.lock);
    const queue_t *queue = find_queue(marker->queue);
    bool follows_last_alone = queue && queue->is_in_order, follows_any = queue && queue->last.type;
    for (cl_uint i = 0; i < marker->nb_waits; i++)
        if (pp_map_find(&state.events, &marker->waits[i])) {
            follows_last_alone = false;
            follows_any = true;
        }
    if (follows_any && !follows_last_alone && (is_barrier || (queue && queue->is_in_order)))
        miss_dependencies();
    if (follows_any && marker->event)
        keep_event(marker->event, follows_last_alone ? queue->last : (parsec_prof_span_t){0});
    pthread_mutex_unlock(&state.lock);
}

static void link_command(queue_t *queue, const command_t *command, parsec_prof_span_t identity)
{
    parsec_prof_task_spawn(command->call, identity);
    bool follows_last = queue->is_in_order && queue->last.type;
    if (follows_last)
        parsec_prof_task_dependency(queue->last, identity);
    for (cl_uint i = 0; i < command->nb_waits; i++) {
        const event_t *awaited = pp_map_find(&state.events, &command->waits[i]);
        if (awaited && !awaited->command.type)
            miss_dependencies();
        else if (awaited && !(follows_last && awaited->command.id == queue->last.id))
            parsec_prof_task_dependency(awaited->command, identity);
    }
    queue->last = identity;
    if (command->is_event_shared)
        keep_event(command->event, identity);
}

static bool enter_queue(pending_t *pending, const command_t *command)
{
    pthread_mutex_lock(&state.lock);
    queue_t *queue = pending->queue = find_queue(command->queue);
    if (queue) {
        link_command(queue, command, pending->identity);
        queue->nb_pending++;
        pp_add_relaxed(&state.nb_pending, 1);
    }
    pthread_mutex_unlock(&state.lock);
    return queue;
}

void queues_submit(const command_t *command)
{
    pending_t *pending = malloc(sizeof *pending);
    bool is_queued = false;
    if (pending) {
        *pending =
            (pending_t){.identity = {command->call.id, command->type, command->call.taskpool},
                        .payload = command->payload,
                        .times = {.called = command->called, .returned = command->returned}};
        if (!(is_queued = enter_queue(pending, command))) {
            queues_add(command->queue, false); /* an extension's function made it */
            is_queued = enter_queue(pending, command);
        }
    }
    if (!is_queued) {
        count_spanless(false);
        free(pending);
    } else if (!DRIVER(clSetEventCallback) ||
               DRIVER(clSetEventCallback)(command->event, CL_COMPLETE, on_complete, pending)) {
        on_complete(NULL, CL_COMPLETE, pending);
    }
}
