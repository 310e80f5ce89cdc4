/* One trace being written: its files, its log, its rings and its I/O threads. */
#ifndef PP_WRITER_WRITER_H
#define PP_WRITER_WRITER_H

#include "base/threads/clock.h"
#include "base/threads/thread.h"
#include "parsec_prof/format/codec.h"
#include "parsec_prof/writer/live.h"
#include "parsec_prof/writer/output.h"
#include "parsec_prof/writer/ring.h"

#include <pthread.h>
#include <sched.h>

/* ---- io_thread.c ---- */

/* An I/O thread, with what it packs and deflates with. Each ring belongs to one of them for good,
 * and they share the file. If no thread can be started, the host's threads use the first. */

struct pp_io_thread {
    pp_writer_t *writer;
    unsigned number;
    unsigned nb_rings; /* under PP_LOCK_DEFINITIONS */

    /* Under `draining`: */
    pthread_mutex_t draining;
    pp_packer_t *packer;
    uint8_t *body;
    pp_deflater_t *deflater; /* NULL if compression is off */
    uint8_t *deflated;
    uint64_t deflate_from; /* the monotonic time at which deflating resumes */
    bool closed;

    /* Between its thread and the others: */
    pthread_t thread;
    bool is_behind; /* a ring is filling up, so deflating is to pause */
    uint32_t wake_state;
    unsigned queued;  /* threads that wait for `draining` */
    unsigned backlog; /* the most sealed chunks that a ring had, since its thread last looked */
    /* If writers are on all the CPUs that its thread may use, how many those are; else 0. */
    unsigned nb_shared_cpus;
    uint64_t cpu_time;
};

/* False without memory. Free it in either case. */
bool pp_io_make(pp_io_thread_t *io, pp_writer_t *writer, unsigned number);
void pp_io_free(pp_io_thread_t *io);

/* The I/O thread for a new ring of the calling thread: of those on its NUMA node, the one with the
 * fewest. Needs PP_LOCK_DEFINITIONS. */
pp_io_thread_t *pp_io_choose(pp_writer_t *writer);

/* Writes a block, deflated if that is wanted. The caller holds the I/O thread's `draining`, or is
 * the writer's only user. */
bool pp_io_write(pp_io_thread_t *io, pp_block_t *block, const uint8_t *body);
/* The same for the log, from the cursor on. */
bool pp_io_write_log(pp_io_thread_t *io, pp_log_cursor_t *cursor, bool deflate);

/* ---- placement.c: on which CPUs the I/O threads run ---- */

/* Those that the calling thread may use, and those that the process could when it loaded us. */
void pp_placement_allowed(cpu_set_t *cpus);

typedef struct {
    int core;        /* a CPU's number, or PP_IO_CORE_* */
    cpu_set_t bound; /* as the thread last was */
} pp_placement_t;

/* Both are for the I/O thread. The second follows the writers' moves, and sets `nb_shared_cpus`. */
void pp_placement_start(pp_placement_t *placement, const pp_io_thread_t *io);
void pp_placement_update(pp_placement_t *placement, pp_io_thread_t *io);

/* ---- topology_*.c: the machine's topology, loaded once by hwloc if that is installed ---- */

/* Loads it, unless a thread has done so or is at it. The trace that is then current gets it. */
void pp_topology_request(void);
/* Gives a new trace the topology if it is loaded. Needs PP_LOCK_DEFINITIONS. */
void pp_topology_replay(void);
/* Waits for another thread's loading to end, though not for ever. */
void pp_topology_wait(void);

/* Adds to a set of hardware threads those that share their cores, as far as is known yet. */
void pp_topology_add_siblings(cpu_set_t *cpus);
/* Keeps the CPUs of one of `count` shares of the NUMA nodes that a set has, as far as those are
 * known yet. Several shares have the same node if there are more shares than nodes. */
void pp_topology_keep_share(cpu_set_t *cpus, unsigned share, unsigned count);

/* ---- The trace ---- */

/* Called by the drain, under `watching`: with the records of full chunks, and before flushes. */
typedef struct {
    void (*chunk)(pp_writer_t *writer, const pp_ring_t *ring, const uint64_t *at,
                  const uint64_t *end);
    void (*flush)(pp_writer_t *writer);
} pp_watcher_t;

#define PP_OPEN_SPANS_SIZE ((PARSEC_PROF_MAX_TYPES + 1) * sizeof(int32_t))

struct pp_writer {
    pp_config_t config;
    char run[PP_RUN_NAME_SIZE];
    uint64_t serial; /* among this process's traces, from 1 */
    bool cycles;     /* whether ticks are those of the cycle counter */
    pp_fault_t fault;
    const pp_watcher_t *watcher; /* or NULL */
    pp_ring_t *rings;            /* the list only grows, at its head */

    /* Under PP_LOCK_DEFINITIONS: */
    pp_live_t live;
    pp_log_t log;
    pp_arena_t arena;
    pp_ring_t *free_rings;
    uint32_t nb_streams, nb_rings;
    bool is_suspended;
    uint64_t lost[PP_RING_CAUSES]; /* by streams that have given their rings back */
    uint64_t unfinished;           /* events that pp_ring_cut() has given up on */

    /* An I/O thread takes these after its own lock. It only tries the second. */
    pthread_mutex_t writing, watching;
    /* Under `writing`: */
    pp_output_t output;
    pp_log_cursor_t log_written;
    uint64_t end_offset; /* of a suspended trace's end record */

    /* Shared by the I/O threads: */
    int32_t *open_spans;      /* by type, its begins less its ends; or NULL */
    uint64_t written, failed; /* events */
    pp_reading_t first_reading;
    uint64_t start, next_reading; /* monotonic times */
    cpu_set_t allowed;
    bool has_threads, stop, are_threads_joined;
    bool has_live_thread; /* that of the .live file's handle, to be read without its lock */
    unsigned nb_io_threads;
    pp_io_thread_t io_threads[PP_MAX_IO_THREADS];
};

/* The current trace, or NULL. It is read under PP_LOCK_TRACE or PP_LOCK_DEFINITIONS, or on a busy
 * stream that has found the gate open. */
extern pp_writer_t *pp_writer __attribute__((visibility("hidden")));

/* ---- open.c and close.c ---- */

/* Makes the files. *result is NULL if that fails, or if the parameters ask for no trace. A forked
 * child may give its parent's writer, whose parameters then stand in for its own; else NULL. */
int pp_writer_open(uint64_t serial, const pp_writer_t *parent, pp_writer_t **result);
/* Completes the trace, once no stream records any more and the I/O threads have stopped. */
int pp_writer_close(pp_writer_t *writer, bool rings_in_use, parsec_prof_stats_t *stats);
/* Under the same conditions: makes the file a finished trace in a way that can be undone. False,
 * with nothing to undo, if anything has been lost. */
bool pp_writer_suspend(pp_writer_t *writer);
/* Undoes it. False if the file is no longer as it was left: closing then leaves it alone. */
bool pp_writer_resume(pp_writer_t *writer);
void pp_writer_free(pp_writer_t *writer);
/* In a forked child: lets go of the parent's files. */
void pp_writer_disown(pp_writer_t *writer);

/* ---- writer.c ---- */

/* These need PP_LOCK_DEFINITIONS. With a NULL writer, the first two do nothing. */
int pp_writer_log(pp_writer_t *writer, const pp_meta_t *meta);
int pp_writer_inform(pp_writer_t *writer, const char *key, const char *value);
void pp_writer_log_loss(pp_writer_t *writer, int64_t stream, pp_cause_t cause, uint64_t count);
int pp_writer_log_reading(pp_writer_t *writer, pp_reading_t reading);
void pp_writer_log_clocks(pp_writer_t *writer);

/* Counts an event that was dropped for want of a ring. */
void pp_writer_lose(pp_writer_t *writer);
void pp_writer_stats(const pp_writer_t *writer, parsec_prof_stats_t *stats);

/* ---- stream/scheduling.c ---- */

/* For the first I/O thread: logs the threads' times on the CPU and in the run queue. Returns the
 * monotonic time for the next call. */
uint64_t pp_scheduling_sample(pp_writer_t *writer);

/* ---- drain.c ---- */

typedef enum {
    PP_DRAIN_SEALED, /* only full chunks */
    PP_DRAIN_ALL,
    PP_DRAIN_LAST /* all, and what cannot be written now is dropped */
} pp_drain_t;

/* Moves records from the rings to the file, those of all I/O threads or of one. Any thread can.
 * False if a write failed. */
bool pp_drain(pp_writer_t *writer, pp_drain_t extent);
bool pp_io_drain(pp_io_thread_t *io, pp_drain_t extent);
/* Whether this thread is in either. */
bool pp_is_draining(void);

/* ---- io_thread.c ---- */

void pp_writer_start(pp_writer_t *writer);
void pp_writer_stop(pp_writer_t *writer);
/* The threads that hold the files outlast that, to write the end. */
void pp_writer_stop_file_threads(pp_writer_t *writer);
/* Has sealed chunks written: soon, or without an I/O thread at once. */
void pp_io_wake(pp_io_thread_t *io);

#endif
