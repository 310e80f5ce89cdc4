/* Hosts of PaRSEC's tracing interface. tests/mca/backends/parsec/test_dropin.py checks the traces
 * they leave. */
#ifndef SCENARIOS_H
#define SCENARIOS_H

#include <parsec/profiling.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)

static inline void check(int holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: %s (last error: %s)\n", file, line, condition,
            parsec_profiling_strerror());
    abort();
}

typedef struct {
    int begin, end;
} keys_t;

typedef struct {
    const char *name;
    void (*run)(void);
} scenario_t;

/* Each ends with an entry that has no name. */
__attribute__((visibility("default"))) extern const scenario_t event_scenarios[];
__attribute__((visibility("default"))) extern const scenario_t life_scenarios[];

/* Opens and starts BASE-0.prof, and returns a stream named "main". */
parsec_profiling_stream_t *begin_trace(const char *base);

keys_t keyword(const char *name, size_t size, const char *fields);

/* Records a begin and an end, in taskpool 1 and without payloads. */
void span(parsec_profiling_stream_t *stream, keys_t keys, uint64_t id);

#endif
