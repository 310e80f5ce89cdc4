/* The files of one NAME in a folder. Each is called NAME, then a tail, then .old-AGE unless its age
 * is 0, then .live if it is a .live file. The files of one age belong to one run, and those of age
 * 0 to the latest. A tail is -RANK.prof, -pidPID-RANK.prof, -pidPID.N-RANK.prof or .summary.txt. */
#ifndef PP_FOLDER_LISTING_H
#define PP_FOLDER_LISTING_H

#include "base/containers/array.h"
#include "base/files/path.h"
#include "parsec_prof/format/meta.h"

#include <limits.h>

#define PP_SUMMARY_TAIL ".summary.txt"

typedef struct {
    char tail[48];
    unsigned age;
    int rank;     /* -1 for the summary */
    bool has_pid; /* it is of a child, or of a later program of a script */
    bool is_live;
} pp_run_file_t;

static inline bool pp_run_file_is_trace(const pp_run_file_t *file)
{
    return file->rank >= 0 && !file->is_live;
}

/* By age, then by rank, and then with the plain name first. */
typedef PP_ARRAY(pp_run_file_t) pp_listing_t;

/* `base` is FOLDER/NAME, here and below. Returns 0 or an errno value. Free it in either case. */
int pp_listing_read(const char *base, pp_listing_t *listing);

/* A trace of age 0. `pid` is 0 for the plain name, and `number` tells those of one `pid` apart. */
pp_run_file_t pp_run_file_name(int rank, int pid, unsigned number);

pp_path_t pp_run_file_path(const char *base, const pp_run_file_t *file);

/* What the start of a trace says. */
typedef struct {
    bool is_sound; /* if not, only the next three are set */
    int64_t size;  /* -1 if there is no such file */
    int64_t modified;
    bool is_being_written;
    uint64_t nonce;
    pp_meta_t identity; /* its texts point into `bytes` */
    uint8_t bytes[2 * PATH_MAX];
} pp_trace_head_t;

/* Returns `is_sound`. */
bool pp_trace_head_read(const char *path, pp_trace_head_t *head);

/* Whether a process holds a lock on the file. It is taken to, if `is_cautious` and that is unknown.
 */
bool pp_file_is_locked(int fd, bool is_cautious);

#endif
