/* A source is one rank's trace in one file format: its definitions, and each stream's records in
 * time order. Everything above this interface is the same for all formats. */
#ifndef DBP_SOURCE_H
#define DBP_SOURCE_H

#include "parsec_prof/format/record.h"

#include <parsec_prof/reader.h>

/* Who wrote a file. Its strings last only for the call that passes it. */
typedef struct {
    int32_t rank;
    int32_t nb_ranks;         /* 0 if unknown */
    const char *traced_ranks; /* as "0,4-7"; empty if all are */
    const char *run_id;       /* equal in the files of one run */
    const char *label;
    const char *hostname;  /* empty if only the information has it */
    const char *live_path; /* the .live file that is read with it, or empty */
    int format_version;    /* 0 for PaRSEC's format */
    bool finished;         /* the run closed the file; if not, the source reports that as damage */
    bool is_recovered;     /* it did not, but its last events were taken from the .live file */
    bool was_shut_down;    /* and its runtime had ended by then, so that is no damage */
    bool has_links;        /* it has link, message, created or ready records */
    /* Our format's times are CLOCK_MONOTONIC of the boot `boot_id`, which read `start` when the
     * trace started and the wall clock read `start_wall`. PaRSEC's have no boot id. */
    const char *boot_id;
    int64_t start, start_wall;
    int64_t lead; /* by which its time 0 comes before `start` */
    /* The last time at which the process is known to have been alive, on the same clock as `start`
     * and the records. For a killed process it is within a second of its death. 0 if unknown. */
    int64_t last_alive;
    /* When the program started and exited, on that clock too. 0 if unknown. */
    int64_t program_begin, program_end;
} source_identity_t;

typedef struct {
    uint32_t number; /* what records call it */
    const char *name, *color, *fields;
    uint32_t payload_size;
    parsec_prof_role_t role;
    bool parsec_rules;
    unsigned traits; /* as in dbp_type_t */
} source_type_t;

typedef struct {
    const char *description;
    parsec_prof_stream_role_t role;
    int32_t core, numa_node;
    int64_t thread_begin, thread_end; /* on the rank's clock; 0 if unknown */
    bool is_main;
} source_stream_t;

/* The totals of a stream's thread at a time of the rank's clock. */
typedef struct {
    int64_t time, on_cpu, in_queue;
    bool is_first; /* the readings before it are another thread's, or from before a break */
} source_cpu_reading_t;

enum { SOURCE_UNNAMED_REFERENCE = -1, SOURCE_WALL_CLOCK = -2 };

/* Another clock read `time` at the rank's time `local`. `reference` is the rank whose clock that
 * is, or one of the two above. All ranks that name no reference mean the same clock. */
typedef struct {
    int32_t reference;
    int64_t local, time;
} source_sync_t;

typedef struct {
    pp_cause_t cause;
    int64_t begin, end;
    uint64_t count;
    uint32_t type; /* the rank's number for it; 0 for every type */
} source_gap_t;

/* Where a source delivers what it finds. Arguments last only for the call. A negative result ends
 * the source's work, and is passed on. Streams are numbered from 0 in the order delivered, and come
 * before their information. `string`, `sync` and `damage` may be NULL. */
typedef struct source_sink source_sink_t;
struct source_sink {
    int (*identity)(source_sink_t *sink, const source_identity_t *identity);
    int (*type)(source_sink_t *sink, const source_type_t *type);
    int (*string)(source_sink_t *sink, uint32_t handle, const char *text);
    int (*stream)(source_sink_t *sink, const source_stream_t *stream);
    /* `stream` is -1 for the rank. */
    int (*information)(source_sink_t *sink, int32_t stream, const char *key, const char *value,
                       size_t length);
    int (*sync)(source_sink_t *sink, const source_sync_t *sync);
    /* A gap of the whole rank. Those of one stream are among its records. */
    int (*gap)(source_sink_t *sink, const source_gap_t *gap);
    /* Part of the trace is missing, and reading goes on. `stream` and `offset` may be -1. The
     * reason does not name the file. */
    void (*damage)(source_sink_t *sink, int32_t stream, int64_t offset, const char *reason);
    /* Why a call has failed, or empty. It does not name the file either. */
    char failure[DBP_MAX_REASON + 1];
};

/* These word a reason and give it to the sink. The first returns `status`. */
PARSEC_PROF_PRINTF(3, 4)
int dbp_source_fail(source_sink_t *sink, int status, const char *format, ...);
PARSEC_PROF_PRINTF(4, 5)
void dbp_source_damage(source_sink_t *sink, int32_t stream, int64_t offset, const char *format,
                       ...);

/* A trace's bytes. `fd` is borrowed, and holds them uncompressed; read it with pread(). */
typedef struct {
    const char *path;
    int fd;
    int64_t size;
} source_file_t;

typedef struct source source_t; /* each format's own state */
typedef struct scan scan_t;     /* one pass over a source; several can be under way */

typedef struct {
    /* Whether a file that starts with these bytes (64 KiB, or all of it) is of this format. */
    bool (*recognise)(const uint8_t *head, size_t size);
    /* Delivers the identity alone, cheaply; `finished`, `has_links` and `last_alive` are not set.
     */
    int (*identify)(const source_file_t *file, source_sink_t *sink);
    /* Delivers the identity, then all the rest. The source keeps little, and no descriptor. */
    int (*open)(const source_file_t *file, source_sink_t *sink, source_t **source);
    void (*close)(source_t *source);

    /* Every scan of a source gives the same records. It uses only the sink's damage and failure,
     * and `file` and `sink` must outlive it. */
    int (*scan_open)(source_t *source, const source_file_t *file, source_sink_t *sink,
                     scan_t **scan);
    /* No record of the stream is earlier. It need not be read before the merge gets there. */
    int64_t (*scan_first_time)(const scan_t *scan, uint32_t stream);
    /* Returns how many records it put in *records: 0 at the stream's end, which frees its buffers.
     * They last until the next read of that stream, and the caller may change them. Times are in
     * the rank's nanoseconds, PP_GAP_BEGIN too, and never decrease. Kinds have the words that
     * record.h lists, but types and payload sizes are not checked against the definitions. */
    int (*scan_read)(scan_t *scan, uint32_t stream, pp_record_t **records);
    /* Returns how many readings the stream has, oldest first. NULL for a format that has none. */
    size_t (*scan_cpu_readings)(const scan_t *scan, uint32_t stream,
                                const source_cpu_reading_t **readings);
    /* Bytes of the file that have been read. */
    int64_t (*scan_progress)(const scan_t *scan);
    void (*scan_close)(scan_t *scan);
} source_format_t;

extern const source_format_t source_format_native;
extern const source_format_t source_format_parsec;

#endif
