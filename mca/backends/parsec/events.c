/* Recording events. One comparison covers the key, the life cycle and the modules; what passes it
 * goes straight to the recorder. */
#include "mca/backends/parsec/dropin.h"
#include "parsec_prof/dictionary/parsec_names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* PaRSEC's DTD interface fills the payload that its task class has, also where an earlier class of
 * that name made the keyword smaller. So a buffer has room for the largest definition, and SLACK
 * bytes more. SHORT_PAYLOAD bytes are cleared without a call. */
enum { SHORT_PAYLOAD = 64, STACK_PAYLOAD = 1024, SLACK = 4096 };

#define HOT static inline __attribute__((always_inline))

/* Initial-exec: the default model would cost a call per event. */
static _Thread_local parsec_profiling_stream_t *default_stream
    __attribute__((tls_model("initial-exec")));

_Thread_local dropin_event_t *dropin_intercepted;

/* Relaxed: the acquiring load of a count has already ordered the entry that it covers. */
#define FIELD(keyword, name) atomic_load_explicit(&(keyword)->name, memory_order_relaxed)

/* Keys below 2 wrap around to an index that no keyword has. */
HOT unsigned index_of(int key)
{
    return (unsigned)key / 2 - 1;
}

HOT bool is_direct(int key)
{
    /* Acquire: pairs with the store that publishes a keyword. */
    unsigned count = atomic_load_explicit(&dropin.nb_direct, memory_order_acquire);
    return __builtin_expect(index_of(key) < count, 1);
}

int dropin_type_of(int key)
{
    return index_of(key) < dropin.nb_keywords ? FIELD(&dropin.keywords[index_of(key)], type) : 0;
}

__attribute__((cold, noinline)) static int explain(int status)
{
    if (status > 0) /* paused or filtered out, which PaRSEC's callers would take for a failure */
        return 0;
    return dropin_fail(-status, "the recorder dropped an event; the trace's gaps give the cause");
}

HOT int result_of(int status)
{
    return __builtin_expect(status == 0, 1) ? 0 : explain(status);
}

HOT int emit(parsec_profiling_stream_t *stream, int key, uint64_t id, uint32_t taskpool,
             const void *payload, uint16_t flags)
{
    _Static_assert(PARSEC_PROF_BEGIN == 0 && PARSEC_PROF_END == 1, "a key's low bit is its kind");
    uint32_t kind = ((uint32_t)key & 1) | PARSEC_PROF_FLAGS(flags & ~1u);
    int type = FIELD(&dropin.keywords[index_of(key)], type);
    return parsec_prof_emit(dropin_native_stream(stream), type, taskpool, id, payload, kind);
}

/* Returns 0 if an event with this key can be recorded now. */
static int admit(int key)
{
    dropin_phase_t phase = dropin.phase;
    if (phase < DROPIN_OPEN)
        return dropin_fail(EPERM, "no trace is open: call parsec_profiling_dbp_start first");
    if (index_of(key) >= dropin.nb_keywords)
        return dropin_fail(EINVAL, "an event has a key that "
                                   "parsec_profiling_add_dictionary_keyword did not give");
    if (phase == DROPIN_STARTED)
        return 0;
    dropin.refused = true;
    return dropin_fail(EPERM, "an event came before parsec_profiling_start");
}

/* What a thread counts while it drives a device says nothing of the device's tasks. */
static bool is_observed(const parsec_profiling_stream_t *stream, const dropin_keyword_t *keyword)
{
    return dropin.observed && FIELD(keyword, is_task) && !(stream && stream->is_device);
}

__attribute__((noinline)) static int emit_checked(parsec_profiling_stream_t *stream, int key,
                                                  uint64_t id, uint32_t taskpool,
                                                  const void *payload, uint16_t flags)
{
    int status = admit(key);
    if (status < 0)
        return status;
    const dropin_keyword_t *keyword = &dropin.keywords[index_of(key)];
    if (!is_observed(stream, keyword))
        return result_of(emit(stream, key, id, taskpool, payload, flags));

    parsec_prof_task_t task = parsec_prof_task_make(FIELD(keyword, type), taskpool, id, NULL);
    bool ends = key & 1, is_handed_over = ends && flags & PARSEC_PROFILING_EVENT_RESCHEDULED;
    /* A task that a worker has handed to a GPU ends on that worker once more. */
    static _Thread_local bool awaits_second_end;
    bool is_second_end = ends && awaits_second_end;
    awaits_second_end = is_handed_over;
    if (!ends)
        parsec_prof_pins_observe(PARSEC_PROF_HOOK_EXEC_BEGIN, &task, dropin_native_stream(stream));
    status = emit(stream, key, id, taskpool, payload, flags);
    if (ends && !is_second_end)
        parsec_prof_pins_observe(
            PARSEC_PROF_HOOK_EXEC_END |
                (status == 0 && !is_handed_over ? 0 : PARSEC_PROF_HOOK_UNRECORDED),
            &task, dropin_native_stream(stream));
    return result_of(status);
}

__attribute__((noinline)) static int intercept_event(parsec_profiling_stream_t *stream, int key,
                                                     uint64_t id, uint32_t taskpool,
                                                     const void *payload)
{
    if (dropin_intercepted->records_begin)
        return emit_checked(stream, key & ~1, id, taskpool, payload,
                            payload ? PP_PARSEC_EARLY_PAYLOAD : 0);
    *dropin_intercepted =
        (dropin_event_t){stream, id, key, taskpool, 0, true, payload != NULL, false};
    if (payload)
        memcpy(&dropin_intercepted->first_word, payload, sizeof(uint32_t));
    return 0;
}

HOT int trace(parsec_profiling_stream_t *stream, int key, uint64_t id, uint32_t taskpool,
              const void *payload, uint16_t flags)
{
    if (dropin_intercepted)
        return intercept_event(stream, key, id, taskpool, payload);
    if (!is_direct(key))
        return emit_checked(stream, key, id, taskpool, payload, flags);
    return result_of(emit(stream, key, id, taskpool, payload, flags));
}

__attribute__((noinline)) static int trace_large(parsec_profiling_stream_t *stream, int key,
                                                 uint64_t id, uint32_t taskpool,
                                                 parsec_profiling_info_fn_t *fill, const void *data,
                                                 uint16_t flags)
{
    const dropin_keyword_t *keyword = &dropin.keywords[index_of(key)];
    void *payload = calloc(1, (size_t)FIELD(keyword, room) + SLACK);
    if (!payload)
        return dropin_fail(ENOMEM, "there is no memory for an event's payload");
    fill(payload, data, FIELD(keyword, size));
    int status = trace(stream, key, id, taskpool, payload, flags);
    free(payload);
    return status;
}

HOT int trace_filled(parsec_profiling_stream_t *stream, int key, uint64_t id, uint32_t taskpool,
                     parsec_profiling_info_fn_t *fill, const void *data, uint16_t flags)
{
    if (!fill || !data)
        return trace(stream, key, id, taskpool, NULL, flags);
    if (!is_direct(key)) {
        int status = admit(key);
        if (status < 0)
            return status;
    }
    const dropin_keyword_t *keyword = &dropin.keywords[index_of(key)];
    if (FIELD(keyword, room) > STACK_PAYLOAD)
        return trace_large(stream, key, id, taskpool, fill, data, flags);

    _Alignas(max_align_t) char payload[STACK_PAYLOAD + SLACK];
    size_t size = FIELD(keyword, size);
    memset(payload, 0, SHORT_PAYLOAD);
    if (size > SHORT_PAYLOAD)
        memset(payload, 0, size);
    fill(payload, data, size);
    return trace(stream, key, id, taskpool, payload, flags);
}

int parsec_profiling_trace_flags(parsec_profiling_stream_t *stream, int key, uint64_t id,
                                 uint32_t taskpool, const void *payload, uint16_t flags)
{
    return trace(stream, key, id, taskpool, payload, flags);
}

int parsec_profiling_ts_trace_flags(int key, uint64_t id, uint32_t taskpool, const void *payload,
                                    uint16_t flags)
{
    return trace(default_stream, key, id, taskpool, payload, flags);
}

int parsec_profiling_trace_flags_info_fn(parsec_profiling_stream_t *stream, int key, uint64_t id,
                                         uint32_t taskpool, parsec_profiling_info_fn_t *fill,
                                         const void *data, uint16_t flags)
{
    return trace_filled(stream, key, id, taskpool, fill, data, flags);
}

int parsec_profiling_ts_trace_flags_info_fn(int key, uint64_t id, uint32_t taskpool,
                                            parsec_profiling_info_fn_t *fill, const void *data,
                                            uint16_t flags)
{
    return trace_filled(default_stream, key, id, taskpool, fill, data, flags);
}

parsec_profiling_stream_t *parsec_profiling_set_default_thread(parsec_profiling_stream_t *stream)
{
    parsec_profiling_stream_t *previous = default_stream;
    default_stream = stream;
    /* One from before the last fini is as good as none. */
    return dropin_native_stream(previous) ? previous : NULL;
}
