/* One export in progress, and what a format must provide. The run is read once into a temporary
 * file, so that a format knows the run's extent and lanes before it writes the first event. */
#ifndef PARSEC_PROF_EXPORT_H
#define PARSEC_PROF_EXPORT_H

#include "base/containers/names.h"
#include "tools/analysis/analysis.h"
#include "tools/cli/output.h"
#include "tools/cli/selection.h"
#include "tools/tables/fail.h"

/* For each sorter that an export uses. */
#define EXPORT_SORT_MEMORY ((size_t)16 << 20)

typedef struct {
    const dbp_node_t *node;
    uint32_t first_stream, nb_streams; /* at least one, so that every event has a place */
} export_rank_t;

/* The streams of all ranks are numbered in one sequence, and so are their lanes. */
typedef struct {
    const char *name;
    parsec_prof_stream_role_t role;
    uint32_t rank; /* its position in `ranks` */
    uint32_t first_lane, nb_lanes;
    uint32_t nb_depths; /* of the spans on lane 0 */
    bool has_marks;
    bool is_worker; /* it counts for utilisation */
} export_stream_t;

/* The run's types in their order, then one that names gaps. */
typedef struct {
    const dbp_type_t *definition;
    uint64_t count; /* of spans and marks */
    double total;   /* of their durations */
    bool in_spans, in_marks, in_samples, carries_both;
    uint32_t *keys; /* two per field: for its value, and for its value at the begin */
} export_type_t;

typedef struct {
    pp_selection_t selection;
    const char *table; /* the value of --table */
    pp_output_t output;
    analysis_t *analysis; /* for the formats that ask for it */

    PP_ARRAY(export_rank_t) ranks;
    PP_ARRAY(export_stream_t) streams;
    PP_ARRAY(export_type_t) types;
    pp_names_t keys; /* the names of attributes */
    uint32_t *counter_keys;
    uint32_t nb_lanes, nb_counters;
    bool has_tasks;
    int64_t begin, end; /* of the spans, marks and samples */
    uint64_t nb_spans, nb_marks, nb_samples, nb_gaps, nb_links;
    uint64_t nb_unfinished;     /* spans that never ended, which `nb_spans` leaves out */
    uint64_t nb_sharing_spans;  /* those that found no lane for themselves */
    uint64_t nb_loose_links;    /* those with an end that has no span */
    uint64_t nb_early_messages; /* those that arrive before they leave */
    struct store *store;
} export_t;

/* To add a format, define one of these and list it in command.c. */
typedef struct {
    const char *name;
    const char *suffixes[4]; /* of output names that imply the format; NULL ends them */
    const char *missing;     /* why this build lacks it, or NULL */
    bool needs_analysis;
    bool is_table; /* it writes the one table that --table names, with the times of the HDF5 file */
    /* What its viewers can take: */
    uint32_t most_depth;       /* of the spans on one lane; 0 for any */
    bool has_costly_lanes;     /* so only some are made, and further spans share lanes */
    bool nests_on_lane_0_only; /* so each unfinished span needs a lane */
    /* Opens the output before the run is read. NULL: it is one file, under the name given. */
    bool (*open)(export_t *export, const char *path);
    /* `out` is the stream of export->output, which the caller checks and commits. */
    void (*write)(export_t *export, FILE *out);
    /* In place of write(), for a format that reads the open run itself. False after a message. */
    bool (*write_tables)(export_t *export, const char *path);
    /* In place of all those, for a format that reads several runs. Returns the exit code. */
    int (*write_runs)(export_t *export, const char *path, int count, char **words);
} export_format_t;

extern const export_format_t format_html, format_perfetto, format_chrome, format_otf2, format_paje,
    format_dot, format_csv, format_plain_csv, format_lines, format_jsonl, format_sqlite,
    format_extrap;

/* Whether format_csv has this table, with names and fields joined to it. format_plain_csv writes
 * the others. */
bool csv_joins_table(const char *name);

/* need_temp_file() for the export's folder. */
static inline int export_spilled(const export_t *export, int status)
{
    return need_temp_file(export->selection.options.spill_folder, status);
}

/* Lists the ranks, streams and types of the open run. */
void export_define(export_t *export);

void export_free(export_t *export);

/* The position in `ranks` of a rank, which must be among them. */
uint32_t export_rank_index(const export_t *export, int32_t rank);

/* The run's label, or failing that the name of its first trace. */
const char *export_title(const export_t *export);

/* A type's name, safe as pp_safe_text() makes it. It lasts until the next call. */
const char *export_type_name(const export_t *export, uint32_t type);

/* Names for viewers, safe as pp_safe_text() makes them. Each returns `out`. */
#define EXPORT_NAME_SIZE 1024
const char *export_rank_name(const export_t *export, uint32_t rank, char out[EXPORT_NAME_SIZE]);
const char *export_lane_name(const export_stream_t *stream, uint32_t lane,
                             char out[EXPORT_NAME_SIZE]);
const char *export_rate_name(const export_t *export, uint32_t counter, char out[EXPORT_NAME_SIZE]);

/* Says which time axis a timeline has, once `shift` is added. Returns `out`. */
const char *export_axis_text(const export_t *export, int64_t shift, char out[EXPORT_NAME_SIZE]);

/* What a timeline format adds to every time, so that none is negative. It also tells the user of
 * this, and of the links that a timeline cannot show as they are. */
int64_t export_timeline_shift(const export_t *export);

#endif
