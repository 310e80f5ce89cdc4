/* What the report and diff commands share: the choice of output, and the selection flags. */
#ifndef PARSEC_PROF_REQUEST_H
#define PARSEC_PROF_REQUEST_H

#include "tools/cli/console.h"
#include "tools/cli/selection.h"
#include "tools/parsec-prof/report/text.h"

enum { FLAG_JSON = 0x100, FLAG_CSV, FLAG_TABLE, FLAG_NO_ALIGN, FLAG_OWN };

/* clang-format off */
#define REQUEST_FLAGS                                                                              \
    {"all", no_argument, NULL, 'a'},                                                               \
    {"json", no_argument, NULL, FLAG_JSON},                                                        \
    {"csv", no_argument, NULL, FLAG_CSV},                                                          \
    {"table", required_argument, NULL, FLAG_TABLE},                                                \
    {"output", required_argument, NULL, 'o'},                                                      \
    {"no-align", no_argument, NULL, FLAG_NO_ALIGN},                                                \
    PP_COMMON_FLAGS,                                                                               \
    PP_SELECTION_FLAGS
/* clang-format on */

#define REQUEST_SHORT_FLAGS "aho:"

typedef struct command {
    const char *name; /* as the user types it */
    const table_def_t *tables;
    void (*print)(const void *subject, bool all, FILE *out);
} command_t;

typedef struct request {
    const command_t *command;
    pp_selection_t selection;
    const char *output;
    const table_def_t *csv_table;
    bool all, json;
} request_t;

void request_init(request_t *request, const command_t *command);

/* Takes one result of getopt_long(). Returns PP_GO_ON, or the exit code. */
int request_take(request_t *request, int code, const char *value);

/* Refuses `--csv TABLE`, which would else fail as a missing trace. Returns as request_take(). */
int request_check_path(const request_t *request, const char *path);

/* Writes the output that was asked for. The caller has checked that it is none of the inputs. False
 * after a message. */
bool request_answer(const request_t *request, const void *subject);

#endif
