/* An output file that appears only when it is whole. It is written under a temporary name beside
 * its own, which is removed if the tool fails, exits or is stopped by a signal.
 * Failures are negative errno values, and have been reported with pp_complain(). */
#ifndef PP_TOOLS_OUTPUT_H
#define PP_TOOLS_OUTPUT_H

#include <parsec_prof/reader.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct pp_output {
    char *path;      /* where it ends up, with symbolic links followed */
    char *temporary; /* the empty file to write, for a library that wants a name */
    bool direct;     /* standard output, a pipe or a device: `temporary` is then the real thing */
    FILE *stream;
    struct pp_output *next;
} pp_output_t;

/* "-" is standard output. A path that is among `inputs`, which may be NULL, is refused. `output`
 * must stay where it is until it is committed or discarded. */
int pp_output_open(pp_output_t *output, const char *path, const dbp_inputs_t *inputs);

/* The file as a stream, which the output closes; NULL on failure. */
FILE *pp_output_stream(pp_output_t *output);

/* Checks that all was written to the stream, and renames the file. On failure it is discarded. */
int pp_output_commit(pp_output_t *output);

/* Removes the file. Harmless after a commit, a failed open, and on a zeroed struct. */
void pp_output_discard(pp_output_t *output);

#endif
