/* An output file that appears only when it is whole. It is written under a temporary name beside
 * its own, which is removed if the tool fails, exits or is stopped by a signal.
 * Failures are negative errno values, and have been reported with pp_complain(). */
#ifndef PP_TOOLS_CLI_OUTPUT_H
#define PP_TOOLS_CLI_OUTPUT_H

#include <parsec_prof/reader.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct pp_output {
    char *path;      /* where it ends up, with symbolic links followed */
    char *temporary; /* the empty file to write, for a library that wants a name */
    bool direct;     /* standard output, a pipe or a device: `temporary` is then the real thing */
    FILE *stream;
    struct pp_output *next;
} pp_output_t;

/* Refuses a path that is a trace, or that is among `inputs`, which may be NULL. A tool that opens
 * its output late calls this early, to spare the user the wait. */
int pp_output_check(const char *path, const dbp_inputs_t *inputs);

/* "-" is standard output. The path is checked as above. All outputs are opened by one thread.
 * `output` must stay where it is until it is committed or discarded. */
int pp_output_open(pp_output_t *output, const char *path, const dbp_inputs_t *inputs);

/* The file as a stream, which the output closes; NULL on failure, which discards the file. */
FILE *pp_output_stream(pp_output_t *output);

/* Checks that all was written to the stream, and renames the file, which takes over the permissions
 * of any that it replaces. On failure it is discarded. */
int pp_output_commit(pp_output_t *output);

/* Removes the file. Harmless after a commit, a failed open, and on a zeroed struct. */
void pp_output_discard(pp_output_t *output);

/* Blocks the signals that would stop the tool, and gives them for the caller to unblock. */
void pp_output_hold_signals(sigset_t *held);

#endif
