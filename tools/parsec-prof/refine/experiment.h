/* One refinement in progress: its options, its runs, its folder, and what it tells the user. */
#ifndef PP_REFINE_EXPERIMENT_H
#define PP_REFINE_EXPERIMENT_H

#include "base/containers/array.h"
#include "tools/parsec-prof/refine/choice.h"
#include "tools/parsec-prof/refine/exclusions.h"

#include <limits.h>
#include <parsec_prof/base.h>
#include <stdbool.h>
#include <stdio.h>

enum { REFINE_MAX_COUNT = 1000 };

typedef PP_ARRAY(char *) words_t;

typedef struct {
    double budget; /* as a share of the baseline */
    unsigned iterations, repetitions;
    char *baseline; /* a shell command, or NULL */
    const char *folder;
    words_t for_run; /* options that are passed on */
    char **program;
    size_t nb_words; /* of the program and its arguments */
} refine_options_t;

/* Returns PP_GO_ON or the exit code. Free `for_run` in either case. */
int refine_read_options(int argc, char **argv, refine_options_t *options);

/* Each runs the program once and returns its nanoseconds, or -1 after a message. The program reads
 * nothing, and what it prints replaces the file `log`. `traces` is as for profile_filename. */
double launch_baseline(const refine_options_t *options, const char *log);
double launch_traced(const refine_options_t *options, const char *log, char *traces, char *filter);

/* Shows the end of a log on standard error. */
void launch_show_log(const char *log);
/* Shows the first warnings of the recorder in it. */
void launch_show_warnings(const char *log);

#define FOLDER_CSV "iterations.csv" /* which also shows that a folder is an experiment's */
#define FOLDER_FILTER "regions.filter"
#define FOLDER_FLAGS "gcc.flags"

/* Returned by value, so `folder_path(...).text` lasts until the end of the statement. */
typedef struct {
    char text[PATH_MAX + 64];
} path_name_t;

/* The folder of an experiment. Failures have been reported when a function returns false. */
typedef struct {
    const char *name;
    char absolute[PATH_MAX]; /* as the program may change its folder */
    path_name_t earlier;     /* where an earlier experiment went, or empty */
    bool was_there;          /* and empty */
} folder_t;

/* Moves an earlier experiment aside. Any other folder that has files is refused. */
bool folder_make(folder_t *folder, const char *name);

/* Removes the experiment, and puts the earlier one back. */
void folder_undo(const folder_t *folder);

PARSEC_PROF_PRINTF(2, 3) path_name_t folder_path(const folder_t *folder, const char *format, ...);

/* Makes an empty folder in the experiment, in place of any that is there. */
bool folder_renew(const char *path);

bool folder_is_empty(const char *path);

typedef struct {
    timing_t timing;
    uint64_t calls;
    size_t nb_kept, nb_dropped; /* regions in its trace, and in its filter */
} iteration_t;

typedef struct {
    refine_options_t options;
    folder_t folder;
    char *first_filter; /* the text of the user's own, or NULL */
    PP_ARRAY(iteration_t) iterations;
    pp_names_t dropped, modules;
    calls_t calls;          /* of the last iteration */
    const callee_t *spared; /* among those; see choose_drops() */
    bool is_stuck;          /* nothing more can be dropped */
    bool is_damaged;
    flag_t flag;
} experiment_t;

static inline bool experiment_holds(const experiment_t *experiment, const iteration_t *iteration)
{
    return iteration->timing.overhead <= experiment->options.budget;
}

/* summary.c */
void summary_print_csv(const experiment_t *experiment, FILE *out);
void summary_print_flag(const experiment_t *experiment, FILE *out);
/* On standard output: the line of the last iteration, and the conclusion. */
void summary_print_iteration(const experiment_t *experiment);
void summary_print_end(const experiment_t *experiment);

#endif
