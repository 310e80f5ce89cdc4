/* PaRSEC's tracing interface, releases 3.0 to 4.x, as libparsec_prof_dropin provides it.
 *
 * The usual order is init, dbp_start, keywords and streams, start, events, dbp_dump, fini. A call
 * out of order is harmless. Functions that return int give 0, or a negative number and a text for
 * parsec_profiling_strerror(). Any thread may make any call; a stream has one writer at a time. */
#ifndef PARSEC_PROF_DROPIN_PROFILING_H
#define PARSEC_PROF_DROPIN_PROFILING_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- The trace ---- */

/* Sets parsec_profile_enabled. It fails if it was already called since the last fini. */
int parsec_profiling_init(int rank);

/* Completes an open trace, forgets the keywords, ends the streams, and clears
 * parsec_profile_enabled. */
int parsec_profiling_fini(void);

/* Opens `base`-RANK.prof. The ranks of one run give the same label. */
int parsec_profiling_dbp_start(const char *base, const char *label);

/* Completes the trace. Keywords, streams and information carry over to the next one. */
int parsec_profiling_dbp_dump(void);

/* Lets events into the open trace, and sets time zero. Later calls change nothing. */
void parsec_profiling_start(void);

/* Discards the events so far, and keeps everything else. */
int parsec_profiling_reset(void);

/* Nanoseconds since time zero. */
uint64_t parsec_profiling_get_time(void);

/* The last failure of any thread, or an empty text. Do not change or free it. */
char *parsec_profiling_strerror(void);

/* Tested by the PARSEC_PROFILING_TRACE macros, and by nothing else. */
extern int parsec_profile_enabled;
void parsec_profiling_enable(void);
void parsec_profiling_disable(void);

/* ---- Keywords: the types of events ---- */

/* Gives the keys 2n and 2n + 1, from 2. `attributes` ends in a colour of six hex digits. `fields`
 * is NULL, or describes the payload as `name{type};name{type}`. A known name keeps its first
 * definition. Before init it returns 0 and leaves the keys alone. */
int parsec_profiling_add_dictionary_keyword(const char *name, const char *attributes,
                                            size_t payload_size, const char *fields, int *begin_key,
                                            int *end_key);

/* Forgets every keyword, so that keys start from 2 again. Recorded events keep their types. */
int parsec_profiling_dictionary_flush(void);

/* Payloads that PaRSEC itself records, in the layout of 4.x, each with its fields. */
struct parsec_data_collection_s;

typedef struct {
    struct parsec_data_collection_s *desc;
    uint32_t data_id;
} parsec_profile_data_collection_info_t;

#define PARSEC_PROFILE_DATA_COLLECTION_INFO_CONVERTOR                                              \
    "dc_key{uint64_t};dc_dataid{uint32_t};dc_padding{uint32_t}"

typedef struct {
    struct parsec_data_collection_s *desc;
    int32_t priority;
    uint32_t data_id;
    int32_t task_class_id;
    int32_t task_return_code;
} parsec_task_prof_info_t;

#define PARSEC_TASK_PROF_INFO_CONVERTOR                                                            \
    "dc_key{uint64_t};priority{int32_t};dc_dataid{uint32_t};tcid{uint32_t};trc{int32_t}"

/* ---- Streams ---- */

typedef struct parsec_profiling_stream_s parsec_profiling_stream_t;

/* How PaRSEC names the streams of devices and of workers. */
#define PARSEC_PROFILE_STREAM_STR "GPU %d-%d"
#define PARSEC_PROFILE_THREAD_STR "PaRSEC Thread %d of VP %d Bound on %s"

/* Returns a stream that is named as by printf(), or NULL if no trace is open. `hint` is unused. */
parsec_profiling_stream_t *parsec_profiling_stream_init(size_t hint, const char *format, ...);

/* Chooses the calling thread's stream for the `ts` calls, and returns the previous choice. A thread
 * that has none gets a stream of its own. */
parsec_profiling_stream_t *parsec_profiling_set_default_thread(parsec_profiling_stream_t *stream);

/* ---- Events ---- */

/* The taskpool of an event that has none. */
#define PROFILE_OBJECT_ID_NULL ((uint32_t)-1)

/* Flags are stored with the event. HAS_INFO always says whether it has a payload. */
#define PARSEC_PROFILING_EVENT_HAS_INFO 1
#define PARSEC_PROFILING_EVENT_RESCHEDULED 2
#define PARSEC_PROFILING_EVENT_COUNTER 4
#define PARSEC_PROFILING_EVENT_TIME_AT_START 8
#define PARSEC_PROFILING_EVENT_TIME_AT_END 0

/* Fills the `size` bytes of a payload at `dst`, which start as zeros. Its result is unused. */
typedef void *(parsec_profiling_info_fn_t)(void *dst, const void *data, size_t size);

/* Records a begin or an end, with a payload unless that is NULL. */
int parsec_profiling_trace_flags(parsec_profiling_stream_t *stream, int key, uint64_t id,
                                 uint32_t taskpool, const void *payload, uint16_t flags);

/* The same, with the payload that `fill` makes of `data`, unless one of them is NULL. */
int parsec_profiling_trace_flags_info_fn(parsec_profiling_stream_t *stream, int key, uint64_t id,
                                         uint32_t taskpool, parsec_profiling_info_fn_t *fill,
                                         const void *data, uint16_t flags);

/* The same two, on the thread's default stream. */
int parsec_profiling_ts_trace_flags(int key, uint64_t id, uint32_t taskpool, const void *payload,
                                    uint16_t flags);
int parsec_profiling_ts_trace_flags_info_fn(int key, uint64_t id, uint32_t taskpool,
                                            parsec_profiling_info_fn_t *fill, const void *data,
                                            uint16_t flags);

#define parsec_profiling_trace(stream, key, id, taskpool, payload)                                 \
    parsec_profiling_trace_flags(stream, key, id, taskpool, payload, 0)
#define parsec_profiling_trace_info_fn(stream, key, id, taskpool, fill, data)                      \
    parsec_profiling_trace_flags_info_fn(stream, key, id, taskpool, fill, data, 0)
#define parsec_profiling_ts_trace(key, id, taskpool, payload)                                      \
    parsec_profiling_ts_trace_flags(key, id, taskpool, payload, 0)

/* These evaluate their arguments only while parsec_profile_enabled is set. Each is a whole `if`
 * statement, because code that is written for PaRSEC may put no semicolon after it. */
#define PARSEC_PROFILING_TRACE_FLAGS(stream, key, id, taskpool, payload, flags)                    \
    if (parsec_profile_enabled) {                                                                  \
        parsec_profiling_trace_flags(stream, key, id, taskpool, payload, flags);                   \
    }
#define PARSEC_PROFILING_TRACE_FLAGS_INFO_FN(stream, key, id, taskpool, fill, data, flags)         \
    if (parsec_profile_enabled && (key) != -1) {                                                   \
        parsec_profiling_trace_flags_info_fn(stream, key, id, taskpool, fill, data, flags);        \
    }
#define PARSEC_PROFILING_TRACE(stream, key, id, taskpool, payload)                                 \
    PARSEC_PROFILING_TRACE_FLAGS(stream, key, id, taskpool, payload, 0)
#define PARSEC_PROFILING_TRACE_INFO_FN(stream, key, id, taskpool, fill, data)                      \
    if (parsec_profile_enabled) {                                                                  \
        parsec_profiling_trace_info_fn(stream, key, id, taskpool, fill, data);                     \
    }

/* ---- Information ---- */

/* Adds text to the open trace and to all later ones. It can be called at any time. */
void parsec_profiling_add_information(const char *key, const char *value);
void profiling_save_dinfo(const char *key, double value);
void profiling_save_iinfo(const char *key, int value);
void profiling_save_uint64info(const char *key, unsigned long long value);
void profiling_save_sinfo(const char *key, const char *value);

/* Adds text to a stream. A NULL stream is ignored. */
void parsec_profiling_stream_add_information(parsec_profiling_stream_t *stream, const char *key,
                                             const char *value);
void profiling_stream_save_dinfo(parsec_profiling_stream_t *stream, const char *key, double value);
void profiling_stream_save_iinfo(parsec_profiling_stream_t *stream, const char *key, int value);
void profiling_stream_save_uint64info(parsec_profiling_stream_t *stream, const char *key,
                                      unsigned long long value);
void profiling_stream_save_sinfo(parsec_profiling_stream_t *stream, const char *key,
                                 const char *value);

#define PROFILING_SAVE_dINFO profiling_save_dinfo
#define PROFILING_SAVE_iINFO profiling_save_iinfo
#define PROFILING_SAVE_uint64INFO profiling_save_uint64info
#define PROFILING_SAVE_sINFO profiling_save_sinfo
#define PROFILING_STREAM_SAVE_dINFO profiling_stream_save_dinfo
#define PROFILING_STREAM_SAVE_iINFO profiling_stream_save_iinfo
#define PROFILING_STREAM_SAVE_uint64INFO profiling_stream_save_uint64info
#define PROFILING_STREAM_SAVE_sINFO profiling_stream_save_sinfo

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
