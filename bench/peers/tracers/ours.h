/* parsec_prof through its public interface and shared library. Its parameters have their defaults,
 * but for profile_compression and profile_topology, which run.py sets. */
#include "bench/peers/tracer.h"

#include <parsec_prof.h>
#include <parsec_prof/reader.h>

struct writer {
    parsec_prof_stream_t *stream;
    parsec_prof_span_t span;
};

static int keys[NB_TYPES];

static void tracer_open(const char *folder, bool payloads)
{
    char text[PATH_SIZE];
    snprintf(text, sizeof text, "%s/trace", folder);
    require(parsec_prof_param_set("profile_filename", text) == 0, "name the trace");
    require(parsec_prof_init() == 0, "start the trace");
    const char *fields = payloads ? "a{uint64_t};b{uint64_t};c{uint64_t};d{uint64_t}" : NULL;
    for (int type = 0; type < NB_TYPES; type++) {
        snprintf(text, sizeof text, "task %d", type);
        keys[type] = parsec_prof_type(text, PARSEC_PROF_ROLE_TASK, fields);
    }
}

static void tracer_close(void)
{
    parsec_prof_stats_t stats = {.size = sizeof stats};
    require(parsec_prof_fini() == 0 && parsec_prof_trace_stats(&stats) == 0, "complete the trace");
    require(stats.dropped == 0, "keep every event");
}

static void tracer_attach(writer_t *writer, unsigned thread)
{
    (void)thread;
    writer->stream = parsec_prof_stream_open("worker", PARSEC_PROF_STREAM_WORKER, 0);
    require(writer->stream != NULL, "open a stream");
}

HOT void tracer_event(writer_t *writer, bool end, unsigned type, uint64_t id,
                      const uint64_t *payload)
{
    if (end)
        parsec_prof_end(writer->stream, writer->span, payload);
    else
        writer->span = parsec_prof_begin(writer->stream, keys[type], 0, id, payload);
}

static uint64_t tracer_count(const char *folder)
{
    dbp_inputs_t *inputs = NULL;
    dbp_run_t *run = NULL;
    require(dbp_inputs_find(1, &folder, NULL, &inputs) == 0, "find the trace");
    require(dbp_run_open(inputs, DBP_ONLY_RUN, &run) == 0, "open the trace");
    uint64_t events = 0;
    for (const dbp_item_t *item; dbp_run_next(run, &item) == 1;)
        events += item->kind == DBP_ITEM_SPAN ? 2 : 0;
    require(dbp_run_is_whole(run), "read the whole trace");
    dbp_run_close(run);
    dbp_inputs_free(inputs);
    return events;
}
