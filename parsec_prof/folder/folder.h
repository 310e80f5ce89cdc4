/* The files of one NAME in a folder. Each is called NAME, then a tail, then .old-AGE unless its age
 * is 0, then .live if it is a .live file. The files of one age belong to one run, and those of age
 * 0 to the latest. A tail is -RANK.prof, -pidPID-RANK.prof, -pidPID.N-RANK.prof or
 * .parsec-prof.txt. */
#ifndef PP_FOLDER_FOLDER_H
#define PP_FOLDER_FOLDER_H

#include "base/containers/array.h"
#include "base/files/path.h"
#include "parsec_prof/format/meta.h"

#include <limits.h>
#include <stdbool.h>

/* ---- listing.c ---- */

#define PP_SUMMARY_TAIL ".parsec-prof.txt"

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

/* ---- lock.c ---- */

/* A lock on one NAME in a folder, among all the processes that use it. Files of that name are only
 * renamed under the exclusive lock. The lock is a hidden file, which its last holder removes. */

/* How long a process waits for the lock before it takes the holder to be stopped or stuck. */
enum { PP_NAME_PATIENCE_MS = 10000 };

/* A zeroed one is not held. */
typedef struct {
    bool is_open;
    bool has_folder; /* where files cannot be locked, making a folder stands for the lock */
    int fd;
    char path[PATH_MAX + 16];
} pp_name_lock_t;

/* `base` is FOLDER/NAME. Returns false if others held the lock for all of `milliseconds`. Where no
 * lock can be made, as in a folder that is missing, it returns true and holds nothing. */
bool pp_name_lock(pp_name_lock_t *lock, const char *base, bool is_exclusive, unsigned milliseconds);
void pp_name_unlock(pp_name_lock_t *lock);

/* ---- rotate.c: makes room for a new run, by adding one to the age of every earlier run ---- */

/* Moves the listed files of age 0 away. The run that this pushes beyond the age `keep` is deleted,
 * unless it is still being written; with UINT_MAX, none is. No file is ever replaced. The caller
 * holds the name's exclusive lock. Returns 0 or an errno value. */
int pp_rotate(const char *base, const pp_listing_t *listing, unsigned keep);

/* ---- orphans.c ---- */

/* A killed run's .live file in /dev/shm holds memory even after the user has deleted the trace.
 * This removes this user's .live files from a folder, if their runs have ended and their traces are
 * gone. In doubt it leaves them. The caller holds no name's lock. */
void pp_orphans_remove(const char *folder);

#endif
