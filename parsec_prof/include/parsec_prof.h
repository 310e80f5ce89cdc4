/* parsec_prof, a profiler that task runtimes embed: starting and stopping it, and its messages.
 * This header includes the topic headers, and is the only one that a host needs for the recorder.
 *
 * Errors. A function that returns int gives a negative errno value on failure, and then
 * parsec_prof_last_error() describes the cause. No function changes errno, ends the process or
 * writes to standard output.
 *
 * Growth. A struct that starts with its size may get more members at its end, and the library goes
 * on accepting every earlier size. The others never change. Enumerations and flags may get more
 * values, and functions more negative results.
 *
 * Threads. Any function may be called from any thread at any time, also before parsec_prof_init(),
 * after parsec_prof_fini() or while they run. The one rule: a stream has one writer at a time.
 *
 * Signal handlers. The calls of parsec_prof/record.h are safe in a handler, on a stream that has
 * already recorded in this trace. If the handler interrupts a recording on the same stream, its
 * event is counted as dropped. So are parsec_prof_pause() and parsec_prof_resume(), but no other.
 */
#ifdef PARSEC_PROF_DISABLE
#include <parsec_prof/idle.h>
#endif

#ifndef PARSEC_PROF_H
#define PARSEC_PROF_H

#include <parsec_prof/base.h>
#include <parsec_prof/param.h>
#include <parsec_prof/record.h>
#include <parsec_prof/region.h>
#include <parsec_prof/stream.h>
#include <parsec_prof/type.h>

PARSEC_PROF_BEGIN_DECLS

/* The PARSEC_PROF_VERSION of the library that is loaded. */
PARSEC_PROF_API unsigned parsec_prof_version(void);

/* Reads the parameters and, if they name a trace, starts recording. Calls are counted, so that
 * several libraries can each use the recorder: match every call, even one that failed, with one
 * parsec_prof_fini(). After a failure nothing is recorded, and every other call stays harmless. */
PARSEC_PROF_API int parsec_prof_init(void);

/* The last matching call completes the trace; so does exit(). Fails if the machine let the recorder
 * down at any time since parsec_prof_init(), as a full disk does. Types, strings and streams stay
 * valid, and go into the next trace if there is one. */
PARSEC_PROF_API int parsec_prof_fini(void);

/* Completes the trace as exit() would, whatever the count of calls, for a process that is about to
 * call _exit() or exec(). It does nothing in a child of vfork(). */
PARSEC_PROF_API void parsec_prof_prepare_exit(void);

/* Has that function call `function` first, in the order of atexit(): there a backend ends its open
 * spans. The shared library also calls it at exit(), after all destructors. The function must stay
 * loaded. There is room for 32. */
PARSEC_PROF_API int parsec_prof_before_exit(void (*function)(void));

/* Makes every event whose call has returned part of the .prof file. */
PARSEC_PROF_API int parsec_prof_flush(void);

/* Pauses and resumes the whole process; the calls do not nest. During a pause open spans still end,
 * and nothing else is recorded. The trace has a gap for the pause. */
PARSEC_PROF_API int parsec_prof_pause(void);
PARSEC_PROF_API int parsec_prof_resume(void);

/* Says which process of a job this is, for traces started from now on. What is negative or NULL is
 * taken from the launcher's environment. `run_id` is any text that the ranks of one run share. */
PARSEC_PROF_API int parsec_prof_set_rank(int rank, int nb_ranks, const char *run_id);

/* Makes the next trace count its time from an earlier result of parsec_prof_now(), so that a span
 * which parsec_prof_begin_at() begins then has no negative time. 0 takes that back. */
PARSEC_PROF_API void parsec_prof_set_start(uint64_t time);

/* This process's rank, as a trace started now would have it. */
PARSEC_PROF_API int parsec_prof_rank(void);

/* States that the run's reference clock, which is parsec_prof_now() of one chosen rank, read
 * `reference` when this process's read `local`. Readers then put the ranks on that axis: one call
 * gives the offset, and further ones correct the drift. */
PARSEC_PROF_API int parsec_prof_sync_clock(uint64_t local, uint64_t reference);

/* The same, where ranks may have different references: `reference` is parsec_prof_now() of `rank`,
 * which may be this one. Readers follow such measurements from rank to rank, and relate groups that
 * have none in common by their wall clocks. */
PARSEC_PROF_API int parsec_prof_sync_clock_with(int rank, uint64_t local, uint64_t reference);

/* Adds text to the rank's information. Outside a trace, it is kept for the next one. */
PARSEC_PROF_API int parsec_prof_add_information(const char *key, const char *value);

typedef struct parsec_prof_stats {
    size_t size; /* from the caller, sizeof(parsec_prof_stats_t); afterwards, how much is filled */
    uint64_t written; /* events in the .prof file */
    uint64_t dropped; /* events that were lost, for any cause */
    uint64_t bytes;   /* size of the .prof file */
} parsec_prof_stats_t;

/* Figures of the current trace, or of the last one. They are final after parsec_prof_fini(). */
PARSEC_PROF_API int parsec_prof_trace_stats(parsec_prof_stats_t *stats);

/* Copies the path of the current or last trace, as snprintf() does; empty if there was none. */
PARSEC_PROF_API int parsec_prof_trace_path(char *buffer, size_t size);

/* The calling thread's last failure. The text lasts until that thread's next failure. The calls of
 * parsec_prof/record.h leave no text: their return value says it all. */
PARSEC_PROF_API const char *parsec_prof_last_error(void);

/* Warnings go to standard error until a handler is set; NULL restores that. The handler can run on
 * any thread, the recorder's included, and must not call the recorder or fork(), nor wait for a
 * thread that may be recording. */
typedef void parsec_prof_warning_fn(const char *message, void *context);
PARSEC_PROF_API void parsec_prof_set_warning_handler(parsec_prof_warning_fn *handler,
                                                     void *context);

/* Sends a warning of a module or an adapter the same way. */
PARSEC_PROF_API void parsec_prof_warn(const char *format, ...) PARSEC_PROF_PRINTF(1, 2);

PARSEC_PROF_END_DECLS

#endif
