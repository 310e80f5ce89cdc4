/* A stream's owner: the one thread that writes it. The trace says when that thread came and went,
 * where it may run, and how long it was on a CPU and in the run queue. */
#ifndef PP_STREAM_OWNER_H
#define PP_STREAM_OWNER_H

#include "base/threads/atomic.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/writer/writer.h"

#include <parsec_prof/stream.h>

/* The kernel's totals for one thread at a monotonic time, in nanoseconds. */
typedef struct {
    uint64_t time, on_cpu, in_queue;
} pp_cpu_reading_t;

/* Under PP_LOCK_DEFINITIONS, but `tid`, `opener`, `is_bound` and `is_shared` are also used without
 * it. All zero for a stream that has just been opened. */
typedef struct {
    int tid;        /* 0 while the stream has no owner */
    int opener;     /* the thread that becomes the owner by writing, or 0 */
    bool is_bound;  /* by the owner */
    bool is_shared; /* it is no single thread's, for good */
    bool is_main;
    uint64_t begin;   /* when the owner came */
    uint64_t trace;   /* the serial number of the trace that has been told of the owner */
    uint64_t binding; /* a hash of the CPUs that this trace was last told of */

    /* scheduling.c's: */
    pp_cpu_reading_t last; /* its time is 0 before the first in this trace */
    pp_cpu_reading_t next; /* its time is 0 unless it is still to be logged */
    uint64_t off_cpu;      /* time off the CPU since `in_queue` was last read */
    uint8_t activity;      /* in the interval that ends with `last` */
    uint8_t nb_merged;     /* readings up to `last` that are not in the log */
} pp_owner_t;

/* ---- owner.c ---- */

/* The calling thread's id in the kernel. */
int pp_thread_id(void);
bool pp_is_main_thread(void);

/* These need PP_LOCK_DEFINITIONS. The calling thread has opened a stream; a trace has just declared
 * a stream; a stream's owner, if it has one, is done with it. */
void pp_owner_opened(parsec_prof_stream_t *stream);
void pp_owner_declared(parsec_prof_stream_t *stream);
void pp_owner_release(parsec_prof_stream_t *stream);

/* The calling thread binds a stream or begins to work on it; or it writes to one. Both are cheap
 * if it is the owner already. */
void pp_owner_claim(parsec_prof_stream_t *stream);
void pp_owner_writes(parsec_prof_stream_t *stream);
/* The calling thread binds another stream in place of this one; or ends its work on it. */
void pp_owner_unbinds(parsec_prof_stream_t *stream);
void pp_owner_leaves(parsec_prof_stream_t *stream);

/* Logs the last of what is known of all owners. Needs PP_LOCK_DEFINITIONS. */
void pp_owners_finish(void);
/* In a forked child, whose other threads are gone. */
void pp_owners_forget(void);

/* ---- scheduling.c ---- */

/* The calling thread's reading, without its time in the queue. */
pp_cpu_reading_t pp_cpu_read_own(void);
/* It takes a descriptor for a moment. False if the kernel does not tell. */
bool pp_cpu_read_queue(int tid, uint64_t *in_queue);

/* These need PP_LOCK_DEFINITIONS, and owners that the current trace has been told of. The first
 * logs a first reading: `first`, or if that is NULL one taken now. The second logs a last one, of a
 * stream or, given NULL, of all. */
void pp_scheduling_begin(parsec_prof_stream_t *stream, const pp_cpu_reading_t *first);
void pp_scheduling_end(parsec_prof_stream_t *stream);

#endif
