/* The flags that every tool passes on to the reader, and opening a run with them:
 *
 *     static const struct option flags[] = {{"output", 1, NULL, 'o'}, PP_SELECTION_FLAGS, {0}};
 *     pp_selection_t selection;
 *     pp_selection_init(&selection);
 *     ... in getopt_long()'s switch:
 *     default:
 *         if (!pp_selection_take(&selection, code, optarg))
 *             return pp_usage_error("prof2h5", NULL);
 */
#ifndef PP_TOOLS_CLI_SELECTION_H
#define PP_TOOLS_CLI_SELECTION_H

#include "base/containers/array.h"

#include <getopt.h>
#include <parsec_prof/reader.h>

/* Above the codes that a tool gives its own flags. */
enum {
    PP_FLAG_FROM = 0x1000,
    PP_FLAG_TO,
    PP_FLAG_RANKS,
    PP_FLAG_TYPES,
    PP_FLAG_TASKPOOL,
    PP_FLAG_DOT,
    PP_FLAG_ALIGN,
    PP_FLAG_SPILL_DIR
};

/* clang-format off */
#define PP_SELECTION_FLAGS                                                                         \
    {"from", required_argument, NULL, PP_FLAG_FROM},                                               \
    {"to", required_argument, NULL, PP_FLAG_TO},                                                   \
    {"ranks", required_argument, NULL, PP_FLAG_RANKS},                                             \
    {"types", required_argument, NULL, PP_FLAG_TYPES},                                             \
    {"taskpool", required_argument, NULL, PP_FLAG_TASKPOOL},                                       \
    {"dot", required_argument, NULL, PP_FLAG_DOT},                                                 \
    {"align", no_argument, NULL, PP_FLAG_ALIGN},                                                   \
    {"spill-dir", required_argument, NULL, PP_FLAG_SPILL_DIR}
/* clang-format on */

typedef struct {
    dbp_options_t options; /* its messages go to pp_complain() */
    PP_ARRAY(const char *) dot;
    dbp_inputs_t *inputs; /* these two are set by pp_selection_open() */
    dbp_run_t *run;
} pp_selection_t;

void pp_selection_init(pp_selection_t *selection);

/* Takes one result of getopt_long(). False for a code that is not one of these flags, and for a bad
 * value, which it reports. `value` must outlive the selection. */
bool pp_selection_take(pp_selection_t *selection, int code, const char *value);

/* Opens the one run among `paths`. Returns PP_EXIT_DONE, or the exit code after a message. */
int pp_selection_open(pp_selection_t *selection, int count, char *const *paths);

/* The members of an analysis_options_t that make it show its messages and its progress. */
#define PP_ANALYSIS_OPTIONS(selection) .reader = &(selection)->options, .progress = pp_show_reading
void pp_show_reading(double fraction);

/* Also closes the run and its inputs. */
void pp_selection_free(pp_selection_t *selection);

/* dbp_inputs_find() for a look that prints nothing. NULL if there is no trace among `paths`. */
dbp_inputs_t *pp_find_quietly(size_t count, const char *const *paths);

/* The exit code of a tool that has written its output from `run`. */
int pp_exit_code(const dbp_run_t *run);

#endif
