/* Fails unless two traces of one rank have the same spans, with the same payloads, and as many
 * unpaired events. Times may differ by one constant. Usage: bench_replay_compare TRACE TRACE. */
#include "bench/require.h"

#include <parsec_prof/reader.h>
#include <string.h>

typedef struct {
    dbp_inputs_t *inputs;
    dbp_run_t *run;
    long unpaired;
} trace_t;

static trace_t open_trace(const char *path)
{
    trace_t trace = {0};
    require(dbp_inputs_find(1, &path, NULL, &trace.inputs) == 0 &&
                dbp_run_open(trace.inputs, DBP_ONLY_RUN, &trace.run) == 0,
            "open a trace");
    return trace;
}

static const dbp_span_t *next_span(trace_t *trace)
{
    const dbp_item_t *item = NULL;
    int status = 0;
    while ((status = dbp_run_next(trace->run, &item)) == 1 && item->kind != DBP_ITEM_SPAN)
        trace->unpaired += item->kind == DBP_ITEM_ERROR && item->error.type >= 0;
    require(status >= 0, "read a trace");
    return status == 1 ? &item->span : NULL;
}

static bool same_payload(const void *a, const void *b, size_t size)
{
    return size == 0 || (a && b ? memcmp(a, b, size) == 0 : a == b);
}

static bool same_span(const trace_t *traces, const dbp_span_t *a, const dbp_span_t *b,
                      int64_t shift)
{
    const dbp_type_t *type = dbp_run_type(traces[0].run, a->type);
    const dbp_type_t *other = dbp_run_type(traces[1].run, b->type);
    return strcmp(type->name, other->name) == 0 && type->payload_size == other->payload_size &&
           a->begin + shift == b->begin && a->end + shift == b->end && a->id == b->id &&
           a->stream == b->stream && a->end_stream == b->end_stream && a->taskpool == b->taskpool &&
           a->flags == b->flags &&
           same_payload(a->begin_payload, b->begin_payload, type->payload_size) &&
           same_payload(a->end_payload, b->end_payload, type->payload_size);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: bench_replay_compare TRACE TRACE\n", stderr);
        return 2;
    }
    trace_t traces[2] = {open_trace(argv[1]), open_trace(argv[2])};
    const dbp_span_t *a = next_span(&traces[0]), *b = next_span(&traces[1]);
    int64_t shift = a && b ? b->begin - a->begin : 0;
    long spans = 0;
    for (; a && b && same_span(traces, a, b, shift); spans++) {
        a = next_span(&traces[0]);
        b = next_span(&traces[1]);
    }
    bool same = !a && !b && traces[0].unpaired == traces[1].unpaired;
    if (same)
        printf("spans=%ld unpaired=%ld\n", spans, traces[0].unpaired);
    else
        fprintf(stderr, "%s and %s differ after %ld spans\n", argv[1], argv[2], spans);
    for (int i = 0; i < 2; i++) {
        dbp_run_close(traces[i].run);
        dbp_inputs_free(traces[i].inputs);
    }
    return !same;
}
