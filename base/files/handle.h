/* Files that we write inside a host, which may close our descriptor, reuse its number, or need it.
 * So a handle can have a thread, with a table of descriptors to itself, that does its operations.
 * Without one, the caller checks the descriptor first. One caller at a time may use a handle.
 * Functions that return int give 0 or an errno value, and raise no signal. */
#ifndef PP_BASE_FILES_HANDLE_H
#define PP_BASE_FILES_HANDLE_H

#include "base/files/path.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/uio.h>

typedef struct pp_handle pp_handle_t;

/* Sets the path of a file that has been renamed. False if it cannot be found. */
typedef bool pp_find_fn(const void *context, const pp_handle_t *handle, pp_path_t *path);

/* A zeroed one is closed. */
struct pp_handle {
    bool is_open;
    int fd; /* in the host's table; -1 while it has none there */
    dev_t device;
    ino_t inode;
    void *anchor; /* a mapping, which keeps the file and its lock without a descriptor; or NULL */
    pp_find_fn *find; /* or NULL */
    const void *context;
    pp_path_t path;            /* where it was last seen */
    bool has_thread, is_apart; /* the latter unless the thread has to share the host's table */
    pthread_t thread;
    uint64_t cpu_time; /* of the thread */
    int cpu;           /* that it is bound to, or -1 */
    uint32_t turn;
    struct pp_handle_use *use; /* what it is asked to do, or NULL to end */
    int error;                 /* its answer */
};

/* Opens for reading and writing, with these further flags. `status` may be NULL. */
int pp_handle_open(pp_handle_t *handle, const char *path, int flags, mode_t mode,
                   struct stat *status);
int pp_handle_close(pp_handle_t *handle);
/* In a forked child. */
void pp_handle_disown(pp_handle_t *handle);

/* Marks the file as being written until it is closed. False if another has done so. Without locks,
 * as on some network file systems, we must take it that nobody has. */
bool pp_handle_lock(pp_handle_t *handle);

/* The thread, if one is to be had, takes the descriptor out of the host's table. Once it has been
 * stopped, the next operation opens the file anew. */
void pp_handle_start_thread(pp_handle_t *handle);
int pp_handle_stop_thread(pp_handle_t *handle);

/* Has the thread, which the handle must have, call a function, and waits for that. */
void pp_handle_call_on_thread(pp_handle_t *handle, void (*function)(void *), void *argument);

/* Whether `path` names this file. */
bool pp_handle_is_at(const pp_handle_t *handle, const char *path);
/* Brings `path` up to date. False if the file has none of its names any more. */
bool pp_handle_locate(pp_handle_t *handle);

/* Writes all the parts, which it uses up. These two give ENOENT if the file has been deleted. */
int pp_handle_write(pp_handle_t *handle, struct iovec *parts, int count, uint64_t offset);
int pp_handle_sync(pp_handle_t *handle);
int pp_handle_shorten(pp_handle_t *handle, uint64_t size);
/* Maps a new part of the file. The disk sets its room aside, so that it cannot raise SIGBUS. */
int pp_handle_map(pp_handle_t *handle, uint64_t offset, size_t size, void **memory);
/* Copies the first `size` bytes of a locked file, which may have been deleted. */
int pp_handle_copy(pp_handle_t *from, pp_handle_t *to, uint64_t size);

/* The first line of a small file, or an empty text. */
void pp_read_line(const char *path, char *line, size_t size);

#endif
