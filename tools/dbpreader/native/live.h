/* Recovery, as parsec_prof/writer/ring.h describes it, from a copy of the .live file. */
#ifndef DBP_NATIVE_LIVE_H
#define DBP_NATIVE_LIVE_H

#include "tools/dbpreader/native/trace.h"

/* A copy of a chunk, or of a piece of the log. */
typedef struct {
    uint64_t *words;
    size_t size;    /* in bytes */
    uint64_t start; /* its position in its ring, or the number of its first record */
} native_copy_t;

typedef struct {
    native_trace_t *trace;
    int fd;
    PP_ARRAY(native_copy_t) chunks, pieces;
    native_bytes_t added; /* meta records */
} native_live_t;

/* Finds the trace's .live file, sets trace->live_path, and copies what is in it. With no such file
 * the copy is empty. Free it also after a failure. */
int native_live_read(native_trace_t *trace, native_live_t *live);
void native_live_free(native_live_t *live);

/* Only sets trace->live_path. */
void native_live_locate(native_trace_t *trace);

/* Once the file's blocks are known, makes the view's tail of what they lack. */
int native_live_append(native_trace_t *trace, const native_live_t *live);

/* Whether a run still has this trace or .live file. */
bool native_is_locked(int fd);

#endif
