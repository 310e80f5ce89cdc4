/* Works out where a run's time went, from the items that libdbpreader hands out. It prints
 * nothing. Functions that return int give 0, or -1 after they have sent the cause to the reader's
 * message handler. */
#ifndef PP_TOOLS_ANALYSIS_ANALYSIS_H
#define PP_TOOLS_ANALYSIS_ANALYSIS_H

#include <parsec_prof/reader.h>
#include <stdbool.h>

typedef struct analysis analysis_t;

/* A number for the types whose names match a glob. */
typedef struct analysis_factor {
    const char *pattern;
    double value;
} analysis_factor_t;

/* All zero gives the defaults. What is pointed to must outlive the analysis. */
typedef struct analysis_options {
    const dbp_options_t *reader; /* for its message handler and its folder for temporary files */
    void (*progress)(double fraction); /* of analysis_read(), which gives -1 when it is over */
    const char *group_by; /* a payload field that splits the types with it, or "taskpool" */
    const analysis_factor_t *flops, *speedups;
    size_t nb_flops, nb_speedups;
    const uint32_t *workers; /* numbers of workers per rank to predict the run time for */
    size_t nb_workers;
} analysis_options_t;

/* Reads the whole of a run that has just been opened, and that must outlive the analysis. `options`
 * may be NULL. Returns NULL after a message. */
analysis_t *analysis_read(dbp_run_t *run, const analysis_options_t *options);

/* The same in steps, for a caller that wants the items too: add every one, then finish. */
analysis_t *analysis_begin(dbp_run_t *run, const analysis_options_t *options);
int analysis_add(analysis_t *analysis, const dbp_item_t *item);
int analysis_finish(analysis_t *analysis);

void analysis_free(analysis_t *analysis);

typedef enum analysis_path {
    ANALYSIS_CRITICAL_PATH, /* the chain of linked tasks with the most work */
    ANALYSIS_REAL_PATH      /* back from the last task through each last-arriving input */
} analysis_path_t;

/* The rows of a path's spans, in rising order. A trace without links has none. */
const int64_t *analysis_path_rows(const analysis_t *analysis, analysis_path_t path, size_t *count);

/* A stretch of a task's own running time that lies on a path. */
typedef struct analysis_piece {
    int64_t row; /* of the task's span */
    int64_t begin, end;
    int32_t rank;
} analysis_piece_t;

/* Gives the pieces of the critical path, from its first to its last. Their lengths add up to the
 * path's time. The caller frees `*pieces`, also after a failure. */
int analysis_critical_pieces(const analysis_t *analysis, analysis_piece_t **pieces, size_t *count);

#endif
