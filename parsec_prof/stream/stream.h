/* A stream's state, the set of all streams, and the gate that turns recording on and off. */
#ifndef PP_STREAM_STREAM_H
#define PP_STREAM_STREAM_H

#include "base/threads/atomic.h"
#include "base/threads/thread.h"
#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/stream/owner.h"
#include "parsec_prof/writer/ring.h"

#include <parsec_prof/record.h>
#include <stdbool.h>
#include <stdint.h>

/* What a stream has not recorded of one type. */
typedef struct {
    uint64_t throttled;    /* spans and marks, in all traces */
    int32_t epoch;         /* in which scopes may count themselves: see parsec_prof_scope_tally_t */
    uint32_t skipped_open; /* begins whose ends are still to come, from a host without tokens */
} pp_tally_t;

/* Never freed, so that a stale pointer does no harm. */
struct parsec_prof_stream {
    /* All that the fast path touches but for links, on one cache line: */
    uint64_t *cursor;
    uintptr_t limit; /* the chunk's end, or 0 to send the next record down the slow path */
    uint64_t *chunk;
    pp_word_state_t last;
    uint32_t busy;      /* while a record is being made */
    int32_t other_type; /* see pp_known_t */
    uint64_t other_id;

    pp_known_span_t child; /* the same */

    pp_tally_t *tallies; /* by key; NULL until one is needed */

    /* The slow path's: */
    pp_ring_t *ring;
    uint64_t ring_trace;               /* the serial number of the trace that has `ring` */
    uint64_t reported[PP_RING_CAUSES]; /* losses that have their gap records */
    pp_cause_t last_cause;             /* of a loss: the end of a dropped begin shares it */
    uint64_t supplied_time;
    uint64_t backdate; /* the monotonic time of the event that is being recorded, or 0 for now */
    parsec_prof_span_t tentative; /* the span whose end is held back; its type is 0 if none is */
    uint64_t tentative_time;
    uint64_t skipped;  /* during pauses */
    uint32_t retry_in; /* events to drop before trying again to get a ring */

    /* Under PP_LOCK_DEFINITIONS: */
    parsec_prof_stream_t *next, *next_free;
    uint64_t number_trace; /* the trace in which it has `number` */
    uint32_t number;
    bool is_open;
    unsigned role, flags;
    char *name; /* NULL for a thread's own stream */
    pp_notes_t notes;
    pp_owner_t owner;
};

/* Open or not. The list only grows, at its head. */
extern parsec_prof_stream_t *pp_all_streams __attribute__((visibility("hidden")));

/* What NULL means on this thread, or NULL if that is not made yet. */
extern PP_THREAD_LOCAL parsec_prof_stream_t *pp_bound_stream __attribute__((visibility("hidden")));

/* The same, made if need be. NULL if it cannot be. */
parsec_prof_stream_t *pp_stream_of_thread(void);

/* Counts an event of a thread that can get no stream, and returns the call's status. */
int pp_streams_lose(void);

/* Gives a busy stream a ring of the current trace. */
bool pp_stream_attach(parsec_prof_stream_t *stream, pp_writer_t *writer);

void pp_stream_record_tentative_end(parsec_prof_stream_t *stream);

/* Records the end that the stream holds back, if there is one. */
static inline void pp_stream_settle(parsec_prof_stream_t *stream)
{
    if (pp_load_relaxed(&stream->tentative.type))
        pp_stream_record_tentative_end(stream);
}

/* The same for all streams, once pp_streams_quiesce() has succeeded. */
void pp_streams_settle(pp_writer_t *writer);

/* These four need PP_LOCK_DEFINITIONS. The second prepares the streams for a new trace. */
bool pp_stream_is_declared(const parsec_prof_stream_t *stream);
void pp_streams_replay(void);
uint64_t pp_streams_skipped(void);
uint64_t pp_streams_throttled(int type);

/* Once the gate is closed: waits until no stream is busy. False if one stays so, as when exit() is
 * called by a signal handler that interrupted it. */
bool pp_streams_quiesce(void);
/* After that has failed: counts the events that are still being recorded as dropped. If the process
 * `is_exiting`, the caller's own never returns, and so was not emitted. It needs what pp_ring_cut()
 * needs. */
void pp_streams_cut(pp_writer_t *writer, bool is_exiting);
/* In a forked child, whose other threads are gone. */
void pp_streams_forget(void);

/* ---- gate.c: which kinds of record may be made now; these need PP_LOCK_DEFINITIONS ---- */

/* The largest page that the processor can have. */
#if defined(__x86_64__)
#define PP_MAX_PAGE 4096
#else
#define PP_MAX_PAGE 65536
#endif

/* On a page of its own, which the kernel wipes in a child, even one made without fork(). */
typedef struct {
    _Alignas(PP_MAX_PAGE) uint32_t kinds; /* a bit for each pp_kind_t; 0 outside a trace */
    uint32_t trace;                       /* counts the openings */
} pp_gate_t;

extern pp_gate_t pp_gate __attribute__((visibility("hidden")));

/* A forked child's trace `is_inherited` if an event starts it. The region of that event goes on. */
void pp_gate_open(bool is_inherited);
void pp_gate_close(void);
/* In a forked child. If it `may_open`, events still reach the slow path, which can start a trace.
 */
void pp_gate_forget(bool may_open);
void pp_gate_stop_waiting(void);
extern bool pp_gate_may_open __attribute__((visibility("hidden")));

/* Regions are on until the first of them finds nobody listening, and for good once a trace or a
 * module has started. Wanting them again starts an epoch, in which throttled scopes ask the library
 * anew whether they are only to be counted. These need no lock. */
void pp_gate_want_regions(void);
void pp_gate_doubt_regions(void);
bool pp_gate_had_listeners(void);
extern bool pp_regions_were_off __attribute__((visibility("hidden")));

/* Counts an event that a pause kept out, from a thread that has no stream. It needs no lock. */
void pp_gate_skip(void);

#endif
