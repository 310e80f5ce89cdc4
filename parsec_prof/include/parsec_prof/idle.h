/* Private: every public function, doing nothing. These are the functions of libparsec_prof_stub.
 * With PARSEC_PROF_DISABLE, the other headers include this one first, and they are inline instead.
 *
 * Each gives what a caller takes for success, in a process where nothing is recorded. */
#ifndef PARSEC_PROF_IDLE_H
#define PARSEC_PROF_IDLE_H

#include <errno.h>
#include <parsec_prof/base.h>

#pragma push_macro("PARSEC_PROF_API")
#pragma push_macro("PARSEC_PROF_HOT_API")
#ifdef PARSEC_PROF_DISABLE
#undef PARSEC_PROF_API
#undef PARSEC_PROF_HOT_API
#define PARSEC_PROF_API static inline __attribute__((always_inline, unused))
#define PARSEC_PROF_HOT_API PARSEC_PROF_API
#endif

#include <parsec_prof/pins.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
PARSEC_PROF_BEGIN_DECLS

// clang-format off
#define PARSEC_PROF_GIVES(value, type, name, ...) \
    PARSEC_PROF_API type parsec_prof_##name(__VA_ARGS__) { return value; }
#define PARSEC_PROF_IGNORES(name, ...) PARSEC_PROF_API void parsec_prof_##name(__VA_ARGS__) {}
#define PARSEC_PROF_SUCCEEDS(name, ...) PARSEC_PROF_GIVES(0, int, name, __VA_ARGS__)
#define PARSEC_PROF_DEFINES(name, ...) PARSEC_PROF_GIVES(1, int, name, __VA_ARGS__)
#define PARSEC_PROF_SKIPS(name, ...) PARSEC_PROF_GIVES(PARSEC_PROF_SKIPPED, int, name, __VA_ARGS__)

PARSEC_PROF_GIVES(PARSEC_PROF_VERSION, unsigned, version, void)
PARSEC_PROF_SUCCEEDS(init, void)
PARSEC_PROF_SUCCEEDS(fini, void)
PARSEC_PROF_IGNORES(prepare_exit, void)
PARSEC_PROF_SUCCEEDS(before_exit, void (*function)(void))
PARSEC_PROF_SUCCEEDS(flush, void)
PARSEC_PROF_SUCCEEDS(pause, void)
PARSEC_PROF_SUCCEEDS(resume, void)
PARSEC_PROF_SUCCEEDS(set_rank, int rank, int nb_ranks, const char *run_id)
PARSEC_PROF_IGNORES(set_start, uint64_t time)
PARSEC_PROF_GIVES(0, int, rank, void)
PARSEC_PROF_SUCCEEDS(sync_clock, uint64_t local, uint64_t reference)
PARSEC_PROF_SUCCEEDS(sync_clock_with, int rank, uint64_t local, uint64_t reference)
PARSEC_PROF_SUCCEEDS(add_information, const char *key, const char *value)
PARSEC_PROF_GIVES("", const char *, last_error, void)
PARSEC_PROF_IGNORES(set_warning_handler, parsec_prof_warning_fn *handler, void *context)
PARSEC_PROF_IGNORES(warn, const char *format, ...)

PARSEC_PROF_SUCCEEDS(param_set, const char *name, const char *value)
PARSEC_PROF_SUCCEEDS(param_set_default, const char *name, const char *value)
PARSEC_PROF_SUCCEEDS(param_take_args, int *argc, char **argv)
PARSEC_PROF_IGNORES(param_set_sources, unsigned sources)
PARSEC_PROF_GIVES(NULL, const parsec_prof_param_t *, param_describe, size_t index)

PARSEC_PROF_DEFINES(type, const char *name, parsec_prof_role_t role, const char *fields)
PARSEC_PROF_DEFINES(type_define, const parsec_prof_type_spec_t *spec)
PARSEC_PROF_GIVES(0, parsec_prof_string_t, string, const char *text)

PARSEC_PROF_IGNORES(stream_close, parsec_prof_stream_t *stream)
PARSEC_PROF_GIVES(NULL, parsec_prof_stream_t *, stream_bind, parsec_prof_stream_t *stream)
PARSEC_PROF_GIVES(-1, int, stream_id, const parsec_prof_stream_t *stream)
PARSEC_PROF_SUCCEEDS(stream_add_information, parsec_prof_stream_t *stream, const char *key,
                     const char *value)
PARSEC_PROF_GIVES(0, uint64_t, now, void)
PARSEC_PROF_SUCCEEDS(stream_set_time, parsec_prof_stream_t *stream, uint64_t time)
PARSEC_PROF_SUCCEEDS(stream_sync_clock, parsec_prof_stream_t *stream, uint64_t stream_time,
                     uint64_t host_time)

PARSEC_PROF_SKIPS(emit, parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                  const void *payload, uint32_t kind)
PARSEC_PROF_SKIPS(emit_begin, parsec_prof_stream_t *stream, int type, uint32_t taskpool,
                  uint64_t id, const void *payload)
PARSEC_PROF_SKIPS(emit_end, parsec_prof_stream_t *stream, int type, uint32_t taskpool, uint64_t id,
                  const void *payload)
PARSEC_PROF_SKIPS(span_at, parsec_prof_stream_t *stream, parsec_prof_span_t span, uint64_t begin,
                  uint64_t duration, const void *payload)
PARSEC_PROF_SKIPS(begin_at, parsec_prof_stream_t *stream, parsec_prof_span_t *span, uint64_t time,
                  const void *payload)
PARSEC_PROF_SKIPS(end_tentatively, parsec_prof_stream_t *stream, parsec_prof_span_t span,
                  uint64_t time)
PARSEC_PROF_SKIPS(revoke_end, parsec_prof_stream_t *stream)
PARSEC_PROF_SKIPS(sample, parsec_prof_stream_t *stream, int type, double value)
PARSEC_PROF_SKIPS(sample_int, parsec_prof_stream_t *stream, int type, int64_t value)
PARSEC_PROF_SKIPS(counters, parsec_prof_stream_t *stream, parsec_prof_span_t span, int set,
                  const int64_t *values)
PARSEC_PROF_SKIPS(link, parsec_prof_stream_t *stream, uint32_t kind,
                  parsec_prof_span_t from, int from_rank, parsec_prof_span_t to, int to_rank,
                  uint64_t bytes)
PARSEC_PROF_SKIPS(send, parsec_prof_stream_t *stream, parsec_prof_span_t span, int to_rank,
                  uint64_t channel, uint64_t tag, uint64_t bytes)
PARSEC_PROF_SKIPS(receive, parsec_prof_stream_t *stream, parsec_prof_span_t span, int from_rank,
                  uint64_t channel, uint64_t tag, uint64_t bytes)

PARSEC_PROF_SKIPS(region_push, int region)
PARSEC_PROF_SKIPS(region_pop, int region)
PARSEC_PROF_SKIPS(region_push_name, const char *name, size_t length)
PARSEC_PROF_SKIPS(region_pop_name, const char *name, size_t length)
PARSEC_PROF_DEFINES(region_find, const char *name, size_t length)
PARSEC_PROF_DEFINES(region_define, const parsec_prof_region_spec_t *spec)
PARSEC_PROF_GIVES(0, int, region_push_scope, int region)
PARSEC_PROF_GIVES(1, int, region_is_ignored, int region)
PARSEC_PROF_GIVES(0, unsigned, regions_depth, void)
PARSEC_PROF_IGNORES(regions_suspend, uint64_t fiber, unsigned depth)
PARSEC_PROF_IGNORES(regions_resume, uint64_t fiber)

PARSEC_PROF_SUCCEEDS(pins_init, unsigned flags)
PARSEC_PROF_SUCCEEDS(pins_fini, void)
PARSEC_PROF_SUCCEEDS(worker_begin, int number, const char *name)
PARSEC_PROF_IGNORES(worker_end, void)
PARSEC_PROF_DEFINES(task_class, const char *name, const char *parameters)
PARSEC_PROF_GIVES(type, int, task_class_adopt, int type, const char *name)
PARSEC_PROF_IGNORES(pins_task, unsigned hook, parsec_prof_task_t *task)
PARSEC_PROF_IGNORES(pins_phase, unsigned hook, const parsec_prof_task_t *task)
PARSEC_PROF_IGNORES(pins_link, unsigned hook, parsec_prof_span_t from, int from_rank,
                    parsec_prof_span_t to, int to_rank, uint64_t bytes)
PARSEC_PROF_IGNORES(pins_enter, parsec_prof_task_t *task, parsec_prof_task_t *outer)
PARSEC_PROF_IGNORES(pins_leave, parsec_prof_task_t *task, parsec_prof_task_t *outer)
PARSEC_PROF_GIVES(0, int, pins_try_enter, parsec_prof_task_t *task, parsec_prof_task_t *outer)
PARSEC_PROF_GIVES(0, int, pins_try_leave, parsec_prof_task_t *task, parsec_prof_task_t *outer)
PARSEC_PROF_IGNORES(pins_spawn_after, const parsec_prof_span_t *parent, parsec_prof_span_t child,
                    const parsec_prof_span_t *before, size_t count)
PARSEC_PROF_IGNORES(pins_observe, unsigned hook, const parsec_prof_task_t *task,
                    parsec_prof_stream_t *stream)
PARSEC_PROF_GIVES(0, int, pins_has_observers, void)
PARSEC_PROF_IGNORES(taskpool_begin, uint32_t taskpool, const char *name)
PARSEC_PROF_IGNORES(taskpool_end, uint32_t taskpool)
// clang-format on

#undef PARSEC_PROF_GIVES
#undef PARSEC_PROF_IGNORES
#undef PARSEC_PROF_SUCCEEDS
#undef PARSEC_PROF_DEFINES
#undef PARSEC_PROF_SKIPS

PARSEC_PROF_API int parsec_prof_trace_stats(parsec_prof_stats_t *stats)
{
    if (!stats || stats->size < sizeof *stats)
        return -EINVAL;
    stats->size = sizeof *stats;
    stats->written = stats->dropped = stats->bytes = 0;
    return 0;
}

PARSEC_PROF_API int parsec_prof_trace_path(char *buffer, size_t size)
{
    if (buffer && size)
        buffer[0] = '\0';
    return 0;
}

PARSEC_PROF_API int parsec_prof_param_get(const char *name, char *buffer, size_t size)
{
    parsec_prof_trace_path(buffer, size);
    return -ENOENT;
}

/* NULL would mean failure, and nothing ever looks behind this pointer. */
PARSEC_PROF_API parsec_prof_stream_t *
parsec_prof_stream_open(const char *name, parsec_prof_stream_role_t role, unsigned flags)
{
    return (parsec_prof_stream_t *)sizeof(void *);
}

PARSEC_PROF_END_DECLS
#pragma GCC diagnostic pop
#pragma pop_macro("PARSEC_PROF_API")
#pragma pop_macro("PARSEC_PROF_HOT_API")

#endif
