/* Files that stay open inside a host, which may close our descriptor and reuse its number.
 * Functions that return int give 0 or an errno value, and raise no signal. */
#ifndef PP_UTIL_HANDLE_H
#define PP_UTIL_HANDLE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/uio.h>

typedef struct {
    int fd; /* -1 when closed */
    dev_t device;
    ino_t inode;
} pp_handle_t;

/* Opens for reading and writing, with these further flags. `status` may be NULL. */
int pp_handle_open(pp_handle_t *handle, const char *path, int flags, mode_t mode,
                   struct stat *status);
int pp_handle_close(pp_handle_t *handle);
/* Marks the file as being written. False if another has done so. Without locks, as on some network
 * file systems, we must take it that nobody has. */
bool pp_handle_lock(const pp_handle_t *handle);

/* Whether `path` names this file. */
bool pp_handle_is_at(const pp_handle_t *handle, const char *path);

/* Writes all the parts, which it uses up. */
int pp_handle_write(const pp_handle_t *handle, struct iovec *parts, int count, uint64_t offset);
/* Has the disk set room aside, so that a mapping of it cannot raise SIGBUS. */
int pp_handle_allocate(const pp_handle_t *handle, uint64_t offset, uint64_t size);
int pp_handle_shorten(const pp_handle_t *handle, uint64_t size);

/* The first line of a small file, or an empty text. */
void pp_read_line(const char *path, char *line, size_t size);

#endif
