/* FxT's user-space probes. All threads share one buffer, and the thread that fills it writes it. */
#include "bench/peers/tracer.h"

#define CONFIG_FUT
#include <fut.h>

/* Large enough that flushes are rare. A larger one saves no time, and takes more memory. */
enum { BUFFER_BYTES = 4 << 20 };
enum { FIRST_CODE = 0x10000 }; /* above FxT's own codes */

struct writer {
    unsigned long first_code;
};

static char trace_path[PATH_SIZE];

/* FxT's own is weak so that a program can replace it, and calls clock_gettime(). */
__attribute__((visibility("default"))) uint64_t fut_getstamp(void)
{
    return pp_cycles();
}

static void name_trace(const char *folder)
{
    snprintf(trace_path, sizeof trace_path, "%s/trace", folder);
}

static void tracer_open(const char *folder, bool payloads)
{
    (void)payloads;
    name_trace(folder);
    fut_set_filename(trace_path);
    enable_fut_flush();        /* or else recording stops when the buffer is full */
    fut_disable_tid_logging(); /* it costs a call for each event; the code names the thread */
    require(fut_setup(BUFFER_BYTES / sizeof(long), FUT_KEYMASKALL, 0) >= 0, "start the trace");
}

static void tracer_close(void)
{
    require((int64_t)fut_endup(trace_path) >= 0 && fut_done() >= 0, "complete the trace");
}

static void tracer_attach(writer_t *writer, unsigned thread)
{
    writer->first_code = FIRST_CODE + thread * event_code(NB_TYPES, false);
}

/* The DO probes skip the test of a key mask. */
HOT void tracer_event(writer_t *writer, bool end, unsigned type, uint64_t id,
                      const uint64_t *payload)
{
    unsigned long code = writer->first_code + event_code(type, end);
    if (payload)
        FUT_DO_PROBE5(code, id, payload[0], payload[1], payload[2], payload[3]);
    else
        FUT_DO_PROBE1(code, id);
}

static uint64_t tracer_count(const char *folder)
{
    name_trace(folder);
    fxt_t trace = fxt_open(trace_path);
    require(trace != NULL, "open the trace");
    fxt_blockev_t block = fxt_blockev_enter(trace);
    uint64_t events = 0;
    for (struct fxt_ev event; fxt_next_ev(block, FXT_EV_TYPE_64, &event) == FXT_EV_OK;)
        events += event.ev64.code >= FIRST_CODE;
    fxt_blockev_leave(block);
    fxt_close(trace);
    return events;
}
