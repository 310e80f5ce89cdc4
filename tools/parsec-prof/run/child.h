/* Runs the program so that, to those outside, this process behaves as the program does. */
#ifndef PP_RUN_CHILD_H
#define PP_RUN_CHILD_H

#include <stdbool.h>

typedef struct {
    int status;            /* as wait() gives it */
    bool has_started;      /* if not, the cause has been printed */
    bool was_asked_to_end; /* a signal that asks a process to end came from outside */
    double seconds;        /* that it lived */
} run_ending_t;

/* Returns when the program has ended, with all signals blocked. Meanwhile it calls `on_request`,
 * unless that is NULL, whenever SIGCHLD is queued for this process. */
run_ending_t run_child(char **argv, void (*on_request)(void *), void *context);

/* From now on, a new SIGINT or SIGQUIT leads to run_exit_as(); so do SIGTERM and SIGHUP, unless
 * `ignores_termination`. */
void run_allow_interruption(int status, bool ignores_termination);

/* Exits with the same code, or dies by the same signal. */
_Noreturn void run_exit_as(int status);

#endif
