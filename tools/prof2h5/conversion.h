/* One run on its way to one file: read into tables, which are then written. */
#ifndef PROF2H5_CONVERSION_H
#define PROF2H5_CONVERSION_H

#include "tools/cli/selection.h"
#include "tools/prof2h5/ptt/ptt.h"

/* The command line of prof2h5 and prof2h5-mpi, which options.c reads. */
typedef struct {
    pp_selection_t selection;
    const char *output;   /* NULL: one for each run, named after its first trace */
    unsigned ptt_version; /* 0: our own layout */
    unsigned level;
    unsigned nb_threads; /* 0: the program's choice */
    bool with_report, keeps_clocks, report_progress;
    const char *lacking_library; /* the --complib that zlib stands in for, or NULL */
    size_t nb_paths;
    const char *const *paths;
} options_t;

/* Returns PP_GO_ON, or the exit code once help or a usage error has been printed. Either way
 * the selection is to be freed. */
int options_parse(options_t *options, int argc, char **argv, const char *program);

/* Acts on the flags that concern standard error. One process calls this. */
void options_announce(const options_t *options);

typedef struct {
    const options_t *options;
    dbp_run_t *run;
    const char *output; /* NULL in a process that does not write */
    layout_t layout;
} conversion_t;

/* Takes over the run. The conversion must not move. */
void conversion_init(conversion_t *conversion, const options_t *options, dbp_run_t *run,
                     const char *output);
void conversion_free(conversion_t *conversion);

/* Takes the items that the run gives. False if the reader failed, and has said why. */
bool conversion_read(conversion_t *conversion);

/* Writes the output, and returns the exit code. */
int conversion_write(conversion_t *conversion);

/* Converts one run, and returns the exit code. `index` is for dbp_run_open(). */
typedef int convert_fn(const options_t *options, size_t index, const char *output);

/* Calls `convert` for each run among the inputs, or for the only one if an output is named.
 * Returns the gravest exit code. */
int convert_each_run(const options_t *options, convert_fn *convert);

/* Whether the output can be made; if not, says why. Asked early, to spare a long read. */
bool output_is_possible(const options_t *options, const char *output);

#endif
