/* Streams: sequences of events with one writer at a time, usually one per thread. Wherever a stream
 * is expected, NULL means the calling thread's, which is made on first use and closed when the
 * thread ends. */
#ifdef PARSEC_PROF_DISABLE
#include <parsec_prof/idle.h>
#endif

#ifndef PARSEC_PROF_STREAM_H
#define PARSEC_PROF_STREAM_H

#include <parsec_prof/base.h>

PARSEC_PROF_BEGIN_DECLS

#define PARSEC_PROF_MAX_OPEN_STREAMS 32768 /* at one time */
#define PARSEC_PROF_MAX_STREAMS 1048576    /* in one trace */

typedef struct parsec_prof_stream parsec_prof_stream_t;

/* The numbers are stored in traces. */
typedef enum parsec_prof_stream_role {
    PARSEC_PROF_STREAM_WORKER = 0,
    PARSEC_PROF_STREAM_COMMUNICATION = 1,
    PARSEC_PROF_STREAM_DEVICE = 2
} parsec_prof_stream_role_t;

enum {
    /* The writer supplies the times, in nanoseconds and in any order, by
     * parsec_prof_stream_set_time() or parsec_prof_span_at(). They are those of parsec_prof_now(),
     * unless parsec_prof_stream_sync_clock() relates another clock to it. */
    PARSEC_PROF_STREAM_SUPPLIED_TIME = 1
};

/* Returns a new stream, or NULL with a last error. It is valid until it is closed, through any
 * number of traces. */
PARSEC_PROF_API parsec_prof_stream_t *
parsec_prof_stream_open(const char *name, parsec_prof_stream_role_t role, unsigned flags);

/* Ends a stream and lets another reuse its ring. Its events stay in the trace. No other thread may
 * still have it bound. NULL is ignored. */
PARSEC_PROF_API void parsec_prof_stream_close(parsec_prof_stream_t *stream);

/* Makes `stream` what NULL means on this thread, and returns the stream that was bound before, or
 * NULL. Binding NULL goes back to the thread's own stream. */
PARSEC_PROF_API parsec_prof_stream_t *parsec_prof_stream_bind(parsec_prof_stream_t *stream);

/* Adds text to the stream's information. Only its writer may call this. */
PARSEC_PROF_API int parsec_prof_stream_add_information(parsec_prof_stream_t *stream,
                                                       const char *key, const char *value);

/* The stream's id as readers show it, which a `holder` field takes. Its writer may ask once it has
 * recorded an event of the current trace. It is -1 for a stream that is in no trace. */
PARSEC_PROF_API int parsec_prof_stream_id(const parsec_prof_stream_t *stream);

/* CLOCK_MONOTONIC in nanoseconds. */
PARSEC_PROF_API uint64_t parsec_prof_now(void);

/* Sets the time of the events that follow on a stream with supplied times. */
PARSEC_PROF_API int parsec_prof_stream_set_time(parsec_prof_stream_t *stream, uint64_t time);

/* States that the stream's own clock read `stream_time` when parsec_prof_now() read `host_time`.
 * One call gives the offset, and further ones correct the drift. */
PARSEC_PROF_API int parsec_prof_stream_sync_clock(parsec_prof_stream_t *stream,
                                                  uint64_t stream_time, uint64_t host_time);

PARSEC_PROF_END_DECLS

#endif
