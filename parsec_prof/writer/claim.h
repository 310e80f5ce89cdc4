/* Gets a new trace its file: one that no other process writes, and at no earlier trace's cost. */
#ifndef PP_WRITER_CLAIM_H
#define PP_WRITER_CLAIM_H

#include "parsec_prof/config/config.h"
#include "parsec_prof/util/handle.h"

/* Leaves room for the suffixes of .live and .old-N files. */
enum { PP_TRACE_PATH_SIZE = PATH_MAX - 64 };

/* Opens an empty file and locks it for as long as it is open. `path` gets its absolute name, which
 * a later chdir() cannot spoil. Returns 0 or an errno value. */
int pp_claim(const pp_config_t *config, pp_handle_t *file, char path[PP_TRACE_PATH_SIZE]);

#endif
