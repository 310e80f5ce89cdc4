/* The command line of prof2h5 and prof2h5-mpi. */
#ifndef PROF2H5_OPTIONS_H
#define PROF2H5_OPTIONS_H

#include "tools/cli/selection.h"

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

#endif
