/* When the program starts and exits. Only a recorder that was preloaded knows that. */
#ifndef PP_PROGRAM_H
#define PP_PROGRAM_H

#include "parsec_prof/stream/owner.h"

/* Needs PP_LOCK_DEFINITIONS. Returns the main thread's reading at the program's start, or NULL if
 * that is unknown or the current trace is not the process's first. */
const pp_cpu_reading_t *pp_program_start(void);

/* Tells the current trace what is known so far. Needs PP_LOCK_DEFINITIONS. */
void pp_program_log(void);

/* The calling thread has been starting the recorder since that reading of its own. If the first
 * trace has started meanwhile, the program's start moves later by as much. */
void pp_program_discount(const pp_cpu_reading_t *since);

/* A span is about to begin at that earlier time. If the trace has started since, the span has the
 * recorder's start in it, as that of MPI_Init does, and the move is undone. */
void pp_program_note_span(uint64_t begin);

/* Only the first call counts. */
void pp_program_note_exit(void);

/* A forked child is a program that starts now, with `nb_traces` of its parent's behind it. */
void pp_program_restart(uint64_t nb_traces);

#endif
