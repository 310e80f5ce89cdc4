/* A lock on one NAME in a folder, among all the processes that use it. Files of that name are only
 * renamed under the exclusive lock. The lock is a hidden file, which its last holder removes. */
#ifndef PP_FOLDER_LOCK_H
#define PP_FOLDER_LOCK_H

#include <limits.h>
#include <stdbool.h>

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

#endif
