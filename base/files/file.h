/* Whole reads and writes, temporary files, and folders. Failures are negative errno values. */
#ifndef PP_BASE_FILES_FILE_H
#define PP_BASE_FILES_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* `folder`, or if that is NULL $TMPDIR, else /tmp. */
const char *pp_temp_folder(const char *folder);

/* The descriptor of an empty file in pp_temp_folder(). It has no name, so it vanishes with us. */
int pp_temp_file(const char *folder);

/* Gives `to` the mode, owner, group and access control list of `from`, if that exists, as far as
 * the user and the file system allow. */
void pp_copy_permissions(const char *from, const char *to);

/* The format and arguments of the message for a temporary file that failed with `status`. */
#define PP_TEMP_FAILURE(folder, status)                                                            \
    "cannot use a temporary file in %s: %s; make room there, or name another folder with "         \
    "--spill-dir",                                                                                 \
        pp_temp_folder(folder), strerror(-(status))

/* Removes all that is in a folder, and the folder too unless `keeps_top`. It follows no link, and
 * stops at the first failure. */
int pp_remove_tree(const char *path, bool keeps_top);

/* The number of bytes read, which is less than `size` only at the end of the file. */
int64_t pp_read_at(int fd, void *data, size_t size, int64_t offset);

/* Returns 0 once all is written. */
int pp_write_at(int fd, const void *data, size_t size, int64_t offset);

static inline bool pp_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

#endif
