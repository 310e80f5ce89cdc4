/* Opens a trace, unpacks it if it is compressed, and tells its format by its content. */
#ifndef DBP_INPUT_TRACE_FILE_H
#define DBP_INPUT_TRACE_FILE_H

#include "tools/dbpreader/source.h"

typedef struct {
    source_file_t file;
    const source_format_t *format;
    uint64_t device, inode;
    source_sink_t *sink;
    const char *damage; /* how its compression is, or NULL; the bytes before the fault are there */
} trace_file_t;

/* With `head_only`, no more is unpacked than it takes to identify the trace. Fails with -ENODATA
 * for an empty file, -EMEDIUMTYPE for an HDF5 file, and -ENOEXEC for any other that is no trace. */
int dbp_trace_file_open(trace_file_t *trace, source_sink_t *sink, const char *path,
                        const char *spill_folder, bool head_only);

/* Gives the sink the compression's damage and all definitions. Sets *source only on success. */
int dbp_trace_file_read(const trace_file_t *trace, source_t **source);

/* Harmless after a failed open, and on a zeroed struct. */
void dbp_trace_file_close(trace_file_t *trace);

#endif
