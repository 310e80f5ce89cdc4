/* Whole reads and writes, temporary files, permissions and folders. */
#include "base/files/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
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
    /* A signal must not stop the program while the file has a name. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    int fd = mkostemp(path, O_CLOEXEC), error = errno;
    if (fd >= 0)
        unlink(path);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return fd < 0 ? -error : fd;
}

/* Returns whether `to` now has the access control list of `from`, or like it has none. */
static bool copy_access_list(const char *from, const char *to)
{
    static const char name[] = "system.posix_acl_access";
    char list[4096];
    ssize_t size = getxattr(from, name, list, sizeof list);
    if (size >= 0)
        return setxattr(to, name, list, (size_t)size, 0) == 0;
    if (errno == ENODATA)
        return removexattr(to, name) == 0 || errno == ENODATA;
    return errno == ENOTSUP;
}

void pp_copy_permissions(const char *from, const char *to)
{
    struct stat earlier;
    if (stat(from, &earlier) != 0)
        return;
    mode_t mode = earlier.st_mode & (S_ISDIR(earlier.st_mode) ? ALLPERMS : ACCESSPERMS);
    bool has_group =
        chown(to, earlier.st_uid, earlier.st_gid) == 0 || chown(to, (uid_t)-1, earlier.st_gid) == 0;
    /* The group's rights must not pass to other people, who then get what everyone had. */
    if (!has_group || !copy_access_list(from, to))
        mode = (mode & ~S_IRWXG) | (mode & mode << 3 & S_IRWXG);
    chmod(to, mode);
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
