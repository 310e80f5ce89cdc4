/* libdbpreader: reads the traces of one run, ours or PaRSEC's, as one sequence of items.
 *
 * Errors. A function that returns int gives a negative errno value on failure, after it has sent
 * the cause to the message handler.
 *
 * Ownership. The caller frees only inputs and runs. Any other pointer that the library hands out is
 * valid until the inputs or the run that it came from are freed, but for items: see dbp_run_next().
 *
 * Threads. A run is used by one thread at a time. Different runs, also of the same inputs, can be
 * read side by side. The message handler is called on the thread whose call has something to say.
 *
 * Later versions may add values to enums, bits to flags, and members to the ends of structs.
 * Fields, information, streams and tasks come in arrays or inside other structs, and keep their
 * sizes.
 *
 * Times are nanoseconds on the run's one axis, which dbp_run_axis() describes. */
#ifndef PARSEC_PROF_READER_H
#define PARSEC_PROF_READER_H

#include <parsec_prof/record.h>
#include <parsec_prof/type.h>

PARSEC_PROF_BEGIN_DECLS

typedef struct dbp_inputs dbp_inputs_t;
typedef struct dbp_run dbp_run_t;

#define DBP_MAX_RANKS 4194304
#define DBP_MAX_OPEN_SPANS 4194304 /* at one time, in one rank; then the oldest become errors */
#define DBP_MAX_COUNTERS 1024

/* The PARSEC_PROF_VERSION of the library that is loaded. */
PARSEC_PROF_API unsigned dbp_version(void);

/* ---- Opening ---- */

typedef enum dbp_level {
    DBP_LEVEL_NOTE = 0,    /* nothing is missing, as when a file of a glob is passed over */
    DBP_LEVEL_PROBLEM = 1, /* the trace is incomplete or damaged */
    DBP_LEVEL_FAILURE = 2  /* the call fails */
} dbp_level_t;

/* `text` lasts for the call. It can have any bytes of a trace, so escape it for a terminal. */
typedef void dbp_message_fn(dbp_level_t level, const char *text, void *context);

/* Whether to shift the ranks' clocks so that no message arrives before it was sent. */
typedef enum dbp_align {
    DBP_ALIGN_NEVER = 0,
    DBP_ALIGN_ALWAYS = 1,
    DBP_ALIGN_IF_NEEDED = 2 /* not if all ranks share a clock, which saves a pass over them */
} dbp_align_t;

/* Start from a zeroed one: 0 and NULL are the defaults, also of members yet to come. */
typedef struct dbp_options {
    size_t size; /* sizeof(dbp_options_t) */
    /* NULL prints to standard error. A flood of similar problems is summed up in one message. */
    dbp_message_fn *message;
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
    dbp_align_t align;
    uint32_t reserved; /* 0 */
    /* More of the selection, as "2,4-7". What belongs to no taskpool goes with the task that began
     * last on its rank. */
    const char *taskpools;
} dbp_options_t;

/* Finds the traces among files and folders, and groups them by run. `paths` and `options`, which
 * may be NULL, are copied; what the options point to must outlive the inputs. An option that this
 * version does not know is refused with -EINVAL. After a failure *inputs is NULL. */
PARSEC_PROF_API int dbp_inputs_find(size_t count, const char *const *paths,
                                    const dbp_options_t *options, dbp_inputs_t **inputs);
PARSEC_PROF_API size_t dbp_inputs_nb_runs(const dbp_inputs_t *inputs);
/* A run's traces, ordered by rank. Both numbers count from 0; NULL after the last. */
PARSEC_PROF_API const char *dbp_inputs_path(const dbp_inputs_t *inputs, size_t run, size_t index);
/* The path of a trace that is past reading, and so is in no run; NULL after the last. */
PARSEC_PROF_API const char *dbp_inputs_unreadable(const dbp_inputs_t *inputs, size_t index,
                                                  const char **reason);
/* Whether `path` is, under any name, a file that was given or that would be read. */
PARSEC_PROF_API int dbp_inputs_contain(const dbp_inputs_t *inputs, const char *path);
PARSEC_PROF_API void dbp_inputs_free(dbp_inputs_t *inputs); /* NULL is ignored */

/* Whether the regular file at `path` is a trace or a .live file, which an output must not replace.
 * Content tells, also through gzip. So does a trace's name, since a trace can be empty, damaged or
 * packed in another way. Returns 1 or 0, and 0 if there is no such file. If the file cannot be
 * read, it gives a negative errno value and no message. */
PARSEC_PROF_API int dbp_is_trace(const char *path);

/* As the index of a run: there must be just one, or the call fails and names the files. The
 * traces of its children, NAME-pidPID-RANK.prof, are passed over with a note. */
#define DBP_ONLY_RUN ((size_t)-1)

/* Reads the definitions of every selected rank. `inputs` must outlive the run. After a failure
 * *run is NULL. */
PARSEC_PROF_API int dbp_run_open(const dbp_inputs_t *inputs, size_t index, dbp_run_t **run);
PARSEC_PROF_API void dbp_run_close(dbp_run_t *run); /* NULL is ignored */

/* ---- Definitions: known once the run is open, except where marked "final" ---- */

typedef enum dbp_field_kind {
    DBP_FIELD_INT = 0,   /* 1, 2, 4, 8 or 16 bytes */
    DBP_FIELD_UINT = 1,  /* the same */
    DBP_FIELD_FLOAT = 2, /* 4 or 8 bytes */
    DBP_FIELD_CHARS = 3, /* not terminated if the text fills it */
    DBP_FIELD_STRING = 4 /* an int32_t for dbp_run_string() */
} dbp_field_kind_t;

/* What a field means to a tool that does not know the runtime. */
typedef enum dbp_field_role {
    DBP_FIELD_ROLE_NONE = 0,
    DBP_FIELD_ROLE_INTERNAL = 1, /* the runtime's bookkeeping, and no parameter of the task */
    DBP_FIELD_ROLE_TASKPOOL = 2, /* the span belongs to this taskpool, whatever its own says */
    /* Of the types that send or receive a task's output: */
    DBP_FIELD_ROLE_SOURCE_RANK = 3,
    DBP_FIELD_ROLE_TARGET_RANK = 4,
    DBP_FIELD_ROLE_CLASS = 5,  /* the runtime's number for the task's class */
    DBP_FIELD_ROLE_TASK = 6,   /* the task's id */
    DBP_FIELD_ROLE_OUTPUT = 7, /* which of the task's outputs it is */
    DBP_FIELD_ROLE_BYTES = 8,
    /* Of the types that have traits: */
    DBP_FIELD_ROLE_SITE = 9,        /* a string: the function, file and line of the call */
    DBP_FIELD_ROLE_PEER = 10,       /* the other rank, or the root; -1: none; -2: any */
    DBP_FIELD_ROLE_GROUP = 11,      /* a communicator of the run, or a team of the rank */
    DBP_FIELD_ROLE_ROUND = 12,      /* how many meetings the group has had before this one */
    DBP_FIELD_ROLE_HOLDER = 13,     /* the stream that holds the lock or held it last, or -1 */
    DBP_FIELD_ROLE_ITERATIONS = 14, /* of the whole loop */
    DBP_FIELD_ROLE_MEMBERS = 15,    /* how many ranks meet, or belong to the group */
    DBP_FIELD_ROLE_POSITION = 16,   /* this rank's among them, from 0 */
    DBP_FIELD_ROLE_TAG = 17         /* of a message; negative for none */
} dbp_field_role_t;

typedef struct dbp_field {
    const char *name;
    dbp_field_kind_t kind;
    uint32_t offset, size; /* in the payload, in bytes */
    dbp_field_role_t role;
} dbp_field_t;

enum {
    DBP_TYPE_UNTRACED = 1,       /* it stands in links for tasks that their runtime never traces */
    DBP_TYPE_PARTLY_LINKED = 2,  /* its tasks may have waited for more than the links show */
    DBP_TYPE_SENDS_OUTPUT = 4,   /* a task's output leaves for another rank when a span begins */
    DBP_TYPE_RECEIVES_OUTPUT = 8 /* such an output has arrived when a span ends */
};

/* Equal definitions from different ranks are one type. */
typedef struct dbp_type {
    int32_t index; /* from 0, in the order first seen */
    const char *name;
    const char *color; /* "#RRGGBB" */
    parsec_prof_role_t role;
    const char *field_string; /* as it was defined: "name{type};name{type}" */
    uint32_t payload_size;
    uint32_t nb_fields;
    const dbp_field_t *fields;
    int is_selected; /* by the options' `types` */
    unsigned flags;  /* DBP_TYPE_* */
    unsigned
        traits; /* PARSEC_PROF_TYPE_SHUTDOWN and the flags after it, and a PARSEC_PROF_KIND_* */
    /* Of a name such as "potrf::gemm": "gemm", and the length of "potrf". Else the name, and 0. */
    const char *short_name;
    size_t scope_length;
} dbp_type_t;

#define DBP_SHORT_VALUE 1024

/* `value` is terminated, and cut after DBP_SHORT_VALUE bytes: see dbp_run_whole_value(). */
typedef struct dbp_information {
    const char *key;
    const char *value;   /* one pointer throughout the run, if and only if whole values are equal */
    size_t length;       /* of `value` */
    size_t whole_length; /* before it was cut */
} dbp_information_t;

enum { DBP_KEY_INTERNAL = -1, DBP_KEY_ORDINARY = 1000 };

/* What a key of a rank's information is: the recorder's or a runtime's own, or an ordinary one of
 * the program's. Known main figures lie between those two, in order, from 0 for the program's rate.
 */
PARSEC_PROF_API int dbp_key_importance(const char *key);

#define DBP_UNKNOWN_TIME INT64_MIN

enum {
    DBP_STREAM_MAIN = 1,  /* the program's main thread writes it */
    DBP_STREAM_HELPER = 2 /* a thread of the runtime that the program cannot give work to */
};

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
    uint64_t roles_left_out; /* has the bit 1 << ROLE for each span that the selection left out */
    /* Known once the run is open: when its thread came and went, or DBP_UNKNOWN_TIME. */
    int64_t thread_begin, thread_end;
    uint64_t flags; /* DBP_STREAM_* */
} dbp_stream_t;

/* One rank. */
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
    int is_complete;     /* its run finished, and its trace is not damaged */
    uint64_t nb_dropped; /* the streams' counts, and losses that no stream can be named for */
    /* Known once the run is open: what the recorder or a backend knows that it missed, as one
     * sentence for each cause. These are the distinct values of the information key "missed". */
    size_t nb_missed;
    const char *const *missed;
    /* Final once the rank has been read: when its trace ends, which is no earlier than its last
     * event. For a process that was killed, it is within a second of its death. */
    int64_t end;
    /* Final once the rank has been read: its run was cut off, and nothing else is damaged. */
    int is_recovered;
    /* Known once the run is open: when the program started and exited, or DBP_UNKNOWN_TIME.
     * The start is usually before the trace's, and so negative. */
    int64_t program_begin, program_end;
    int32_t nb_ranks; /* of the job, traced or not; 0 if unknown */
} dbp_node_t;

/* How the times of the selected ranks relate to one another. */
typedef enum dbp_axis {
    DBP_AXIS_SHARED = 0,        /* they have one clock, or compared their clocks as they ran */
    DBP_AXIS_WALL_CLOCK = 1,    /* some are related only by their machines' wall clocks */
    DBP_AXIS_PER_RANK = 2,      /* each counts from its own start, as in PaRSEC's traces */
    DBP_AXIS_ALIGNED = 3,       /* their offsets were estimated from messages */
    DBP_AXIS_PARTLY_ALIGNED = 4 /* the same, but neither messages nor a clock connect them all */
} dbp_axis_t;

PARSEC_PROF_API dbp_axis_t dbp_run_axis(const dbp_run_t *run);

PARSEC_PROF_API size_t dbp_run_nb_nodes(const dbp_run_t *run);
PARSEC_PROF_API size_t dbp_run_nb_types(const dbp_run_t *run);
PARSEC_PROF_API size_t dbp_run_nb_strings(const dbp_run_t *run);
PARSEC_PROF_API size_t dbp_run_nb_counters(const dbp_run_t *run);

/* Each of these counts from 0, and gives NULL after the last. Nodes are ordered by rank. */
PARSEC_PROF_API const dbp_node_t *dbp_run_node(const dbp_run_t *run, size_t index);
PARSEC_PROF_API const dbp_type_t *dbp_run_type(const dbp_run_t *run, size_t index);
/* The text of a string field. The reader renumbers handles, so one table serves all ranks. */
PARSEC_PROF_API const char *dbp_run_string(const dbp_run_t *run, size_t index);
/* The names of the counters that spans can have. */
PARSEC_PROF_API const char *dbp_run_counter(const dbp_run_t *run, size_t index);
/* Copies the whole value of one of the run's pairs, and a zero. Fails with -ERANGE unless `size` is
 * more than `whole_length`. */
PARSEC_PROF_API int dbp_run_whole_value(const dbp_run_t *run, const dbp_information_t *pair,
                                        char *buffer, size_t size);

/* ---- Items ---- */

enum {
    DBP_SPAN_RESUMED = 1,     /* it goes on with a task that was suspended */
    DBP_SPAN_SUSPENDED = 2,   /* its task will resume */
    DBP_SPAN_CROSSES_GAP = 4, /* events were lost or paused meanwhile: the pairing may be wrong */
    DBP_SPAN_STALLED = 8      /* the duration includes a wait for the recorder */
};

/* Types in items are indices for dbp_run_type(), streams are positions in their node's `streams`,
 * and a taskpool of -1 is PARSEC_PROF_NO_TASKPOOL. Payloads are NULL or have the type's size, in
 * this machine's byte order, and need not be aligned. */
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
    /* "paused", "throttled", "blocked", "overflow", "signal", "too large", "no memory", "write
     * failed", "unfinished", "damaged", or one of a later version. It lasts as long as the run. */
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
    uint64_t channel, tag; /* by which the halves of a message were matched; else 0 */
} dbp_link_t;

/* A task became ready at `time`; `task` has the span that ran next. */
typedef struct dbp_ready {
    int64_t time;
    int32_t stream;
    dbp_task_t task;
} dbp_ready_t;

/* What the kernel's scheduler did with a stream's thread from `begin` to `end`. It was asleep for
 * the rest of that time. A stream's intervals come in order, and do not overlap. They come before
 * all other items of their rank. */
typedef struct dbp_scheduling {
    int64_t begin, end;
    int64_t on_cpu, in_queue;
    int32_t stream;
} dbp_scheduling_t;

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
    /* For a begin without an end, the time until which it is known to have been open. */
    int64_t end;
    int is_cut_short; /* it was open when its process died, so `end` gives its real length */
    /* What PaRSEC's DOT graph calls an open task, as "gemm(3, 2, 0)"; else NULL. It lasts as long
     * as the run. */
    const char *task_name;
} dbp_error_t;

typedef enum dbp_item_kind {
    DBP_ITEM_SPAN = 0,
    DBP_ITEM_MARK = 1,
    DBP_ITEM_SAMPLE = 2,
    DBP_ITEM_COUNTERS = 3,
    DBP_ITEM_GAP = 4,
    DBP_ITEM_LINK = 5,
    DBP_ITEM_READY = 6,
    DBP_ITEM_ERROR = 7,
    DBP_ITEM_SCHEDULING = 8
} dbp_item_kind_t;

/* Skip kinds that you don't know: later versions may add some. */
typedef struct dbp_item {
    dbp_item_kind_t kind;
    int32_t rank; /* for a link, the source's; -1 for an error of the whole run */
    __extension__ union {
        dbp_span_t span;
        dbp_mark_t mark;
        dbp_sample_t sample;
        dbp_counters_t counters;
        dbp_gap_t gap;
        dbp_link_t link;
        dbp_ready_t ready;
        dbp_error_t error;
        dbp_scheduling_t scheduling;
    };
} dbp_item_t;

/* Returns 1 with the next item, or 0 at the end. The item and all that it points to last until the
 * next call. Ranks come one after another, each with its spans in the order of their begins. Links
 * and ready times come after the last rank. Memory does not grow with the length of the trace.
 * After a failure, every later call gives the same result. */
PARSEC_PROF_API int dbp_run_next(dbp_run_t *run, const dbp_item_t **item);

/* How much has been read, from 0 to 1. */
PARSEC_PROF_API double dbp_run_progress(const dbp_run_t *run);

/* Whether, so far, every node is complete, neither a rank nor an event is missing, and no node says
 * that it missed something. */
PARSEC_PROF_API int dbp_run_is_whole(const dbp_run_t *run);

/* ---- Sharing a run among processes ----
 *
 * Each process opens the whole run with the same files, options and build of this library, takes a
 * share and reads it. The one whose share starts with the first node imports the others' exports in
 * order, then joins. All their items together are those of a plain pass. */

/* Each moves exactly `size` bytes, or gives a negative errno value, which is passed on. */
typedef int dbp_write_fn(const void *bytes, size_t size, void *context);
typedef int dbp_read_fn(void *bytes, size_t size, void *context);

/* Before the first item: makes dbp_run_next() give these nodes alone, with rows that count from 0,
 * and end before the links. The errors of the whole run come with the first node. */
PARSEC_PROF_API int dbp_run_share(dbp_run_t *run, size_t first_node, size_t nb_nodes);
/* After a share's last item: writes its final figures, and its part in links and ready times. */
PARSEC_PROF_API int dbp_run_export(dbp_run_t *run, dbp_write_fn *write, void *context);
/* After a share's last item: takes in an export, adding `first_row` to its rows. */
PARSEC_PROF_API int dbp_run_import(dbp_run_t *run, int64_t first_row, dbp_read_fn *read,
                                   void *context);
/* After the imports: makes dbp_run_next() go on with the links and ready times. */
PARSEC_PROF_API int dbp_run_join(dbp_run_t *run);

/* ---- Recovering a run that died ---- */

typedef enum dbp_recovery {
    DBP_RECOVERY_WHOLE = 0,  /* the run had finished */
    DBP_RECOVERY_FOLDED = 1, /* it had not, and the result has all that it recorded */
    DBP_RECOVERY_NO_LIVE = 2 /* it had not, and its last events are lost with its .live file */
} dbp_recovery_t;

/* Appends to a trace what only its .live file has, and deletes that file. Given `write`, it changes
 * neither file and writes the result there; that also works while the run is under way. `run` and
 * `index` are as for dbp_inputs_path(). Returns a dbp_recovery_t. */
PARSEC_PROF_API int dbp_inputs_recover(const dbp_inputs_t *inputs, size_t run, size_t index,
                                       dbp_write_fn *write, void *context);

PARSEC_PROF_END_DECLS

#endif
