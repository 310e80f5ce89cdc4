/* What the workload needs from a tracer. Each header of tracers/ defines these functions, and the
 * type writer_t, which is one thread's state. A failure ends the program. */
#ifndef BENCH_PEERS_TRACER_H
#define BENCH_PEERS_TRACER_H

#include "base/threads/clock.h"
#include "bench/require.h"

#define HOT static inline __attribute__((always_inline))

enum { NB_TYPES = 16, PAYLOAD_WORDS = 4, PATH_SIZE = 4096 };

typedef struct writer writer_t;

/* Starts a trace in `folder`. Either all its events have a payload, or none has. */
static void tracer_open(const char *folder, bool payloads);
static void tracer_close(void);

/* Called on the thread itself, by one thread at a time. Threads count from 0. */
static void tracer_attach(writer_t *writer, unsigned thread);

/* Records the time, the thread and the arguments. An end directly follows its begin. */
HOT void tracer_event(writer_t *writer, bool end, unsigned type, uint64_t id,
                      const uint64_t *payload);

/* How many of our events the tracer's own reader finds in `folder`. */
static uint64_t tracer_count(const char *folder);

/* The type and the begin or end as one small number, which is the cheapest for every peer. */
HOT unsigned event_code(unsigned type, bool end)
{
    return 2 * type + end;
}

#endif
