/* One trace of our format, loaded: its meta records, and where each stream's blocks are. */
#ifndef DBP_NATIVE_TRACE_H
#define DBP_NATIVE_TRACE_H

#include "base/containers/map.h"
#include "parsec_prof/format/meta.h"
#include "tools/dbpreader/native/blocks.h"
#include "tools/dbpreader/scale.h"

#include <limits.h>

enum { NATIVE_CAUSES = PP_CAUSE_UNFINISHED + 1 };

typedef struct {
    int64_t offset;
    uint64_t min_time;
} native_place_t;

typedef struct {
    uint32_t number;       /* what the file calls it */
    const uint8_t *record; /* its definition, or NULL */
    bool is_supplied;
    int32_t cpu, node;
    int64_t thread_begin, thread_end; /* 0 if unknown */
    bool is_main, is_shared;
    PP_ARRAY(source_cpu_reading_t) cpu_readings;
    dbp_scale_t scale; /* of supplied times */
    PP_ARRAY(native_place_t) blocks;
    uint64_t ring_end;
    uint64_t max_time;            /* of its last block */
    uint64_t nb_events;           /* up to the end of its last block, missing ones included */
    uint64_t missing;             /* between its blocks */
    uint64_t in_gaps;             /* what the gap records in its blocks count */
    uint64_t lost[NATIVE_CAUSES]; /* what its loss records count */
} native_stream_t;

typedef struct {
    uint64_t serial;
    const uint8_t *bytes; /* known to be sound */
} native_meta_t;

/* An end that a stream held back, and that the run outlived without taking it back. */
typedef struct {
    uint32_t stream, type, taskpool;
    uint64_t id;
    uint64_t position, time; /* as in format/live.h */
} native_tentative_t;

typedef struct {
    const char *path;
    native_view_t view;
    native_walk_t walk;
    pp_preamble_t preamble;
    bool has_preamble, has_links;
    bool is_being_written;
    int64_t torn;             /* bytes after the file's last whole block */
    char live_path[PATH_MAX]; /* of the .live file that was read, or empty */

    PP_ARRAY(uint8_t *) bodies;
    PP_ARRAY(native_meta_t) metas; /* once loaded: in the order of the log, and each once */
    uint64_t nb_contiguous;        /* records of the log that have been found without a break */
    pp_meta_t identity, end;       /* their kinds are 0 if there are none */
    bool is_recovered;
    int64_t program_begin, program_end; /* 0 if unknown */
    uint64_t unplaced;
    uint64_t heartbeat; /* the last one in the .live file, or 0 */
    PP_ARRAY(native_tentative_t) tentative_ends;

    PP_ARRAY(native_stream_t) streams; /* once loaded: by number */
    pp_map_t positions;                /* of the streams, by number */
    dbp_scale_t scale;                 /* of ticks */
} native_trace_t;

/* ---- load.c ---- */

/* Prepares a trace, and reads just its preamble and first block. Free it also after a failure. */
int native_start(native_trace_t *trace, const source_file_t *file, source_sink_t *sink);
/* Reads the rest, with the .live file if `with_live`. Else view.size and view.tail stand. */
int native_load(native_trace_t *trace, bool with_live);
void native_free(native_trace_t *trace);

pp_meta_t native_meta(const uint8_t *bytes);
/* NULL if there is none. */
native_stream_t *native_find_stream(const native_trace_t *trace, int64_t number);
/* The last moment of the run that the trace knows of, apart from its events. */
int64_t native_last_time(const native_trace_t *trace);
/* The same, with the events whose times the recorder took. */
int64_t native_last_alive(const native_trace_t *trace);

/* ---- deliver.c ---- */

int native_deliver_identity(const native_trace_t *trace, source_sink_t *sink);
int native_deliver_rest(native_trace_t *trace, source_sink_t *sink);

/* ---- live.c and tail.c ----
 *
 * Recovery, as parsec_prof/writer/ring.h describes it, from a copy of the .live file. */

/* A copy of a chunk, or of a piece of the log. */
typedef struct {
    uint64_t *words;
    size_t size;    /* in bytes */
    uint64_t start; /* its position in its ring, or the number of its first record */
} native_copy_t;

typedef struct {
    native_trace_t *trace;
    int fd;
    uint64_t heartbeat; /* read before any ring */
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
/* Once the trace is loaded, adds the tentative ends that no record has followed to the tail. */
int native_append_tentative_ends(native_trace_t *trace);

/* Whether a run still has this trace or .live file. */
bool native_is_locked(int fd);

#endif
