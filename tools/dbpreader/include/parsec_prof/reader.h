/* libdbpreader: reads the traces of one run, ours or PaRSEC's, as one sequence of items.
 *
 * A function that returns int gives a negative errno value on failure, after it has sent the cause
 * to the message handler. Structs that the library hands out belong to it. They may grow at their
 * end, except those that come in arrays or inside others: fields, information, streams and tasks.
 * A run is used by one thread at a time. Times are nanoseconds on the run's one axis. */
#ifndef PARSEC_PROF_READER_H
#define PARSEC_PROF_READER_H

#include <parsec_prof/record.h>
#include <parsec_prof/type.h>

PARSEC_PROF_BEGIN_DECLS

typedef struct dbp_inputs dbp_inputs_t;
typedef struct dbp_run dbp_run_t;

#define DBP_MAX_RANKS 4194304
#define DBP_MAX_OPEN_SPANS 4194304 /* at one time, in one rank */
#define DBP_MAX_COUNTERS 1024

/* ---- Opening ---- */

typedef enum dbp_level {
    DBP_NOTE,    /* nothing is missing, as when a file of a glob is passed over */
    DBP_PROBLEM, /* the trace is incomplete or damaged */
    DBP_FAILURE  /* the call fails */
} dbp_level_t;

/* Whether to shift the ranks' clocks so that no message arrives before it was sent. */
enum {
    DBP_ALIGN_NEVER = 0,
    DBP_ALIGN_ALWAYS = 1,
    DBP_ALIGN_IF_NEEDED = 2 /* not if all ranks share a clock, which saves a pass over them */
};

typedef struct dbp_options {
    size_t size; /* sizeof(dbp_options_t) */
    /* NULL prints to standard error. A flood of similar problems is summed up in one message. */
    void (*message)(dbp_level_t level, const char *text, void *context);
    void *context;
    const char *spill_folder; /* for temporary files; NULL: $TMPDIR, else /tmp */
    /* The selection; NULL keeps all. Spans that overlap the window are kept whole. */
    const char *from, *to; /* times such as "1.5s" or "200us" */
    const char *ranks;     /* as "0,4-7" */
    const char *types;     /* names or globs, separated by commas */
    /* PaRSEC's DOT graphs, whose edges become links: files, globs or folders. If there are any, a
     * path among the traces that ends in ".dot" is one too. */
    const char *const *dot;
    size_t nb_dot;
    int align; /* DBP_ALIGN_* */
} dbp_options_t;

/* Finds the traces among files and folders, and groups them by run. `options` may be NULL; its
 * strings must outlive the inputs and their runs. */
PARSEC_PROF_API int dbp_inputs_find(size_t count, const char *const *paths,
                                    const dbp_options_t *options, dbp_inputs_t **inputs);
PARSEC_PROF_API size_t dbp_inputs_nb_runs(const dbp_inputs_t *inputs);
/* The trace of a run's lowest rank. */
PARSEC_PROF_API const char *dbp_inputs_path(const dbp_inputs_t *inputs, size_t run);
/* Whether `path` is, under any name, a file that was given or that would be read. */
PARSEC_PROF_API int dbp_inputs_contain(const dbp_inputs_t *inputs, const char *path);
PARSEC_PROF_API void dbp_inputs_free(dbp_inputs_t *inputs); /* NULL is ignored */

/* As the index of a run: there must be just one, or the call fails and names the files. */
#define DBP_ONLY_RUN ((size_t)-1)

/* Reads the definitions of every selected rank. `inputs` must outlive the run. */
PARSEC_PROF_API int dbp_run_open(const dbp_inputs_t *inputs, size_t index, dbp_run_t **run);
PARSEC_PROF_API void dbp_run_close(dbp_run_t *run); /* NULL is ignored */

/* ---- Definitions: known once the run is open, except where marked "final" ---- */

typedef enum dbp_field_kind {
    DBP_FIELD_INT,  /* 1, 2, 4, 8 or 16 bytes */
    DBP_FIELD_UINT, /* the same */
    DBP_FIELD_FLOAT,
    DBP_FIELD_CHARS,
    DBP_FIELD_STRING /* an int32_t for dbp_run_string() */
} dbp_field_kind_t;

typedef struct dbp_field {
    const char *name;
    dbp_field_kind_t kind;
    uint32_t offset, size;
} dbp_field_t;

/* Equal definitions from different ranks are one type. */
typedef struct dbp_type {
    int32_t index; /* from 0, in the order first seen */
    const char *name;
    const char *color; /* "#RRGGBB" */
    parsec_prof_role_t role;
    const char *field_string;
    uint32_t payload_size;
    uint32_t nb_fields;
    const dbp_field_t *fields;
    int selected;
} dbp_type_t;

#define DBP_SHORT_VALUE 1024

/* `value` is terminated, and cut after DBP_SHORT_VALUE bytes: dbp_run_value() has all of it. */
typedef struct dbp_information {
    const char *key;
    const char *value;   /* one pointer throughout the run, if and only if whole values are equal */
    size_t length;       /* of `value` */
    size_t whole_length; /* before it was cut */
} dbp_information_t;

typedef struct dbp_stream {
    int32_t id; /* its position in the rank */
    const char *description;
    parsec_prof_stream_role_t role;
    int32_t core, numa_node; /* the system's numbers at its first event, or -1 */
    size_t nb_information;
    const dbp_information_t *information; /* oldest first */
    /* Final once the rank has been read, and not cut by the selection: */
    int64_t begin, end;
    uint64_t nb_events, nb_dropped;
    uint64_t reserved[4]; /* 0, until later versions give it a use */
} dbp_stream_t;

typedef struct dbp_node {
    int32_t rank;
    const char *hostname, *filename, *label;
    int format_version;   /* 0 for PaRSEC's format */
    int64_t clock_offset; /* what was added to the rank's own times */
    size_t nb_streams;
    const dbp_stream_t *streams;
    size_t nb_information;
    const dbp_information_t *information; /* oldest first */
    /* Final once the rank has been read: */
    int complete;
    uint64_t nb_dropped; /* the streams' counts, and losses that no stream can be named for */
} dbp_node_t;

/* Each of these counts from 0, and gives NULL after the last. Nodes are ordered by rank. */
PARSEC_PROF_API const dbp_node_t *dbp_run_node(const dbp_run_t *run, size_t index);
PARSEC_PROF_API const dbp_type_t *dbp_run_type(const dbp_run_t *run, size_t index);
/* The text of a string field. The reader renumbers handles, so one table serves all ranks. */
PARSEC_PROF_API const char *dbp_run_string(const dbp_run_t *run, size_t index);
/* The names of the counters that spans can have. */
PARSEC_PROF_API const char *dbp_run_counter(const dbp_run_t *run, size_t index);
/* Copies the whole value of one of the run's pairs to `text`: `whole_length` bytes and a zero. */
PARSEC_PROF_API int dbp_run_value(const dbp_run_t *run, const dbp_information_t *pair, char *text);

/* ---- Items ---- */

enum {
    DBP_SPAN_RESUMED = 1,
    DBP_SPAN_SUSPENDED = 2,
    DBP_SPAN_CROSSES_GAP = 4, /* events were lost or paused meanwhile: the pairing may be wrong */
    DBP_SPAN_STALLED = 8      /* the duration includes a wait for the recorder */
};

/* Types in items are indices for dbp_run_type(), and a taskpool of -1 means none. Payloads are NULL
 * or have the type's size, in this machine's byte order, and need not be aligned. */
typedef struct dbp_span {
    int64_t row; /* its position among the run's selected spans */
    int64_t begin, end;
    uint64_t id;
    int32_t stream, end_stream, taskpool, type;
    uint16_t flags, state; /* the begin's flags; DBP_SPAN_* */
    const void *begin_payload, *end_payload;
} dbp_span_t;

typedef struct dbp_mark {
    int64_t time;
    uint64_t id;
    int32_t stream, taskpool, type;
    uint16_t flags;
    const void *payload;
} dbp_mark_t;

typedef struct dbp_sample {
    int64_t time;
    int32_t stream, type;
    int is_integer;
    int64_t integer;
    double value; /* also set for an integer, which it may round */
} dbp_sample_t;

/* Comes after its span, at most once for each. */
typedef struct dbp_counters {
    int64_t row;
    int32_t type;          /* the span's */
    const int64_t *values; /* one per dbp_run_counter(), or PARSEC_PROF_NOT_READ */
} dbp_counters_t;

typedef struct dbp_gap {
    int64_t begin, end;
    int32_t stream; /* -1: the whole rank */
    int32_t type;   /* -1: every type */
    uint64_t count; /* events that are not in the trace; for "throttled", spans and marks */
    const char *cause;
} dbp_gap_t;

typedef struct dbp_task {
    int64_t row;  /* of the span that the link touches, or -1 */
    int64_t time; /* when the link leaves or enters it; without a span, when it was recorded */
    uint64_t id;
    int32_t rank, taskpool, type; /* type is -1 if unknown */
} dbp_task_t;

typedef struct dbp_link {
    dbp_task_t from, to;
    parsec_prof_link_kind_t kind;
    uint64_t bytes;
} dbp_link_t;

/* A task became ready at `time`; `task` has the span that ran next. */
typedef struct dbp_ready {
    int64_t time;
    int32_t stream;
    dbp_task_t task;
} dbp_ready_t;

#define DBP_MAX_REASON 255

/* An event that could not be paired, or damage. Numbers that do not apply are -1. */
typedef struct dbp_error {
    int64_t time;
    uint64_t id;
    int32_t stream, taskpool, type;
    uint16_t flags;
    int is_open_span;    /* a begin without an end */
    const void *payload; /* of the unpaired event */
    int64_t offset;      /* in the file */
    const char *reason;  /* at most DBP_MAX_REASON bytes */
} dbp_error_t;

typedef enum dbp_item_kind {
    DBP_SPAN,
    DBP_MARK,
    DBP_SAMPLE,
    DBP_COUNTERS,
    DBP_GAP,
    DBP_LINK,
    DBP_READY,
    DBP_ERROR
} dbp_item_kind_t;

/* Skip kinds that you don't know: later versions may add some. */
typedef struct dbp_item {
    dbp_item_kind_t kind;
    int32_t rank; /* for a link, the source's; -1 for an error of the whole run */
    union {
        dbp_span_t span;
        dbp_mark_t mark;
        dbp_sample_t sample;
        dbp_counters_t counters;
        dbp_gap_t gap;
        dbp_link_t link;
        dbp_ready_t ready;
        dbp_error_t error;
    };
} dbp_item_t;

/* Returns 1 with the next item, which lasts until the next call, or 0 at the end. Ranks come one
 * after another, each with its spans in the order of their begins. Links and ready times come after
 * the last rank. Memory does not grow with the length of the trace. */
PARSEC_PROF_API int dbp_run_next(dbp_run_t *run, const dbp_item_t **item);

/* How much has been read, from 0 to 1. */
PARSEC_PROF_API double dbp_run_progress(const dbp_run_t *run);

/* Whether nothing was found incomplete or damaged so far. If not, a tool exits with 3. */
PARSEC_PROF_API int dbp_run_is_whole(const dbp_run_t *run);

/* ---- Sharing a run among processes ----
 *
 * Each process opens the whole run with the same files and options, takes a share and reads it.
 * The one whose share starts with the first node imports the others' exports in order, then joins.
 * All their items together are those of a plain pass. */

/* Each moves exactly `size` bytes, or gives a negative errno value, which is passed on. */
typedef int dbp_write_t(const void *bytes, size_t size, void *context);
typedef int dbp_read_t(void *bytes, size_t size, void *context);

/* Before the first item: makes dbp_run_next() give these nodes alone, with rows that count from 0,
 * and end before the links. The errors of the whole run come with the first node. */
PARSEC_PROF_API int dbp_run_share(dbp_run_t *run, size_t first_node, size_t nb_nodes);
/* After a share's last item: writes its final figures, and its part in links and ready times. */
PARSEC_PROF_API int dbp_run_export(dbp_run_t *run, dbp_write_t *write, void *context);
/* After a share's last item: takes in an export, adding `first_row` to its rows. */
PARSEC_PROF_API int dbp_run_import(dbp_run_t *run, int64_t first_row, dbp_read_t *read,
                                   void *context);
/* After the imports: makes dbp_run_next() go on with the links and ready times. */
PARSEC_PROF_API int dbp_run_join(dbp_run_t *run);

PARSEC_PROF_END_DECLS

#endif
