/* Whole reads and writes, temporary files, and folders. */
#include "tools/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *pp_temp_folder(const char *folder)
{
    if (!folder)
        folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int pp_temp_file(const char *folder)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/parsec-prof-XXXXXX", pp_temp_folder(folder)) >= PATH_MAX)
        return -ENAMETOOLONG;
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    unlink(path);
    return fd;
}

static int remove_inner(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind;
    return place->level && remove(path) != 0 && errno != ENOENT ? -1 : 0;
}

int pp_remove_tree(const char *path, bool keeps_top)
{
    enum { MAX_OPEN = 8 };
    if (nftw(path, remove_inner, MAX_OPEN, FTW_DEPTH | FTW_PHYS) != 0 ||
        (!keeps_top && remove(path) != 0))
        return -errno;
    return 0;
}

int64_t pp_read_at(int fd, void *data, size_t size, int64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (char *)data + done, size - done, offset + (int64_t)done);
        if (count == 0)
            break;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return -errno;
    }
    return (int64_t)done;
}

int pp_write_at(int fd, const void *data, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(fd, (const char *)data + done, size - done, offset + (int64_t)done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return count ? -errno : -EIO;
    }
    return 0;
}

bool pp_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}
