/* The places that a parameter's value can come from, and which of them wins. */
#ifndef PP_CONFIG_SOURCES_H
#define PP_CONFIG_SOURCES_H

#include "parsec_prof/config/text.h"

#include <limits.h>

/* ---- sources.c ---- */

/* From strongest to weakest. */
typedef enum {
    PP_FROM_SET,
    PP_FROM_COMMAND_LINE,
    PP_FROM_RUN,        /* what `parsec-prof run` was told, where the environment says otherwise */
    PP_FROM_LATE_PAIRS, /* the pairs after a `--`, which is where PaRSEC's programs take them */
    PP_FROM_MPIRUN,     /* `mpirun --mca` */
    PP_FROM_ENVIRONMENT,
    PP_FROM_FILE,
    PP_FROM_DEFAULT,
    PP_NB_SOURCES
} pp_source_t;

/* The command line and the file as they were when opened. The `error` of each says if it was lost.
 */
typedef struct {
    unsigned enabled; /* PARSEC_PROF_SOURCE_* */
    bool own_command_line;
    pp_buffer_t arguments, file;
    char path[PATH_MAX];
} pp_sources_t;

typedef struct {
    char *text; /* filled as by snprintf() */
    size_t size;
    size_t length; /* the results: of the whole value, and where it is from */
    pp_source_t source;
    unsigned line;
} pp_value_t;

void pp_sources_open(pp_sources_t *sources);
void pp_sources_close(pp_sources_t *sources);

/* For the host's two sources, `visit` runs under PP_LOCK_PARAMS. */
void pp_sources_visit(const pp_sources_t *sources, pp_source_t source, pp_pair_fn *visit,
                      void *context);

/* Finds the strongest value in `strongest` and the sources below it. */
bool pp_sources_find(const pp_sources_t *sources, pp_source_t strongest, const char *name,
                     pp_value_t *value);

/* ---- arguments.c ---- */

/* `--mca NAME VALUE` on a command line. In a text, each argument ends with a zero byte. */

/* The arguments after the program's name and before the first `--`. */
pp_slice_t pp_arguments_options(pp_slice_t command_line);

/* The arguments from the first `--` on. */
pp_slice_t pp_arguments_after_options(pp_slice_t command_line);

/* Adds the arguments before the first `--` to a text, and then a `--`. */
void pp_arguments_add(pp_buffer_t *text, int argc, char *const *argv);

/* Visits the pairs in order. Each `--` starts the next command line. */
void pp_arguments_parse(pp_slice_t text, pp_pair_fn *visit, void *context);

/* Removes the pairs whose name `is_taken`, and returns the new count. */
int pp_arguments_remove(int argc, char **argv, bool (*is_taken)(pp_slice_t name));

/* ---- file.c: lines of `name = value`, in PaRSEC's syntax and in UTF-8 ---- */

/* Visits the settings in order. A line with no `=` after its first word gives no value. */
void pp_file_parse(pp_slice_t text, pp_pair_fn *visit, void *context);

#endif
