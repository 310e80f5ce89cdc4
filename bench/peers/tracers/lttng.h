/* LTTng-UST's tracepoints. lttng.py sets up the session, completes the trace and reads it back.
 * Buffers are per core and each thread is pinned, so no context is needed to name the thread. */
#include "bench/peers/tracer.h"

/* The provider is linked in, and _LGPL_SOURCE inlines the tracepoints' RCU read side. */
#ifndef __clang_analyzer__ /* it misreads that code */
#define _LGPL_SOURCE
#endif
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "bench/peers/tracers/lttng_events.h"

struct writer {
    char unused;
};

static void tracer_open(const char *folder, bool payloads)
{
    (void)folder, (void)payloads;
    require(lttng_ust_tracepoint_enabled(bench, bare), "record without a session");
}

static void tracer_close(void)
{
}

static void tracer_attach(writer_t *writer, unsigned thread)
{
    (void)writer, (void)thread;
}

HOT void tracer_event(writer_t *writer, bool end, unsigned type, uint64_t id,
                      const uint64_t *payload)
{
    (void)writer;
    if (payload)
        lttng_ust_tracepoint(bench, loaded, event_code(type, end), id, payload);
    else
        lttng_ust_tracepoint(bench, bare, event_code(type, end), id);
}

static uint64_t tracer_count(const char *folder)
{
    (void)folder;
    require(false, "read LTTng's traces: use babeltrace2");
    return 0;
}
