/* No tracer: an event only reads the cycle counter. It shows the least that any tracer can cost in
 * each workload, and how well the method resolves that. */
#include "bench/peers/tracer.h"

struct writer {
    volatile uint64_t time;
};

static void tracer_open(const char *folder, bool payloads)
{
    (void)folder, (void)payloads;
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
    (void)end, (void)type, (void)id, (void)payload;
    writer->time = pp_cycles();
}

static uint64_t tracer_count(const char *folder)
{
    (void)folder;
    return 0;
}
