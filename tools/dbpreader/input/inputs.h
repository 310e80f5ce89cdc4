/* The files that were given, identified and grouped by run. */
#ifndef DBP_INPUT_INPUTS_H
#define DBP_INPUT_INPUTS_H

#include "base/containers/names.h"
#include "tools/dbpreader/source.h"

typedef struct {
    const char *path;
    source_identity_t identity; /* its strings are kept */
    const char *run;            /* one pointer for the files of one run */
    size_t order;               /* among the files as given */
} input_t;

/* A file that should be a trace, but cannot be read at all. */
typedef struct {
    const char *path, *reason;
    int status;
    int32_t rank; /* by its name, or -1 */
} unreadable_t;

typedef struct {
    const input_t *traces; /* ordered by rank */
    size_t count;
} input_run_t;

typedef PP_ARRAY(const char *) path_list_t;

struct dbp_inputs {
    dbp_options_t options; /* of this version's size */
    pp_names_t texts;
    path_list_t given; /* every file, also those passed over */
    path_list_t graphs;
    PP_ARRAY(input_t) traces;
    PP_ARRAY(unreadable_t) unreadable;
    PP_ARRAY(input_run_t) runs;
};

/* NULL if there is no such trace. */
const input_t *dbp_inputs_trace(const dbp_inputs_t *inputs, size_t run, size_t index);

/* paths.c: fills `given` and `graphs`, and lists the files to read as traces. */
int dbp_paths_expand(dbp_inputs_t *inputs, size_t count, const char *const *paths,
                     path_list_t *traces);

/* Whether the name is NAME.prof, perhaps followed by -XXXXXX, .old-N or .gz. */
bool dbp_path_is_trace(const char *path);

/* For NAME-RANK followed by `extension`: the rank, and the length of NAME with its folder.
 * Otherwise -1, and the length of the folder. */
int32_t dbp_path_rank(const char *path, const char *extension, size_t *stem);

/* groups.c: sorts `traces` and fills `runs`. */
int dbp_groups_make(dbp_inputs_t *inputs);
/* The index of the one run that is not a child's, or DBP_ONLY_RUN if there are several. */
size_t dbp_groups_only_run(const dbp_inputs_t *inputs);

/* The run that dbp_run_open() is asked for; NULL after a message if there is no such one. */
const input_run_t *dbp_groups_pick(const dbp_inputs_t *inputs, size_t index);

#endif
